/** A scripted coding agent, on the daemon's socket. */

import { connect, type Socket } from "node:net";
import { pathToFileURL } from "node:url";
import { createMessageConnection, type MessageConnection } from "vscode-jsonrpc/node";
import type { Sandbox } from "./sandbox";

const ROW = /^([A-Za-z0-9]{3})│(.*)$/gm;

interface Result {
  text: string;
  details: { target?: "disk" | "buffer"; nextOffset?: number | null };
}

export interface Row {
  anchor: string;
  text: string;
}

export class Agent {
  private constructor(
    private readonly socket: Socket,
    private readonly connection: MessageConnection,
  ) {}

  static async connect(sandbox: Sandbox, session: string, root = sandbox.root): Promise<Agent> {
    const socket = connect(sandbox.daemon().socket);
    const connection = createMessageConnection(socket, socket);
    connection.listen();
    await connection.sendRequest("initialize", {
      processId: null,
      rootUri: pathToFileURL(root).href,
      capabilities: {},
      initializationOptions: { session },
    });
    await connection.sendNotification("initialized", {});
    return new Agent(socket, connection);
  }

  call(method: string, params: object): Promise<Result> {
    return this.connection.sendRequest(`hashline/${method}`, params);
  }

  async read(path: string, offset = 1): Promise<Row[]> {
    const { text, details } = await this.call("read", { path, offset });
    const rows = [...text.matchAll(ROW)].map(([, anchor = "", text = ""]) => ({ anchor, text }));
    return details.nextOffset ? [...rows, ...(await this.read(path, details.nextOffset))] : rows;
  }

  async texts(path: string): Promise<string[]> {
    return (await this.read(path)).map((row) => row.text);
  }

  async anchors(path: string): Promise<string[]> {
    return (await this.read(path)).map((row) => row.anchor);
  }

  /** Reads a file, replaces the line that has this text, and says where the edit went. */
  async replace(path: string, text: string, lines: string[]): Promise<string | undefined> {
    return this.replaceAt(path, anchorOf(await this.read(path), text), lines);
  }

  async replaceAt(path: string, anchor: string, lines: string[]): Promise<string | undefined> {
    const params = { path, remove_from: anchor, remove_to: anchor, replacement_lines: lines };
    return (await this.call("replace", params)).details.target;
  }

  close(): void {
    this.connection.dispose();
    this.socket.destroy();
  }
}

export function anchorOf(rows: Row[], text: string): string {
  const row = rows.find((row) => row.text === text);
  if (!row) throw new Error(`No row has the text "${text}".`);
  return row.anchor;
}
