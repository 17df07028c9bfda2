/** Values attached to lines (counted from 0), which move with those lines as a document changes. */

import type * as vscode from "vscode";

type Change = vscode.TextDocumentContentChangeEvent;

export function followChanges<Value>(
  lines: Map<number, Value>,
  changes: readonly Change[],
): Map<number, Value> {
  return changes.filter(movesLines).reduce(followChange, lines);
}

export function movesLines({ range, text }: Change): boolean {
  return !range.isSingleLine || text.includes("\n");
}

function followChange<Value>(
  lines: Map<number, Value>,
  { range: { start, end }, text }: Change,
): Map<number, Value> {
  const growth = text.split("\n").length - 1 - (end.line - start.line);
  const endsBetweenLines = end.character === 0 && (text ? text.endsWith("\n") : start.character === 0);
  const firstReplaced = start.character === 0 ? start.line : start.line + 1;
  const firstMoved = endsBetweenLines ? end.line : end.line + 1;

  const moved = new Map<number, Value>();
  for (const [line, value] of lines) {
    if (line < firstReplaced) moved.set(line, value);
    else if (line >= firstMoved) moved.set(line + growth, value);
  }
  return moved;
}
