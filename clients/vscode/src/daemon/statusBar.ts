/** The status bar item: the daemon's state, and the agents that are at work. */

import * as vscode from "vscode";
import { type KnownAgent, KnownAgentsRequest } from "../agents/protocol";
import { Debounce } from "../common/debounce";
import type { Daemon, DaemonState } from "./daemon";
import { logFailure } from "../common/log";
import { type Status, StatusRequest } from "./protocol";
import { count } from "../common/wording";

/** An agent that works through a shell or through hooks is connected only for an instant at a time. */
const AT_WORK_MS = 5 * 60_000;
const PAUSE_MS = 300;

interface Appearance {
  text: string;
  tooltip: string;
  needsAttention?: boolean;
}

export function showStatusBar(daemon: Daemon): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("hashline.status", vscode.StatusBarAlignment.Right);
  item.name = "Hashline";
  item.command = { command: "workbench.action.quickOpen", title: "Commands", arguments: [">Hashline: "] };
  const soon = new Debounce(PAUSE_MS, () => void update().catch(logFailure));
  let expiry: NodeJS.Timeout | undefined;

  /** Also has the bar updated when the first of them no longer counts as at work. */
  async function knownAgents(): Promise<KnownAgent[]> {
    const { agents } = await daemon.request(KnownAgentsRequest, {});
    const waits = agents.map(timeLeftAtWork).filter((wait) => wait > 0);
    clearTimeout(expiry);
    if (waits.length > 0) expiry = setTimeout(() => soon.schedule(), Math.min(...waits));
    return agents;
  }

  async function update(): Promise<void> {
    const { state } = daemon;
    const { text, tooltip, needsAttention } =
      state.kind === "connected"
        ? whileConnected(await daemon.request(StatusRequest, {}), await knownAgents())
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
    soon,
    daemon.onDidChangeHistory(() => soon.schedule()),
    daemon.onDidChangeState(() => update().catch(logFailure)),
    daemon.onDidChangeAgents(() => update().catch(logFailure)),
  );
}

function timeLeftAtWork({ time }: KnownAgent): number {
  return Date.parse(time) + AT_WORK_MS - Date.now();
}

function whileConnected({ version, pid, sessions, warnings }: Status, known: KnownAgent[]): Appearance {
  const recent = known.filter((agent) => timeLeftAtWork(agent) > 0).map((agent) => agent.session);
  const agents = [...new Set([...sessions, ...recent])];
  const titleOf = (name: string) => known.find((agent) => agent.session === name)?.title ?? name;
  return {
    text: `$(symbol-numeric) Hashline: ${agents.length > 0 ? count(agents.length, "agent") : "no agents"}`,
    tooltip: [
      `hashline ${version}, process ${pid}`,
      ...agents.map((name) => `${sessions.includes(name) ? "Connected" : "At work"}: ${titleOf(name)}`),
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
