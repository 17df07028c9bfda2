/** The daemon's messages for the review. Lines count from 1. */

import { RequestType } from "vscode-languageclient/node";

/** Some `hunks` or `entries`; or else all that is left to review, as far as the other fields allow. */
export interface Choice {
  hunks?: string[];
  entries?: string[];
  sessions?: string[];
  turn?: number;
  paths?: string[];
}

/** In a choice, the work that belongs to no turn. */
export const NO_TURN = 0;

export type Action = "edited" | "created" | "replaced" | "deleted" | "renamed";

export interface Hunk {
  id: string;
  path: string;
  action: Action;
  session: string;
  author: string;
  /** The lines that it wrote. Where it only removed lines, `last` is just before `first`. */
  ranges: { first: number; last: number }[];
  added: number;
  removed: number;
  isBlocked: boolean;
}

/** What one turn of one agent has done in a file. */
export interface Share {
  session: string;
  author: string;
  turn: number | null;
  time: string;
  action: Action;
  line: number;
  added: number;
  removed: number;
}

export interface FileReview {
  path: string;
  uri: string;
  /** That of the open document, if the hunks' lines are its lines. */
  version: number | null;
  hunks: Hunk[];
  shares: Share[];
}

/** `done` and `left` are sentences for the person. Undoing the `entries` takes an undo back. */
export interface Verdict {
  done: string;
  left: string[];
  entries: string[];
  isRedo: boolean;
}

export const UnreviewedRequest = new RequestType<
  { paths?: string[] },
  { files: FileReview[]; truncated: boolean },
  void
>("hashline/unreviewed");

export const BeforeRequest = new RequestType<Choice, { text: string | null }, void>("hashline/before");
