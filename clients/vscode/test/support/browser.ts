/** Opens VS Code in a browser. */

import { execFileSync } from "node:child_process";
import { mkdirSync } from "node:fs";
import { resolve } from "node:path";
import { chromium } from "@playwright/test";
import { type Options, startCodeServer } from "./codeServer";
import { Relay } from "./relay";
import type { Sandbox } from "./sandbox";
import { Workbench } from "./workbench";

export const VIEWPORT = { width: 1120, height: 620 };

export async function withWorkbench(
  sandbox: Sandbox,
  options: Options,
  use: (workbench: Workbench) => Promise<void>,
): Promise<void> {
  const server = await startCodeServer(sandbox, options);
  const network = new Relay(server.port);
  try {
    const query = new URLSearchParams(workspaceOf(sandbox, options));
    const url = `http://127.0.0.1:${await network.listen()}/?${query.toString()}`;
    const browser = await chromium.launch({
      executablePath:
        process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim(),
      args: ["--disable-background-networking"],
    });
    try {
      const context = await browser.newContext({
        viewport: VIEWPORT,
        colorScheme: "dark",
        permissions: ["clipboard-read", "clipboard-write"],
      });
      context.setDefaultTimeout(30_000);
      const workbench = new Workbench(await context.newPage(), url, sandbox.root, network);
      await workbench.enter();
      await use(workbench);
    } finally {
      await browser.close();
    }
  } finally {
    network.close();
    await server.stop();
  }
}

function workspaceOf(sandbox: Sandbox, { secondRoot }: Options): Record<string, string> {
  if (!secondRoot) return { folder: sandbox.root };
  const workspace = resolve(sandbox.scratch, "two.code-workspace");
  const folders = [sandbox.root, resolve(sandbox.root, secondRoot)].map((path) => ({ path }));
  for (const { path } of folders) mkdirSync(path, { recursive: true });
  sandbox.write(workspace, JSON.stringify({ folders }));
  return { workspace };
}
