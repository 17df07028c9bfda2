/** The extension's settings. Their defaults are in package.json. */

import * as vscode from "vscode";

interface Settings {
  path: string;
  showAnchors: boolean;
  highlightSeconds: number;
}

export function setting<Name extends keyof Settings>(name: Name): Settings[Name] {
  return (vscode.workspace.getConfiguration("hashline") as unknown as Settings)[name];
}

/** Writes to the workspace if it has a value, which would hide the user's. */
export async function changeSetting<Name extends keyof Settings>(
  name: Name,
  value: Settings[Name],
): Promise<void> {
  const settings = vscode.workspace.getConfiguration("hashline");
  const forUser = settings.inspect(name)?.workspaceValue === undefined;
  await settings.update(name, value, forUser);
}

export function onDidChangeSetting(name: keyof Settings, listener: () => void): vscode.Disposable {
  return vscode.workspace.onDidChangeConfiguration((event) => {
    if (event.affectsConfiguration(`hashline.${name}`)) listener();
  });
}
