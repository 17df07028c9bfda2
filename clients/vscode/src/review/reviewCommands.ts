/** The review's commands, for the palette, the keys and the title bars. */

import * as vscode from "vscode";
import { registerCommand, showBriefly } from "../common/notifications";
import { changeSetting, setting } from "../common/settings";
import { compareFile } from "./diffs";
import { isAt } from "./hunkLines";
import { activeMultiDiff, compareFiles } from "./multiDiffs";
import { goToHunk } from "./navigation";
import type { Hunk } from "./protocol";
import type { Review } from "./review";
import { judge, type Judgement, KEEP, UNDO } from "./verdicts";

export const COMPARE_HUNK = "hashline.review.compareHunk";

export function registerReviewCommands(review: Review): vscode.Disposable {
  return vscode.Disposable.from(
    registerCommand("hashline.review.compareAll", () =>
      compareFiles(review.files, {}, "Changes by all agents"),
    ),
    registerCommand("hashline.review.keepAll", () => judge(KEEP, {})),
    registerCommand("hashline.review.undoAll", () => judge(UNDO, {})),
    registerCommand("hashline.review.keepFile", (uri?: vscode.Uri) => judgeFile(KEEP, uri)),
    registerCommand("hashline.review.undoFile", (uri?: vscode.Uri) => judgeFile(UNDO, uri)),
    registerCommand("hashline.review.keepHunk", () => judgeAtCursor(review, KEEP)),
    registerCommand("hashline.review.undoHunk", () => judgeAtCursor(review, UNDO)),
    registerCommand("hashline.review.next", () => goToHunk(review, 1)),
    registerCommand("hashline.review.previous", () => goToHunk(review, -1)),
    registerCommand("hashline.review.toggleChanges", () =>
      changeSetting("showChanges", !setting("showChanges")),
    ),
    registerCommand(COMPARE_HUNK, (hunk: Hunk) => compareHunk(review, hunk)),
  );
}

async function judgeFile(
  judgement: Judgement,
  uri = vscode.window.activeTextEditor?.document.uri,
): Promise<void> {
  if (uri) await judge(judgement, { paths: [uri.fsPath] });
  else showBriefly("No file is open");
}

/** A keep goes on to the next hunk. An undo stays, to show what has come back. */
async function judgeAtCursor(review: Review, judgement: Judgement): Promise<void> {
  await review.catchUp();
  const editor = vscode.window.activeTextEditor;
  const hunksInFile = (editor && review.hunksIn(editor.document)) ?? [];
  const hunks = hunksInFile.filter(
    (hunk) => editor && isAt(hunk, editor.document, editor.selection.active.line),
  );
  // One agent's hunk can lie inside another's, which it then blocks.
  const hunk = hunks.findLast(({ isBlocked }) => !isBlocked) ?? hunks[0];
  if (!hunk) {
    showBriefly("There is no change to review at the cursor");
    return;
  }
  // From a file's last hunk, a diff of several files moves on by itself.
  const goesOn = judgement === KEEP && !(activeMultiDiff() && hunksInFile.length === 1);
  await judge(judgement, { hunks: [hunk.id] });
  if (goesOn) await goToHunk(review, 1, true);
}

async function compareHunk(review: Review, { path, session, ranges }: Hunk): Promise<void> {
  const file = review.files.find((file) => file.path === path);
  const share = file?.shares.find((share) => share.session === session);
  if (file && share) await compareFile(file, { sessions: [session] }, share.author, ranges[0]?.first ?? 1);
}
