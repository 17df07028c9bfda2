/** Compares files as they are, and can be typed in, with how they would be without some unreviewed changes. */

import * as path from "node:path";
import * as vscode from "vscode";
import { isFile, lineStart } from "../common/documents";
import { logFailure } from "../common/log";
import type { Daemon } from "../daemon/daemon";
import { BeforeRequest, type Choice, type FileReview } from "./protocol";
import { DELETED_SCHEME, type Review } from "./review";
import { onDidJudge } from "./verdicts";

const SCHEME = "hashline-before";

export function provideReviewDiffs(daemon: Daemon, review: Review): vscode.Disposable {
  const changed = new vscode.EventEmitter<vscode.Uri>();
  let previous = new Set<FileReview>();
  /** The left sides that have no difference left, and so must follow their files. */
  const mirrors = new Set<string>();

  function follow({ document }: vscode.TextDocumentChangeEvent): void {
    if (!isFile(document)) return;
    for (const { uri } of vscode.workspace.textDocuments) {
      if (uri.path === document.uri.path && mirrors.has(uri.toString())) changed.fire(uri);
    }
  }

  function refresh(): void {
    const current = new Set(review.files);
    const moved = [...previous, ...current].filter((file) => previous.has(file) !== current.has(file));
    const paths = new Set(moved.map((file) => vscode.Uri.parse(file.uri).path));
    previous = current;
    for (const { uri } of vscode.workspace.textDocuments) {
      if (uri.scheme === SCHEME && paths.has(uri.path) && daemon.connected) changed.fire(uri);
    }
  }

  return vscode.Disposable.from(
    changed,
    review.onDidChange(refresh),
    vscode.workspace.onDidChangeTextDocument(follow),
    onDidJudge(() => closeFinishedDeletion(review).catch(logFailure)),
    vscode.workspace.registerTextDocumentContentProvider(DELETED_SCHEME, {
      provideTextDocumentContent: () => "",
    }),
    vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
      onDidChange: changed.event,
      async provideTextDocumentContent(uri) {
        await daemon.whileConnecting();
        const { text } = await daemon.request(BeforeRequest, JSON.parse(uri.query) as Choice);
        if (text === null) mirrors.add(uri.toString());
        else mirrors.delete(uri.toString());
        return text ?? textOf(vscode.Uri.file(uri.fsPath));
      },
    }),
  );
}

export async function compareFile(
  file: FileReview,
  choice: Choice,
  whose: string,
  line: number,
): Promise<void> {
  const title = `${path.basename(file.path)} (${whose})`;
  const options = { selection: lineStart(line - 1) };
  await vscode.commands.executeCommand("vscode.diff", beforeOf(file, choice), afterOf(file), title, options);
}

export function isDeleted(file: FileReview): boolean {
  return file.hunks.some((hunk) => hunk.action === "deleted");
}

export function beforeOf(file: FileReview, choice: Choice): vscode.Uri {
  const query = JSON.stringify({ ...choice, paths: [file.path] });
  return vscode.Uri.parse(file.uri).with({ scheme: SCHEME, query });
}

export function afterOf(file: FileReview): vscode.Uri {
  const uri = vscode.Uri.parse(file.uri);
  return isDeleted(file) ? uri.with({ scheme: DELETED_SCHEME }) : uri;
}

/** Its diff would go on showing a file as deleted that has come back. */
async function closeFinishedDeletion(review: Review): Promise<void> {
  await review.catchUp();
  const deleted = new Set(review.files.map((file) => afterOf(file).toString()));
  const isFinished = ({ input }: vscode.Tab) =>
    input instanceof vscode.TabInputTextDiff &&
    input.modified.scheme === DELETED_SCHEME &&
    !deleted.has(input.modified.toString());
  const finished = vscode.window.tabGroups.all.flatMap((group) => group.tabs).filter(isFinished);
  if (finished.length > 0) await vscode.window.tabGroups.close(finished);
}

function textOf(uri: vscode.Uri): Thenable<string> {
  return vscode.workspace.openTextDocument(uri).then(
    (document) => document.getText(),
    () => "",
  );
}
