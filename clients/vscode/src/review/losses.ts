/** Warns once of each piece of uncommitted work that has gone without the person's verdict, and offers it back. */

import * as vscode from "vscode";
import { Debounce } from "../common/debounce";
import { openDocument } from "../common/documents";
import { logFailure } from "../common/log";
import { withoutLinks } from "../common/notifications";
import type { Daemon } from "../daemon/daemon";
import { type Loss, LossesRequest } from "./protocol";
import { BRING_BACK, judge } from "./verdicts";

const PAUSE_MS = 700;
const TOLD = "toldLosses";
const MAX_TOLD = 200;

export function warnOfLosses(daemon: Daemon, memory: vscode.Memento): vscode.Disposable {
  const typedIn = new Set<string>();
  let changed: Set<string> | undefined;
  const soon = new Debounce(PAUSE_MS, () => void look().catch(logFailure));

  async function look(): Promise<void> {
    if (!daemon.connected) return;
    const paths = changed && [...changed];
    changed = new Set();
    for (const loss of (await daemon.request(LossesRequest, { paths })).losses) {
      const told = memory.get<string[]>(TOLD, []);
      if (told.includes(loss.id) || (loss.wasUnsaved && !loss.uris.every(wasDroppedHere))) continue;
      void memory.update(TOLD, [...told, loss.id].slice(-MAX_TOLD));
      warn(loss).catch(logFailure);
    }
  }

  /** To the daemon, the unsaved text of a window that is only reloading has gone too. */
  function wasDroppedHere(text: string): boolean {
    const uri = vscode.Uri.parse(text);
    return typedIn.has(uri.toString()) && !openDocument(uri)?.isDirty;
  }

  return vscode.Disposable.from(
    soon,
    vscode.workspace.onDidChangeTextDocument(({ document }) => {
      if (document.isDirty) typedIn.add(document.uri.toString());
    }),
    daemon.onDidChangeState(() => {
      changed = undefined;
      soon.schedule();
    }),
    daemon.onDidChangeHistory((paths) => {
      for (const path of paths) changed?.add(path);
      soon.schedule();
    }),
  );
}

async function warn({ message, hunks }: Loss): Promise<void> {
  if (await vscode.window.showWarningMessage(withoutLinks(message), "Bring Back"))
    await judge(BRING_BACK, { hunks });
}
