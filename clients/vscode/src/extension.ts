/** Puts the parts together. */

import * as vscode from "vscode";
import { showAnchorColumn } from "./anchorColumn";
import { registerAnchorCommands } from "./anchorCommands";
import { showChangeHighlights } from "./changeHighlights";
import { Daemon } from "./daemon";
import { registerDaemonCommands } from "./daemonCommands";
import { provideEditDiffs } from "./editDiffs";
import { showEditsView } from "./editsView";
import { forwardFindings } from "./findings";
import { log } from "./log";
import { onDidChangeSetting } from "./settings";
import { showStatusBar } from "./statusBar";

const daemon = new Daemon();

export function activate(context: vscode.ExtensionContext): void {
  const connect = () => daemon.connect();
  context.subscriptions.push(
    log,
    showAnchorColumn(daemon),
    showChangeHighlights(daemon),
    showEditsView(daemon),
    showStatusBar(daemon),
    provideEditDiffs(daemon),
    forwardFindings(daemon),
    registerAnchorCommands(daemon),
    registerDaemonCommands(daemon),
    // A connection's program and roots are fixed when it starts.
    onDidChangeSetting("path", connect),
    vscode.workspace.onDidGrantWorkspaceTrust(connect),
    vscode.workspace.onDidChangeWorkspaceFolders(connect),
  );
  connect();
}

export function deactivate(): Promise<void> {
  return daemon.disconnect();
}
