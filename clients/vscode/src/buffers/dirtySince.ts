/** When each document became dirty. It is kept with the workspace, as a hot exit keeps the text. */

import * as vscode from "vscode";
import { isFile } from "../common/documents";

export function trackDirtySince(memory: vscode.Memento): vscode.Disposable {
  return vscode.workspace.onDidChangeTextDocument(({ document }) => {
    if (!isFile(document) || document.isDirty === (dirtySince(memory, document) !== undefined)) return;
    void memory.update(keyOf(document), document.isDirty ? Date.now() : undefined);
  });
}

export function dirtySince(memory: vscode.Memento, document: vscode.TextDocument): number | undefined {
  return memory.get<number>(keyOf(document));
}

function keyOf({ uri }: vscode.TextDocument): string {
  return `dirtySince ${uri.toString()}`;
}
