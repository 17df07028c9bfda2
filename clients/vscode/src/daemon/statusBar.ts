/** The status bar item: the daemon's state, and the agents connected to it. */

import * as vscode from "vscode";
import type { Daemon, DaemonState } from "./daemon";
import { logFailure } from "../common/log";
import { type Status, StatusRequest } from "./protocol";
import { count } from "../common/wording";

interface Appearance {
  text: string;
  tooltip: string;
  needsAttention?: boolean;
}

export function showStatusBar(daemon: Daemon): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("hashline.status", vscode.StatusBarAlignment.Right);
  item.name = "Hashline";
  item.command = { command: "workbench.action.quickOpen", title: "Commands", arguments: [">Hashline: "] };

  async function update(): Promise<void> {
    const { state } = daemon;
    const { text, tooltip, needsAttention } =
      state.kind === "connected"
        ? whileConnected(await daemon.request(StatusRequest, {}))
        : whileApart(state);
    if (state !== daemon.state) return;
    item.text = text;
    item.tooltip = tooltip;
    item.backgroundColor = needsAttention
      ? new vscode.ThemeColor("statusBarItem.warningBackground")
      : undefined;
    item.show();
  }

  return vscode.Disposable.from(
    item,
    daemon.onDidChangeState(() => update().catch(logFailure)),
    daemon.onDidChangeAgents(() => update().catch(logFailure)),
  );
}

function whileConnected({ version, pid, sessions, warnings }: Status): Appearance {
  return {
    text: `$(symbol-numeric) Hashline: ${sessions.length > 0 ? count(sessions.length, "agent") : "no agents"}`,
    tooltip: [
      `hashline ${version}, process ${pid}`,
      ...sessions.map((session) => `Agent: ${session}`),
      ...warnings.map((warning) => warning.message),
    ].join("\n"),
    needsAttention: warnings.length > 0,
  };
}

function whileApart(state: Exclude<DaemonState, { kind: "connected" }>): Appearance {
  switch (state.kind) {
    case "connecting":
      return { text: "$(loading~spin) Hashline", tooltip: "Connecting to the daemon" };
    case "offline":
      return { text: "$(debug-disconnect) Hashline: offline", tooltip: state.reason, needsAttention: true };
    case "unusable":
      return { text: "$(warning) Hashline: cannot start", tooltip: state.reason, needsAttention: true };
  }
}
