/** The daemon's messages for the review. Lines count from 1. */

import { RequestType } from "vscode-languageclient/node";

/** Some `hunks` or `entries`; or else all that is left to review, as far as the other fields allow. */
export interface Choice {
  hunks?: string[];
  entries?: string[];
  sessions?: string[];
  subagents?: false;
  candidates?: string[];
  turn?: number;
  paths?: string[];
  kept?: true;
}

/** In a choice, the work that belongs to no turn. */
export const NO_TURN = 0;

export type Action = "edited" | "created" | "replaced" | "deleted" | "renamed";

/** Who made a change. If one of several agents did, it has `candidates`, and its session is empty. */
export interface Maker {
  session: string;
  candidates: string[];
  turn: number | null;
  /** As a sentence would name them. */
  author: string;
}

export interface Hunk extends Maker {
  id: string;
  path: string;
  action: Action;
  entries: string[];
  /** The lines that it wrote. Where it only removed lines, `last` is just before `first`. */
  ranges: { first: number; last: number }[];
  added: number;
  removed: number;
  isBlocked: boolean;
  isLayout: boolean;
}

/** What one turn of one agent has done in a file. */
export interface Share extends Maker {
  /** As `author`, but for a subagent it names the parent. */
  agent: string;
  title: string | null;
  prompt: string | null;
  time: string;
  action: Action;
  line: number;
  added: number;
  removed: number;
  hunks: Hunk[];
}

export interface Changes {
  hunks: Hunk[];
  shares: Share[];
}

export interface FileReview extends Changes {
  path: string;
  uri: string;
  /** Its name before a rename that is left to review. */
  oldUri: string | null;
  isText: boolean;
  isInGit: boolean;
  /** That of the open document, if the hunks' lines are its lines. */
  version: number | null;
}

export interface Verdict {
  /** This and `left` are sentences for the person. */
  done: string;
  left: string[];
  /** Undoing these takes an undo back. */
  entries: string[];
  isRedo: boolean;
  /** The hunks that a Keep has marked. */
  kept: string[];
  /** The hunks that an undo has left because they were kept. */
  keptToo: string[];
}

/** Uncommitted work that an agent has wiped out, or that was dropped with unsaved text. */
export interface Loss {
  id: string;
  message: string;
  wasUnsaved: boolean;
  uris: string[];
  hunks: string[];
}

export const UnreviewedRequest = new RequestType<
  { paths?: string[] },
  { files: FileReview[]; truncated: boolean },
  void
>("hashline/unreviewed");

export const BeforeRequest = new RequestType<Choice, { text: string | null }, void>("hashline/before");

export const LossesRequest = new RequestType<{ paths?: string[] }, { losses: Loss[] }, void>(
  "hashline/losses",
);
