/** Shows an entry of the history as a diff of whole files, as they were then. */

import * as path from "node:path";
import * as vscode from "vscode";
import { showComparisons } from "../common/diffEditors";
import { shortTime } from "../common/wording";
import type { Daemon } from "../daemon/daemon";
import { DiffRequest, type Entry, type FileDiff } from "./protocol";

const SCHEME = "hashline-entry";

type Side = "before" | "after";

export function provideEntryDiffs(daemon: Daemon): vscode.Disposable {
  return vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
    async provideTextDocumentContent({ query, fsPath }) {
      const { id, side } = JSON.parse(query) as { id: string; side: Side };
      await daemon.whileConnecting();
      const { files } = (await daemon.request(DiffRequest, { id, path: fsPath, texts: true })).details;
      return files.find((file) => file.path === fsPath)?.[side] ?? "";
    },
  });
}

export async function compareEntry(daemon: Daemon, { id, author, time }: Entry): Promise<void> {
  const { files } = (await daemon.request(DiffRequest, { id, texts: true })).details;
  const sideOf = (file: FileDiff, side: Side) =>
    vscode.Uri.file(file.path).with({ scheme: SCHEME, query: JSON.stringify({ id, side }) });
  const about = `${author}, ${shortTime(time)}`;
  const [first] = files;
  if (!first) throw new Error("The history does not have the text of this change.");
  if (files.length === 1) {
    const title = `${path.basename(first.path)} (${about})`;
    await vscode.commands.executeCommand(
      "vscode.diff",
      sideOf(first, "before"),
      sideOf(first, "after"),
      title,
    );
    return;
  }
  const comparisons = files.map((file) => ({
    file: vscode.Uri.file(file.path),
    before: file.before === null ? undefined : sideOf(file, "before"),
    after: file.after === null ? undefined : sideOf(file, "after"),
  }));
  await showComparisons(`Change by ${about}`, comparisons);
}
