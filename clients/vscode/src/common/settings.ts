/** The extension's settings. Their defaults are in package.json. */

import * as vscode from "vscode";

interface Settings {
  path: string;
  showAnchors: boolean;
  showChanges: boolean;
}

export function setting<Name extends keyof Settings>(name: Name): Settings[Name] {
  return (vscode.workspace.getConfiguration("hashline") as unknown as Settings)[name];
}

/** Writes to the workspace if it has a value, which would hide the user's. */
export async function changeSetting<Name extends keyof Settings>(
  name: Name,
  value: Settings[Name],
): Promise<void> {
  await vscode.workspace.getConfiguration("hashline").update(name, value, !isSetInWorkspace(name));
}

/** Opens the tab whose value counts. In a remote window, the user's does not list a machine's settings. */
export async function openSetting(name: keyof Settings): Promise<void> {
  let command = vscode.env.remoteName ? "openRemoteSettings" : "openSettings";
  if (isSetInWorkspace(name)) command = "openWorkspaceSettings";
  await vscode.commands.executeCommand(`workbench.action.${command}`, { query: `hashline.${name}` });
}

export function onDidChangeSetting(name: keyof Settings, listener: () => void): vscode.Disposable {
  return vscode.workspace.onDidChangeConfiguration((event) => {
    if (event.affectsConfiguration(`hashline.${name}`)) listener();
  });
}

function isSetInWorkspace(name: keyof Settings): boolean {
  return vscode.workspace.getConfiguration("hashline").inspect(name)?.workspaceValue !== undefined;
}
