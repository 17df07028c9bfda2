/** The daemon's messages for the history. */

import { RequestType } from "vscode-languageclient/node";

export interface Entry {
  id: string;
  time: string;
  session: string | null;
  candidates: string[];
  author: string;
  isByAgent: boolean;
  title: string | null;
  prompt: string | null;
  turn: number | null;
  /** For a shell command's change, what it ran. */
  program: string | null;
  kind: "edit" | "host" | "shell" | "git" | "outside";
  role: "change" | "undo" | "redo";
  paths: string[];
  uris: string[];
  added: number;
  removed: number;
  undone: boolean;
  isKept: boolean;
  fate: "landed" | "unsaved" | "discarded";
  wipedOutByAuthor: string | null;
}

/** A side is null where the file did not exist, or was not text. */
export interface FileDiff {
  path: string;
  before: string | null;
  after: string | null;
}

export const TimelineRequest = new RequestType<{ limit: number; agent?: string }, { entries: Entry[] }, void>(
  "hashline/timeline",
);

export const DiffRequest = new RequestType<
  { id: string; path?: string; texts: true },
  { details: { files: FileDiff[] } },
  void
>("hashline/diff");
