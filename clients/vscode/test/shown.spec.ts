/** Every key and button of the review acts on what is shown, and all that there is to review can be shown. */

import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { expect } from "@playwright/test";
import { HostedAgent } from "./support/hostedAgent";
import { test, WINDOW } from "./support/repository";
import { numberedLines, type Sandbox } from "./support/sandbox";

const TEXT = numberedLines(30);

test.use(WINDOW);

/** The tests' agent writes lines 2 and 8, and the other's writes line 5. */
function twoAgentsEdit(sandbox: Sandbox, name: string): HostedAgent {
  const tests = HostedAgent.askedTo(sandbox, "Write the tests");
  tests.edit(name, "line 2\n", "test a\n");
  tests.edit(name, "line 8\n", "test b\n");
  HostedAgent.askedTo(sandbox, "Mend the tax").edit(name, "line 5\n", "tax\n");
  return tests;
}

test("the keys in one agent's diff keep only that agent's hunks", async ({ sandbox, workbench, commit }) => {
  commit({ "keys.txt": TEXT });
  twoAgentsEdit(sandbox, "keys.txt");
  const { review } = workbench;
  await expect.poll(() => review.outline()).toHaveLength(4);
  await (await review.row("Write the tests")).click();
  await expect.poll(() => review.added()).toEqual(["2 test a", "8 test b"]);
  await expect(review.lenses("Keep", "keys.txt")).toHaveCount(2);
  await expect(workbench.page.getByText("Ln 2, Col 1")).toBeVisible();
  await workbench.press("Alt+y", "Alt+y");
  await expect
    .poll(() => review.outline())
    .toEqual(["To commit: Write the tests", "Mend the tax +1 −1", "  keys.txt +1 −1"]);
});

test("Undo in the title bar of one agent's diff leaves the other's hunks", async ({
  sandbox,
  workbench,
  commit,
}) => {
  commit({ "bar.txt": TEXT });
  twoAgentsEdit(sandbox, "bar.txt");
  const { review } = workbench;
  await expect.poll(() => review.outline()).toHaveLength(4);
  await (await review.rowBelow("Write the tests")).click();
  await expect.poll(() => review.added()).toHaveLength(2);
  await expect(workbench.page.getByRole("tab", { name: /^bar.txt \(“Write the tests”\)/ })).toBeVisible();
  await workbench.page.getByRole("button", { name: "Undo All Changes in This File" }).click();
  await expect.poll(() => sandbox.read("bar.txt")).toBe(TEXT.replace("line 5\n", "tax\n"));
});

test("the keys in one turn's diff undo only that turn's part of a hunk", async ({
  sandbox,
  workbench,
  commit,
}) => {
  commit({ "turns.txt": TEXT });
  const agent = HostedAgent.askedTo(sandbox, "Count up");
  agent.edit("turns.txt", "line 2\n", "step 1\n");
  for (const turn of [2, 3, 4]) {
    agent.prompt(`Go on to ${turn}`);
    agent.edit("turns.txt", `step ${turn - 1}\n`, `step ${turn}\n`);
  }
  const { review } = workbench;
  await workbench.open("turns.txt");
  await expect.poll(() => review.labels()).toMatchObject([{ text: "“Count up” in 4 turns" }]);
  await (await review.rowBelow("4. Go on to 4")).click();
  await expect.poll(() => review.added()).toEqual(["2 step 4"]);
  await workbench.press("Alt+j", "Alt+n");
  await expect.poll(() => sandbox.read("turns.txt")).toBe(TEXT.replace("line 2\n", "step 3\n"));
});

test("the keys reach a renamed, an empty and a binary file", async ({ sandbox, workbench, commit }, info) => {
  commit({ "before.txt": TEXT });
  HostedAgent.askedTo(sandbox, "Tidy up").run(
    "mv before.txt moved.txt; touch empty.txt; printf '\\0\\1' > logo.bin",
  );
  const { review } = workbench;
  await expect
    .poll(async () => (await review.outline()).slice(1))
    .toEqual(["  empty.txt created", "  logo.bin created", "  moved.txt was before.txt"]);
  const stops = {
    "empty.txt": "file created",
    "logo.bin": "file created",
    "moved.txt": "renamed from before.txt",
  };
  for (const [name, what] of Object.entries(stops)) {
    await workbench.press("Alt+j");
    await expect(workbench.tab(name)).toHaveClass(/\bactive\b/);
    await expect.poll(() => review.labels()).toMatchObject([{ text: `${what} by “Tidy up” in turn 1` }]);
  }
  await workbench.press("Alt+k");
  await expect(review.lenses("Undo")).toHaveCount(1);
  await expect(workbench.tab("logo.bin")).toHaveClass(/\bactive\b/);
  await workbench.page.screenshot({ path: info.outputPath("binary.png") });
  await workbench.press("Alt+n");
  await expect.poll(() => existsSync(resolve(sandbox.root, "logo.bin"))).toBe(false);
  await (await review.row("moved.txt")).click();
  await expect(workbench.page.getByRole("tab", { name: /^before.txt → moved.txt/ })).toBeVisible();
  await review.lenses("Undo").click();
  await expect.poll(() => existsSync(resolve(sandbox.root, "before.txt"))).toBe(true);
  await expect(workbench.notifications.filter({ hasText: "moved.txt is before.txt again." })).toBeVisible();
});

test("an open diff of several files takes in those that change later", async ({
  sandbox,
  workbench,
  commit,
}) => {
  commit({ "late-a.txt": TEXT, "late-b.txt": TEXT, "late-c.txt": TEXT });
  const agent = HostedAgent.askedTo(sandbox, "Work on");
  agent.edit("late-a.txt", "line 1\n", "a\n");
  const { review, notifications } = workbench;
  await (await review.row("Work on")).click();
  await expect.poll(() => review.added()).toEqual(["1 a"]);
  agent.edit("late-b.txt", "line 1\n", "b\n");
  await notifications.filter({ hasText: "lacks 1 file" }).getByRole("link", { name: "Show" }).click();
  await expect.poll(() => review.added()).toEqual(["1 a", "1 b"]);
  await expect(notifications).toHaveCount(0);

  await workbench.run("View: Keep Editor");
  await workbench.open("late-c.txt");
  agent.edit("late-c.txt", "line 1\n", "c\n");
  const tabs = workbench.page.getByRole("tab", { name: /^Changes by/ });
  await tabs.click();
  await expect(tabs).toHaveText([/3 files/]);
});

test("a double click on an agent's Undo does not reach the next agent", async ({
  sandbox,
  workbench,
  commit,
}) => {
  commit({ "double.txt": TEXT });
  twoAgentsEdit(sandbox, "double.txt");
  const { review, page } = workbench;
  await expect.poll(() => review.outline()).toHaveLength(4);
  const top = await review.row("Write the tests");
  await top.hover();
  await top.getByRole("button", { name: "Undo", exact: true }).hover();
  // As slow as a double click can be, so that the next agent's row is there by then.
  for (const clickCount of [1, 2]) {
    await page.mouse.down({ clickCount });
    await page.mouse.up({ clickCount });
    await page.waitForTimeout(clickCount * 450);
  }
  await expect.poll(() => review.outline()).toEqual(["Mend the tax +1 −1", "  double.txt +1 −1"]);
  await expect(workbench.notifications).toHaveCount(1);
});
