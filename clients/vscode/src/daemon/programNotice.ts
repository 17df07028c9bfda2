/** Says why hashline does not start, until it does. */

import * as vscode from "vscode";
import { commandLink, registerCommand, showNotice, withoutLinks } from "../common/notifications";
import { openSetting } from "../common/settings";
import type { Daemon } from "./daemon";
import { explainOffline, watchProgram } from "./program";

const CHOICES = [
  commandLink("Open Setting", "hashline.openPathSetting"),
  commandLink("Try Again", "hashline.restart"),
].join(" · ");

export function showProgramNotice(daemon: Daemon): vscode.Disposable {
  let shown: { message: string; notice: vscode.Disposable } | undefined;
  let wasOffline = false;

  function show(message: string | undefined): void {
    if (message === shown?.message) return;
    shown?.notice.dispose();
    shown = message ? { message, notice: noticeOf(message) } : undefined;
  }

  function noticeOf(message: string): vscode.Disposable {
    return vscode.Disposable.from(
      showNotice(`${withoutLinks(message)} ${CHOICES}`),
      watchProgram(() => daemon.connect()),
    );
  }

  function followState(): void {
    const { state } = daemon;
    if (state.kind === "connecting") {
      // An offline daemon is tried again and again, and its message must not blink.
      if (!wasOffline) show(undefined);
      return;
    }
    if (state.kind === "connected") show(undefined);
    if (state.kind === "unusable") show(state.reason);
    // Offline once may be only a restart.
    if (state.kind === "offline" && wasOffline) show(explainOffline(state.reason));
    wasOffline = state.kind === "offline";
  }

  return vscode.Disposable.from(
    registerCommand("hashline.openPathSetting", () => openSetting("path")),
    daemon.onDidChangeState(followState),
    new vscode.Disposable(() => show(undefined)),
  );
}
