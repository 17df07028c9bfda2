/** Moves the cursor from one unreviewed hunk to another, through all the files and round again. */

import * as vscode from "vscode";
import { lineStart, openDocument } from "../common/documents";
import { showBriefly } from "../common/notifications";
import { hunksOf, leavesSomeoneOut } from "./choices";
import { compareFile } from "./diffs";
import type { FileReview } from "./protocol";
import type { Review } from "./review";
import { afterOf, type Scope, STAND_IN_SCHEME } from "./sides";

interface Place {
  uri: vscode.Uri;
  line: number;
}

export type Direction = 1 | -1;

/** With `orHere`, a hunk that starts at the cursor will do. */
export async function goToHunk(
  review: Review,
  scope: Scope,
  direction: Direction,
  orHere = false,
): Promise<void> {
  const editor = vscode.window.activeTextEditor;
  await review.catchUp();
  const places = placesIn(review, scope).sort((one, other) => direction * compare(one, other));
  const cursor = editor && { uri: editor.document.uri, line: editor.selection.active.line };
  const isAhead = (place: Place) => cursor && direction * compare(place, cursor) >= (orHere ? 0 : 1);
  const target = places.find(isAhead) ?? places[0];
  if (!target) {
    showBriefly(`Nothing by ${scope.whose} is left to review`);
  } else if (editor?.document.uri.toString() === target.uri.toString()) {
    moveCursor(editor, target.line);
    await vscode.commands.executeCommand("workbench.action.focusActiveEditorGroup");
  } else if (leavesSomeoneOut(scope.choice) || target.uri.scheme === STAND_IN_SCHEME) {
    await compareFile(target.file, scope, target.line + 1);
  } else {
    moveCursor(await vscode.window.showTextDocument(target.uri), target.line);
  }
}

function moveCursor(editor: vscode.TextEditor, line: number): void {
  const range = lineStart(line);
  editor.selection = new vscode.Selection(range.start, range.end);
  editor.revealRange(range, vscode.TextEditorRevealType.InCenterIfOutsideViewport);
}

/** A hunk that has no lines, such as a rename, stands at its file's top. */
function placesIn(review: Review, { choice }: Scope): (Place & { file: FileReview })[] {
  return review.files.flatMap((file) => {
    const uri = afterOf(file);
    const end = uri.scheme === STAND_IN_SCHEME ? 1 : (openDocument(uri)?.lineCount ?? Infinity);
    return hunksOf(file, choice).map(({ ranges: [top] }) => ({
      file,
      uri,
      line: Math.min(top?.first ?? 1, end) - 1,
    }));
  });
}

function compare(one: Place, other: Place): number {
  return one.uri.path.localeCompare(other.uri.path) || one.line - other.line;
}
