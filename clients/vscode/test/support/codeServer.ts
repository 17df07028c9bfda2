/** A real VS Code, served by code-server, with the packaged extension installed. */

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import * as path from "node:path";
import { createInterface } from "node:readline";
import type { Sandbox } from "./sandbox";

const VSIX = path.join(__dirname, "..", "..", "hashline.vsix");
const SETTINGS = {
  // code-server saves by itself, which would leave no unsaved buffer to test.
  "files.autoSave": "off",
  "telemetry.telemetryLevel": "off",
  "update.mode": "none",
  "extensions.autoCheckUpdates": false,
  "extensions.autoUpdate": false,
  "json.schemaDownload.enable": false,
  "git.enabled": false,
  "chat.disableAIFeatures": true,
  "security.workspace.trust.startupPrompt": "never",
  "workbench.enableExperiments": false,
  "workbench.startupEditor": "none",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.editor.empty.hint": "hidden",
  "window.autoDetectColorScheme": true,
  "window.dialogStyle": "custom",
  "editor.minimap.enabled": false,
  "editor.quickSuggestions": { other: "off" },
};

export interface Options {
  trusted?: boolean;
  /** A second folder of the workspace, relative to the first. */
  secondRoot?: string;
  settings?: Record<string, unknown>;
}

export async function startCodeServer(
  sandbox: Sandbox,
  { trusted = true, settings }: Options,
): Promise<{ port: number; stop: () => Promise<void> }> {
  const data = path.join(sandbox.scratch, "code-server");
  sandbox.write(path.join(data, "User", "settings.json"), JSON.stringify({ ...SETTINGS, ...settings }));
  const folders = ["--user-data-dir", data, "--config", path.join(data, "config.yaml")];
  // conda-forge's launcher would keep extensions in its own folder, which every run shares.
  folders.push("--extensions-dir", path.join(data, "extensions"));
  // Without VSCODE_CLI, extensions get a login shell's PATH in place of ours.
  const env = { ...sandbox.env, EXTENSIONS_GALLERY: "{}", VSCODE_CLI: "1", XDG_DATA_HOME: data };
  execFileSync("code-server", [...folders, "--install-extension", VSIX], { env, timeout: 120_000 });

  const flags = "--bind-addr 127.0.0.1:0 --auth none --disable-telemetry --disable-update-check".split(" ");
  if (trusted) flags.push("--disable-workspace-trust");
  // Its own process group, so that stopping it also ends its extension hosts.
  const server = spawn("code-server", [...folders, ...flags], {
    env,
    detached: true,
    stdio: ["ignore", "pipe", "ignore"],
  });
  const exited = once(server, "exit");
  const port = await new Promise<number>((resolve, reject) => {
    createInterface(server.stdout).on("line", (line) => {
      const port = /listening on http:\S+:(\d+)/.exec(line)?.[1];
      if (port) resolve(Number(port));
    });
    exited.then(() => reject(new Error("code-server exited at start.")), reject);
  });
  return {
    port,
    async stop() {
      if (server.pid) process.kill(-server.pid, "SIGKILL");
      await exited;
    },
  };
}
