/** The "Agent Edits" view: the workspace's history, with a diff and an undo for each edit. */

import * as path from "node:path";
import { isDeepStrictEqual } from "node:util";
import * as vscode from "vscode";
import type { Daemon } from "../daemon/daemon";
import { Debounce } from "../common/debounce";
import { showDiff } from "./editDiffs";
import { logFailure } from "../common/log";
import { registerCommand } from "../common/notifications";
import { type Edit, HistoryRequest, UndoRequest } from "../daemon/protocol";
import { count } from "../common/wording";

const EDITS_LISTED = 100;
const PAUSE_MS = 150;

export function showEditsView(daemon: Daemon): vscode.Disposable {
  const changed = new vscode.EventEmitter<void>();
  let edits: Edit[] = [];
  // VS Code forgets the rows from a change until it has the new ones, so those are fetched first.
  const refresh = new Debounce(PAUSE_MS, () => {
    void recentEdits(daemon).then((recent) => {
      if (isDeepStrictEqual(recent, edits)) return;
      edits = recent;
      changed.fire();
    });
  });
  return vscode.Disposable.from(
    changed,
    refresh,
    vscode.window.registerTreeDataProvider<Edit>("hashline.edits", {
      onDidChangeTreeData: changed.event,
      getChildren: () => edits,
      getTreeItem: describe,
    }),
    daemon.onDidChangeState(() => refresh.schedule()),
    daemon.onDidChangeFile(() => refresh.schedule()),
    registerCommand("hashline.edits.showDiff", (edit?: Edit) => showDiff(daemon, clicked(edit))),
    registerCommand("hashline.edits.undo", (edit?: Edit) =>
      daemon.request(UndoRequest, { id: clicked(edit).id }),
    ),
  );
}

function clicked(edit: Edit | undefined): Edit {
  if (!edit) throw new Error("The list changed just as you clicked. Click again.");
  return edit;
}

async function recentEdits(daemon: Daemon): Promise<Edit[]> {
  if (!daemon.connected) return [];
  const history = await daemon.request(HistoryRequest, { limit: EDITS_LISTED }).catch(logFailure);
  return history?.details.edits ?? [];
}

function describe(edit: Edit): vscode.TreeItem {
  const time = new Date(edit.time);
  const { icon, note } = standingOf(edit);
  const label = edit.paths.map((file) => path.basename(file)).join(", ");
  return Object.assign(new vscode.TreeItem(label), {
    id: edit.id,
    description: [note, edit.session, shortTime(time), `+${edit.added} −${edit.removed}`]
      .filter(Boolean)
      .join(" · "),
    tooltip: [
      ...edit.paths.map((file) => vscode.workspace.asRelativePath(file)),
      `${count(edit.added, "line")} added, ${edit.removed} removed${note ? ` (${note})` : ""}`,
      `Edit ${edit.id} by ${edit.session}, ${time.toLocaleString(vscode.env.language)}`,
    ].join("\n"),
    iconPath: icon,
    contextValue: edit.undone ? "undone" : "standing",
    command: { command: "hashline.edits.showDiff", title: "Show Diff", arguments: [edit] },
  });
}

function standingOf({ undone, undoes }: Edit): { icon: vscode.ThemeIcon; note?: string } {
  const icon = (id: string, color: string) => new vscode.ThemeIcon(id, new vscode.ThemeColor(color));
  if (undone) return { icon: icon("circle-slash", "disabledForeground"), note: "undone" };
  if (undoes) return { icon: icon("discard", "descriptionForeground"), note: "undo" };
  return { icon: icon("edit", "hashline.changeBorder") };
}

/** The time of day, with the date if that is not today. */
function shortTime(time: Date): string {
  const today = time.toDateString() === new Date().toDateString();
  const date = today ? {} : ({ month: "short", day: "numeric" } as const);
  return time.toLocaleString(vscode.env.language, { ...date, hour: "numeric", minute: "2-digit" });
}
