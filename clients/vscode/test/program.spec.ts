import { existsSync, rmSync } from "node:fs";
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

test("a missing command says how to install it, and the message goes once it is installed", async () => {
  const program = `${sandbox.scratch}/not-yet/hashline`;
  await withWorkbench(sandbox, { settings: { "hashline.path": program } }, async (workbench) => {
    await expect(workbench.status).toHaveText("Hashline: cannot start");
    await expect(workbench.notifications).toContainText("uv tool install .");
    writeWrapper(program);
    await expect(workbench.status).toHaveText("Hashline: no agents");
    await expect(workbench.notifications).toHaveCount(0);
  });
});

test("a hashline that lacks a library says so, until it has it", async () => {
  const libraries = `${sandbox.scratch}/libraries`;
  sandbox.write(`${libraries}/msgspec.py`, "import gone\n");
  const program = `${sandbox.scratch}/half-installed`;
  sandbox.write(program, `#!/bin/sh\nPYTHONPATH='${libraries}' exec hashline "$@"\n`, { mode: 0o755 });
  await withWorkbench(sandbox, { settings: { "hashline.path": program } }, async (workbench) => {
    await expect(workbench.notifications).toHaveText([/No module named 'gone'.*uv tool install/]);
    await workbench.page.screenshot({ path: test.info().outputPath("library.png") });
    rmSync(libraries, { recursive: true });
    await expect(workbench.status).toHaveText("Hashline: no agents", { timeout: 60_000 });
    await expect(workbench.notifications).toHaveCount(0);
  });
});

test("a launcher that was mended elsewhere can be tried again", async () => {
  const [program, target] = [`${sandbox.scratch}/launcher`, `${sandbox.scratch}/target`];
  sandbox.write(program, `#!/bin/sh\nexec '${target}' "$@"\n`, { mode: 0o755 });
  await withWorkbench(sandbox, { settings: { "hashline.path": program } }, async (workbench) => {
    await expect(workbench.notifications).toContainText("does not start");
    writeWrapper(target);
    await workbench.notifications.getByRole("link", { name: "Try Again" }).click();
    await expect(workbench.status).toHaveText("Hashline: no agents");
    await expect(workbench.notifications).toHaveCount(0);
  });
});

// eslint-disable-next-line no-empty-pattern -- Playwright reads a test's needs from this pattern.
test("a wrong path says what to do, until it is mended", async ({}, info) => {
  const launcher = (name: string, script: string, mode = 0o755) => {
    sandbox.write(`../${name}`, script, { mode });
    return `${sandbox.scratch}/${name}`;
  };
  const advice = {
    python3: "is Python",
    [`${sandbox.gatedProgram}/`]: "ends in a slash",
    [`${sandbox.scratch}/`]: "is a folder",
    [launcher("moved", "#!/gone/python\n")]: "interpreter",
    [launcher("broken", "#!/usr/bin/env python3\nimport gone\n")]: "No module named 'gone'",
    [launcher("plain", "#!/bin/sh\n", 0o644)]: "Make it executable",
    [launcher("other", "#!/bin/sh\necho other 1.0\n")]: "is not hashline",
  };
  await withWorkbench(sandbox, { settings: { "hashline.path": "no-such-command" } }, async (workbench) => {
    await workbench.notifications.getByRole("link", { name: "Open Setting" }).click();
    const setPath = async (path: string) => {
      const field = workbench.page.getByRole("textbox", { name: "hashline.path" });
      await field.fill(path);
      await field.blur();
    };
    for (const [path, words] of Object.entries(advice)) {
      await setPath(path);
      await expect(workbench.notifications).toHaveText([new RegExp(words)]);
    }
    await workbench.page.screenshot({ path: info.outputPath("path.png") });
    await setPath(sandbox.gatedProgram);
    await expect(workbench.status).toHaveText("Hashline: no agents");
    await expect(workbench.notifications).toHaveCount(0);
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
    await expect(workbench.page.locator('[id="status.workspaceTrust"]')).toHaveText("Restricted Mode");
    expect(hasRun()).toBe(false);

    await workbench.run("Workspaces: Manage Workspace Trust");
    await workbench.page
      .getByRole("button", { name: /^Trust\b/ })
      .first()
      .click();
    await expect.poll(hasRun).toBe(true);
  });
});
