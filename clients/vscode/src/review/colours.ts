/** Each agent's colour. */

import { createHash } from "node:crypto";

/** They are declared in package.json. */
export const COLOURS = [1, 2, 3, 4, 5, 6].map((number) => `hashline.agent${number}`);

export class Colours {
  private readonly given = new Map<string, string>();

  /** An agent keeps its colour. A new one gets the colour that its name suggests, unless another is rarer. */
  share(sessions: string[]): void {
    const uses = (colour: string) => sessions.filter((session) => this.given.get(session) === colour).length;
    for (const session of sessions.filter((session) => !this.given.has(session))) {
      const rarest = preferencesOf(session).reduce((best, next) => (uses(next) < uses(best) ? next : best));
      this.given.set(session, rarest);
    }
  }

  of(session: string): string | undefined {
    return this.given.get(session);
  }
}

/** By the name alone, so that an agent tends to look the same in every window. */
function preferencesOf(session: string): string[] {
  const first = createHash("sha256").update(session).digest().readUInt32BE() % COLOURS.length;
  return [...COLOURS.slice(first), ...COLOURS.slice(0, first)];
}
