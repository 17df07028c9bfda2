/** The two sides of a review's diff, as URIs. The left one also tells whose changes the diff shows. */

import * as vscode from "vscode";
import type { Choice, FileReview } from "./protocol";

export const BEFORE_SCHEME = "hashline-before";
/** A document that stands in a diff for a file that is deleted or is not text, and has its hunks. */
export const STAND_IN_SCHEME = "hashline-stand-in";

/** The changes that a diff shows, in any file, and the words for them in its title. */
export interface Scope {
  choice: Choice;
  whose: string;
}

export const EVERYONE: Scope = { choice: {}, whose: "all agents" };

type Before = Scope & Pick<FileReview, "path" | "uri">;

export function beforeOf(
  { path, uri, oldUri }: Pick<FileReview, "path" | "uri" | "oldUri">,
  { choice, whose }: Scope,
): vscode.Uri {
  const query = JSON.stringify({ choice, whose, path, uri } satisfies Before);
  return vscode.Uri.parse(oldUri ?? uri).with({ scheme: BEFORE_SCHEME, query });
}

export function readBefore(uri: vscode.Uri): Before {
  return JSON.parse(uri.query) as Before;
}

export function afterOf(file: FileReview): vscode.Uri {
  const uri = vscode.Uri.parse(file.uri);
  if (isDeleted(file)) return standInFor(uri, "");
  return file.isText ? uri : standInFor(uri, "(This file is not text.)");
}

export function standInFor(uri: vscode.Uri, text: string): vscode.Uri {
  return uri.with({ scheme: STAND_IN_SCHEME, query: text });
}

export function isDeleted(file: FileReview): boolean {
  return file.hunks.some((hunk) => hunk.action === "deleted");
}
