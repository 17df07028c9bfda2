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

/** What a save would replace: the text that was loaded, a later one that the buffer has all of, or other work. */
export type DiskStanding = "loaded" | "merged" | "unmerged";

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

export const WillSaveRequest = new RequestType<
  { textDocument: TextDocumentIdentifier },
  { disk: DiskStanding } | null,
  void
>("hashline/willSave");

export const PingRequest = new RequestType0<null, void>("$/hashline/ping");

export const DirtyNotification = new NotificationType<{ uri: string; dirty: boolean }>("hashline/dirty");

export const ChangedNotification = new NotificationType<object>("hashline/changed");

export const EntriesNotification = new NotificationType<{ paths: string[] }>("hashline/entries");

export const HeadMovedNotification = new NotificationType<object>("hashline/headMoved");

export const AgentsNotification = new NotificationType<{ sessions: string[] }>("hashline/agents");

export const FindingsNotification = new NotificationType<{
  uri: string;
  version: number;
  diagnostics: Diagnostic[];
}>("hashline/findings");
