/** Moves the cursor from one unreviewed hunk to another, through all the files and round again. */

import * as vscode from "vscode";
import { lineStart, openDocument } from "../common/documents";
import { afterOf, compareFile, isDeleted } from "./diffs";
import type { FileReview } from "./protocol";
import type { Review } from "./review";

interface Place {
  uri: vscode.Uri;
  line: number;
  deleted?: FileReview;
}

export type Direction = 1 | -1;

/** With `orHere`, a hunk that starts at the cursor will do. */
export async function goToHunk(review: Review, direction: Direction, orHere = false): Promise<void> {
  await review.catchUp();
  const editor = vscode.window.activeTextEditor;
  const places = placesIn(review).sort((one, other) => direction * compare(one, other));
  const cursor = editor && { uri: editor.document.uri, line: editor.selection.active.line };
  const isAhead = (place: Place) => cursor && direction * compare(place, cursor) >= (orHere ? 0 : 1);
  const target = places.find(isAhead) ?? places[0];
  if (!target) {
    // A file that was renamed, or is not text, has no line to go to.
    if (review.files.length > 0) await vscode.commands.executeCommand("hashline.review.focus");
    return;
  }
  if (target.deleted) {
    await compareFile(target.deleted, {}, "deleted", 1);
    return;
  }
  // The editor may be a diff, which is not to be left.
  const isHere = editor?.document.uri.toString() === target.uri.toString();
  const shown = isHere ? editor : await vscode.window.showTextDocument(target.uri);
  const range = lineStart(target.line);
  shown.selection = new vscode.Selection(range.start, range.end);
  shown.revealRange(range, vscode.TextEditorRevealType.InCenterIfOutsideViewport);
}

function placesIn(review: Review): Place[] {
  return review.files.flatMap((file): Place[] => {
    if (isDeleted(file)) return [{ uri: afterOf(file), line: 0, deleted: file }];
    const uri = vscode.Uri.parse(file.uri);
    const end = openDocument(uri)?.lineCount ?? Infinity;
    return file.hunks.flatMap(({ ranges: [top] }) =>
      top ? { uri, line: Math.min(top.first, end) - 1 } : [],
    );
  });
}

function compare(one: Place, other: Place): number {
  return one.uri.path.localeCompare(other.uri.path) || one.line - other.line;
}
