/** Puts the parts together. */

import * as vscode from "vscode";
import { registerAgentCommands } from "./agents/agentCommands";
import { showAnchorColumn } from "./anchors/anchorColumn";
import { registerAnchorCommands } from "./anchors/anchorCommands";
import { Daemon } from "./daemon/daemon";
import { registerDaemonCommands } from "./daemon/daemonCommands";
import { forwardFindings } from "./buffers/findings";
import { showClashes } from "./buffers/clashes";
import { guardSaves } from "./buffers/saving";
import { showProgramNotice } from "./daemon/programNotice";
import { showHistoryView } from "./history/historyView";
import { provideEntryDiffs } from "./history/entryDiffs";
import { provideReviewDiffs } from "./review/diffs";
import { showHighlights } from "./review/highlights";
import { offerToTakeKeepsBack } from "./review/keeps";
import { showLenses } from "./review/lenses";
import { warnOfLosses } from "./review/losses";
import { keepMultiDiffsCurrent } from "./review/multiDiffs";
import { Review } from "./review/review";
import { registerReviewCommands } from "./review/reviewCommands";
import { showReviewView } from "./review/reviewView";
import { log } from "./common/log";
import { registerRowCommands } from "./common/rows";
import { onDidChangeSetting } from "./common/settings";
import { showStatusBar } from "./daemon/statusBar";

const daemon = new Daemon();

export function activate(context: vscode.ExtensionContext): void {
  const connect = () => daemon.connect();
  const review = new Review(daemon);
  context.subscriptions.push(
    log,
    showAnchorColumn(daemon),
    review,
    showHighlights(review),
    showLenses(review),
    showReviewView(daemon, review),
    registerRowCommands(),
    provideReviewDiffs(daemon, review),
    keepMultiDiffsCurrent(review),
    offerToTakeKeepsBack(daemon),
    warnOfLosses(daemon, context.workspaceState),
    registerAgentCommands(daemon, review),
    registerReviewCommands(review),
    showHistoryView(daemon, review),
    provideEntryDiffs(daemon),
    showStatusBar(daemon),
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
