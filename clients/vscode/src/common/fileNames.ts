import * as path from "node:path";
import * as vscode from "vscode";

/** Names each of these files by its base name, and tells its folder only where another has that name too. */
export function namesAmong(uris: string[]): (uri: string) => { name: string; folder?: string } {
  const bearers = new Map<string, number>();
  for (const name of [...new Set(uris)].map(baseName)) bearers.set(name, (bearers.get(name) ?? 0) + 1);
  return (uri) => {
    const name = baseName(uri);
    return bearers.get(name) === 1 ? { name } : { name, folder: `${path.dirname(relativePath(uri))}/` };
  };
}

export function baseName(uri: string): string {
  return path.basename(vscode.Uri.parse(uri).fsPath);
}

/** With two roots, it starts with the root's name. */
export function relativePath(uri: string): string {
  return vscode.workspace.asRelativePath(vscode.Uri.parse(uri));
}
