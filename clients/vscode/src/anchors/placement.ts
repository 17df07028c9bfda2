/**
 * Tells where a column before the text does no harm.
 *
 * VS Code wraps lines without counting a decoration's width, and a diff's removed lines cannot be decorated.
 */

import * as vscode from "vscode";

const TOGGLE_WRAP = "editor.action.toggleWordWrap";
/** VS Code may wrap a file with lines this long, whatever the setting. */
const LONG_LINE = 10_000;

export class Placement implements vscode.Disposable {
  private readonly toggledTo = new WeakMap<vscode.TextDocument, boolean>();
  private readonly settings: vscode.Disposable;
  private toggle = this.interceptToggle();

  constructor(private readonly onChange: () => void) {
    this.settings = vscode.workspace.onDidChangeConfiguration((event) => {
      if (event.affectsConfiguration("editor.wordWrap")) onChange();
    });
  }

  hasRoomForColumn({ document, viewColumn }: vscode.TextEditor, lines: number[]): boolean {
    const isDiffOrPeek = viewColumn === undefined;
    const wraps = this.toggledTo.get(document) ?? isSetToWrap(document);
    return !isDiffOrPeek && !wraps && lines.every((line) => document.lineAt(line).text.length < LONG_LINE);
  }

  dispose(): void {
    this.settings.dispose();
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

function isSetToWrap(document: vscode.TextDocument): boolean {
  return vscode.workspace.getConfiguration("editor", document).get("wordWrap") !== "off";
}
