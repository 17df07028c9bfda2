/** Each agent's colour, and its place in the order in which the agents came. */

/** They are declared in package.json, where each is far from the one before it. */
export const COLOURS = [1, 2, 3, 4, 5, 6].map((number) => `hashline.agent${number}`);

export class Colours {
  private readonly given = new Map<string, string>();
  private present: string[] = [];

  /** A new agent gets the next colour, and one that comes back its own, unless another is rarer among these. */
  share(sessions: string[]): void {
    const present = this.present.filter((session) => sessions.includes(session));
    const uses = (colour: string) => present.filter((session) => this.of(session) === colour).length;
    for (const session of sessions.filter((session) => !present.includes(session))) {
      const due = this.of(session) ?? COLOURS[this.given.size % COLOURS.length];
      const candidates = due ? [due, ...COLOURS] : COLOURS;
      this.given.set(
        session,
        candidates.reduce((best, next) => (uses(next) < uses(best) ? next : best)),
      );
      present.push(session);
    }
    this.present = present;
  }

  /** Gives -1 for an agent that has had nothing to review in this window. */
  placeOf(session: string): number {
    return [...this.given.keys()].indexOf(session);
  }

  of(session: string): string | undefined {
    return this.given.get(session);
  }
}
