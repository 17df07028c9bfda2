/** The rows of "To Review": each agent, its turns, their subagents, and the files of each. */

import { existsSync } from "node:fs";
import * as vscode from "vscode";
import { ASSIGN, COMMIT } from "../agents/agentCommands";
import type { Uncommitted } from "../agents/protocol";
import { showComparisons } from "../common/diffEditors";
import { lineStart } from "../common/documents";
import { baseName, namesAmong, relativePath } from "../common/fileNames";
import { grouped, type Some } from "../common/groups";
import type { Looks, Row } from "../common/rows";
import { count, dotted, shortTime, tally } from "../common/wording";
import { FILTER_HISTORY } from "../history/historyView";
import { agentOf, hunksOf, ownerOf } from "./choices";
import { compareFile } from "./diffs";
import { compareFiles } from "./multiDiffs";
import { type Choice, type FileReview, NO_TURN, type Share } from "./protocol";
import type { Review } from "./review";
import { beforeOf, isDeleted, type Scope, standInFor } from "./sides";
import { judge, KEEP, UNDO, UNKEEP } from "./verdicts";

/** One turn's share, with its file. */
type Work = Share & { file: FileReview; name: string; folder?: string };

const run = vscode.commands.executeCommand;

/** In the order in which the agents came, so that no row moves from under the pointer while they work on. */
export function reviewRows(review: Review, uncommitted: Uncommitted[]): Row[] {
  const nameOf = namesAmong(review.files.map((file) => file.uri));
  const all = review.files.flatMap((file) =>
    file.shares.map((share) => ({ ...share, ...nameOf(file.uri), file })),
  );
  all.sort(
    (one, other) =>
      (one.turn ?? NO_TURN) - (other.turn ?? NO_TURN) || one.session.localeCompare(other.session),
  );
  const rows = new Map<string, Row>();
  for (const own of grouped(all, ownerOf))
    rows.set(ownerOf(own[0]), (own[0].session ? agentRow : doubtRow)(review, own));
  for (const agent of review.isTruncated ? [] : uncommitted) {
    if (!rows.has(agent.session)) rows.set(agent.session, reviewedAgentRow(review, agent));
  }
  const { colours } = review;
  return [...rows]
    .sort(([one], [other]) => colours.placeOf(one) - colours.placeOf(other))
    .map(([, row]) => row);
}

/** For an agent whose work has all been kept, until that is committed. */
function reviewedAgentRow(review: Review, agent: Uncommitted): Row {
  const { session, title } = agent;
  const choice: Choice = { sessions: [session], kept: true };
  const about = `Reviewed and not yet committed: ${count(agent.filesHere.length, "file")}, ${tally(agent)}`;
  return {
    item: {
      id: JSON.stringify(choice),
      label: `To commit: ${title ?? session}`,
      tooltip: [title ?? [], session, about].flat().join("\n"),
      iconPath: new vscode.ThemeIcon("pass-filled", colourOf(review, session)),
    },
    actions: {
      compare: () => compareUncommitted(agent, { choice, whose: agent.author }),
      commit: () => run(COMMIT, session),
      unkeep: () => judge(UNKEEP, choice),
      undo: () => judge(UNDO, choice),
      history: () => run(FILTER_HISTORY, session),
    },
  };
}

function agentRow(review: Review, own: Some<Work>): Row {
  const [session, { title }] = [ownerOf(own[0]), own[0]];
  const scope = { choice: { sessions: [session] }, whose: own[0].agent };
  const item = {
    label: title ?? session,
    description: tally(sumOf(hunksIn(review, scope))),
    tooltip: [title ?? [], session, summaryOf(review, scope)].flat().join("\n"),
    iconPath: new vscode.ThemeIcon("circle-large-filled", colourOf(review, session)),
  };
  // The first turn's prompt is the title, so that turn alone needs no row.
  const children = own.some(({ turn, prompt }) => turn && !(turn === 1 && prompt))
    ? grouped(own, (work) => work.turn).map((ofTurn) => turnRow(review, ofTurn, scope))
    : rowsBySession(review, own, scope);
  const row = groupRow(review, item, scope, children);
  if (own.some(({ file }) => file.isInGit)) row.actions.commit = () => run(COMMIT, session);
  row.actions.history = () => run(FILTER_HISTORY, session);
  return row;
}

function doubtRow(review: Review, own: Some<Work>): Row {
  const [{ author, candidates }] = own;
  const scope = { choice: { candidates }, whose: author };
  const item = {
    label: `One of ${candidates.length} agents`,
    description: tally(sumOf(hunksIn(review, scope))),
    tooltip: `Changed by ${author}, whose commands ran at the same time. Assign it to commit it with an agent's work.`,
    iconPath: new vscode.ThemeIcon("question", colourOf(review, ownerOf(own[0]))),
  };
  const row = groupRow(
    review,
    item,
    scope,
    own.map((work) => fileRow(review, work, scope)),
  );
  const entries = () => hunksIn(review, scope).flatMap((hunk) => hunk.entries);
  row.actions.assign = () => run(ASSIGN, entries(), candidates);
  return row;
}

