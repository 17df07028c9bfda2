/** The daemon's messages about agents. */

import { RequestType } from "vscode-languageclient/node";

export interface KnownAgent {
  session: string;
  /** Its first prompt. */
  title: string | null;
  /** When it last acted. */
  time: string;
}

/** An agent that has pending work. */
export interface Uncommitted {
  session: string;
  title: string | null;
  author: string;
  worktree: string;
  filesHere: { path: string; uri: string }[];
  added: number;
  removed: number;
  /** The agents without whose pending work its own cannot be committed. */
  restsOn: string[];
}

export const KnownAgentsRequest = new RequestType<object, { agents: KnownAgent[] }, void>(
  "hashline/knownAgents",
);

export const UncommittedRequest = new RequestType<object, { agents: Uncommitted[] }, void>(
  "hashline/uncommitted",
);

export const AssignRequest = new RequestType<{ id: string; to: string }, unknown, void>("hashline/assign");
