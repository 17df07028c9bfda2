/** Takes back the Keeps of this window since the last commit, the last one first. A message for each would cover the code. */

import * as vscode from "vscode";
import { registerCommand, showBriefly } from "../common/notifications";
import type { Daemon } from "../daemon/daemon";
import { judge, onDidJudge, UNKEEP } from "./verdicts";

const TAKE_BACK = "hashline.review.unkeepLast";

export function offerToTakeKeepsBack(daemon: Daemon): vscode.Disposable {
  const keeps: string[][] = [];
  const item = vscode.window.createStatusBarItem("hashline.unkeep", vscode.StatusBarAlignment.Right, 2);
  item.name = "Hashline: Take Back Keep";
  item.text = "$(reply) Take back Keep";
  item.tooltip = "Put what you last kept back in the review";
  item.command = TAKE_BACK;

  function update(): void {
    if (keeps.length > 0) item.show();
    else item.hide();
    void vscode.commands.executeCommand("setContext", "hashline.hasKeeps", keeps.length > 0);
  }

  return vscode.Disposable.from(
    item,
    onDidJudge(({ kept }) => {
      if (kept.length > 0) keeps.push(kept);
      update();
    }),
    daemon.onDidMoveHead(() => {
      keeps.length = 0;
      update();
    }),
    registerCommand(TAKE_BACK, async () => {
      const hunks = keeps.pop();
      if (hunks) await judge(UNKEEP, { hunks });
      else showBriefly("You have kept nothing in this window since the last commit");
    }),
  );
}
