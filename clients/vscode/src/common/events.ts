import type * as vscode from "vscode";

export function nextEvent(event: vscode.Event<void>): Promise<void> {
  return new Promise((resolve) => {
    const listening = event(() => {
      listening.dispose();
      resolve();
    });
  });
}
