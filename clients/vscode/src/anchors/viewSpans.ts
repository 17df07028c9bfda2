/** Which lines an editor shows, or may be about to. */

import type * as vscode from "vscode";
import type { LineSpan } from "./anchors";
import { linesAcrossFolds } from "./folds";

/** Lines drawn above and below the view, so that scrolling meets cells that are already there. */
const MARGIN_LINES = 80;
/** How many rows can stand below those that VS Code reports, and how many lines a header may take. */
const FEW_LINES = 3;

/** The lines in view and a margin, each once. Folding splits the view into several ranges. */
export function spansAround({ visibleRanges, document }: vscode.TextEditor, margin: number): LineSpan[] {
  const spans = visibleRanges.map(({ start, end }) => ({
    first: start.line - margin,
    last: end.line + margin,
  }));
  return joined(document, spans);
}

/** Also the rows that VS Code shows but does not report: headers that stick at the top, and those at its edges. */
export function spansToDraw(editor: vscode.TextEditor): LineSpan[] {
  const { document, visibleRanges } = editor;
  const [top, bottom] = [visibleRanges.at(0)?.start.line, visibleRanges.at(-1)?.end.line];
  if (top === undefined || bottom === undefined || bottom >= document.lineCount)
    return spansAround(editor, MARGIN_LINES);
  const outliers = [
    ...headersAbove(document, top),
    ...[top, bottom, bottom + 1].flatMap((line) => linesAcrossFolds(document, line)),
    document.lineCount - 1,
  ];
  return joined(document, [
    ...spansAround(editor, MARGIN_LINES),
    ...outliers.map((line) => ({ first: line - FEW_LINES, last: line + FEW_LINES })),
  ]);
}

export function linesOf({ first, last }: LineSpan): number[] {
  return Array.from({ length: last - first + 1 }, (_, index) => first + index);
}

/** The lines that can stick at the top of a view that begins at this line. */
export function headersAbove(document: vscode.TextDocument, top: number): number[] {
  const headers = [];
  let depth = Infinity;
  for (let line = top; line >= 0 && depth > 0; line--) {
    if (depthOf(document, line) >= depth) continue;
    depth = depthOf(document, line);
    headers.push(line);
  }
  return headers;
}

function depthOf(document: vscode.TextDocument, line: number): number {
  const { isEmptyOrWhitespace, firstNonWhitespaceCharacterIndex } = document.lineAt(line);
  return isEmptyOrWhitespace ? Infinity : firstNonWhitespaceCharacterIndex;
}

function joined(document: vscode.TextDocument, spans: LineSpan[]): LineSpan[] {
  const whole: LineSpan[] = [];
  for (const span of spans.toSorted((one, other) => one.first - other.first)) {
    const [first, last] = [Math.max(span.first, 0), Math.min(span.last, document.lineCount - 1)];
    const previous = whole.at(-1);
    if (previous && first <= previous.last) previous.last = Math.max(previous.last, last);
    else if (first <= last) whole.push({ first, last });
  }
  return whole;
}
