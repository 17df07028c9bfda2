/** What is left to review, as the daemon last told it. */

import * as vscode from "vscode";
import { Debounce } from "../common/debounce";
import { isFile, openDocument } from "../common/documents";
import { relativePath } from "../common/fileNames";
import { logFailure } from "../common/log";
import type { Daemon } from "../daemon/daemon";
import { hunksOf, ownerOf } from "./choices";
import { Colours } from "./colours";
import { type Changes, type Choice, type FileReview, type Hunk, UnreviewedRequest } from "./protocol";
import { afterOf, isDeleted, STAND_IN_SCHEME } from "./sides";

const PAUSE_MS = 150;

export class Review implements vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;
  readonly colours = new Colours();
  /** Whether there is more than the daemon lists at once. */
  isTruncated = false;
  /** False while there is no daemon to ask, and so no files are listed. */
  isKnown = false;

  /** By path. A file stays when its last hunk goes, since typing can bring that back. */
  private readonly known = new Map<string, FileReview>();
  private readonly placed = new WeakMap<vscode.TextDocument, Changes & { version: number }>();
  private outdated: Set<string> | "all" = new Set();
  private fetching = Promise.resolve();
  private readonly soon = new Debounce(PAUSE_MS, () => void this.catchUp());
  private readonly listeners: vscode.Disposable;

  constructor(private readonly daemon: Daemon) {
    this.listeners = vscode.Disposable.from(
      daemon.onDidChangeState(() => this.outdate("all")),
      daemon.onDidMoveHead(() => this.outdate("all")),
      daemon.onDidChangeHistory((paths) => this.outdate(this.isTruncated ? "all" : paths)),
      vscode.workspace.onDidOpenTextDocument((document) => {
        if (isFile(document)) this.outdate([document.uri.fsPath]);
      }),
      vscode.workspace.onDidChangeTextDocument(({ document }) => {
        if (this.placed.has(document)) this.outdate([document.uri.fsPath]);
      }),
    );
  }

  /** Those with something to review, in the order of their paths. */
  get files(): FileReview[] {
    const files = [...this.known.values()].filter((file) => file.hunks.length > 0);
    return files.sort((one, other) => one.path.localeCompare(other.path));
  }

  /** From the top. Undefined if the document has changed, and their new lines are not yet known. */
  hunksIn(document: vscode.TextDocument, choice: Choice): Hunk[] | undefined {
    if (document.uri.scheme === STAND_IN_SCHEME) {
      const file = this.files.find((file) => afterOf(file).toString() === document.uri.toString());
      return file
        ? hunksOf(file, choice).filter((hunk) => !isDeleted(file) || hunk.action === "deleted")
        : [];
    }
    const placed = this.placed.get(document);
    if (!placed) return [];
    return placed.version === document.version ? hunksOf(placed, choice) : undefined;
  }

  /** Gives the name that a file had before this hunk, if that is a rename. */
  oldNameOf({ action, path }: Hunk): string | undefined {
    const oldUri = this.known.get(path)?.oldUri;
    return action === "renamed" && oldUri ? relativePath(oldUri) : undefined;
  }

  /** Resolves once all that has happened so far is taken in. */
  catchUp(): Promise<void> {
    return (this.fetching = this.fetching.then(() => this.fetch()).catch(logFailure));
  }

  dispose(): void {
    vscode.Disposable.from(this.listeners, this.soon, this.changed).dispose();
  }

  private outdate(paths: string[] | "all"): void {
    if (paths === "all") this.outdated = paths;
    else if (this.outdated !== "all") for (const path of paths) this.outdated.add(path);
    this.soon.schedule();
  }

  private async fetch(): Promise<void> {
    const paths = this.outdated === "all" ? undefined : [...this.outdated];
    if (paths?.length === 0) return;
    this.outdated = new Set();
    const versions = new Map(vscode.workspace.textDocuments.map((document) => [document, document.version]));
    const { connected } = this.daemon;
    const { files, truncated } = connected
      ? await this.daemon.request(UnreviewedRequest, { paths })
      : { files: [], truncated: false };

    const updates = new Map<string, FileReview>();
    if (!paths)
      for (const [path, file] of this.known)
        updates.set(path, { ...file, version: null, hunks: [], shares: [] });
    for (const file of files)
      if (file.hunks.length > 0 || this.known.has(file.path)) updates.set(file.path, file);
    for (const [path, file] of updates) {
      this.known.set(path, file);
      const document = openDocument(vscode.Uri.parse(file.uri));
      if (document) this.place(file, document, versions.get(document));
    }
    if (!paths) this.isKnown = connected;
    this.isTruncated = truncated || (this.isTruncated && paths !== undefined);
    const shares = this.files
      .flatMap((file) => file.shares)
      .sort((one, other) => one.time.localeCompare(other.time));
    this.colours.share([...new Set(shares.map(ownerOf))]);
    this.changed.fire();
  }

  private place(file: FileReview, document: vscode.TextDocument, versionAsked: number | undefined): void {
    const { version } = document;
    if (file.version === version) {
      this.placed.set(document, { version, hunks: file.hunks, shares: file.shares });
    } else if (versionAsked === version) {
      // Its text is not the daemon's, as until it has loaded an edit. What was placed in it still holds.
      const placed = this.placed.get(document);
      const { hunks, shares } = placed?.version === version ? placed : { hunks: [], shares: [] };
      const ids = new Set([file, ...file.shares].flatMap((each) => each.hunks.map((hunk) => hunk.id)));
      const stands = (hunk: Hunk) => ids.has(hunk.id);
      this.placed.set(document, {
        version,
        hunks: hunks.filter(stands),
        shares: shares.map((share) => ({ ...share, hunks: share.hunks.filter(stands) })),
      });
    } else {
      this.outdate([file.path]);
    }
  }
}
