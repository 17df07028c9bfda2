/** Keep and Undo are the daemon's commands, which its code actions run too. Here their outcome is shown. */

import * as vscode from "vscode";
import { withoutLinks } from "../common/notifications";
import type { Choice, Verdict } from "./protocol";

export const KEEP = "hashline.keep";
export const UNDO = "hashline.undo";

export type Judgement = typeof KEEP | typeof UNDO;

const judged = new vscode.EventEmitter<void>();
export const onDidJudge = judged.event;

export async function judge(judgement: Judgement, choice: Choice): Promise<void> {
  await vscode.commands.executeCommand(judgement, choice);
}

export function showVerdict({ done, left, entries, isRedo }: Verdict): void {
  judged.fire();
  const message = withoutLinks([done, ...left].join(" ").trim());
  if (!message) return;
  const buttons = entries.length > 0 && !isRedo ? ["Redo"] : [];
  const show = left.length > 0 ? vscode.window.showWarningMessage : vscode.window.showInformationMessage;
  void show(message, ...buttons).then(async (button) => {
    if (button) await judge(UNDO, { entries });
  });
}
