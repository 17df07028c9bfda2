import type * as vscode from "vscode";

/** Runs an action once the calls to `schedule` have paused. */
export class Debounce implements vscode.Disposable {
  private timer?: NodeJS.Timeout;

  constructor(
    private readonly pauseMs: number,
    private readonly action: () => void,
  ) {}

  schedule(): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(this.action, this.pauseMs);
  }

  dispose(): void {
    clearTimeout(this.timer);
  }
}
