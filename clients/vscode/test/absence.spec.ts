/** An agent edits a file with unsaved typing while the editor cannot be reached. */

import { expect } from "@playwright/test";
import { Agent } from "./support/agent";
import { test } from "./support/fixtures";
import { HostedAgent } from "./support/hostedAgent";
import type { Sandbox } from "./support/sandbox";
import type { Workbench } from "./support/workbench";

type Absence = (sandbox: Sandbox, workbench: Workbench, meanwhile: () => Promise<void>) => Promise<void>;

const ABSENCES = {
  "the window reloads": (_, workbench, meanwhile) => workbench.reload(meanwhile),
  "the daemon restarts": (sandbox, _, meanwhile) =>
    sandbox.withGateShut(() => {
      sandbox.hashline("stop");
      return meanwhile();
    }),
  "the daemon comes back from a crash": (sandbox, _, meanwhile) =>
    sandbox.withGateShut(() => {
      process.kill(sandbox.daemon().pid, "SIGKILL");
      return meanwhile();
    }),
  "the browser tab is closed": async (_, workbench, meanwhile) => {
    await workbench.closeBrowserTab();
    await meanwhile().finally(() => workbench.enter());
  },
  "the connection is cut": async (_, workbench, meanwhile) => {
    workbench.network.cut();
    await meanwhile().finally(() => workbench.network.mend());
  },
  "the connection is cut for good": async (_, workbench, meanwhile) => {
    await workbench.backedUp();
    workbench.network.cut();
    await workbench.page.close();
    workbench.network.abandon();
    await meanwhile().finally(() => workbench.enter());
  },
} satisfies Record<string, Absence>;

async function typeInto(sandbox: Sandbox, workbench: Workbench, agent: Agent, name: string): Promise<void> {
  sandbox.write(name, "one\ntwo\nthree\nfour\n");
  await workbench.open(name);
  await workbench.type("typed ");
  await expect.poll(() => agent.texts(name)).toContain("typed one");
}

async function editOnDisk(sandbox: Sandbox, name: string, text: string, line: string): Promise<void> {
  const agent = await Agent.connect(sandbox, "meanwhile");
  expect(await agent.replace(name, text, [line])).toBe("disk");
  agent.close();
}

async function expectReplacedText(workbench: Workbench, text: RegExp): Promise<void> {
  await workbench.notifications
    .filter({ hasText: "replaced changes" })
    .getByRole("button", { name: "Compare" })
    .click();
  await expect(workbench.editor.locator(".view-line", { hasText: text }).first()).toBeVisible();
  await workbench.run("View: Revert and Close Editor");
}

for (const [absence, during] of Object.entries(ABSENCES)) {
  test(`an edit while ${absence} is saved with the typing`, async ({ sandbox, workbench, agent }) => {
    const [hidden, shown] = [`${absence} 1.txt`, `${absence} 2.txt`];
    for (const name of [hidden, shown]) await typeInto(sandbox, workbench, agent, name);
    expect(await agent.replace(shown, "two", ["before"])).toBe("buffer");

    await during(sandbox, workbench, async () => {
      // VS Code notices a newer file only by its size, so one edit keeps that.
      await editOnDisk(sandbox, hidden, "four", "FOUR");
      await editOnDisk(sandbox, shown, "four", "meanwhile");
    });
    await expect.poll(() => workbench.texts()).toEqual(["typed one", "before", "three", "meanwhile", ""]);
    const later = await Agent.connect(sandbox, "later");
    expect(await later.replace(shown, "three", ["after"])).toBe("buffer");
    later.close();

    await workbench.open(shown);
    await workbench.save(shown);
    expect(sandbox.read(shown)).toBe("typed one\nbefore\nafter\nmeanwhile\n");
    await workbench.open(hidden);
    await workbench.save(hidden);
    expect(sandbox.read(hidden)).toBe("typed one\ntwo\nthree\nFOUR\n");
    await expect(workbench.notifications).toHaveCount(0);
  });
}

for (const absence of ["the window reloads", "the browser tab is closed"] as const) {
  test(`a host's edit and a command while ${absence} are saved with the typing`, async ({
    sandbox,
    workbench,
    agent,
  }) => {
    const [edited, swept] = [`${absence} 3.txt`, `${absence} 4.txt`];
    sandbox.shell("git init -q");
    for (const name of [edited, swept]) await typeInto(sandbox, workbench, agent, name);
    await ABSENCES[absence](sandbox, workbench, () => {
      const hosted = new HostedAgent(sandbox);
      hosted.edit(edited, "four", "FOUR");
      hosted.run(`sed -i s/four/meanwhile/ '${swept}'`);
      return Promise.resolve();
    });
    for (const [name, line] of [
      [swept, "meanwhile"],
      [edited, "FOUR"],
    ] as const) {
      await workbench.open(name);
      await workbench.save(name);
      expect(sandbox.read(name)).toBe(`typed one\ntwo\nthree\n${line}\n`);
    }
    await expect(workbench.notifications).toHaveCount(0);
  });
}

