/**
 * Draws each line's anchor in a column before the text.
 *
 * Inlay hints come and go with each reply, and the text jumps with them. Here every line of an anchored
 * document has a cell of one width, left blank while its anchor is unknown.
 */

import * as vscode from "vscode";
import { fetchAnchors, type LineSpan } from "./anchors";
import type { Daemon } from "../daemon/daemon";
import { Debounce } from "../common/debounce";
import { editorsOf, isFile, lineStart } from "../common/documents";
import { followChanges, movesLines } from "../common/lineMap";
import { logFailure } from "../common/log";
import { onDidChangeSetting, setting } from "../common/settings";

/** Lines drawn above and below the view, so that scrolling meets cells that are already there. */
const MARGIN_LINES = 80;
/** Drawing competes with typing, so it waits for a pause unless a line this near the view needs it. */
const NEAR_LINES = 20;
const PAUSE_MS = 120;
const BLANK_CELL = "\u00a0";

export function showAnchorColumn(daemon: Daemon): vscode.Disposable {
  const cell = vscode.window.createTextEditorDecorationType({
    // Text typed at the start of a line goes after the cell.
    rangeBehavior: vscode.DecorationRangeBehavior.OpenClosed,
    before: {
      color: new vscode.ThemeColor("hashline.anchorForeground"),
      fontStyle: "normal",
      fontWeight: "normal",
      width: "3ch",
      margin: "0 2ch 0 1ch",
    },
  });
  const anchored = new WeakMap<vscode.TextDocument, Map<number, string>>();
  const drawn = new WeakMap<vscode.TextEditor, LineSpan[]>();
  const refresh = new Debounce(PAUSE_MS, () => {
    for (const document of new Set(vscode.window.visibleTextEditors.map((editor) => editor.document))) {
      if (isFile(document) && setting("showAnchors")) update(document).catch(logFailure);
    }
  });

  async function update(document: vscode.TextDocument): Promise<void> {
    const spans = editorsOf(document).flatMap((editor) => spansAround(editor, MARGIN_LINES));
    const anchors = daemon.connected
      ? await fetchAnchors(daemon, document, spans)
      : new Map<number, string>();
    // A file that never had anchors gets no column. One that has lost them, mostly for a moment, keeps it.
    if (!anchors || (anchors.size === 0 && !anchored.has(document))) return;
    anchored.set(document, anchors);
    editorsOf(document).forEach(draw);
  }

  function draw(editor: vscode.TextEditor): void {
    const anchors = anchored.get(editor.document);
    if (!anchors) return;
    const spans = spansAround(editor, MARGIN_LINES);
    drawn.set(editor, spans);
    const lines = setting("showAnchors") ? spans.flatMap(linesOf) : [];
    const cells = lines.map((line) => ({
      range: lineStart(line),
      renderOptions: { before: { contentText: anchors.get(line) ?? BLANK_CELL } },
    }));
    editor.setDecorations(cell, cells);
  }

  function redraw(editors: readonly vscode.TextEditor[]): void {
    editors.forEach(draw);
    refresh.schedule();
  }

  function follow({ document, contentChanges }: vscode.TextDocumentChangeEvent): void {
    if (!isFile(document)) return;
    const anchors = anchored.get(document);
    if (anchors) anchored.set(document, followChanges(anchors, contentChanges));
    const disturbed = contentChanges.filter(disturbsCells).map(({ range }) => range);
    const isNear = ({ first, last }: LineSpan) =>
      disturbed.some(({ start, end }) => start.line <= last && end.line >= first);
    redraw(editorsOf(document).filter((editor) => spansAround(editor, NEAR_LINES).some(isNear)));
  }

  function followScroll({ textEditor: editor }: vscode.TextEditorVisibleRangesChangeEvent): void {
    if (!isFile(editor.document)) return;
    const isDrawn = (near: LineSpan) =>
      drawn.get(editor)?.some(({ first, last }) => first <= near.first && near.last <= last);
    redraw(spansAround(editor, NEAR_LINES).every(isDrawn) ? [] : [editor]);
  }

  return vscode.Disposable.from(
    cell,
    refresh,
    vscode.workspace.onDidChangeTextDocument(follow),
    vscode.workspace.onDidSaveTextDocument(() => refresh.schedule()),
    vscode.window.onDidChangeVisibleTextEditors(redraw),
    vscode.window.onDidChangeTextEditorVisibleRanges(followScroll),
    onDidChangeSetting("showAnchors", () => redraw(vscode.window.visibleTextEditors)),
    daemon.onDidChangeState(() => refresh.schedule()),
    daemon.onDidChangeFile(() => refresh.schedule()),
  );
}

/** A paste or a formatter at the start of a line can push its cell along. */
function disturbsCells(change: vscode.TextDocumentContentChangeEvent): boolean {
  return movesLines(change) || change.range.start.character === 0;
}

/** The lines in view and a margin, each once. Folding splits the view into several ranges. */
function spansAround({ visibleRanges, document }: vscode.TextEditor, margin: number): LineSpan[] {
  const spans: LineSpan[] = [];
  for (const { start, end } of visibleRanges) {
    const first = Math.max(start.line - margin, 0);
    const last = Math.min(end.line + margin, document.lineCount - 1);
    const previous = spans.at(-1);
    if (previous && first <= previous.last) previous.last = last;
    else if (first <= last) spans.push({ first, last });
  }
  return spans;
}

function linesOf({ first, last }: LineSpan): number[] {
  return Array.from({ length: last - first + 1 }, (_, index) => first + index);
}
