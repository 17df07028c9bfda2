import type * as vscode from "vscode";

const MAX_PAUSES_WAITED = 10;

/** Runs an action once the calls to `schedule` have paused, and now and then if they never do. */
export class Debounce implements vscode.Disposable {
  private timer?: NodeJS.Timeout;
  private deadline?: number;

  constructor(
    private readonly pauseMs: number,
    private readonly action: () => void,
  ) {}

  schedule(): void {
    clearTimeout(this.timer);
    this.deadline ??= Date.now() + MAX_PAUSES_WAITED * this.pauseMs;
    const run = () => {
      this.deadline = undefined;
      this.action();
    };
    this.timer = setTimeout(run, Math.max(0, Math.min(this.pauseMs, this.deadline - Date.now())));
  }

  dispose(): void {
    clearTimeout(this.timer);
  }
}
