/** What the person is told when something they asked for fails. */

import * as vscode from "vscode";
import { log, messageOf } from "./log";
import { ProgramMissing } from "../daemon/program";

/** Registers a command whose failure is shown as one readable line. */
export function registerCommand(id: string, run: (...args: never[]) => unknown): vscode.Disposable {
  return vscode.commands.registerCommand(id, (...args: never[]) => reportingFailure(() => run(...args)));
}

export async function reportingFailure(action: () => unknown): Promise<void> {
  try {
    await action();
  } catch (error) {
    void showFailure(error);
  }
}

export async function showFailure(error: unknown): Promise<void> {
  const message = messageOf(error);
  log.warn(message);
  // A refusal goes on with rows and advice that are meant for a model.
  const [headline = "", ...details] = message.trim().split("\n");
  const text = withoutLinks(headline.replace(/^\[E_\w+\] /, ""));
  if (error instanceof ProgramMissing) {
    const choice = await vscode.window.showErrorMessage(text, "Try Again", "Open Setting");
    if (choice === "Try Again") await vscode.commands.executeCommand("hashline.restart");
    else if (choice) await vscode.commands.executeCommand("workbench.action.openSettings", "hashline.path");
  } else if (await vscode.window.showWarningMessage(text, ...(details.length ? ["Show Details"] : []))) {
    log.show();
  }
}

export function showBriefly(message: string): void {
  vscode.window.setStatusBarMessage(message, 4000);
}

/** A notification would turn a file named `[x](command:y)` into a link that runs a command. */
function withoutLinks(text: string): string {
  return text.replaceAll("](", "]\u200b(");
}
