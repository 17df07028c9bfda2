/** Commit and Assign, for rows, lenses and the palette. */

import * as vscode from "vscode";
import { registerCommand } from "../common/notifications";
import type { Daemon } from "../daemon/daemon";
import { agentOf } from "../review/choices";
import type { Review } from "../review/review";
import { Committer } from "./committing";
import { pickAgent } from "./picking";
import { AssignRequest, KnownAgentsRequest } from "./protocol";

export const COMMIT = "hashline.commit";
export const ASSIGN = "hashline.assign";

export function registerAgentCommands(daemon: Daemon, review: Review): vscode.Disposable {
  const committer = new Committer(daemon, review);
  return vscode.Disposable.from(
    committer,
    registerCommand(COMMIT, (session?: string) => committer.commit(session)),
    registerCommand(ASSIGN, (entries: string[], candidates: string[]) => assign(daemon, entries, candidates)),
  );
}

async function assign(daemon: Daemon, entries: string[], candidates: string[]): Promise<void> {
  const { agents } = await daemon.request(KnownAgentsRequest, {});
  const titleOf = (session: string) =>
    agents.find((agent) => agent.session === agentOf(session))?.title ?? null;
  const authors = [
    ...candidates.map((session) => ({ session, title: titleOf(session) })),
    { session: "me", title: "You" },
  ];
  const author = await pickAgent(authors, "Who made this change?");
  if (!author) return;
  for (const id of new Set(entries)) await daemon.request(AssignRequest, { id, to: author.session });
}
