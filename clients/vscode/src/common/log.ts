/** The extension's output channel. */

import * as vscode from "vscode";

export const log = vscode.window.createOutputChannel("Hashline", { log: true });

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** For background work, whose failure is not worth interrupting the person. */
export function logFailure(error: unknown): void {
  log.warn(messageOf(error));
}
