/**
 * Tells one connection's daemon which documents are dirty.
 *
 * `isDirty` cannot be taken at its word. It is still false when a first keystroke is reported, and when a
 * document is restored after a hot exit; the correction follows. So each report waits for a round trip.
 */

import * as vscode from "vscode";
import {
  type DidOpenTextDocumentParams,
  DidOpenTextDocumentNotification,
  type LanguageClient,
  type MessageSignature,
} from "vscode-languageclient/node";
import { isFile, openDocument } from "../common/documents";
import { logFailure } from "../common/log";
import { roundTrip } from "../common/roundTrip";
import { DirtyNotification } from "./protocol";

export type Send = (type: string | MessageSignature, params: unknown) => Promise<void>;

export class DirtyReports {
  private readonly reportedDirty = new WeakSet<vscode.TextDocument>();
  private opening: Promise<unknown> = Promise.resolve();

  /** Every message waits for this, so that none overtakes a `didOpen` that is held back for its report. */
  get turn(): Promise<unknown> {
    return this.opening;
  }

  async sendNotification(type: string | MessageSignature, send: Send, params: unknown): Promise<void> {
    if (type === DidOpenTextDocumentNotification.type) {
      const document = openDocument(vscode.Uri.parse((params as DidOpenTextDocumentParams).textDocument.uri));
      if (document) {
        this.reportedDirty.delete(document);
        this.opening = Promise.all([dirtiness(document), this.opening])
          .then(([dirty]) => this.report(document, dirty, send))
          .catch(logFailure);
      }
    }
    await this.turn;
    return send(type, params);
  }

  followChanges(client: LanguageClient): vscode.Disposable {
    // The daemon forgets "clean" at each change, as that may be a first keystroke, and all at a save.
    const update = (document: vscode.TextDocument) => {
      if (!isFile(document) || (document.isDirty && this.reportedDirty.has(document))) return;
      this.reportedDirty.delete(document);
      dirtiness(document)
        .then((dirty) => this.report(document, dirty, client.sendNotification.bind(client) as Send))
        .catch(logFailure);
    };
    return vscode.Disposable.from(
      vscode.workspace.onDidChangeTextDocument(({ document }) => update(document)),
      vscode.workspace.onDidSaveTextDocument(update),
    );
  }

  private report(document: vscode.TextDocument, dirty: boolean | undefined, send: Send): void {
    if (dirty === undefined) return;
    if (dirty) this.reportedDirty.add(document);
    send(DirtyNotification, { uri: document.uri.toString(), dirty }).catch(logFailure);
  }
}

/** Undefined if the document has moved on meanwhile, for which another report is under way. */
async function dirtiness(document: vscode.TextDocument): Promise<boolean | undefined> {
  const { version } = document;
  await roundTrip();
  if (document.isClosed) return undefined;
  if (document.isDirty || hasDirtyTab(document)) return true;
  return document.version === version ? false : undefined;
}

/** After a save during which a key was typed, only the tab knows. */
function hasDirtyTab({ uri }: vscode.TextDocument): boolean {
  return vscode.window.tabGroups.all
    .flatMap((group) => group.tabs)
    .some(({ isDirty, input }) => isDirty && uriOf(input)?.toString() === uri.toString());
}

function uriOf(input: unknown): vscode.Uri | undefined {
  if (input instanceof vscode.TabInputTextDiff) return input.modified;
  return input instanceof vscode.TabInputText ? input.uri : undefined;
}
