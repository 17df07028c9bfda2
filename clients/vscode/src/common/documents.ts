/** Lookups among the editor's open documents. */

import * as vscode from "vscode";

export function openDocument(uri: vscode.Uri): vscode.TextDocument | undefined {
  return vscode.workspace.textDocuments.find((document) => document.uri.toString() === uri.toString());
}

export function editorsOf(document: vscode.TextDocument): vscode.TextEditor[] {
  return vscode.window.visibleTextEditors.filter((editor) => editor.document === document);
}

export function isFile(document: vscode.TextDocument): boolean {
  return document.uri.scheme === "file";
}

export function lineStart(line: number): vscode.Range {
  return new vscode.Range(line, 0, line, 0);
}
