/** The rows of "History". An author has a row of their own above their entries, so a narrow view shows who and what. */

import * as vscode from "vscode";
import { ASSIGN } from "../agents/agentCommands";
import { namesAmong, relativePath } from "../common/fileNames";
import { runsOf, type Some } from "../common/groups";
import type { Looks, Row } from "../common/rows";
import { dotted, shortTime, tally } from "../common/wording";
import type { Daemon } from "../daemon/daemon";
import { agentOf, ownerOf } from "../review/choices";
import type { Colours } from "../review/colours";
import { BRING_BACK, judge, UNDO, UNKEEP } from "../review/verdicts";
import { compareEntry } from "./entryDiffs";
import type { Entry } from "./protocol";

const ICONS = { change: "edit", undo: "discard", redo: "redo" };
const VERBS = { change: "", undo: "Undo in ", redo: "Redo in " };

export function historyRows(daemon: Daemon, colours: Colours, entries: Entry[]): Row[] {
  const nameOf = namesAmong(entries.flatMap((entry) => entry.uris));
  return runsOf(entries, (entry) => entry.author).map((run) => {
    const owner = ownerOf({ session: run[0].session ?? "", candidates: run[0].candidates });
    const colour = new vscode.ThemeColor(colours.of(owner) ?? "descriptionForeground");
    const children = run.map((entry) => {
      const names = entry.uris.map(nameOf).map(({ folder = "", name }) => folder + name);
      return { item: describeEntry(entry, names, colour), actions: actionsOn(daemon, entry) };
    });
    return { item: describeAuthor(run, colour), actions: {}, children };
  });
}

function describeAuthor(run: Some<Entry>, colour: vscode.ThemeColor): Looks {
  const [{ author, title, session, isByAgent, candidates }] = run;
  const isSubagent = session !== null && agentOf(session) !== session;
  const name =
    candidates.length > 0 ? `One of ${candidates.length} agents` : isSubagent ? author : (title ?? author);
  const icon = isByAgent ? "circle-large-filled" : candidates.length > 0 ? "question" : "account";
  return {
    id: `since ${run.at(-1)?.id}`,
    label: name,
    tooltip: [title ?? author, isByAgent && session].filter(Boolean).join("\n"),
    iconPath: new vscode.ThemeIcon(icon, colour),
  };
}

function describeEntry(entry: Entry, names: string[], colour: vscode.ThemeColor): Looks {
  const { id, role, turn, prompt, kind, program } = entry;
  const fate = fateOf(entry);
  const means = kind === "shell" && `ran ${program ?? "a command"}`;
  const about = dotted(fate, means, tally(entry), shortTime(entry.time));
  const tooltip = [
    ...entry.uris.map(relativePath),
    turn !== null && dotted(`Turn ${turn}`, prompt ?? false),
    about,
    entry.wipedOutByAuthor !== null && `Wiped out by ${entry.wipedOutByAuthor}`,
    `Entry ${id}`,
  ];
  return {
    id,
    label: VERBS[role] + names.join(", "),
    description: about,
    tooltip: tooltip.filter(Boolean).join("\n"),
    iconPath: fate
      ? new vscode.ThemeIcon("circle-slash", new vscode.ThemeColor("disabledForeground"))
      : new vscode.ThemeIcon(ICONS[role], colour),
  };
}

/** What became of an entry that no longer stands. */
function fateOf({ undone, role, fate, wipedOutByAuthor }: Entry): string | undefined {
  if (undone) return role === "undo" ? "redone" : "undone";
  if (fate === "discarded") return "not saved";
  return wipedOutByAuthor === null ? undefined : "wiped out";
}

function actionsOn(daemon: Daemon, entry: Entry): Row["actions"] {
  const choice = { entries: [entry.id] };
  const actions: Row["actions"] = { compare: () => compareEntry(daemon, entry) };
  if (entry.undone) return actions;
  if (fateOf(entry)) return { ...actions, bringBack: () => judge(BRING_BACK, choice) };
  actions[entry.role === "undo" ? "redo" : "undo"] = () => judge(UNDO, choice);
  if (entry.isKept) actions.unkeep = () => judge(UNKEEP, choice);
  if (entry.candidates.length > 0)
    actions.assign = () => vscode.commands.executeCommand(ASSIGN, [entry.id], entry.candidates);
  return actions;
}
