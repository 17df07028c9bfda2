/** The rows of the views. Each brings its own actions, which package.json offers by their names in its `contextValue`. */

import { isDeepStrictEqual } from "node:util";
import * as vscode from "vscode";
import { Debounce } from "./debounce";
import { registerCommand } from "./notifications";

/** These can take their row away, so that another comes to be under the pointer. */
const VERDICTS = ["keep", "unkeep", "undo", "redo", "bringBack"] as const;
const ACTIONS = [...VERDICTS, "compare", "open", "commit", "assign", "history"] as const;
const DOUBLE_CLICK_MS = 600;
const SETTLING_MS = 400;

export type Looks = Omit<vscode.TreeItem, "collapsibleState" | "command" | "contextValue">;

export interface Row {
  item: Looks;
  actions: Partial<Record<(typeof ACTIONS)[number], () => unknown>>;
  children?: Row[];
}

export function registerRowCommands(): vscode.Disposable {
  let lastVerdictAt = 0;
  return vscode.Disposable.from(
    ...ACTIONS.map((action) =>
      registerCommand(`hashline.row.${action}`, (row?: Row) => {
        if (Date.now() - lastVerdictAt < DOUBLE_CLICK_MS) return undefined;
        if (VERDICTS.some((verdict) => verdict === action)) lastVerdictAt = Date.now();
        if (!row) throw new Error("The list changed just as you clicked. Click again.");
        return row.actions[action]?.();
      }),
    ),
  );
}

/** A click on a row compares. */
export class RowView implements vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<void>();
  private rows: Row[] = [];
  private isInDoubt = false;
  private readonly redraw = new Debounce(SETTLING_MS, () => {
    this.isInDoubt = false;
    if (this.rows.slice(0, -1).some((row) => row.children?.some((child) => child.children)))
      this.changed.fire();
  });
  private readonly redraws: vscode.Disposable;
  readonly tree: vscode.TreeView<Row>;

  constructor(id: string) {
    this.tree = vscode.window.createTreeView<Row>(id, {
      treeDataProvider: {
        onDidChangeTreeData: this.changed.event,
        getChildren: (row) => {
          if (this.isInDoubt) this.redraw.schedule();
          return row ? row.children : this.rows;
        },
        getTreeItem: (row) =>
          Object.assign(new vscode.TreeItem(""), row.item, {
            collapsibleState: row.children && vscode.TreeItemCollapsibleState.Expanded,
            contextValue: Object.keys(row.actions).join(" "),
            command: row.actions.compare && {
              command: "hashline.row.compare",
              title: "Open Changes",
              arguments: [row],
            },
          }),
      },
    });
    this.redraws = vscode.Disposable.from(
      this.redraw,
      this.tree.onDidChangeVisibility(() => this.doubt()),
      vscode.window.onDidChangeActiveColorTheme(() => this.doubt()),
      vscode.workspace.onDidChangeConfiguration(() => this.doubt()),
    );
  }

  /** VS Code forgets its rows at each change until it has the new ones, so it is told only of real ones. */
  show(rows: Row[]): void {
    if (isDeepStrictEqual(rows.map(looksOf), this.rows.map(looksOf))) return;
    this.rows = rows;
    this.changed.fire();
  }

  dispose(): void {
    vscode.Disposable.from(this.redraws, this.tree, this.changed).dispose();
  }

  /**
   * When VS Code redraws a tree from its cache, a row that follows one with grandchildren can get some of those.
   * A change that comes during a redraw leads to another such redraw, so ours waits until VS Code has stopped asking.
   */
  private doubt(): void {
    this.isInDoubt = true;
    this.redraw.schedule();
  }
}

function looksOf({ item, actions, children }: Row): unknown {
  return [JSON.stringify(item), Object.keys(actions), children?.map(looksOf)];
}
