/** Asks the daemon for the anchors of a document's lines. */

import type * as vscode from "vscode";
import { Range } from "vscode-languageclient/node";
import type { Daemon } from "../daemon/daemon";
import { AnchorsRequest, MAX_ANCHORS_PER_REQUEST } from "../daemon/protocol";

/** Lines from `first` to `last`, inclusive, counted from 0. */
export interface LineSpan {
  first: number;
  last: number;
}

/** Anchors by line. Empty if the file has none, and undefined if the document changed meanwhile. */
export async function fetchAnchors(
  daemon: Daemon,
  document: vscode.TextDocument,
  spans: LineSpan[],
): Promise<Map<number, string> | undefined> {
  const { version } = document;
  const textDocument = { uri: document.uri.toString() };
  const anchors = new Map<number, string>();
  for (const { first, last } of spans) {
    for (let line = first; line <= last; line += MAX_ANCHORS_PER_REQUEST) {
      const range = Range.create(line, 0, Math.min(last, line + MAX_ANCHORS_PER_REQUEST - 1), 0);
      const page = await daemon.request(AnchorsRequest, { textDocument, range });
      if (document.version !== version || (page && page.version !== version)) return undefined;
      if (!page) return new Map();
      page.anchors.forEach((anchor, index) => anchors.set(page.firstLine - 1 + index, anchor));
    }
  }
  return anchors;
}
