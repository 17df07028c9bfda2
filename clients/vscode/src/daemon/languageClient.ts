/** One connection to the daemon, through one run of `hashline lsp`. */

import type { ChildProcessWithoutNullStreams } from "node:child_process";
import { CloseAction, ErrorAction, LanguageClient } from "vscode-languageclient/node";
import { applyBufferEdit } from "../buffers/bufferEdits";
import { log } from "../common/log";
import { reportingFailure } from "../common/notifications";
import { roundTrip } from "../common/roundTrip";
import { leavesSomeoneOut } from "../review/choices";
import type { Verdict } from "../review/protocol";
import { activeTab, scopeOf } from "../review/shown";
import { showVerdict } from "../review/verdicts";
import { DirtyReports, type Send } from "./dirtyReports";
import { PingRequest } from "./protocol";

export class HashlineClient extends LanguageClient {
  constructor(bridge: ChildProcessWithoutNullStreams) {
    const reports = new DirtyReports();
    // Given only the streams, the library cannot kill the bridge's children, one of which may be the daemon.
    super("hashline", "Hashline", () => Promise.resolve({ reader: bridge.stdout, writer: bridge.stdin }), {
      documentSelector: [{ scheme: "file" }],
      initializationOptions: { editor: true, inlayHints: false, showMessage: false },
      outputChannel: log,
      // `Daemon` reconnects, with a new client.
      initializationFailedHandler: () => false,
      errorHandler: {
        error: () => ({ action: ErrorAction.Continue, handled: true }),
        closed: () => ({
          action: CloseAction.DoNotRestart,
          message: "The connection closed.",
          handled: true,
        }),
      },
      middleware: {
        sendNotification: (type, next, params) => reports.sendNotification(type, next as Send, params),
        sendRequest: (type, params, token, next) => reports.turn.then(() => next(type, params, token)),
        workspace: { handleApplyEdit: (params) => applyBufferEdit(params.edit, this.protocol2CodeConverter) },
        // The daemon's actions take in everyone's changes, which one agent's diff does not show.
        provideCodeActions: (document, range, context, token, next) =>
          leavesSomeoneOut(scopeOf(activeTab()).choice) ? [] : next(document, range, context, token),
        executeCommand: (command, args, next) =>
          reportingFailure(async () => showVerdict((await next(command, args)) as Verdict)),
      },
    });
    const following = reports.followChanges(this);
    bridge.once("close", () => void following.dispose());
    this.onRequest(PingRequest, async () => {
      await roundTrip();
      await reports.turn;
      return null;
    });
  }

  /** Logs without the library's pop-ups: the status bar tells of the connection. */
  override error(message: string, data?: unknown): void {
    super.error(message, data, false);
  }
}
