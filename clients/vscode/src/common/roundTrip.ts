import * as vscode from "vscode";

/**
 * Resolves once the window has answered, by when all its earlier events have arrived.
 *
 * A remote extension host outlives its window's connection by hours. Until that is back, this waits.
 */
export async function roundTrip(): Promise<void> {
  await vscode.commands.executeCommand("setContext", "hashline.roundTrip", true);
}
