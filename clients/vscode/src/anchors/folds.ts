/** Where a document's folds begin and end. VS Code does not tell which of them are closed. */

import { isDeepStrictEqual } from "node:util";
import * as vscode from "vscode";
import { editorsOf } from "../common/documents";

const known = new WeakMap<vscode.TextDocument, vscode.FoldingRange[]>();

/** Asks for the folds of a document that is folded in view, and tells whether they are new. */
export async function learnFolds(document: vscode.TextDocument): Promise<boolean> {
  if (editorsOf(document).every((editor) => editor.visibleRanges.length <= 1)) return false;
  const folds = await vscode.commands.executeCommand<vscode.FoldingRange[] | undefined>(
    "vscode.executeFoldingRangeProvider",
    document.uri,
  );
  if (!folds || isDeepStrictEqual(folds, known.get(document))) return false;
  known.set(document, folds);
  return true;
}

/** The lines that can be in the rows next to this line's, if folds are closed there. */
export function linesAcrossFolds(document: vscode.TextDocument, line: number): number[] {
  const folds = known.get(document) ?? [];
  return [
    ...folds.filter(({ end }) => end === line - 1).map(({ start }) => start),
    ...folds.filter(({ start }) => start === line).map(({ end }) => end + 1),
  ];
}
