/** The status bar item: the daemon's state, and the agents that are at work. */

import * as vscode from "vscode";
import type { Daemon, DaemonState } from "./daemon";
import { logFailure } from "../common/log";
import { type Status, StatusRequest } from "./protocol";
import { count } from "../common/wording";
import type { Review } from "../review/review";

/** An agent that works through a shell or through hooks is connected only for an instant at a time. */
const AT_WORK_MS = 5 * 60_000;

interface Appearance {
  text: string;
  tooltip: string;
  needsAttention?: boolean;
}

export function showStatusBar(daemon: Daemon, review: Review): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("hashline.status", vscode.StatusBarAlignment.Right);
  item.name = "Hashline";
  item.command = { command: "workbench.action.quickOpen", title: "Commands", arguments: [">Hashline: "] };
  const editedAt = new Map<string, number>();
  let expiry: NodeJS.Timeout | undefined;

  function noteEdits(): void {
    const before = [...editedAt.keys()].join();
    for (const { session, time } of review.files.flatMap((file) => file.shares))
      editedAt.set(session, Math.max(Date.parse(time), editedAt.get(session) ?? 0));
    for (const [session, time] of editedAt) if (time + AT_WORK_MS <= Date.now()) editedAt.delete(session);
    clearTimeout(expiry);
    if (editedAt.size > 0)
      expiry = setTimeout(noteEdits, Math.min(...editedAt.values()) + AT_WORK_MS - Date.now());
    if ([...editedAt.keys()].join() !== before) update().catch(logFailure);
  }

  async function update(): Promise<void> {
    const { state } = daemon;
    const { text, tooltip, needsAttention } =
      state.kind === "connected"
        ? whileConnected(await daemon.request(StatusRequest, {}), editedAt)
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
    new vscode.Disposable(() => clearTimeout(expiry)),
    review.onDidChange(noteEdits),
    daemon.onDidChangeState(() => update().catch(logFailure)),
    daemon.onDidChangeAgents(() => update().catch(logFailure)),
  );
}

function whileConnected(
  { version, pid, sessions, warnings }: Status,
  editedAt: Map<string, number>,
): Appearance {
  const agents = [...new Set([...sessions, ...editedAt.keys()])];
  return {
    text: `$(symbol-numeric) Hashline: ${agents.length > 0 ? count(agents.length, "agent") : "no agents"}`,
    tooltip: [
      `hashline ${version}, process ${pid}`,
      ...agents.map((name) => `${sessions.includes(name) ? "Connected" : "Edited just now"}: ${name}`),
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
