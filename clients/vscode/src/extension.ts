/** Puts the parts together. */

import * as vscode from "vscode";
import { showAnchorColumn } from "./anchors/anchorColumn";
import { registerAnchorCommands } from "./anchors/anchorCommands";
import { showChangeHighlights } from "./edits/changeHighlights";
import { Daemon } from "./daemon/daemon";
import { registerDaemonCommands } from "./daemon/daemonCommands";
import { provideEditDiffs } from "./edits/editDiffs";
import { showEditsView } from "./edits/editsView";
import { forwardFindings } from "./buffers/findings";
import { showClashes } from "./buffers/clashes";
import { guardSaves } from "./buffers/saving";
import { showProgramNotice } from "./daemon/programNotice";
import { log } from "./common/log";
import { onDidChangeSetting } from "./common/settings";
import { showStatusBar } from "./daemon/statusBar";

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
    guardSaves(daemon, context.workspaceState),
    showClashes(),
    showProgramNotice(daemon),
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
