/** The commands that act on the daemon itself. */

import * as vscode from "vscode";
import type { Daemon } from "./daemon";
import { log, logFailure } from "../common/log";
import { registerCommand, showBriefly } from "../common/notifications";
import { runProgram } from "./program";
import { StatusRequest } from "./protocol";

export function registerDaemonCommands(daemon: Daemon): vscode.Disposable {
  return vscode.Disposable.from(
    registerCommand("hashline.toggleAutoRead", toggleAutoRead),
    registerCommand("hashline.restart", () => restart(daemon)),
    registerCommand("hashline.showLog", () => showLog(daemon)),
  );
}

async function toggleAutoRead(): Promise<void> {
  const wanted = (await runProgram("config", "autoRead")) !== "true";
  await runProgram("config", "autoRead", String(wanted));
  showBriefly(`Auto-read is ${wanted ? "on" : "off"}`);
}

async function restart(daemon: Daemon): Promise<void> {
  // Stop first: an agent must not find a daemon that has lost sight of the unsaved buffers.
  await runProgram("stop").catch(logFailure);
  daemon.connect();
}

/** The daemon's log or, without a connection, the extension's, which says why. */
async function showLog(daemon: Daemon): Promise<void> {
  if (daemon.connected) {
    const status = await daemon.request(StatusRequest, {});
    await vscode.window.showTextDocument(vscode.Uri.file(status.log));
  } else {
    log.show();
  }
}
