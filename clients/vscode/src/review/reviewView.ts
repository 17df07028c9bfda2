/** The "To Review" view, and its count in the status bar. */

import * as vscode from "vscode";
import { type Uncommitted, UncommittedRequest } from "../agents/protocol";
import { Debounce } from "../common/debounce";
import { logFailure } from "../common/log";
import { RowView } from "../common/rows";
import { count } from "../common/wording";
import type { Daemon } from "../daemon/daemon";
import type { Review } from "./review";
import { reviewRows } from "./reviewRows";

const PAUSE_MS = 400;

export function showReviewView(daemon: Daemon, review: Review): vscode.Disposable {
  const view = new RowView("hashline.review");
  const status = vscode.window.createStatusBarItem("hashline.review", vscode.StatusBarAlignment.Right, 1);
  status.name = "Hashline Review";
  status.command = "hashline.review.focus";
  let uncommitted: Uncommitted[] = [];
  let asking = Promise.resolve();
  // That takes a `git status`, so it waits for a pause, and for someone to look.
  const askWhatIsUncommitted = new Debounce(PAUSE_MS, () => {
    if (view.tree.visible) asking = asking.then(updateUncommitted).catch(logFailure);
  });

  async function updateUncommitted(): Promise<void> {
    uncommitted = daemon.connected ? (await daemon.request(UncommittedRequest, {})).agents : [];
    await review.catchUp(); // Or an agent's new work would pass for reviewed.
    showRows();
  }

  function showRows(): void {
    view.show(reviewRows(review, uncommitted));
  }

  function update(): void {
    const { files, isTruncated } = review;
    const value = files.flatMap((file) => file.hunks).length;
    const tooltip = `${count(value, "change")} by agents to review, in ${count(files.length, "file")}`;
    showRows();
    view.tree.badge = { value, tooltip };
    view.tree.message = isTruncated ? "There is more. It appears as you review these." : undefined;
    status.text = `$(checklist) ${value}${isTruncated ? "+" : ""} to review`;
    status.tooltip = tooltip;
    if (value > 0) status.show();
    else status.hide();
    const paths = files.map((file) => vscode.Uri.parse(file.uri).fsPath);
    void vscode.commands.executeCommand("setContext", "hashline.changedPaths", paths);
    void vscode.commands.executeCommand("setContext", "hashline.hasChanges", value > 0);
  }

  const triggers = [
    view.tree.onDidChangeVisibility,
    daemon.onDidChangeState,
    daemon.onDidChangeHistory,
    daemon.onDidMoveHead,
  ];
  return vscode.Disposable.from(
    view,
    status,
    askWhatIsUncommitted,
    review.onDidChange(update),
    ...triggers.map((event) => event(() => askWhatIsUncommitted.schedule())),
  );
}
