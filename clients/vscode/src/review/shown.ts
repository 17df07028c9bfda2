/** Whose changes the editors show. Every key and button acts on those alone. */

import * as vscode from "vscode";
import { BEFORE_SCHEME, EVERYONE, readBefore, type Scope } from "./sides";

export function activeTab(): vscode.Tab | undefined {
  return vscode.window.tabGroups.activeTabGroup.activeTab;
}

/** The review's diffs in a tab. The stable API has no type for a tab of several. */
export function diffsIn(tab: vscode.Tab | undefined): vscode.TabInputTextDiff[] {
  const input = tab?.input as { textDiffs?: vscode.TabInputTextDiff[] } | undefined;
  const diffs = input instanceof vscode.TabInputTextDiff ? [input] : (input?.textDiffs ?? []);
  return diffs.filter(({ original }) => original.scheme === BEFORE_SCHEME);
}

export function isMultiDiff(tab: vscode.Tab | undefined): tab is vscode.Tab {
  return diffsIn(tab).length > 0 && !(tab?.input instanceof vscode.TabInputTextDiff);
}

export function scopeOf(tab: vscode.Tab | undefined): Scope {
  const [diff] = diffsIn(tab);
  return diff ? readBefore(diff.original) : EVERYONE;
}

/** For what is drawn in a document. One that is in view several times has the same lenses in each place. */
export function scopeInView(uri: vscode.Uri): Scope {
  const tabs = vscode.window.tabGroups.all.map((group) => group.activeTab);
  const isSame = (other: vscode.Uri) => other.toString() === uri.toString();
  const isPlain = tabs.some((tab) => tab?.input instanceof vscode.TabInputText && isSame(tab.input.uri));
  const [only, ...more] = tabs.filter((tab) => diffsIn(tab).some(({ modified }) => isSame(modified)));
  return isPlain || more.length > 0 ? EVERYONE : scopeOf(only);
}

export function onDidChangeTabs(listener: () => void): vscode.Disposable {
  const { tabGroups } = vscode.window;
  return vscode.Disposable.from(
    tabGroups.onDidChangeTabs(listener),
    tabGroups.onDidChangeTabGroups(listener),
  );
}
