/** The daemon's own messages. Lines count from 1, except inside an LSP `Range`. */

import {
  type Diagnostic,
  NotificationType,
  type Range,
  RequestType,
  RequestType0,
  type TextDocumentIdentifier,
} from "vscode-languageclient/node";

export const MAX_ANCHORS_PER_REQUEST = 2000;

export interface FileChange {
  uri: string;
  session: string;
  target: "disk" | "buffer";
  /** The added lines, in the new text. A pure deletion has `last` just before `first`. */
  ranges: { first: number; last: number }[];
}

export interface Edit {
  id: string;
  time: string;
  session: string;
  paths: string[];
  added: number;
  removed: number;
  undone: boolean;
  undoes: string | null;
}

/** What a save would replace: the text that was loaded, a later one that the buffer has all of, or other work. */
export type DiskStanding = "loaded" | "merged" | "unmerged";

export interface FilePatch {
  path: string;
  /** A unified diff, or "" if it was too large to keep. */
  patch: string;
}

export interface Status {
  pid: number;
  version: string;
  log: string;
  sessions: string[];
  warnings: { code: string; message: string }[];
}

export const AnchorsRequest = new RequestType<
  { textDocument: TextDocumentIdentifier; range: Range },
  { version: number; firstLine: number; anchors: string[] } | null,
  void
>("hashline/anchors");

export const LocateRequest = new RequestType<
  { textDocument: TextDocumentIdentifier; anchor: string },
  { line: number } | null,
  void
>("hashline/locate");

export const StatusRequest = new RequestType<object, Status, void>("hashline/status");

export const HistoryRequest = new RequestType<{ limit: number }, { details: { edits: Edit[] } }, void>(
  "hashline/history",
);

export const ShowRequest = new RequestType<{ id: string }, { details: { files: FilePatch[] } }, void>(
  "hashline/show",
);

export const UndoRequest = new RequestType<{ id: string }, unknown, void>("hashline/undo");

export const WillSaveRequest = new RequestType<
  { textDocument: TextDocumentIdentifier },
  { disk: DiskStanding } | null,
  void
>("hashline/willSave");

export const PingRequest = new RequestType0<null, void>("$/hashline/ping");

export const DirtyNotification = new NotificationType<{ uri: string; dirty: boolean }>("hashline/dirty");

export const ChangedNotification = new NotificationType<FileChange>("hashline/changed");

export const AgentsNotification = new NotificationType<{ sessions: string[] }>("hashline/agents");

export const FindingsNotification = new NotificationType<{
  uri: string;
  version: number;
  diagnostics: Diagnostic[];
}>("hashline/findings");
