/** An agent that has turns: it edits with its host's own tools, and `hashline hook` gets Claude Code's events. */

import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { resolve } from "node:path";
import type { Sandbox } from "./sandbox";

export class HostedAgent {
  constructor(
    private readonly sandbox: Sandbox,
    private readonly conversation: string = randomUUID(),
  ) {}

  prompt(): void {
    this.hook("UserPromptSubmit");
  }

  edit(name: string, old_string: string, new_string: string): void {
    this.use(
      "Edit",
      name,
      { old_string, new_string },
      this.sandbox.read(name).replace(old_string, new_string),
    );
  }

  write(name: string, content: string): void {
    this.use("Write", name, { content }, content);
  }

  private use(tool_name: string, name: string, input: object, result: string): void {
    const tool_input = { file_path: resolve(this.sandbox.root, name), ...input };
    const call = { tool_name, tool_input, tool_use_id: randomUUID() };
    const answer = this.hook("PreToolUse", call);
    if (answer.includes('"deny"')) throw new Error(answer);
    this.sandbox.write(name, result);
    this.hook("PostToolUse", { ...call, tool_response: {} });
  }

  private hook(hook_event_name: string, fields: object = {}): string {
    const { root: cwd, env } = this.sandbox;
    return execFileSync("hashline", ["hook", "claude"], {
      input: JSON.stringify({ hook_event_name, session_id: this.conversation, cwd, ...fields }),
      env: { ...env, CLAUDE_PROJECT_DIR: cwd },
      encoding: "utf8",
      timeout: 30_000,
    });
  }
}
