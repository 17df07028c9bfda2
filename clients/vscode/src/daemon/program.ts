/** Finds and runs the `hashline` command. */

import { type ChildProcessWithoutNullStreams, execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { homedir } from "node:os";
import * as path from "node:path";
import { promisify } from "node:util";
import * as vscode from "vscode";
import { setting } from "../common/settings";

const DEFAULT_PROGRAM = "hashline";
const RUN_TIMEOUT_MS = 30_000;

export class ProgramMissing extends Error {
  constructor() {
    super(
      `Cannot run "${program()}". To install hashline, run "uv tool install ." or "pip install ." ` +
        `in a clone of its repository. If it is installed, set hashline.path.`,
    );
  }
}

/** Starts a command that keeps running. Throws `ProgramMissing`. */
export async function startProgram(...args: string[]): Promise<ChildProcessWithoutNullStreams> {
  const child = spawn(program(), args, launchOptions());
  await once(child, "spawn").catch(rethrow);
  return child;
}

/** Runs a command to its end, and returns what it printed. Throws `ProgramMissing`. */
export async function runProgram(...args: string[]): Promise<string> {
  const options = { ...launchOptions(), timeout: RUN_TIMEOUT_MS };
  const { stdout } = await promisify(execFile)(program(), args, options).catch(rethrow);
  return stdout.trim();
}

function program(): string {
  const chosen = setting("path").trim() || DEFAULT_PROGRAM;
  if (chosen.startsWith("~/")) return path.join(homedir(), chosen.slice(2));
  if (path.isAbsolute(chosen) || !chosen.includes(path.sep)) return chosen;
  // Even in the user's own settings, a relative path names a file that the workspace supplies.
  const folder = vscode.workspace.workspaceFolders?.[0];
  return folder && vscode.workspace.isTrusted ? path.join(folder.uri.fsPath, chosen) : DEFAULT_PROGRAM;
}

function launchOptions(): { cwd: string; env: NodeJS.ProcessEnv } {
  // uv and pip install here, but an editor started from the desktop often lacks it on PATH.
  const userPrograms = path.join(homedir(), ".local", "bin");
  return {
    // Not the workspace, whose files a "." on PATH would find.
    cwd: homedir(),
    env: { ...process.env, PATH: [process.env.PATH, userPrograms].filter(Boolean).join(path.delimiter) },
  };
}

function rethrow(error: unknown): never {
  const { code } = error as NodeJS.ErrnoException;
  throw code === "ENOENT" || code === "EACCES" ? new ProgramMissing() : error;
}
