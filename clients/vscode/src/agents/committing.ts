/** Commits one agent's work by running `hashline commit`, so that it is git's commit, with the person's hooks. */

import { once } from "node:events";
import { stripVTControlCharacters } from "node:util";
import * as vscode from "vscode";
import { baseName } from "../common/fileNames";
import { reportingFailure, withoutLinks } from "../common/notifications";
import { count, tally } from "../common/wording";
import type { Daemon } from "../daemon/daemon";
import { startProgramIn } from "../daemon/program";
import { hunksOf } from "../review/choices";
import { REFRESH_DIFF } from "../review/multiDiffs";
import type { Review } from "../review/review";
import { scopeOf } from "../review/shown";
import { pickAgent } from "./picking";
import { type Uncommitted, UncommittedRequest } from "./protocol";

const FILES_NAMED = 6;

export class Committer implements vscode.Disposable {
  private readonly output = vscode.window.createOutputChannel("Hashline Commit");
  /** The messages of commits that have failed, by agent. */
  private readonly drafts = new Map<string, string>();

  constructor(
    private readonly daemon: Daemon,
    private readonly review: Review,
  ) {}

  /** Without a session, asks whose work to commit. */
  async commit(session?: string): Promise<void> {
    if (!vscode.workspace.isTrusted)
      throw new Error("A commit runs this repository's hooks, so trust the workspace first.");
    const { agents } = await this.daemon.request(UncommittedRequest, {});
    const meant = agents.filter((agent) => session === undefined || agent.session === session);
    if (meant.length === 0) throw new Error("There is no such work to commit.");
    const agent = meant.length === 1 ? meant[0] : await pickAgent(meant, "Whose work do you want to commit?");
    const together = agent && (await withWhatItRestsOn(agent, agents));
    const message = together && (await this.askForMessage(agent, together));
    if (!message) return;

    this.drafts.set(agent.session, message);
    const { hasFailed, printed } = await this.run(agent.worktree, [
      ...together.map((each) => `--by=${each.session}`),
      `--message=${message}`,
    ]);
    if (hasFailed) {
      this.output.show(true);
      const failure = withoutLinks(
        `The work of ${agent.author} was not committed. The output below says why.`,
      );
      void vscode.window.showErrorMessage(failure, "Try Again").then((again) => {
        if (again) void reportingFailure(() => this.commit(agent.session));
      });
    } else {
      this.drafts.delete(agent.session);
      this.showSuccess(printed);
      this.daemon.noteHeadMove();
      await closeDiffsOf(agent.session);
      await vscode.commands.executeCommand(REFRESH_DIFF);
    }
  }

  dispose(): void {
    this.output.dispose();
  }

  private askForMessage(agent: Uncommitted, together: Uncommitted[]): Thenable<string | undefined> {
    const sessions = together.map((each) => each.session);
    const unreviewed = this.review.files.flatMap((file) => hunksOf(file, { sessions })).length;
    const sizes = together.map((each) => `${filesOf(each)} (${tally(each)})`).join(" and ");
    const caution = unreviewed > 0 ? `, with ${count(unreviewed, "change")} that you have not reviewed` : "";
    return vscode.window.showInputBox({
      title: `Commit the work of ${together.map((each) => each.author).join(" and ")}`,
      prompt: withoutLinks(`Commits ${sizes}${caution}.`),
      placeHolder: "Commit message",
      value: this.drafts.get(agent.session),
      ignoreFocusOut: true,
      validateInput: (text) => (text.trim() ? undefined : "Type a commit message."),
    });
  }

  private run(worktree: string, args: string[]): Thenable<{ hasFailed: boolean; printed: string }> {
    const options = {
      location: vscode.ProgressLocation.Notification,
      title: "Committing",
      cancellable: true,
    };
    return vscode.window.withProgress(options, async (_, cancellation) => {
      const child = await startProgramIn(worktree, "commit", ...args);
      let printed = "";
      this.output.clear();
      child.stdin.end();
      for (const stream of [child.stdout, child.stderr]) {
        stream.setEncoding("utf8").on("data", (text: string) => {
          printed += text;
          this.output.append(stripVTControlCharacters(text));
        });
      }
      cancellation.onCancellationRequested(() => child.kill("SIGINT"));
      await once(child, "close");
      return { hasFailed: child.exitCode !== 0, printed };
    });
  }

  /** git's summary takes two lines. Anything more is from a hook, or says what was left out. */
  private showSuccess(printed: string): void {
    const lines = printed.trim().split("\n");
    const summary = lines.findLast((line) => /^\[.+ [0-9a-f]{4,}\] /.test(line)) ?? "";
    const buttons = lines.length > 2 ? ["Show Output"] : [];
    void vscode.window
      .showInformationMessage(withoutLinks(`Committed ${summary}`), ...buttons)
      .then((button) => {
        if (button) this.output.show(true);
      });
  }
}

function filesOf({ filesHere }: Uncommitted): string {
  const names = filesHere
    .slice(0, FILES_NAMED)
    .map(({ uri }) => baseName(uri))
    .join(", ");
  const more = filesHere.length - FILES_NAMED;
  return more > 0 ? `${names} and ${count(more, "more file")}` : names;
}

/** They would show no difference any more. */
async function closeDiffsOf(session: string): Promise<void> {
  const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs);
  await vscode.window.tabGroups.close(
    tabs.filter((tab) => !tab.isDirty && scopeOf(tab).choice.sessions?.includes(session)),
  );
}

/** Gives the agents that must go into one commit, or undefined if the person would rather not. */
async function withWhatItRestsOn(agent: Uncommitted, all: Uncommitted[]): Promise<Uncommitted[] | undefined> {
  const together = new Set([agent]);
  for (const { restsOn, worktree } of together) {
    for (const other of all)
      if (other.worktree === worktree && restsOn.includes(other.session)) together.add(other);
  }
  const [, ...others] = [...together].map((each) => each.author);
  if (others.length === 0) return [agent];
  const message = `The work of ${agent.author} rests on uncommitted work of ${others.join(" and ")}.`;
  const options = { modal: true, detail: "Commit that first, or commit them together." };
  return (
    (await vscode.window.showWarningMessage(withoutLinks(message), options, "Commit Together")) && [
      ...together,
    ]
  );
}