test("a window whose connection is cut blocks nobody", async ({ sandbox, workbench, agent }) => {
  const name = "cut.txt";
  await typeInto(sandbox, workbench, agent, name);
  await ABSENCES["the connection is cut"](sandbox, workbench, async () => {
    // Each new agent and each edit makes the extension ask the daemon something, though it has no window.
    for (const text of ["two", "three", "four"]) {
      await editOnDisk(sandbox, name, text, `${text}!`);
      expect(await agent.texts(name)).toContain("one");
    }
  });
  await expect.poll(() => workbench.texts()).toEqual(["typed one", "two!", "three!", "four!", ""]);
  await workbench.save(name);
});

test("a key typed before an edit has loaded is saved with it", async ({ sandbox, workbench }) => {
  const name = "instant.txt";
  sandbox.write(name, "one\r\ntwo\r\n");
  await workbench.open(name);
  await expect.poll(() => workbench.anchors()).toHaveLength(2);
  await ABSENCES["the connection is cut"](sandbox, workbench, async () => {
    await editOnDisk(sandbox, name, "two", "TWO");
    await workbench.type("typed ");
    await workbench.press("ControlOrMeta+S");
  });
  await expect.poll(() => sandbox.read(name)).toBe("typed one\r\nTWO\r\n");
});

test("merges survive further reloads, and save unasked", async ({ sandbox, workbench, agent }) => {
  const name = "twice.txt";
  await typeInto(sandbox, workbench, agent, name);
  await workbench.reload(() => editOnDisk(sandbox, name, "three", "first"));
  await expect.poll(() => workbench.texts()).toContain("first");
  await workbench.reload(() => editOnDisk(sandbox, name, "first", "second"));
  await expect.poll(() => workbench.texts()).toContain("second");
  await workbench.reload(() => Promise.resolve());
  await workbench.open(name);
  await workbench.save(name);
  expect(sandbox.read(name)).toBe("typed one\ntwo\nsecond\nfour\n");
});

test("a clash is shown, and Save asks before it overwrites", async ({ sandbox, workbench, agent }, info) => {
  const name = "clash (1).txt";
  await typeInto(sandbox, workbench, agent, name);
  await workbench.reload(() => editOnDisk(sandbox, name, "one", "theirs"));

  const notice = workbench.notifications.filter({ hasText: `${name} changed on disk` });
  await notice.getByRole("link", { name: "Compare" }).click();
  for (const text of [/theirs/, /typed\sone/]) {
    await expect(workbench.editor.locator(".view-line", { hasText: text }).first()).toBeVisible();
  }
  await workbench.page.screenshot({ path: info.outputPath("clash.png") });
  await expect(agent.replace(name, "four", ["4"])).rejects.toThrow("E_BUFFER_CONFLICT");

  await workbench.run("View: Close Editor");
  await workbench.press("ControlOrMeta+S");
  const overwrite = workbench.notifications.getByRole("button", { name: "Overwrite" });
  await overwrite.waitFor();
  expect(sandbox.read(name)).toBe("theirs\ntwo\nthree\nfour\n");
  await overwrite.click();
  await expect.poll(() => sandbox.read(name)).toBe("typed one\ntwo\nthree\nfour\n");
  await expect(workbench.notifications).toHaveCount(0);
  expect(await agent.replace(name, "four", ["4"])).toBe("disk");
});

test("a clash that Save overwrites unasked can be had back", async ({ sandbox, workbench, agent }) => {
  const name = "same-size.txt";
  await typeInto(sandbox, workbench, agent, name);
  await ABSENCES["the daemon restarts"](sandbox, workbench, () => editOnDisk(sandbox, name, "one", "ONE"));
  await expect(workbench.notifications).toContainText(`${name} changed on disk`);

  await workbench.save(name);
  await expectReplacedText(workbench, /ONE/);
});

test("an edit that is saved over before the daemon is back can be had back", async ({
  sandbox,
  workbench,
  agent,
}) => {
  const name = "too-soon.txt";
  await typeInto(sandbox, workbench, agent, name);
  await ABSENCES["the daemon restarts"](sandbox, workbench, async () => {
    await editOnDisk(sandbox, name, "four", "FOUR");
    await workbench.save(name);
  });
  await expectReplacedText(workbench, /FOUR/);
});

test("another program's write after a merge still stops Save", async ({ sandbox, workbench, agent }) => {
  const name = "written-again.txt";
  await typeInto(sandbox, workbench, agent, name);
  await ABSENCES["the daemon restarts"](sandbox, workbench, () => editOnDisk(sandbox, name, "four", "4"));
  await expect.poll(() => workbench.texts()).toContain("4");
  sandbox.write(name, "another branch\n");

  await workbench.press("ControlOrMeta+S");
  await workbench.notifications.getByRole("button", { name: "Overwrite" }).waitFor();
  expect(sandbox.read(name)).toBe("another branch\n");
  await workbench.run("File: Revert File");
  await expect(workbench.notifications).toHaveCount(0);
  await editOnDisk(sandbox, name, "another branch", "mine");
});
