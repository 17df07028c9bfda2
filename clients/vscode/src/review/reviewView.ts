/** The "To Review" view, by agent, turn and file, and its count in the status bar. */

import * as vscode from "vscode";
import { lineStart } from "../common/documents";
import { namesAmong, relativePath } from "../common/fileNames";
import { type Looks, type Row, RowView } from "../common/rows";
import { count, dotted, shortTime, tally } from "../common/wording";
import { compareFile, isDeleted } from "./diffs";
import { compareFiles } from "./multiDiffs";
import { type Choice, type FileReview, NO_TURN, type Share } from "./protocol";
import type { Review } from "./review";
import { judge, KEEP, UNDO } from "./verdicts";

/** One turn's share, with its file. */
type Work = Share & { file: FileReview; name: string; folder?: string };
type Some<Item> = [Item, ...Item[]];

export function showReviewView(review: Review): vscode.Disposable {
  const view = new RowView("hashline.review");
  const status = vscode.window.createStatusBarItem("hashline.review", vscode.StatusBarAlignment.Right, 1);
  status.name = "Hashline Review";
  status.command = "hashline.review.focus";

  function update(): void {
    const { files, isTruncated } = review;
    const value = files.flatMap((file) => file.hunks).length;
    const tooltip = `${count(value, "change")} by agents to review, in ${count(files.length, "file")}`;
    view.show(agentRows(review));
    view.tree.badge = { value, tooltip };
    view.tree.message = isTruncated ? "There is more. It appears as you review these." : undefined;
    status.text = `$(checklist) ${value}${isTruncated ? "+" : ""} to review`;
    status.tooltip = tooltip;
    if (value > 0) status.show();
    else status.hide();
    const paths = files.map((file) => vscode.Uri.parse(file.uri).fsPath);
    void vscode.commands.executeCommand("setContext", "hashline.changedPaths", paths);
    void vscode.commands.executeCommand("setContext", "hashline.hasChanges", value > 0);
  }

  return vscode.Disposable.from(view, status, review.onDidChange(update));
}

/** By name, so that no row moves from under the pointer while the agents work on. */
function agentRows(review: Review): Row[] {
  const nameOf = namesAmong(review.files.map((file) => file.uri));
  const all = review.files.flatMap((file) =>
    file.shares.map((share) => ({ ...share, ...nameOf(file.uri), file })),
  );
  all.sort(
    (one, other) =>
      one.session.localeCompare(other.session) || (one.turn ?? NO_TURN) - (other.turn ?? NO_TURN),
  );
  return grouped(all, (work) => work.session).map((own) => {
    const [{ session, author }] = own;
    const choice = { sessions: [session] };
    const hunks = review.files.flatMap((file) => file.hunks).filter((hunk) => hunk.session === session);
    const color = new vscode.ThemeColor(review.colours.of(session) ?? "foreground");
    const item = {
      label: author,
      description: dotted(count(hunks.length, "change"), tally(sumOf(hunks))),
      iconPath: new vscode.ThemeIcon("circle-large-filled", color),
    };
    const children = own.some((work) => work.turn)
      ? grouped(own, (work) => work.turn).map((ofTurn) => turnRow(review, ofTurn, color))
      : own.map((work) => fileRow(review, work, choice));
    return groupRow(review, item, choice, author, children);
  });
}

function turnRow(review: Review, own: Some<Work>, color: vscode.ThemeColor): Row {
  const [{ session, turn }] = own;
  const choice = { sessions: [session], turn: turn ?? NO_TURN };
  const latest = own.reduce((one, other) => (one.time > other.time ? one : other));
  const item = {
    label: turn ? `Turn ${turn}` : "No turn",
    description: dotted(shortTime(latest.time), tally(sumOf(own))),
    iconPath: new vscode.ThemeIcon("comment", color),
  };
  return groupRow(
    review,
    item,
    choice,
    whose(latest),
    own.map((work) => fileRow(review, work, choice)),
  );
}

function groupRow(review: Review, item: Looks, choice: Choice, author: string, children: Row[]): Row {
  const title = `Changes by ${author}`;
  return {
    item: { ...item, id: JSON.stringify(choice), tooltip: title, contextValue: "hashline.group" },
    actions: { ...verdictsOn(choice), compare: () => compareFiles(review.files, choice, title) },
    children,
  };
}

function fileRow(review: Review, work: Work, parent: Choice): Row {
  const { path, uri } = work.file;
  const choice = { ...parent, paths: [path] };
  // The row outlives a change that only moves its lines.
  const file = () => review.files.find((file) => file.path === path) ?? work.file;
  const line = () =>
    file().shares.find(({ session, turn }) => session === work.session && turn === work.turn)?.line ?? 1;
  return {
    item: {
      id: JSON.stringify(choice),
      label: work.name,
      resourceUri: vscode.Uri.parse(uri),
      description: dotted(work.folder, work.action !== "edited" && work.action, tally(work)),
      tooltip: `${relativePath(uri)}, ${work.action} by ${whose(work)}`,
      contextValue: isDeleted(work.file) ? "hashline.deletedFile" : "hashline.file",
    },
    actions: {
      ...verdictsOn(choice),
      compare: () => compareFile(file(), parent, whose(work), line()),
      open: () =>
        vscode.commands.executeCommand("vscode.open", vscode.Uri.parse(uri), {
          selection: lineStart(line() - 1),
        }),
    },
  };
}

function verdictsOn(choice: Choice): Row["actions"] {
  return { keep: () => judge(KEEP, choice), undo: () => judge(UNDO, choice) };
}

function whose({ author, turn }: Share): string {
  return turn ? `${author} in turn ${turn}` : author;
}

function sumOf(parts: { added: number; removed: number }[]): { added: number; removed: number } {
  return {
    added: parts.reduce((sum, part) => sum + part.added, 0),
    removed: parts.reduce((sum, part) => sum + part.removed, 0),
  };
}

function grouped<Item>(items: Item[], keyOf: (item: Item) => unknown): Some<Item>[] {
  const groups = new Map<unknown, Some<Item>>();
  for (const item of items) {
    const group = groups.get(keyOf(item));
    if (group) group.push(item);
    else groups.set(keyOf(item), [item]);
  }
  return [...groups.values()];
}
