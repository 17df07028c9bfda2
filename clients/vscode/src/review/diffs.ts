/** Compares files as they are, and can be typed in, with how they would be without some unreviewed changes. */

import * as vscode from "vscode";
import { isFile, lineStart } from "../common/documents";
import { baseName } from "../common/fileNames";
import { logFailure } from "../common/log";
import type { Daemon } from "../daemon/daemon";
import { BeforeRequest, type FileReview } from "./protocol";
import type { Review } from "./review";
import { afterOf, BEFORE_SCHEME, beforeOf, readBefore, type Scope, STAND_IN_SCHEME } from "./sides";
import { onDidJudge } from "./verdicts";

export function provideReviewDiffs(daemon: Daemon, review: Review): vscode.Disposable {
  const changed = new vscode.EventEmitter<vscode.Uri>();
  let previous = new Set<FileReview>();
  /** The left sides that have no difference left, and so must follow their files. */
  const mirrors = new Set<string>();

  function follow({ document }: vscode.TextDocumentChangeEvent): void {
    if (!isFile(document)) return;
    for (const uri of leftSides()) {
      const isItsMirror = vscode.Uri.parse(readBefore(uri).uri).path === document.uri.path;
      if (isItsMirror && mirrors.has(uri.toString())) changed.fire(uri);
    }
  }

  function refresh(): void {
    const current = new Set(review.files);
    const moved = [...previous, ...current].filter((file) => previous.has(file) !== current.has(file));
    const paths = new Set(moved.map((file) => file.path));
    previous = current;
    for (const uri of leftSides()) {
      if (paths.has(readBefore(uri).path) && daemon.connected) changed.fire(uri);
    }
  }

  return vscode.Disposable.from(
    changed,
    review.onDidChange(refresh),
    vscode.workspace.onDidChangeTextDocument(follow),
    onDidJudge(() => closeFinishedStandIns(review).catch(logFailure)),
    vscode.workspace.registerTextDocumentContentProvider(STAND_IN_SCHEME, {
      provideTextDocumentContent: (uri) => uri.query,
    }),
    vscode.workspace.registerTextDocumentContentProvider(BEFORE_SCHEME, {
      onDidChange: changed.event,
      async provideTextDocumentContent(side) {
        const { choice, path, uri } = readBefore(side);
        await daemon.whileConnecting();
        const { text } = await daemon.request(BeforeRequest, { ...choice, paths: [path] });
        if (text === null) mirrors.add(side.toString());
        else mirrors.delete(side.toString());
        return text ?? textOf(vscode.Uri.parse(uri));
      },
    }),
  );
}

export async function compareFile(file: FileReview, scope: Scope, line: number): Promise<void> {
  const names = [file.oldUri ?? [], file.uri].flat().map(baseName);
  const title = `${names.join(" → ")} (${scope.whose})`;
  const options = { selection: lineStart(line - 1) };
  await vscode.commands.executeCommand("vscode.diff", beforeOf(file, scope), afterOf(file), title, options);
}

function leftSides(): vscode.Uri[] {
  return vscode.workspace.textDocuments.map(({ uri }) => uri).filter((uri) => uri.scheme === BEFORE_SCHEME);
}

/** Its diff would go on showing a file as deleted that has come back. */
async function closeFinishedStandIns(review: Review): Promise<void> {
  await review.catchUp();
  const needed = new Set(review.files.map((file) => afterOf(file).toString()));
  const isFinished = ({ input }: vscode.Tab) =>
    input instanceof vscode.TabInputTextDiff &&
    input.modified.scheme === STAND_IN_SCHEME &&
    !needed.has(input.modified.toString());
  const finished = vscode.window.tabGroups.all.flatMap((group) => group.tabs).filter(isFinished);
  if (finished.length > 0) await vscode.window.tabGroups.close(finished);
}

function textOf(uri: vscode.Uri): Thenable<string> {
  return vscode.workspace.openTextDocument(uri).then(
    (document) => document.getText(),
    () => "",
  );
}
