/** A scratch workspace with a private daemon. */

import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import * as path from "node:path";

const GIT_ENV = {
  GIT_CONFIG_GLOBAL: "/dev/null",
  GIT_AUTHOR_NAME: "test",
  GIT_AUTHOR_EMAIL: "test",
  GIT_COMMITTER_NAME: "test",
  GIT_COMMITTER_EMAIL: "test",
};

export class Sandbox {
  readonly scratch = fs.realpathSync(fs.mkdtempSync(path.join(tmpdir(), "hashline-")));
  readonly root = path.join(this.scratch, "shop");
  readonly env = { ...process.env, ...GIT_ENV, HASHLINE_HOME: path.join(this.scratch, "home") };
  /** Acts as hashline, but not during `withGateShut`. */
  readonly gatedProgram = path.join(this.scratch, "gated-hashline");
  private readonly gate = path.join(this.scratch, "gate");

  constructor() {
    fs.mkdirSync(this.root);
    const script = `#!/bin/sh\nwhile [ -e '${this.gate}' ]; do sleep 0.02; done\nexec hashline "$@"\n`;
    this.write(this.gatedProgram, script, { mode: 0o755 });
  }

  async withGateShut(action: () => Promise<unknown>): Promise<void> {
    this.write(this.gate, "");
    await action().finally(() => fs.rmSync(this.gate));
  }

  write(name: string, content: string | Buffer, options: fs.WriteFileOptions = {}): void {
    const file = path.resolve(this.root, name);
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, content, options);
  }

  read(name: string): string {
    return fs.readFileSync(path.resolve(this.root, name), "utf8");
  }

  hashline(...args: string[]): string {
    return execFileSync("hashline", args, {
      cwd: this.root,
      env: this.env,
      encoding: "utf8",
      timeout: 30_000,
    }).trim();
  }

  /** Leaves nothing of earlier tests to review. */
  keepAll(): void {
    this.hashline("keep", "--all");
  }

  shell(command: string): string {
    return execFileSync("sh", ["-c", command], {
      cwd: this.root,
      env: this.env,
      encoding: "utf8",
      stdio: "pipe",
    });
  }

  /** The running daemon, started if need be. */
  daemon(): { socket: string; pid: number } {
    return JSON.parse(this.hashline("start", "--json")) as { socket: string; pid: number };
  }

  remove(): void {
    this.hashline("stop");
    fs.rmSync(this.scratch, { recursive: true, maxRetries: 5 });
  }
}

export function linesToText(lines: string[]): string {
  return lines.map((line) => `${line}\n`).join("");
}

export function numberedLines(count: number): string {
  return linesToText(Array.from({ length: count }, (_, index) => `line ${index + 1}`));
}
