/** VS Code draws a header that sticks at the top only once. After a jump, that is before its anchor is known. */

import * as vscode from "vscode";
import { headersAbove } from "./viewSpans";

type Anchors = Map<number, string>;

export function redrawStickyHeaders(
  editor: vscode.TextEditor,
  before: Anchors | undefined,
  now: Anchors,
): void {
  const top = editor.visibleRanges[0]?.start.line ?? 0;
  if (top === 0 || top >= editor.document.lineCount) return;
  const headers = headersAbove(editor.document, top).filter((line) => line < top);
  if (headers.every((line) => before?.get(line) === now.get(line))) return;
  // Of all that an extension can change, only the style of the line numbers has them drawn again.
  const { On, Relative } = vscode.TextEditorLineNumbersStyle;
  const { lineNumbers } = editor.options;
  editor.options = { lineNumbers: lineNumbers === On ? Relative : On };
  editor.options = { lineNumbers };
}
