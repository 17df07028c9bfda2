/** The "History" view: everyone's latest changes, reviewed or not, each with its diff and its Undo or Redo. */

import * as vscode from "vscode";
import { Debounce } from "../common/debounce";
import { namesAmong, relativePath } from "../common/fileNames";
import { logFailure } from "../common/log";
import { registerCommand, showBriefly } from "../common/notifications";
import { type Looks, type Row, RowView } from "../common/rows";
import { dotted, shortTime, tally } from "../common/wording";
import type { Daemon } from "../daemon/daemon";
import type { Review } from "../review/review";
import { judge, UNDO } from "../review/verdicts";
import { compareEntry } from "./entryDiffs";
import { type Entry, TimelineRequest } from "./protocol";

const ENTRIES_LISTED = 100;
const PAUSE_MS = 300;
const ICONS = { change: "edit", undo: "discard", redo: "redo" };

export function showHistoryView(daemon: Daemon, review: Review): vscode.Disposable {
  const view = new RowView("hashline.history");
  const refresh = new Debounce(PAUSE_MS, () => {
    if (view.tree.visible) update().catch(logFailure);
  });

  async function update(): Promise<void> {
    await review.catchUp(); // For the colours.
    const entries = daemon.connected ? await latestEntries(daemon) : [];
    const nameOf = namesAmong(entries.flatMap((entry) => entry.uris));
    view.show(
      entries.map((entry): Row => {
        const names = entry.uris.map(nameOf).map(({ folder = "", name }) => folder + name);
        const takeBack = () => judge(UNDO, { entries: [entry.id] });
        return {
          item: describe(entry, names, review.colours.of(entry.session ?? "")),
          actions: { compare: () => compareEntry(daemon, entry), undo: takeBack, redo: takeBack },
        };
      }),
    );
  }

  return vscode.Disposable.from(
    view,
    refresh,
    view.tree.onDidChangeVisibility(() => refresh.schedule()),
    daemon.onDidChangeState(() => refresh.schedule()),
    daemon.onDidChangeHistory(() => refresh.schedule()),
    registerCommand("hashline.history.redoLatest", () => redoLatest(daemon)),
  );
}

async function latestEntries(daemon: Daemon): Promise<Entry[]> {
  return (await daemon.request(TimelineRequest, { limit: ENTRIES_LISTED })).entries;
}

async function redoLatest(daemon: Daemon): Promise<void> {
  const entries = await latestEntries(daemon);
  const latest = entries.find(({ author, role, undone }) => author === "you" && role === "undo" && !undone);
  if (latest) await judge(UNDO, { entries: [latest.id] });
  else showBriefly("There is nothing to redo");
}

function describe(entry: Entry, names: string[], colour = "descriptionForeground"): Looks {
  const { id, author, role, turn, kind, program, undone, wipedOutByAuthor } = entry;
  const isGone = undone || wipedOutByAuthor !== null;
  const about = dotted(
    undone && (role === "undo" ? "redone" : "undone"),
    wipedOutByAuthor !== null && `wiped out by ${wipedOutByAuthor}`,
    role === "change" ? author : `${role} by ${author}`,
    turn !== null && `turn ${turn}`,
    kind === "shell" && `ran ${program ?? "a command"}`,
    shortTime(entry.time),
    tally(entry),
  );
  const action = role === "undo" ? "hashline.redoable" : "hashline.undoable";
  return {
    id,
    label: names.join(", "),
    description: about,
    tooltip: [...entry.uris.map(relativePath), about, `Entry ${id}`].join("\n"),
    iconPath: isGone
      ? new vscode.ThemeIcon("circle-slash", new vscode.ThemeColor("disabledForeground"))
      : new vscode.ThemeIcon(ICONS[role], new vscode.ThemeColor(colour)),
    contextValue: isGone ? undefined : action,
  };
}
