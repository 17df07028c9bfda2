/** Says what is wrong with `hashline.path`, until it is tried again. */

import * as vscode from "vscode";
import { commandLink, registerCommand, showNotice, withoutLinks } from "../common/notifications";
import { openSetting } from "../common/settings";
import type { Daemon } from "./daemon";

const CHOICES = [
  commandLink("Open Setting", "hashline.openPathSetting"),
  commandLink("Try Again", "hashline.restart"),
].join(" · ");

export function showProgramNotice(daemon: Daemon): vscode.Disposable {
  let notice: vscode.Disposable | undefined;
  return vscode.Disposable.from(
    registerCommand("hashline.openPathSetting", () => openSetting("path")),
    daemon.onDidChangeState(() => {
      const { state } = daemon;
      notice?.dispose();
      notice = state.kind === "unusable" ? showNotice(`${withoutLinks(state.reason)} ${CHOICES}`) : undefined;
    }),
  );
}
