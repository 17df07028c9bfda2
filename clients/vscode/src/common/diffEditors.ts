/** Opens VS Code's diff editors. */

import * as vscode from "vscode";

/** A side on which the file does not exist is left out. */
export interface Comparison {
  file: vscode.Uri;
  before?: vscode.Uri;
  after?: vscode.Uri;
}

export async function showComparisons(title: string, comparisons: Comparison[]): Promise<void> {
  const sides = comparisons.map(({ file, before, after }) => [file, before, after]);
  await vscode.commands.executeCommand("vscode.changes", title, sides);
}
