/** The work of a turn, an agent or everyone, as one diff of all its files. */

import * as vscode from "vscode";
import { type Comparison, showComparisons } from "../common/diffEditors";
import { logFailure } from "../common/log";
import { afterOf, beforeOf } from "./diffs";
import { type Choice, type FileReview, NO_TURN, type Share } from "./protocol";
import type { Review } from "./review";
import { onDidJudge } from "./verdicts";

interface MultiDiff {
  choice: Choice;
  title: string;
  files: vscode.Uri[];
}

/** By title, as a tab tells no more about itself. */
const opened = new Map<string, MultiDiff>();

export async function compareFiles(files: FileReview[], choice: Choice, title: string): Promise<void> {
  const comparisons = comparisonsOf(files, choice);
  opened.set(title, { choice, title, files: comparisons.map(({ file }) => file) });
  await showComparisons(title, comparisons);
}

export function activeMultiDiff(): MultiDiff | undefined {
  const label = vscode.window.tabGroups.activeTabGroup.activeTab?.label;
  return [...opened.values()].find(({ title }) => label === title || label?.startsWith(`${title} (`));
}

/** VS Code unfolds all of a file that has no difference left, which would push the others out of sight. */
export function dropFinishedFiles(review: Review): vscode.Disposable {
  async function drop(): Promise<void> {
    await review.catchUp();
    const [diff, tab] = [activeMultiDiff(), vscode.window.tabGroups.activeTabGroup.activeTab];
    if (!diff || !tab) return;
    const left = new Set(comparisonsOf(review.files, diff.choice).map(({ file }) => file.path));
    if (diff.files.every((file) => left.has(file.path))) return;
    if (!tab.isDirty) await vscode.window.tabGroups.close(tab);
    if (left.size > 0) await compareFiles(review.files, diff.choice, diff.title);
  }
  return onDidJudge(() => drop().catch(logFailure));
}

function comparisonsOf(files: FileReview[], choice: Choice): Comparison[] {
  return files.flatMap((file) => {
    const shares = file.shares.filter((share) => isChosen(share, choice));
    if (shares.length === 0) return [];
    const uri = vscode.Uri.parse(file.uri);
    const isNew = shares.some((share) => share.action === "created");
    return {
      file: uri,
      before: isNew ? undefined : beforeOf(file, choice),
      after: afterOf(file),
    };
  });
}

function isChosen(share: Share, { sessions, turn }: Choice): boolean {
  return (
    (sessions?.includes(share.session) ?? true) && (turn === undefined || turn === (share.turn ?? NO_TURN))
  );
}
