/** The "History" view: everyone's latest changes, reviewed or not, each with its diff and its way back. */

import * as vscode from "vscode";
import { pickAgent } from "../agents/picking";
import { KnownAgentsRequest } from "../agents/protocol";
import { Debounce } from "../common/debounce";
import { logFailure } from "../common/log";
import { registerCommand, showBriefly } from "../common/notifications";
import { RowView } from "../common/rows";
import type { Daemon } from "../daemon/daemon";
import type { Review } from "../review/review";
import { judge, UNDO } from "../review/verdicts";
import { historyRows } from "./historyRows";
import { type Entry, TimelineRequest } from "./protocol";

export const FILTER_HISTORY = "hashline.history.filter";
const ENTRIES_LISTED = 100;
const PAUSE_MS = 300;

export function showHistoryView(daemon: Daemon, review: Review): vscode.Disposable {
  const view = new RowView("hashline.history");
  let onlyAgent: string | undefined;
  const refresh = new Debounce(PAUSE_MS, () => {
    if (view.tree.visible) update().catch(logFailure);
  });

  async function update(): Promise<void> {
    await review.catchUp(); // For the colours.
    const entries = daemon.connected ? await latestEntries(daemon, onlyAgent) : [];
    view.show(historyRows(daemon, review.colours, entries));
  }

  /** A button in the view's title passes the selected row, which is no session. */
  async function filter(session: unknown): Promise<void> {
    const { agents } = await daemon.request(KnownAgentsRequest, {});
    const agent =
      agents.find((each) => each.session === session) ??
      (await pickAgent(agents, "Whose changes do you want to see?"));
    if (!agent) return;
    showOnly(agent.session, agent.title);
    await vscode.commands.executeCommand("hashline.history.focus");
  }

  function showOnly(session?: string, title?: string | null): void {
    onlyAgent = session;
    view.tree.description = title ?? session;
    void vscode.commands.executeCommand("setContext", "hashline.isHistoryFiltered", session !== undefined);
    refresh.schedule();
  }

  return vscode.Disposable.from(
    view,
    refresh,
    view.tree.onDidChangeVisibility(() => refresh.schedule()),
    daemon.onDidChangeState(() => refresh.schedule()),
    daemon.onDidChangeHistory(() => refresh.schedule()),
    registerCommand(FILTER_HISTORY, filter),
    registerCommand("hashline.history.showEveryone", () => showOnly()),
    registerCommand("hashline.history.redoLatest", () => redoLatest(daemon)),
  );
}

async function latestEntries(daemon: Daemon, agent?: string): Promise<Entry[]> {
  return (await daemon.request(TimelineRequest, { limit: ENTRIES_LISTED, agent })).entries;
}

async function redoLatest(daemon: Daemon): Promise<void> {
  const entries = await latestEntries(daemon);
  const latest = entries.find(({ author, role, undone }) => author === "you" && role === "undo" && !undone);
  if (latest) await judge(UNDO, { entries: [latest.id] });
  else showBriefly("There is nothing to redo");
}
