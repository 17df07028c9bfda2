/** The commands that show, copy and find anchors. */

import * as vscode from "vscode";
import { fetchAnchors, type LineSpan } from "./anchors";
import type { Daemon } from "../daemon/daemon";
import { lineStart } from "../common/documents";
import { registerCommand, showBriefly } from "../common/notifications";
import { LocateRequest } from "../daemon/protocol";
import { changeSetting, setting } from "../common/settings";
import { count } from "../common/wording";

/** An anchor, alone or in a pasted row: after a diff's sign, a search's line number or an outline's lines. */
const ANCHOR = /^\s*(?:[+-]|\d+(?:-\d+)? +)?([A-Za-z0-9]{3})(?:│|\s*$)/;

export function registerAnchorCommands(daemon: Daemon): vscode.Disposable {
  return vscode.Disposable.from(
    registerCommand("hashline.toggleAnchors", () => changeSetting("showAnchors", !setting("showAnchors"))),
    registerCommand("hashline.copyRows", () => copyRows(daemon, activeEditor())),
    registerCommand("hashline.goToAnchor", () => goToAnchor(daemon, activeEditor())),
  );
}

async function copyRows(daemon: Daemon, { document, selections }: vscode.TextEditor): Promise<void> {
  const spans = selections.map(selectedLines).sort((one, other) => one.first - other.first);
  const anchors = await fetchAnchors(daemon, document, spans);
  if (!anchors) throw new Error("The file changed while its rows were being copied. Copy them again.");
  if (anchors.size === 0) throw new Error("These lines have no anchors.");
  const rows = [...anchors].map(([line, anchor]) => `${anchor}│${document.lineAt(line).text}\n`);
  await vscode.env.clipboard.writeText(rows.join(""));
  showBriefly(`Copied ${count(rows.length, "anchored row")}`);
}

async function goToAnchor(daemon: Daemon, editor: vscode.TextEditor): Promise<void> {
  const input = await vscode.window.showInputBox({
    title: "Go to Anchor",
    placeHolder: "An anchor such as aB3, or a whole row",
    validateInput: (text) => (ANCHOR.test(text) ? undefined : "An anchor is three letters or digits."),
  });
  const anchor = input && ANCHOR.exec(input)?.[1];
  if (!anchor) return;
  const found = await daemon.request(LocateRequest, {
    textDocument: { uri: editor.document.uri.toString() },
    anchor,
  });
  if (!found) throw new Error(`No line of this file has the anchor ${anchor}.`);
  const target = lineStart(found.line - 1);
  editor.selection = new vscode.Selection(target.start, target.end);
  editor.revealRange(target, vscode.TextEditorRevealType.InCenterIfOutsideViewport);
}

/** A selection of whole lines ends at the start of the next line, which is not part of it. */
function selectedLines({ start, end, isSingleLine }: vscode.Selection): LineSpan {
  return { first: start.line, last: end.character === 0 && !isSingleLine ? end.line - 1 : end.line };
}

function activeEditor(): vscode.TextEditor {
  const editor = vscode.window.activeTextEditor;
  if (!editor) throw new Error("Open a text file first.");
  return editor;
}
