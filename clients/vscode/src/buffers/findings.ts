/** Passes on what the person's other language servers find, for agents to ask for. */

import * as vscode from "vscode";
import type { Daemon } from "../daemon/daemon";
import { Debounce } from "../common/debounce";
import { isFile, openDocument } from "../common/documents";
import { logFailure } from "../common/log";
import { FindingsNotification } from "../daemon/protocol";

const PAUSE_MS = 300;

export function forwardFindings(daemon: Daemon): vscode.Disposable {
  const outdated = new Set<vscode.TextDocument>();
  const flush = new Debounce(PAUSE_MS, () => {
    for (const document of outdated) {
      if (daemon.connected && !document.isClosed) send(daemon, document).catch(logFailure);
    }
    outdated.clear();
  });

  function outdate(document: vscode.TextDocument | undefined): void {
    if (!document || !isFile(document)) return;
    outdated.add(document);
    flush.schedule();
  }

  return vscode.Disposable.from(
    flush,
    vscode.languages.onDidChangeDiagnostics(({ uris }) => uris.map(openDocument).forEach(outdate)),
    vscode.workspace.onDidOpenTextDocument(outdate),
    // Findings are for one version, and a server whose findings stay the same may not repeat them.
    vscode.workspace.onDidChangeTextDocument(({ document }) => outdate(document)),
    daemon.onDidChangeState(() => vscode.workspace.textDocuments.forEach(outdate)),
  );
}

async function send(daemon: Daemon, { uri, version }: vscode.TextDocument): Promise<void> {
  const diagnostics = vscode.languages
    .getDiagnostics(uri)
    .filter((finding) => finding.source !== "hashline")
    .map((finding) => daemon.client.code2ProtocolConverter.asDiagnostic(finding));
  await daemon.notify(FindingsNotification, { uri: uri.toString(), version, diagnostics });
}
