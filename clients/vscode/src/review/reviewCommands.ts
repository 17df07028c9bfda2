/** The review's commands, for the palette, the keys and the title bars. */

import * as vscode from "vscode";
import { registerCommand, reportingFailure, showBriefly } from "../common/notifications";
import { changeSetting, setting } from "../common/settings";
import { choiceOf, ownerOf } from "./choices";
import { compareFile } from "./diffs";
import { isAt } from "./hunkLines";
import { compareFiles } from "./multiDiffs";
import { goToHunk } from "./navigation";
import type { Hunk } from "./protocol";
import type { Review } from "./review";
import { activeTab, isMultiDiff, scopeOf } from "./shown";
import { EVERYONE, type Scope } from "./sides";
import { judge, type Judgement, KEEP, UNDO } from "./verdicts";

export const COMPARE_HUNK = "hashline.review.compareHunk";

export function registerReviewCommands(review: Review): vscode.Disposable {
  let lastKey = Promise.resolve();
  /** Each key starts where the one before it has left the cursor, however fast they come. */
  const registerKey = (id: string, run: (scope: Scope) => Promise<void>) =>
    registerCommand(id, () => {
      const scope = scopeOf(activeTab());
      return (lastKey = lastKey.then(() => reportingFailure(() => run(scope))));
    });

  return vscode.Disposable.from(
    registerCommand("hashline.review.compareAll", () => compareFiles(review.files, EVERYONE)),
    registerCommand("hashline.review.keepAll", () => judge(KEEP, {})),
    registerCommand("hashline.review.undoAll", () => judge(UNDO, {})),
    registerCommand("hashline.review.keepFile", (uri?: vscode.Uri) => judgeFile(KEEP, uri)),
    registerCommand("hashline.review.undoFile", (uri?: vscode.Uri) => judgeFile(UNDO, uri)),
    registerKey("hashline.review.keepHunk", (scope) => judgeAtCursor(review, scope, KEEP)),
    registerKey("hashline.review.undoHunk", (scope) => judgeAtCursor(review, scope, UNDO)),
    registerKey("hashline.review.next", (scope) => goToHunk(review, scope, 1)),
    registerKey("hashline.review.previous", (scope) => goToHunk(review, scope, -1)),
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
  if (uri) await judge(judgement, { ...scopeOf(activeTab()).choice, paths: [uri.fsPath] });
  else showBriefly("No file is open");
}

/** A keep goes on to the next hunk. An undo stays, to show what has come back. */
async function judgeAtCursor(review: Review, scope: Scope, judgement: Judgement): Promise<void> {
  const [tab, editor] = [activeTab(), vscode.window.activeTextEditor];
  await review.catchUp();
  const hunksInFile = (editor && review.hunksIn(editor.document, scope.choice)) ?? [];
  const hunks = hunksInFile.filter(
    (hunk) => editor && isAt(hunk, editor.document, editor.selection.active.line),
  );
  // One agent's hunk can lie inside another's, which it then blocks.
  const hunk = hunks.findLast(({ isBlocked }) => !isBlocked) ?? hunks[0];
  if (!hunk) {
    showBriefly("There was no change at the cursor, so it has gone to the next");
    await goToHunk(review, scope, 1);
    return;
  }
  // From a file's last hunk, a diff of several files moves on by itself.
  const goesOn = judgement === KEEP && !(isMultiDiff(tab) && hunksInFile.length === 1);
  await judge(judgement, { hunks: [hunk.id] });
  if (goesOn) await goToHunk(review, scope, 1, true);
}

async function compareHunk(review: Review, hunk: Hunk): Promise<void> {
  const file = review.files.find((file) => file.path === hunk.path);
  const share = file?.shares.find(
    (share) => share.session === hunk.session && ownerOf(share) === ownerOf(hunk),
  );
  if (file && share)
    await compareFile(file, { choice: choiceOf(hunk), whose: share.author }, hunk.ranges[0]?.first ?? 1);
}
