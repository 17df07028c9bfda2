/** Gives the person what a save of theirs has replaced unasked. */

import * as path from "node:path";
import * as vscode from "vscode";
import { withoutLinks } from "../common/notifications";

export async function offerReplacedText(uri: vscode.Uri, content: Uint8Array): Promise<void> {
  const name = path.basename(uri.fsPath);
  const message = `Saving ${withoutLinks(name)} replaced changes that were made on disk meanwhile.`;
  if (!(await vscode.window.showWarningMessage(message, "Compare"))) return;
  const replaced = await vscode.workspace.openTextDocument({ content: new TextDecoder().decode(content) });
  await vscode.commands.executeCommand("vscode.diff", replaced.uri, uri, `${name} (replaced ↔ saved)`);
}