function turnRow(review: Review, own: Some<Work>, parent: Scope): Row {
  const [{ turn, prompt }] = own;
  const whose = turn ? `${parent.whose} in turn ${turn}` : parent.whose;
  const scope = { choice: { ...parent.choice, turn: turn ?? NO_TURN }, whose };
  const latest = own.reduce((one, other) => (one.time > other.time ? one : other));
  const label = turn ? (prompt ? `${turn}. ${prompt}` : `Turn ${turn}`) : "No turn";
  const description = tally(sumOf(own));
  const iconPath = new vscode.ThemeIcon("comment", colourOf(review, ownerOf(latest)));
  const item = {
    label,
    description,
    tooltip: `${label}\n${dotted(shortTime(latest.time), description)}`,
    iconPath,
  };
  return groupRow(review, item, scope, rowsBySession(review, own, scope));
}

/** An agent's own files, and then a row for each of its subagents. */
function rowsBySession(review: Review, all: Work[], parent: Scope): Row[] {
  return grouped(all, (work) => work.session).flatMap((own) => {
    const [{ session, author }] = own;
    if (session === agentOf(session))
      return own.map((work) =>
        fileRow(review, work, { ...parent, choice: { ...parent.choice, subagents: false } }),
      );
    const scope = { choice: { ...parent.choice, sessions: [session] }, whose: author };
    const item = {
      label: `Subagent ${session.slice(agentOf(session).length + 1)}`,
      description: tally(sumOf(own)),
      tooltip: `Changes by ${author}`,
      iconPath: new vscode.ThemeIcon("type-hierarchy-sub", colourOf(review, agentOf(session))),
    };
    return groupRow(
      review,
      item,
      scope,
      own.map((work) => fileRow(review, work, scope)),
    );
  });
}

function groupRow(review: Review, item: Looks, scope: Scope, children: Row[]): Row {
  return {
    item: { ...item, id: JSON.stringify(scope.choice) },
    actions: { ...verdictsOn(scope.choice), compare: () => compareFiles(review.files, scope) },
    children,
  };
}

function fileRow(review: Review, work: Work, scope: Scope): Row {
  const { path, uri, oldUri } = work.file;
  const choice = { ...scope.choice, paths: [path] };
  // The row outlives a change that only moves its lines.
  const file = () => review.files.find((file) => file.path === path) ?? work.file;
  const line = () => hunksOf(file(), choice)[0]?.ranges[0]?.first ?? 1;
  const open = () => run("vscode.open", vscode.Uri.parse(uri), { selection: lineStart(line() - 1) });
  const isLayout = work.hunks.every((hunk) => hunk.isLayout);
  const verb = isLayout ? "formatted" : work.action;
  const from = work.action === "renamed" && oldUri;
  const what = from ? `was ${baseName(from)}` : verb !== "edited" && verb;
  return {
    item: {
      id: JSON.stringify(choice),
      label: work.name,
      resourceUri: vscode.Uri.parse(uri),
      description: dotted(work.folder, what, work.added + work.removed > 0 && tally(work)),
      tooltip: `${relativePath(uri)}, ${from ? `renamed from ${relativePath(from)}` : verb} by ${scope.whose}`,
    },
    actions: {
      ...verdictsOn(choice),
      compare: () => compareFile(file(), scope, line()),
      ...(isDeleted(work.file) ? {} : { open }),
    },
  };
}

async function compareUncommitted({ filesHere }: Uncommitted, scope: Scope): Promise<void> {
  const comparisons = filesHere.map(({ path, uri }) => {
    const file = vscode.Uri.parse(uri);
    const after = existsSync(path) ? file : standInFor(file, "");
    return { file, before: beforeOf({ path, uri, oldUri: null }, scope), after };
  });
  await showComparisons(`To commit for ${scope.whose}`, comparisons);
}

function verdictsOn(choice: Choice): Row["actions"] {
  return { keep: () => judge(KEEP, choice), undo: () => judge(UNDO, choice) };
}

function hunksIn(review: Review, { choice }: Scope) {
  return review.files.flatMap((file) => hunksOf(file, choice));
}

function summaryOf(review: Review, scope: Scope): string {
  const hunks = hunksIn(review, scope);
  return dotted(count(hunks.length, "change"), tally(sumOf(hunks)));
}

function colourOf(review: Review, owner: string): vscode.ThemeColor {
  return new vscode.ThemeColor(review.colours.of(owner) ?? "foreground");
}

function sumOf(parts: { added: number; removed: number }[]): { added: number; removed: number } {
  return {
    added: parts.reduce((sum, part) => sum + part.added, 0),
    removed: parts.reduce((sum, part) => sum + part.removed, 0),
  };
}
