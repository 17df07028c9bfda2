/**
 * Draws each line's anchor in a column before the text.
 *
 * Inlay hints come and go with each reply, and the text jumps with them. Here every line of an anchored
 * document has a cell of one width, left blank while its anchor is unknown. Where a column would hide or
 * misplace text, the anchor follows its line instead.
 */

import * as vscode from "vscode";
import { marginAfterLine } from "../common/margins";
import { fetchAnchors, type LineSpan } from "./anchors";
import type { Daemon } from "../daemon/daemon";
import { Debounce } from "../common/debounce";
import { editorsOf, isFile, lineStart } from "../common/documents";
import { followChanges, movesLines } from "../common/lineMap";
import { logFailure } from "../common/log";
import { onDidChangeSetting, setting } from "../common/settings";
import { learnFolds } from "./folds";
import { Placement } from "./placement";
import { redrawStickyHeaders } from "./stickyHeaders";
import { linesOf, spansAround, spansToDraw } from "./viewSpans";

/** Drawing competes with typing, so it waits for a pause unless a line this near the view needs it. */
const NEAR_LINES = 20;
const PAUSE_MS = 120;
const BLANK_CELL = "\u00a0";

export function showAnchorColumn(daemon: Daemon): vscode.Disposable {
  const styles = createStyles();
  const placement = new Placement(() => redraw(vscode.window.visibleTextEditors));
  const anchored = new WeakMap<vscode.TextDocument, Map<number, string>>();
  const drawn = new WeakMap<vscode.TextEditor, LineSpan[]>();
  const refresh = new Debounce(PAUSE_MS, () => {
    for (const document of new Set(vscode.window.visibleTextEditors.map((editor) => editor.document))) {
      if (isFile(document) && setting("showAnchors")) update(document).catch(logFailure);
    }
  });

  async function update(document: vscode.TextDocument): Promise<void> {
    await fetchAndDraw(document);
    // Only now, since another language server may be slow to tell of them.
    if (anchored.has(document) && (await learnFolds(document))) await fetchAndDraw(document);
  }

  async function fetchAndDraw(document: vscode.TextDocument): Promise<void> {
    const spans = editorsOf(document).flatMap(spansToDraw);
    const anchors = daemon.connected
      ? await fetchAnchors(daemon, document, spans)
      : new Map<number, string>();
    // A file that never had anchors gets no column. One that has lost them, mostly for a moment, keeps it.
    if (!anchors || (anchors.size === 0 && !anchored.has(document))) return;
    const before = anchored.get(document);
    anchored.set(document, anchors);
    for (const editor of editorsOf(document)) {
      draw(editor);
      redrawStickyHeaders(editor, before, anchors);
    }
  }

  function draw(editor: vscode.TextEditor): void {
    const anchors = anchored.get(editor.document);
    if (!anchors) return;
    const spans = spansToDraw(editor);
    drawn.set(editor, spans);
    const lines = setting("showAnchors") ? spans.flatMap(linesOf) : [];
    const side = placement.hasRoomForColumn(editor, lines) ? "before" : "after";
    const cells = lines.map((line) => ({
      range: lineStart(line),
      renderOptions: { [side]: { contentText: labelOf(anchors.get(line), side) } },
    }));
    for (const [each, style] of Object.entries(styles))
      editor.setDecorations(style, each === side ? cells : []);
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
    ...Object.values(styles),
    placement,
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

/** After a line, a bare anchor could be taken for its last word. */
function labelOf(anchor: string | undefined, side: "before" | "after"): string {
  if (!anchor) return BLANK_CELL;
  return side === "before" ? anchor : `│${anchor}`;
}

function createStyles() {
  const look = {
    color: new vscode.ThemeColor("hashline.anchorForeground"),
    fontStyle: "normal",
    fontWeight: "normal",
  };
  const create = vscode.window.createTextEditorDecorationType;
  return {
    before: create({
      // Text typed at the start of a line goes after the cell.
      rangeBehavior: vscode.DecorationRangeBehavior.OpenClosed,
      before: { ...look, width: "3ch", margin: "0 2ch 0 1ch" },
    }),
    after: create({
      isWholeLine: true,
      after: { ...look, width: "4ch", margin: marginAfterLine(1, 4) },
    }),
  };
}
