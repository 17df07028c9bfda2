/** Which of the changes that the daemon has listed belong to a choice. */

import { type Changes, type Choice, type Hunk, type Maker, NO_TURN } from "./protocol";

/** Gives the session itself, or a subagent's parent. */
export function agentOf(session: string): string {
  return session.split("/")[0] ?? session;
}

/** All changes with one owner have one colour, and one row at the top of the view. */
export function ownerOf({ session, candidates }: Pick<Maker, "session" | "candidates">): string {
  return agentOf(session) || candidates.join(" or ");
}

export function choiceOf({ session, candidates }: Maker): Choice {
  return session ? { sessions: [session] } : { candidates };
}

export function isChosen(maker: Maker, { sessions, subagents, candidates, turn }: Choice): boolean {
  const names = subagents === false ? [maker.session] : [maker.session, agentOf(maker.session)];
  const isTheirs = sessions?.some((session) => names.includes(session)) ?? true;
  const hasTheCandidates = !candidates || candidates.join() === maker.candidates.join();
  return isTheirs && hasTheCandidates && (turn === undefined || turn === (maker.turn ?? NO_TURN));
}

/** From the top. A hunk that several turns have made is cut down to the chosen turn's part. */
export function hunksOf({ hunks, shares }: Changes, choice: Choice): Hunk[] {
  const all = choice.turn === undefined ? hunks : shares.flatMap((share) => share.hunks);
  const top = ({ ranges }: Hunk) => ranges[0]?.first ?? 0;
  return all.filter((hunk) => isChosen(hunk, choice)).sort((one, other) => top(one) - top(other));
}

export function leavesSomeoneOut({ sessions, candidates, turn }: Choice): boolean {
  return (sessions ?? candidates ?? turn) !== undefined;
}
