/** The network between the browser and code-server, which a test can cut. */

import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";

interface Link {
  browser: Socket;
  editor: Socket;
}

export class Relay {
  private links: Link[] = [];
  private isCut = false;
  private readonly server = createServer({ noDelay: true }, (browser) => {
    const link = { browser, editor: connect({ host: "127.0.0.1", port: this.target, noDelay: true }) };
    for (const socket of Object.values(link)) socket.on("error", () => undefined);
    this.links.push(link);
    if (!this.isCut) join(link);
  });

  constructor(private readonly target: number) {}

  async listen(): Promise<number> {
    await once(this.server.listen(0, "127.0.0.1"), "listening");
    return (this.server.address() as AddressInfo).port;
  }

  /** Nothing gets through, and neither end is told, as when a laptop's lid is shut. */
  cut(): void {
    this.isCut = true;
    for (const { browser, editor } of this.links) {
      browser.unpipe(editor);
      editor.unpipe(browser);
    }
  }

  mend(): void {
    this.isCut = false;
    this.links.forEach(join);
  }

  /** Takes new connections again. The editor is never told what became of the old ones. */
  abandon(): void {
    for (const { browser } of this.links) browser.destroy();
    this.links = [];
    this.isCut = false;
  }

  close(): void {
    this.abandon();
    this.server.close();
  }
}

function join({ browser, editor }: Link): void {
  browser.pipe(editor).pipe(browser);
}
