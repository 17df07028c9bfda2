/** What the person is told. */

import { once } from "node:events";
import * as vscode from "vscode";
import { log, messageOf } from "./log";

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

async function showFailure(error: unknown): Promise<void> {
  const message = messageOf(error);
  log.warn(message);
  // A refusal goes on with rows and advice that are meant for a model.
  const [headline = "", ...details] = message.trim().split("\n");
  const text = withoutLinks(headline.replace(/^\[E_\w+\] /, ""));
  if (await vscode.window.showWarningMessage(text, ...(details.length ? ["Show Details"] : []))) {
    log.show();
  }
}

/** Shows a message until it is disposed of. Only one of progress can be taken back, so it has links for buttons. */
export function showNotice(message: string): vscode.Disposable {
  const over = new AbortController();
  const options = { location: vscode.ProgressLocation.Notification, cancellable: true };
  void vscode.window.withProgress(options, (progress) => {
    progress.report({ message, increment: 100 });
    return once(over.signal, "abort");
  });
  return new vscode.Disposable(() => over.abort());
}

export function commandLink(label: string, command: string, ...args: string[]): string {
  const query = encodeURIComponent(JSON.stringify(args)).replaceAll(")", "%29");
  return `[${label}](command:${command}?${query})`;
}

export function showBriefly(message: string): void {
  vscode.window.setStatusBarMessage(message, 4000);
}

/** A notification would turn a file named `[x](command:y)` into a link that runs a command. */
export function withoutLinks(text: string): string {
  return text.replaceAll("](", "]\u200b(");
}
