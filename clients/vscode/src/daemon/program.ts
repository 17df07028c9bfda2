/** Finds and runs the `hashline` command. */

import { type ChildProcessWithoutNullStreams, execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, type Stats, statSync, unwatchFile, watchFile } from "node:fs";
import { homedir } from "node:os";
import * as path from "node:path";
import { promisify } from "node:util";
import * as vscode from "vscode";
import { setting } from "../common/settings";

const DEFAULT_PROGRAM = "hashline";
const RUN_TIMEOUT_MS = 30_000;
const WATCH_INTERVAL_MS = 2000;
const OWN_MESSAGE = "hashline: ";
const HOW_TO_INSTALL = 'run "uv tool install ." or "pip install ." in a clone of its repository';
const REINSTALL = `To install hashline again, ${HOW_TO_INSTALL}.`;

interface RunFailure {
  code?: string | number;
  stderr?: string;
}

/** `hashline.path` names nothing that works as hashline. The message says what to do. */
export class UnusableProgram extends Error {}

/** Starts a command that keeps running. Throws `UnusableProgram`. */
export function startProgram(...args: string[]): Promise<ChildProcessWithoutNullStreams> {
  return startProgramIn(launchOptions().cwd, ...args);
}

/** Only for a folder that the person trusts. */
export async function startProgramIn(
  cwd: string,
  ...args: string[]
): Promise<ChildProcessWithoutNullStreams> {
  const child = spawn(await checkedProgram(), args, { ...launchOptions(), cwd });
  await once(child, "spawn");
  return child;
}

/** Runs a command to its end, and returns what it printed. Throws `UnusableProgram`. */
export async function runProgram(...args: string[]): Promise<string> {
  return run(await checkedProgram(), args);
}

/** What a failing program said last, given one more line. Hashline's own messages can take several. */
export function lastWords(soFar: string, line: string): string {
  return soFar.startsWith(OWN_MESSAGE) && !line.startsWith(OWN_MESSAGE) ? `${soFar}\n${line}` : line;
}

/** Adds what to do, where hashline's own words about a daemon that it cannot reach do not say it. */
export function explainOffline(reason: string): string {
  const words = reason.replace(OWN_MESSAGE, "");
  const saysWhatToDo = reason.startsWith(OWN_MESSAGE) && !/ModuleNotFoundError|ImportError/.test(reason);
  if (saysWhatToDo) return words.replaceAll(/\.?\n/g, ". ");
  return `Hashline does not start (${words.split("\n")[0]}). Check hashline.path. ${REINSTALL}`;
}

/** Calls back when the file that `hashline.path` names is made or changed, as by an installation. */
export function watchProgram(listener: () => void): vscode.Disposable {
  const command = program();
  const folders = launchOptions().env.PATH.split(path.delimiter);
  const files = path.isAbsolute(command) ? [command] : folders.map((folder) => path.join(folder, command));
  // A missing file is reported once at the start, with no time.
  const compare = (now: Stats, before: Stats) => {
    if (now.ctimeMs !== before.ctimeMs) listener();
  };
  // Polls, since the file's folder may be missing too.
  for (const file of files) watchFile(file, { interval: WATCH_INTERVAL_MS, persistent: false }, compare);
  return new vscode.Disposable(() => files.forEach((file) => unwatchFile(file, compare)));
}

async function run(command: string, args: string[]): Promise<string> {
  const options = { ...launchOptions(), timeout: RUN_TIMEOUT_MS };
  const { stdout } = await promisify(execFile)(command, args, options);
  return stdout.trim();
}

async function checkedProgram(): Promise<string> {
  const command = program();
  const version = await run(command, ["--version"]).catch((error: unknown) => {
    throw new UnusableProgram(explain(command, error as RunFailure));
  });
  // A wrapper may print lines of its own.
  if (/^hashline \d/m.test(version)) return command;
  const advice = version.startsWith("Python ")
    ? 'is Python. Set hashline.path to the "hashline" command that pip puts beside it.'
    : 'is not hashline. Set hashline.path to the "hashline" command.';
  throw new UnusableProgram(`"${command}" ${advice}`);
}

function explain(command: string, { code, stderr = "" }: RunFailure): string {
  if (code === "ENOTDIR" && command.endsWith(path.sep)) {
    return `"${command}" ends in a slash. Remove that from hashline.path.`;
  }
  const found = path.isAbsolute(command) && existsSync(command);
  if (found && statSync(command).isDirectory()) {
    return `"${command}" is a folder. Set hashline.path to the "hashline" command itself.`;
  }
  if (code === "EACCES") return `"${command}" may not be run. Make it executable, or set hashline.path.`;
  if (code === "ENOENT" && found) return `The interpreter that "${command}" names is gone. ${REINSTALL}`;
  if (code === "ENOENT" || code === "ENOTDIR") {
    return `Cannot run "${command}". To install hashline, ${HOW_TO_INSTALL}. If it is installed, set hashline.path.`;
  }
  const why = stderr.trim().split("\n").reduce(lastWords);
  return `"${command}" does not start${why ? ` (${why})` : ""}. Check hashline.path. ${REINSTALL}`;
}

function program(): string {
  const chosen = setting("path").trim() || DEFAULT_PROGRAM;
  if (chosen.startsWith("~/")) return path.join(homedir(), chosen.slice(2));
  if (path.isAbsolute(chosen) || !chosen.includes(path.sep)) return chosen;
  // Even in the user's own settings, a relative path names a file that the workspace supplies.
  const folder = vscode.workspace.workspaceFolders?.[0];
  return folder && vscode.workspace.isTrusted ? path.join(folder.uri.fsPath, chosen) : DEFAULT_PROGRAM;
}

function launchOptions(): { cwd: string; env: NodeJS.ProcessEnv & { PATH: string } } {
  // uv and pip install here, but an editor started from the desktop often lacks it on PATH.
  const userPrograms = path.join(homedir(), ".local", "bin");
  return {
    // Not the workspace, whose files a "." on PATH would find.
    cwd: homedir(),
    env: { ...process.env, PATH: [process.env.PATH, userPrograms].filter(Boolean).join(path.delimiter) },
  };
}
