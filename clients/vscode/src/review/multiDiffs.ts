/**
 * The work of a turn, an agent or everyone, as one diff of all its files.
 *
 * VS Code cannot change the files of such a diff, so it is opened anew. That takes the keyboard's focus, and so is done
 * only when the person has just given a verdict, come back to the tab, or asked for it.
 */

import * as vscode from "vscode";
import { showComparisons } from "../common/diffEditors";
import { logFailure } from "../common/log";
import { commandLink, registerCommand, showNotice } from "../common/notifications";
import { count } from "../common/wording";
import { isChosen } from "./choices";
import type { FileReview } from "./protocol";
import type { Review } from "./review";
import { activeTab, diffsIn, isMultiDiff, onDidChangeTabs, scopeOf } from "./shown";
import { afterOf, beforeOf, type Scope } from "./sides";
import { onDidJudge } from "./verdicts";

export const REFRESH_DIFF = "hashline.review.refreshDiff";

export async function compareFiles(files: FileReview[], scope: Scope): Promise<void> {
  const comparisons = filesIn(files, scope).map((file) => ({
    file: vscode.Uri.parse(file.uri),
    before: beforeOf(file, scope),
    after: afterOf(file),
  }));
  await showComparisons(`Changes by ${scope.whose}`, comparisons);
}

export function keepMultiDiffsCurrent(review: Review): vscode.Disposable {
  let refreshing = Promise.resolve();
  let lastActive = "";
  let notice: { missing: number; shown: vscode.Disposable } | undefined;

  function refresh(): Promise<void> {
    return (refreshing = refreshing.then(() => reopenIfOutdated(review)).catch(logFailure));
  }

  function tellOfMissingFiles(): void {
    const { missing } = differencesOf(activeTab(), review.files);
    if (missing === notice?.missing) return;
    notice?.shown.dispose();
    const message = `This diff lacks ${count(missing, "file")} changed since. ${commandLink("Show", REFRESH_DIFF)}`;
    notice = missing > 0 ? { missing, shown: showNotice(message) } : undefined;
  }

  function followTabs(): void {
    if (lastActive === keyOf(activeTab())) return;
    lastActive = keyOf(activeTab());
    void refresh().then(tellOfMissingFiles);
  }

  return vscode.Disposable.from(
    new vscode.Disposable(() => void notice?.shown.dispose()),
    registerCommand(REFRESH_DIFF, refresh),
    onDidJudge(refresh),
    onDidChangeTabs(followTabs),
    review.onDidChange(tellOfMissingFiles),
  );
}

/** A finished file must go too: VS Code unfolds all of one that has no difference, which hides the others. */
async function reopenIfOutdated(review: Review): Promise<void> {
  if (!isMultiDiff(activeTab())) return;
  await review.catchUp();
  const tab = activeTab();
  const { missing, finished } = differencesOf(tab, review.files);
  if (!tab || missing + finished === 0 || !review.isKnown) return;
  if (filesIn(review.files, scopeOf(tab)).length > 0) await compareFiles(review.files, scopeOf(tab));
  const outdated = vscode.window.tabGroups.activeTabGroup.tabs.filter((each) => keyOf(each) === keyOf(tab));
  await vscode.window.tabGroups.close(outdated.filter((each) => !each.isDirty));
}

/** Counts the files that a tab lacks, and those that it has but no longer needs. */
function differencesOf(
  tab: vscode.Tab | undefined,
  files: FileReview[],
): { missing: number; finished: number } {
  if (!isMultiDiff(tab) || scopeOf(tab).choice.kept) return { missing: 0, finished: 0 };
  const shown = new Set(diffsIn(tab).map(({ modified }) => modified.toString()));
  const due = filesIn(files, scopeOf(tab)).map((file) => afterOf(file).toString());
  const common = due.filter((uri) => shown.has(uri)).length;
  return { missing: due.length - common, finished: shown.size - common };
}

function filesIn(files: FileReview[], { choice }: Scope): FileReview[] {
  return files.filter((file) => file.shares.some((share) => isChosen(share, choice)));
}

function keyOf(tab: vscode.Tab | undefined): string {
  return diffsIn(tab)
    .map(({ original, modified }) => `${original.toString()} ${modified.toString()}`)
    .join();
}
