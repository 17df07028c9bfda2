/** Highlights the lines that an agent has just changed. */

import * as vscode from "vscode";
import type { Daemon } from "../daemon/daemon";
import { Debounce } from "../common/debounce";
import { isFile, lineStart } from "../common/documents";
import { followChanges, movesLines } from "../common/lineMap";
import type { FileChange } from "../daemon/protocol";
import { setting } from "../common/settings";

const PAUSE_MS = 100;

interface Mark {
  change: FileChange;
  /** Whether lines were removed above this one, which is itself unchanged. */
  gapAbove: boolean;
}

interface FileMarks {
  /** By line of the text that the editor has. */
  shown: Map<number, Mark>;
  /** By line of the text on disk, until the editor loads that. */
  awaitingLoad: Map<number, Mark>;
}

export function showChangeHighlights(daemon: Daemon): vscode.Disposable {
  const styles = createStyles();
  const files = new Map<string, FileMarks>();
  const timers = new Set<NodeJS.Timeout>();
  // Meanwhile the editor moves the decorations along by itself.
  const redraw = new Debounce(PAUSE_MS, () => vscode.window.visibleTextEditors.forEach(draw));

  function add(change: FileChange): void {
    const seconds = setting("highlightSeconds");
    if (seconds <= 0) return;
    const uri = vscode.Uri.parse(change.uri);
    const file: FileMarks = files.get(uri.toString()) ?? { shown: new Map(), awaitingLoad: new Map() };
    files.set(uri.toString(), file);
    if (change.target === "buffer") {
      file.shown = new Map([...file.shown, ...marksOf(change)]);
    } else {
      // Only the marks above this change are sure to be where they were.
      const top = change.ranges[0]?.first ?? Infinity;
      const above = [...file.awaitingLoad].filter(([line]) => line < top - 1);
      file.awaitingLoad = new Map([...above, ...marksOf(change)]);
    }
    redraw.schedule();
    const timer = setTimeout(() => {
      timers.delete(timer);
      remove(uri, change);
    }, seconds * 1000);
    timers.add(timer);
  }

  function remove(uri: vscode.Uri, change: FileChange): void {
    const file = files.get(uri.toString());
    if (!file) return;
    for (const marks of [file.shown, file.awaitingLoad]) {
      for (const [line, mark] of marks) if (mark.change === change) marks.delete(line);
    }
    if (file.shown.size + file.awaitingLoad.size === 0) files.delete(uri.toString());
    redraw.schedule();
  }

  function follow(
    document: vscode.TextDocument,
    changes: readonly vscode.TextDocumentContentChangeEvent[],
  ): void {
    const file = files.get(document.uri.toString());
    if (!file || (file.awaitingLoad.size === 0 && !changes.some(movesLines))) return;
    // A dirty document was typed in, and will not load the disk's text.
    const loaded = document.isDirty ? [] : file.awaitingLoad;
    file.shown = new Map([...followChanges(file.shown, changes), ...loaded]);
    file.awaitingLoad.clear();
    redraw.schedule();
  }

  function draw(editor: vscode.TextEditor): void {
    if (!isFile(editor.document)) return;
    const marks = files.get(editor.document.uri.toString())?.shown ?? new Map<number, Mark>();
    const linesWhere = (test: (mark: Mark) => boolean) =>
      [...marks].filter(([, mark]) => test(mark)).map(([line]) => lineStart(line));
    editor.setDecorations(
      styles.added,
      linesWhere((mark) => !mark.gapAbove),
    );
    editor.setDecorations(
      styles.gap,
      linesWhere((mark) => mark.gapAbove),
    );
    editor.setDecorations(styles.author, authorLabels(marks));
  }

  return vscode.Disposable.from(
    ...Object.values(styles),
    redraw,
    new vscode.Disposable(() => timers.forEach(clearTimeout)),
    daemon.onDidChangeFile(add),
    vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
      if (contentChanges.length > 0) follow(document, contentChanges);
    }),
    vscode.workspace.onDidOpenTextDocument((document) => follow(document, [])),
    vscode.workspace.onDidCloseTextDocument((document) => files.get(document.uri.toString())?.shown.clear()),
    vscode.window.onDidChangeVisibleTextEditors((editors) => editors.forEach(draw)),
  );
}

function* marksOf(change: FileChange): Generator<[number, Mark]> {
  for (const { first, last } of change.ranges) {
    if (last < first) yield [first - 1, { change, gapAbove: true }];
    for (let line = first; line <= last; line++) yield [line - 1, { change, gapAbove: false }];
  }
}

/** The agent's name, after the first line of each run that it added. */
function authorLabels(marks: Map<number, Mark>): vscode.DecorationOptions[] {
  return [...marks]
    .filter(([line, { change, gapAbove }]) => !gapAbove && marks.get(line - 1)?.change !== change)
    .map(([line, { change }]) => ({
      range: lineStart(line),
      renderOptions: { after: { contentText: change.session } },
    }));
}

function createStyles() {
  const accent = new vscode.ThemeColor("hashline.changeBorder");
  const edged: vscode.DecorationRenderOptions = {
    isWholeLine: true,
    borderColor: accent,
    borderStyle: "solid",
    overviewRulerColor: accent,
    overviewRulerLane: vscode.OverviewRulerLane.Left,
  };
  const create = vscode.window.createTextEditorDecorationType;
  return {
    added: create({
      ...edged,
      borderWidth: "0 0 0 2px",
      backgroundColor: new vscode.ThemeColor("hashline.changeBackground"),
    }),
    gap: create({ ...edged, borderWidth: "1px 0 0 0" }),
    author: create({
      isWholeLine: true,
      after: {
        color: new vscode.ThemeColor("hashline.anchorForeground"),
        fontStyle: "italic",
        margin: "0 0 0 3ch",
      },
    }),
  };
}
