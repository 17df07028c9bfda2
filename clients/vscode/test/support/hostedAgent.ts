/** An agent that has turns: it edits with its host's own tools, and `hashline hook` gets Claude Code's events. */

import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { resolve } from "node:path";
import type { Sandbox } from "./sandbox";

export class HostedAgent {
  constructor(
    private readonly sandbox: Sandbox,
    private readonly conversation: string = randomUUID(),
    private readonly subagentId?: string,
  ) {}

  /** A new agent, whose title is this prompt. */
  static askedTo(sandbox: Sandbox, prompt: string): HostedAgent {
    const agent = new HostedAgent(sandbox);
    agent.prompt(prompt);
    return agent;
  }

  subagent(id: string = randomUUID()): HostedAgent {
    return new HostedAgent(this.sandbox, this.conversation, id);
  }

  prompt(prompt?: string): void {
    this.hook("UserPromptSubmit", { prompt });
  }

  edit(name: string, old_string: string, new_string: string): void {
    const end = this.begin("Edit", { file_path: resolve(this.sandbox.root, name), old_string, new_string });
    this.sandbox.write(name, this.sandbox.read(name).replace(old_string, new_string));
    end();
  }

  write(name: string, content: string): void {
    const end = this.begin("Write", { file_path: resolve(this.sandbox.root, name), content });
    this.sandbox.write(name, content);
    end();
  }

  run(command: string): void {
    const end = this.begin("Bash", { command });
    this.sandbox.shell(command);
    end();
  }

  /** Gives the function that reports the call's end. It insists once, as the guard of a shared tree allows. */
  begin(tool_name: string, tool_input: object, mayInsist = true): () => void {
    const call = { tool_name, tool_input, tool_use_id: randomUUID() };
    const answer = this.hook("PreToolUse", call);
    if (!answer.includes('"deny"'))
      return () => void this.hook("PostToolUse", { ...call, tool_response: {} });
    if (mayInsist && tool_name === "Bash") return this.begin(tool_name, tool_input, false);
    throw new Error(answer);
  }

  private hook(hook_event_name: string, fields: object = {}): string {
    const { root: cwd, env } = this.sandbox;
    const about = { session_id: this.conversation, agent_id: this.subagentId, cwd };
    return execFileSync("hashline", ["hook", "claude"], {
      input: JSON.stringify({ hook_event_name, ...about, ...fields }),
      env: { ...env, CLAUDE_PROJECT_DIR: cwd },
      encoding: "utf8",
      timeout: 30_000,
    });
  }
}
