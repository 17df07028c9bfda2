/** Puts an agent's edit into an unsaved buffer: on the version it was planned for, or not at all. */

import * as vscode from "vscode";
import {
  type ApplyWorkspaceEditResult,
  type LanguageClient,
  TextDocumentEdit,
  TextEdit,
  type WorkspaceEdit,
} from "vscode-languageclient/node";
import { editorsOf, openDocument } from "../common/documents";

export async function applyBufferEdit(
  { documentChanges = [] }: WorkspaceEdit,
  convert: LanguageClient["protocol2CodeConverter"],
): Promise<ApplyWorkspaceEditResult> {
  const [change, ...others] = documentChanges;
  if (!TextDocumentEdit.is(change) || others.length > 0) {
    return { applied: false, failureReason: "Expected an edit of one document." };
  }
  const { uri, version } = change.textDocument;
  const document = openDocument(convert.asUri(uri));
  if (document?.version !== version) return { applied: false, failureReason: "The document has changed." };

  // Nothing may be awaited between that check and the edit, which takes the document's version with it.
  const edits = change.edits.filter((edit) => TextEdit.is(edit)).map((edit) => convert.asTextEdit(edit));
  const [editor] = editorsOf(document);
  const accepted = await (editor ? editInView(editor, edits) : editOutOfView(document, edits));
  // A read-only editor accepts an edit and then drops it.
  return { applied: accepted && document.version !== version };
}

/** In the focused editor, `workspace.applyEdit` lets keystrokes in after its version check. This does not. */
async function editInView(editor: vscode.TextEditor, edits: vscode.TextEdit[]): Promise<boolean> {
  const appended = Math.max(0, ...edits.map((edit) => linesAppended(editor.document, edit)));
  const accepted = await editor.edit((builder) => {
    for (const { range, newText } of edits) {
      // Replacing an empty range at the cursor can select the new text, for the next keystroke to erase.
      if (range.isEmpty) builder.insert(range.start, newText);
      else builder.replace(range, newText);
    }
  });
  if (accepted && appended > 0) bringCursorBack(editor, appended);
  return accepted;
}

function editOutOfView(document: vscode.TextDocument, edits: vscode.TextEdit[]): Thenable<boolean> {
  const workspaceEdit = new vscode.WorkspaceEdit();
  workspaceEdit.set(document.uri, edits);
  return vscode.workspace.applyEdit(workspaceEdit);
}

/** How many lines an edit puts after a last line that has no ending, while leaving that line as it is. */
function linesAppended(document: vscode.TextDocument, { range, newText }: vscode.TextEdit): number {
  if (range.end.character === 0 || !range.end.isEqual(endOf(document))) return 0;
  const kept = document.getText(range);
  const added = newText.slice(kept.length);
  return newText.startsWith(kept) && /^\r?\n/.test(added) ? added.split("\n").length - 1 : 0;
}

/** Appended lines carry off a cursor that stood at the end of the file. */
function bringCursorBack(editor: vscode.TextEditor, lines: number): void {
  const end = endOf(editor.document);
  if (!editor.selection.start.isEqual(end)) return;
  const home = editor.document.lineAt(end.line - lines).range.end;
  editor.selection = new vscode.Selection(home, home);
}

function endOf(document: vscode.TextDocument): vscode.Position {
  return document.lineAt(document.lineCount - 1).range.end;
}
