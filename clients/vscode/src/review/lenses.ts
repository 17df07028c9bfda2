/** Keep and Undo, above each hunk. */

import * as vscode from "vscode";
import { ASSIGN } from "../agents/agentCommands";
import { lineStart } from "../common/documents";
import { nextEvent } from "../common/events";
import { onDidChangeSetting, setting } from "../common/settings";
import { tally } from "../common/wording";
import { topOf } from "./hunkLines";
import type { Hunk } from "./protocol";
import type { Review } from "./review";
import { COMPARE_HUNK } from "./reviewCommands";
import { onDidChangeTabs, scopeInView } from "./shown";
import { STAND_IN_SCHEME } from "./sides";
import { KEEP, UNDO } from "./verdicts";

export function showLenses(review: Review): vscode.Disposable {
  const changed = new vscode.EventEmitter<void>();
  return vscode.Disposable.from(
    changed,
    review.onDidChange(() => changed.fire()),
    onDidChangeTabs(() => changed.fire()),
    onDidChangeSetting("showChanges", () => changed.fire()),
    vscode.languages.registerCodeLensProvider([{ scheme: "file" }, { scheme: STAND_IN_SCHEME }], {
      onDidChangeCodeLenses: changed.event,
      async provideCodeLenses(document, token) {
        if (!setting("showChanges")) return [];
        const hunks = () => review.hunksIn(document, scopeInView(document.uri).choice);
        // Meanwhile the editor moves the lenses along by itself.
        while (!hunks() && !token.isCancellationRequested) await nextEvent(review.onDidChange);
        return hunks()?.flatMap((hunk) => {
          const place = lineStart(topOf(hunk, document));
          return commandsFor(hunk).map((command) => new vscode.CodeLens(place, command));
        });
      },
    }),
  );
}

function commandsFor(hunk: Hunk): vscode.Command[] {
  const what =
    hunk.action === "edited"
      ? `this change by ${hunk.author}`
      : `the file that ${hunk.author} ${hunk.action}`;
  const choice = [{ hunks: [hunk.id] }];
  const undo = hunk.isBlocked
    ? {
        title: "Cannot undo: changed since",
        tooltip: `Undo the later change first, and then ${what}`,
        command: "",
      }
    : { title: "$(discard)\u00a0Undo", tooltip: `Undo ${what}`, command: UNDO, arguments: choice };
  const assign = {
    title: "Assign...",
    tooltip: `Say who made ${what}`,
    command: ASSIGN,
    arguments: [hunk.entries, hunk.candidates],
  };
  return [
    { title: "$(check)\u00a0Keep", tooltip: `Keep ${what}`, command: KEEP, arguments: choice },
    undo,
    ...(hunk.candidates.length > 0 ? [assign] : []),
    {
      title: `Compare ${tally(hunk)}`,
      tooltip: `Show ${what} as a diff`,
      command: COMPARE_HUNK,
      arguments: [hunk],
    },
  ];
}
