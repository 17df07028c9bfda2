/** Keeps the editor connected to the daemon, through its restarts. */

import { once } from "node:events";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import * as vscode from "vscode";
import type { NotificationType, RequestParam, RequestType } from "vscode-languageclient/node";
import { HashlineClient } from "./languageClient";
import { nextEvent } from "../common/events";
import { log, logFailure, messageOf } from "../common/log";
import { lastWords, startProgram, UnusableProgram } from "./program";
import {
  AgentsNotification,
  ChangedNotification,
  EntriesNotification,
  HeadMovedNotification,
} from "./protocol";

const FIRST_RETRY_MS = 250;
const LAST_RETRY_MS = 30_000;

export type DaemonState =
  | { kind: "connecting" }
  | { kind: "connected"; client: HashlineClient }
  | { kind: "offline" | "unusable"; reason: string };

export class Daemon {
  private readonly stateChanged = new vscode.EventEmitter<void>();
  private readonly fileChanged = new vscode.EventEmitter<void>();
  private readonly historyChanged = new vscode.EventEmitter<string[]>();
  private readonly agentsChanged = new vscode.EventEmitter<void>();
  private readonly headMoved = new vscode.EventEmitter<void>();
  readonly onDidChangeState = this.stateChanged.event;
  readonly onDidChangeFile = this.fileChanged.event;
  readonly onDidChangeHistory = this.historyChanged.event;
  readonly onDidChangeAgents = this.agentsChanged.event;
  readonly onDidMoveHead = this.headMoved.event;

  private current: DaemonState = { kind: "connecting" };
  private cancellation = new AbortController();
  private running = Promise.resolve();

  get state(): DaemonState {
    return this.current;
  }

  get connected(): boolean {
    return this.current.kind === "connected";
  }

  /** Connects, in place of any connection that there is. */
  connect(): void {
    const disconnected = this.disconnect();
    const { signal } = (this.cancellation = new AbortController());
    // One client at a time, since each registers the daemon's commands.
    this.running = disconnected.then(() => this.stayConnected(signal));
  }

  disconnect(): Promise<void> {
    this.cancellation.abort();
    return this.running;
  }

  /** Resolves once the attempt to connect that is under way, if one is, has come to an end. */
  async whileConnecting(): Promise<void> {
    while (this.current.kind === "connecting") await nextEvent(this.onDidChangeState);
  }

  async request<Params, Result>(
    type: RequestType<Params, Result, void>,
    params: RequestParam<Params>,
  ): Promise<Result> {
    return this.client.sendRequest(type, params);
  }

  async notify<Params>(type: NotificationType<Params>, params: RequestParam<Params>): Promise<void> {
    return this.client.sendNotification(type, params);
  }

  /** The daemon hears of a commit through git's log of HEAD, which a repository may lack. */
  noteHeadMove(): void {
    this.headMoved.fire();
  }

  get client(): HashlineClient {
    if (this.current.kind !== "connected") throw new Error("The hashline daemon is not connected.");
    return this.current.client;
  }

  private async stayConnected(signal: AbortSignal): Promise<void> {
    let retryMs = FIRST_RETRY_MS;
    while (!signal.aborted) {
      this.enter({ kind: "connecting" });
      const started = Date.now();
      let reason: string;
      try {
        reason = await this.runConnection(signal);
      } catch (error) {
        reason = messageOf(error);
        log.warn(reason);
        if (error instanceof UnusableProgram) {
          this.enter({ kind: "unusable", reason });
          return;
        }
      }
      // A daemon that dies soon after each start gets the same growing pauses as one that never starts.
      if (Date.now() - started > LAST_RETRY_MS) retryMs = FIRST_RETRY_MS;
      this.enter(retryMs === FIRST_RETRY_MS ? { kind: "connecting" } : { kind: "offline", reason });
      await sleep(retryMs, undefined, { signal }).catch(() => undefined);
      retryMs = Math.min(2 * retryMs, LAST_RETRY_MS);
    }
  }

  /** Lasts as long as one connection, and returns why it ended. */
  private async runConnection(signal: AbortSignal): Promise<string> {
    const bridge = await startProgram("lsp");
    let reason = "The connection to the daemon closed.";
    createInterface(bridge.stderr).on("line", (line) => {
      log.warn(line);
      reason = lastWords(reason, line);
    });
    const ended = once(bridge, "close", { signal }).catch(() => undefined);

    const client = new HashlineClient(bridge);
    client.onNotification(ChangedNotification, () => this.fileChanged.fire());
    client.onNotification(EntriesNotification, ({ paths }) => this.historyChanged.fire(paths));
    client.onNotification(AgentsNotification, () => this.agentsChanged.fire());
    client.onNotification(HeadMovedNotification, () => this.noteHeadMove());
    try {
      await Promise.race([client.start(), ended]);
      if (client.isRunning()) this.enter({ kind: "connected", client });
      await ended;
    } catch (error) {
      logFailure(error);
    }
    if (client.isRunning()) await client.stop().catch(logFailure);
    bridge.kill();
    return reason;
  }

  private enter(state: DaemonState): void {
    this.current = state;
    void vscode.commands.executeCommand("setContext", "hashline.connected", this.connected);
    this.stateChanged.fire();
  }
}
