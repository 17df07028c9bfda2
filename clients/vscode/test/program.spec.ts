import { existsSync } from "node:fs";
import { expect, test } from "@playwright/test";
import { Sandbox } from "./support/sandbox";
import { withWorkbench } from "./support/browser";

let sandbox: Sandbox;
test.beforeEach(() => (sandbox = new Sandbox()));
test.afterEach(() => sandbox.remove());

/** Writes a program that leaves a trace and then acts as hashline. Returns whether it has run. */
function writeWrapper(path: string): () => boolean {
  const trace = `${sandbox.scratch}/wrapper-ran`;
  sandbox.write(path, `#!/bin/sh\ntouch '${trace}'\nexec hashline "$@"\n`, { mode: 0o755 });
  return () => existsSync(trace);
}

test("a missing command says how to install it, and can be tried again", async () => {
  const program = `${sandbox.scratch}/not-yet/hashline`;
  await withWorkbench(sandbox, { settings: { "hashline.path": program } }, async (workbench) => {
    await expect(workbench.status).toHaveText("Hashline: not installed");
    await expect(workbench.notifications).toContainText("uv tool install .");
    writeWrapper(program);
    await workbench.notifications.getByRole("button", { name: "Try Again" }).click();
    await expect(workbench.status).toHaveText("Hashline: no agents");
  });
});

test("a workspace's own program runs only once it is trusted", async () => {
  const hasRun = writeWrapper("tools/hashline");
  sandbox.write(
    ".vscode/settings.json",
    JSON.stringify({ "hashline.path": `${sandbox.root}/tools/hashline` }),
  );
  const settings = { "hashline.path": "tools/hashline" };
  await withWorkbench(sandbox, { trusted: false, settings }, async (workbench) => {
    await expect(workbench.status).toHaveText("Hashline: no agents");
    expect(hasRun()).toBe(false);

    await workbench.run("Workspaces: Manage Workspace Trust");
    await workbench.page
      .getByRole("button", { name: /^Trust\b/ })
      .first()
      .click();
    await expect.poll(hasRun).toBe(true);
  });
});
