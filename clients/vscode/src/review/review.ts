/** What is left to review, as the daemon last told it. */

import * as vscode from "vscode";
import { Debounce } from "../common/debounce";
import { isFile, openDocument } from "../common/documents";
import { logFailure } from "../common/log";
import type { Daemon } from "../daemon/daemon";
import { Colours } from "./colours";
import { type FileReview, type Hunk, UnreviewedRequest } from "./protocol";

const PAUSE_MS = 150;
/** An empty document, which stands in a diff for a deleted file, and has its hunks. */
export const DELETED_SCHEME = "hashline-deleted";

export class Review implements vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;
  readonly colours = new Colours();
  /** Whether there is more than the daemon lists at once. */
  isTruncated = false;

  /** By path. A file stays when its last hunk goes, since typing can bring that back. */
  private readonly known = new Map<string, FileReview>();
  private readonly placed = new WeakMap<vscode.TextDocument, { version: number; hunks: Hunk[] }>();
  private outdated: Set<string> | "all" = new Set();
  private fetching = Promise.resolve();
  private readonly soon = new Debounce(PAUSE_MS, () => void this.catchUp());
  private readonly listeners: vscode.Disposable;

  constructor(private readonly daemon: Daemon) {
    this.listeners = vscode.Disposable.from(
      daemon.onDidChangeState(() => this.outdate("all")),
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
  hunksIn(document: vscode.TextDocument): Hunk[] | undefined {
    if (document.uri.scheme === DELETED_SCHEME) {
      const file = this.files.find(({ uri }) => vscode.Uri.parse(uri).path === document.uri.path);
      return file?.hunks.filter((hunk) => hunk.action === "deleted") ?? [];
    }
    const placed = this.placed.get(document);
    if (!placed) return [];
    return placed.version === document.version ? placed.hunks : undefined;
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
    const { files, truncated } = this.daemon.connected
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
    this.isTruncated = truncated || (this.isTruncated && paths !== undefined);
    const shares = this.files
      .flatMap((file) => file.shares)
      .sort((one, other) => one.time.localeCompare(other.time));
    this.colours.share([...new Set(shares.map((share) => share.session))]);
    this.changed.fire();
  }

  private place(file: FileReview, document: vscode.TextDocument, versionAsked: number | undefined): void {
    const { version } = document;
    if (file.version === version) {
      this.placed.set(document, { version, hunks: file.hunks });
    } else if (versionAsked === version) {
      // Its text is not the daemon's, as until it has loaded an edit. What was placed in it still holds.
      const standing = new Set(file.hunks.map((hunk) => hunk.id));
      const hunks = this.hunksIn(document)?.filter((hunk) => standing.has(hunk.id)) ?? [];
      this.placed.set(document, { version, hunks });
    } else {
      this.outdate([file.path]);
    }
  }
}
