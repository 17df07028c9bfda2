/** Keep and Undo are the daemon's commands, which its code actions run too. Here their outcome is shown. */

import * as vscode from "vscode";
import { withoutLinks } from "../common/notifications";
import type { Choice, Verdict } from "./protocol";

export const KEEP = "hashline.keep";
export const UNKEEP = "hashline.unkeep";
export const UNDO = "hashline.undo";
export const BRING_BACK = "hashline.bringBack";

export type Judgement = typeof KEEP | typeof UNKEEP | typeof UNDO | typeof BRING_BACK;

const judged = new vscode.EventEmitter<Verdict>();
export const onDidJudge = judged.event;

export async function judge(judgement: Judgement, choice: Choice): Promise<void> {
  await vscode.commands.executeCommand(judgement, choice);
}

export function showVerdict(verdict: Verdict): void {
  const { done, left, entries, isRedo, keptToo } = verdict;
  judged.fire(verdict);
  const message = withoutLinks([done, ...left].join(" ").trim());
  if (!message) return;
  const offers: { title: string; choice: Choice }[] = [];
  if (keptToo.length > 0) offers.push({ title: "Undo Kept Changes Too", choice: { hunks: keptToo } });
  if (entries.length > 0 && !isRedo) offers.push({ title: "Redo", choice: { entries } });
  const show = left.length > 0 ? vscode.window.showWarningMessage : vscode.window.showInformationMessage;
  void show(message, ...offers).then(async (offer) => {
    if (offer) await judge(UNDO, offer.choice);
  });
}
