/** Where a hunk stands in a document. Here lines count from 0. */

import type * as vscode from "vscode";
import type { Hunk } from "./protocol";

/** A gap counts as the line below it, and a hunk that has no lines as the first. */
export function topOf({ ranges }: Hunk, document: vscode.TextDocument): number {
  return Math.min(ranges[0]?.first ?? 1, document.lineCount) - 1;
}

export function isAt(hunk: Hunk, document: vscode.TextDocument, line: number): boolean {
  return (
    line === topOf(hunk, document) || hunk.ranges.some(({ first, last }) => first <= line + 1 && line < last)
  );
}
