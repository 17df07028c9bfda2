/** Marks the lines that are left to review, in their agents' colours and with their names. */

import * as vscode from "vscode";
import { lineStart } from "../common/documents";
import { marginAfterLine } from "../common/margins";
import { onDidChangeSetting, setting } from "../common/settings";
import { count } from "../common/wording";
import { ownerOf } from "./choices";
import { COLOURS } from "./colours";
import { topOf } from "./hunkLines";
import type { Choice, Hunk } from "./protocol";
import type { Review } from "./review";
import { onDidChangeTabs, scopeInView } from "./shown";

type Styles = ReturnType<typeof createStyles>;

export function showHighlights(review: Review): vscode.Disposable {
  const styles = new Map(COLOURS.map((colour) => [colour, createStyles(colour)]));
  const marked = new WeakSet<vscode.TextEditor>();

  function drawAll(): void {
    for (const editor of vscode.window.visibleTextEditors) {
      const hunks = setting("showChanges") ? review.hunksIn(editor.document, choiceIn(editor)) : [];
      // Until the new lines are known, the editor moves the marks along by itself.
      if (!hunks || (hunks.length === 0 && !marked.delete(editor))) continue;
      if (hunks.length > 0) marked.add(editor);
      for (const [colour, style] of styles) {
        draw(
          review,
          editor,
          style,
          hunks.filter((hunk) => review.colours.of(ownerOf(hunk)) === colour),
        );
      }
    }
  }

  return vscode.Disposable.from(
    ...[...styles.values()].flatMap((style) => Object.values(style)),
    review.onDidChange(drawAll),
    onDidChangeTabs(drawAll),
    onDidChangeSetting("showChanges", drawAll),
    vscode.window.onDidChangeVisibleTextEditors(drawAll),
  );
}

function choiceIn({ viewColumn, document }: vscode.TextEditor): Choice {
  return viewColumn === undefined ? scopeInView(document.uri).choice : {};
}

function draw(review: Review, editor: vscode.TextEditor, styles: Styles, hunks: Hunk[]): void {
  const { document } = editor;
  const runs = hunks.flatMap((hunk) => hunk.ranges);
  const written = runs
    .filter(({ first, last }) => first <= last)
    .map(({ first, last }) => new vscode.Range(first - 1, 0, last - 1, 0));
  const gaps = runs.filter(({ first, last }) => last < first).map(({ first }) => first - 1);
  const isInDiff = editor.viewColumn === undefined;
  editor.setDecorations(styles.edge, written);
  editor.setDecorations(styles.tint, isInDiff ? [] : written);
  editor.setDecorations(styles.ruleAbove, gaps.filter((line) => line < document.lineCount).map(lineStart));
  editor.setDecorations(
    styles.ruleBelow,
    gaps.includes(document.lineCount) ? [lineStart(document.lineCount - 1)] : [],
  );
  editor.setDecorations(
    styles.author,
    hunks.map((hunk) => {
      const contentText = labelOf(hunk, review.oldNameOf(hunk));
      const after = { contentText, margin: marginAfterLine(3, contentText.length) };
      return { range: lineStart(topOf(hunk, document)), renderOptions: { after } };
    }),
  );
}

function labelOf({ action, author, added, removed, isLayout }: Hunk, oldName?: string): string {
  if (oldName) return `renamed from ${oldName} by ${author}`;
  if (action !== "edited") return `file ${action} by ${author}`;
  if (isLayout) return `formatted by ${author}`;
  if (added + removed === 0) return `permissions changed by ${author}`;
  return added > 0 ? author : `${count(removed, "line")} removed by ${author}`;
}

function createStyles(colour: string) {
  const color = new vscode.ThemeColor(colour);
  const create = (options: vscode.DecorationRenderOptions) =>
    vscode.window.createTextEditorDecorationType({ isWholeLine: true, ...options });
  const border = (borderWidth: string) =>
    create({
      borderWidth,
      borderColor: color,
      borderStyle: "solid",
      overviewRulerColor: color,
      overviewRulerLane: vscode.OverviewRulerLane.Left,
    });
  return {
    edge: border("0 0 0 2px"),
    ruleAbove: border("1px 0 0 0"),
    ruleBelow: border("0 0 1px 0"),
    // Mixed in CSS, so that a theme has one colour to set for each agent.
    tint: create({
      backgroundColor: `color-mix(in srgb, var(--vscode-${colour.replace(".", "-")}) 13%, transparent)`,
    }),
    author: create({ after: { color, fontStyle: "italic" } }),
  };
}
