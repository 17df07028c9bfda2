/**
 * Sees a save through when the file on disk is newer than what VS Code loaded.
 *
 * VS Code then refuses to save, even if the daemon has brought all that is new into the buffer. And if the
 * file's size has not changed, it overwrites without a word, even if the daemon has not.
 */

import type { Stats } from "node:fs";
import * as fs from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import * as vscode from "vscode";
import { isFile } from "../common/documents";
import { logFailure } from "../common/log";
import type { Daemon } from "../daemon/daemon";
import { type DiskStanding, WillSaveRequest } from "../daemon/protocol";
import { dirtySince, trackDirtySince } from "./dirtySince";
import { offerReplacedText } from "./replacedTexts";

/** VS Code waits 1.5 s for a listener, and stops calling one that is often later. */
const PATIENCE_MS = 1200;
const SAVE_MS = 5000;
const LONG_AGO = new Date(1000);

interface Unmerged {
  status: Stats;
  /** Left out once VS Code has refused a save, and so has asked the person itself. */
  content?: Uint8Array;
}

export function guardSaves(daemon: Daemon, memory: vscode.Memento): vscode.Disposable {
  const unmerged = new WeakMap<vscode.TextDocument, Unmerged>();

  async function prepare(document: vscode.TextDocument): Promise<void> {
    const earlier = unmerged.get(document);
    unmerged.delete(document);
    const path = document.uri.fsPath;
    const status = await fs.stat(path).catch(() => undefined);
    if (!status) return;
    const answer = await Promise.race([askDaemon(daemon, document).catch(logFailure), sleep(PATIENCE_MS)]);
    const isNewer = status.mtimeMs > (dirtySince(memory, document) ?? Infinity);
    const standing = answer ?? (isNewer ? "unmerged" : "loaded");
    if (standing === "merged") {
      await backdate(path, status);
    } else if (standing === "unmerged") {
      const wasAsked = earlier && isSame(earlier.status, status);
      unmerged.set(document, { status, content: wasAsked ? undefined : await fs.readFile(path) });
    }
  }

  return vscode.Disposable.from(
    trackDirtySince(memory),
    vscode.workspace.onWillSaveTextDocument((event) => {
      if (isFile(event.document)) event.waitUntil(prepare(event.document).catch(logFailure));
    }),
    vscode.workspace.onDidSaveTextDocument((document) => {
      const content = unmerged.get(document)?.content;
      unmerged.delete(document);
      if (content) offerReplacedText(document.uri, content).catch(logFailure);
    }),
  );
}

async function askDaemon(daemon: Daemon, { uri }: vscode.TextDocument): Promise<DiskStanding | undefined> {
  await daemon.whileConnecting();
  if (!daemon.connected) return undefined;
  return (await daemon.request(WillSaveRequest, { textDocument: { uri: uri.toString() } }))?.disk;
}

/** Makes the file look no newer than what VS Code loaded. Any later write is newer again, and still stops the save. */
async function backdate(path: string, status: Stats): Promise<void> {
  const backdated = await changeDate(path, status, LONG_AGO);
  if (!backdated) return;
  // Nothing tells of a save that failed or was cancelled.
  setTimeout(() => void changeDate(path, backdated, status.mtime).catch(logFailure), SAVE_MS);
}

/** Does nothing unless the file is still as expected. */
async function changeDate(path: string, expected: Stats, date: Date): Promise<Stats | undefined> {
  const file = await fs.open(path);
  try {
    if (!isSame(await file.stat(), expected)) return undefined;
    await file.utimes(expected.atime, date);
    return await file.stat();
  } finally {
    await file.close();
  }
}

function isSame(one: Stats, other: Stats): boolean {
  return one.ino === other.ino && one.size === other.size && one.mtimeMs === other.mtimeMs;
}
