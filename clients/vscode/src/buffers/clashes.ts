/** Tells the person of unsaved text that the disk's changes cannot be brought into, for as long as that lasts. */

import { existsSync } from "node:fs";
import * as vscode from "vscode";
import { Debounce } from "../common/debounce";
import { commandLink, registerCommand, showNotice, withoutLinks } from "../common/notifications";

/** Typing can hold up a merge for a moment. */
const PAUSE_MS = 500;

export function showClashes(): vscode.Disposable {
  const notices = new Map<vscode.TextDocument, vscode.Disposable>();
  const update = new Debounce(PAUSE_MS, () => {
    const clashing = vscode.workspace.textDocuments.filter(clashes);
    for (const [document, notice] of notices) {
      if (clashing.includes(document)) continue;
      notice.dispose();
      notices.delete(document);
    }
    for (const document of clashing) {
      if (!notices.has(document)) notices.set(document, showNotice(describe(document.uri)));
    }
  });
  return vscode.Disposable.from(
    update,
    vscode.languages.onDidChangeDiagnostics(() => update.schedule()),
    registerCommand("hashline.compareWithDisk", (uri: string) =>
      vscode.commands.executeCommand("workbench.files.action.compareWithSaved", vscode.Uri.parse(uri)),
    ),
  );
}

/** VS Code marks the tab of a deleted file itself, and there is nothing to compare with. */
function clashes({ uri }: vscode.TextDocument): boolean {
  const findings = vscode.languages.getDiagnostics(uri);
  return findings.some(({ code }) => code === "E_BUFFER_CONFLICT") && existsSync(uri.fsPath);
}

function describe(uri: vscode.Uri): string {
  return (
    `${withoutLinks(vscode.workspace.asRelativePath(uri))} changed on disk under your unsaved changes. ` +
    `Agents cannot edit it until you save or revert it. ` +
    commandLink("Compare", "hashline.compareWithDisk", uri.toString())
  );
}
