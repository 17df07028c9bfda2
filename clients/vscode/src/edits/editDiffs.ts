/** Shows a past edit in the diff editor. The daemon keeps its patch, so each side is an excerpt. */

import * as path from "node:path";
import * as vscode from "vscode";
import type { Daemon } from "../daemon/daemon";
import { type Edit, type FilePatch, ShowRequest } from "../daemon/protocol";

const SCHEME = "hashline-edit";
const HUNK_HEADER = /^@@ -\d+(?:,\d+)? \+(\d+)/;
const SIGN_OF_SIDE = { before: "-", after: "+" };

type Side = keyof typeof SIGN_OF_SIDE;

export function provideEditDiffs(daemon: Daemon): vscode.Disposable {
  return vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
    async provideTextDocumentContent(uri) {
      const { id, side } = JSON.parse(uri.query) as { id: string; side: Side };
      const file = (await patchesOf(daemon, id)).find((file) => file.path === uri.fsPath);
      return file?.patch ? excerpt(file.patch, side) : "The diff of this file was not kept.\n";
    },
  });
}

export async function showDiff(daemon: Daemon, { id, session }: Edit): Promise<void> {
  const files = (await patchesOf(daemon, id)).map((file) => vscode.Uri.file(file.path));
  const sidesOf = (file: vscode.Uri) =>
    Object.keys(SIGN_OF_SIDE).map((side) =>
      file.with({ scheme: SCHEME, query: JSON.stringify({ id, side }) }),
    );
  const [first] = files;
  if (first && files.length === 1) {
    const title = `${path.basename(first.fsPath)} (edit ${id} by ${session})`;
    await vscode.commands.executeCommand("vscode.diff", ...sidesOf(first), title);
  } else {
    const title = `Edit ${id} by ${session}`;
    await vscode.commands.executeCommand(
      "vscode.changes",
      title,
      files.map((file) => [file, ...sidesOf(file)]),
    );
  }
}

async function patchesOf(daemon: Daemon, id: string): Promise<FilePatch[]> {
  return (await daemon.request(ShowRequest, { id })).details.files;
}

/** One side of each hunk, under a heading that both sides share. */
function excerpt(patch: string, side: Side): string {
  const lines: string[] = [];
  for (const row of patch.split("\n")) {
    const start = HUNK_HEADER.exec(row)?.[1];
    if (start) lines.push(`⋯ line ${Math.max(Number(start), 1)} ⋯`);
    else if (lines.length > 0 && (row.startsWith(" ") || row.startsWith(SIGN_OF_SIDE[side])))
      lines.push(row.slice(1));
  }
  // A rename has no hunks: its header says all there is.
  return lines.length > 0 ? lines.join("\n") : patch;
}
