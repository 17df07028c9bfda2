/**
 * Tells where a column before the text does no harm.
 *
 * VS Code wraps lines and places rulers without counting a decoration's width, and a diff's removed lines
 * cannot be decorated.
 */

import * as vscode from "vscode";
import { editorsOf } from "../common/documents";

const SETTINGS = ["editor.wordWrap", "editor.rulers"];
const TOGGLE_WRAP = "editor.action.toggleWordWrap";
/** VS Code may wrap a file with lines this long, whatever the setting. */
const LONG_LINE = 10_000;

export class Placement implements vscode.Disposable {
  private readonly toggledTo = new WeakMap<vscode.TextDocument, boolean>();
  private readonly listening: vscode.Disposable;
  private toggle = this.interceptToggle();

  constructor(private readonly onChange: () => void) {
    this.listening = vscode.Disposable.from(
      vscode.workspace.onDidChangeConfiguration((event) => {
        if (SETTINGS.some((name) => event.affectsConfiguration(name))) onChange();
      }),
      // A document opens anew when it changes language, which has settings of its own.
      vscode.workspace.onDidOpenTextDocument((document) => {
        if (editorsOf(document).length > 0) onChange();
      }),
    );
  }

  hasRoomForColumn({ document, viewColumn }: vscode.TextEditor, lines: number[]): boolean {
    const isDiffOrPeek = viewColumn === undefined;
    const wraps = this.toggledTo.get(document) ?? isSetToWrap(document);
    if (isDiffOrPeek || wraps || hasRulers(document)) return false;
    return lines.every((line) => document.lineAt(line).text.length < LONG_LINE);
  }

  dispose(): void {
    this.listening.dispose();
    this.toggle.dispose();
  }

  /** No API tells of this toggle, so its command is taken over and passed on. */
  private interceptToggle(): vscode.Disposable {
    return vscode.commands.registerCommand(TOGGLE_WRAP, async () => {
      const document = vscode.window.activeTextEditor?.document;
      this.toggle.dispose();
      try {
        await vscode.commands.executeCommand(TOGGLE_WRAP);
      } finally {
        this.toggle = this.interceptToggle();
      }
      if (document && !this.toggledTo.delete(document)) this.toggledTo.set(document, !isSetToWrap(document));
      this.onChange();
    });
  }
}

function hasRulers(document: vscode.TextDocument): boolean {
  return Boolean(vscode.workspace.getConfiguration("editor", document).get<unknown[]>("rulers")?.length);
}

function isSetToWrap(document: vscode.TextDocument): boolean {
  return vscode.workspace.getConfiguration("editor", document).get("wordWrap") !== "off";
}
