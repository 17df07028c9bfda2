/** Whatever the person or an agent has done by mistake, the review offers a way back. */

import { expect } from "@playwright/test";
import { HostedAgent } from "./support/hostedAgent";
import { test, WINDOW } from "./support/repository";
import { numberedLines } from "./support/sandbox";

const TEXT = numberedLines(12);

test.use(WINDOW);

test("a Keep is taken back by a key, the status bar and the history", async ({
  sandbox,
  workbench,
  commit,
}) => {
  commit({ "wrong.txt": TEXT });
  const agent = HostedAgent.askedTo(sandbox, "Count");
  for (const number of [2, 5, 8]) agent.edit("wrong.txt", `line ${number}\n`, `${number}\n`);
  const { review } = workbench;
  await expect(review.count).toHaveText("3 to review");
  await workbench.press("Alt+j");
  for (const left of [["2", "5", "8"], ["5", "8"], ["8"]]) {
    await expect.poll(() => workbench.highlighted()).toEqual(left);
    await expect(workbench.page.getByText(`Ln ${left[0]}, Col 1`)).toBeVisible();
    await workbench.press("Alt+y");
  }
  await expect(review.count).toBeHidden();
  await workbench.press("Alt+u");
  await expect.poll(() => workbench.highlighted()).toEqual(["8"]);
  await workbench.page.locator(".statusbar").getByText("Take back Keep").click();
  await expect.poll(() => workbench.highlighted()).toEqual(["5", "8"]);
  await review.click((await review.entries("wrong.txt")).last(), "Review Again");
  await expect.poll(() => workbench.highlighted()).toEqual(["2", "5", "8"]);
});

test("undoing an agent offers to take what was kept too", async ({ sandbox, workbench, commit }) => {
  commit({ "kept.txt": TEXT });
  const agent = HostedAgent.askedTo(sandbox, "Try it");
  agent.edit("kept.txt", "line 2\n", "two\n");
  sandbox.keepAll();
  agent.edit("kept.txt", "line 8\n", "eight\n");
  const { review, notifications } = workbench;
  await review.click((await review.row("Try it")).filter({ hasText: "+1 −1" }), "Undo");
  await expect(notifications).toContainText("1 change that you had kept stays in kept.txt.");
  expect(sandbox.read("kept.txt")).toBe(TEXT.replace("line 2\n", "two\n"));
  await notifications.getByRole("button", { name: "Undo Kept Changes Too" }).click();
  await expect.poll(() => sandbox.read("kept.txt")).toBe(TEXT);
});

test("the history shows one agent's changes", async ({ sandbox, workbench, commit }) => {
  commit({ "mine.txt": TEXT, "theirs.txt": TEXT });
  HostedAgent.askedTo(sandbox, "Look for me").edit("mine.txt", "line 2\n", "two\n");
  HostedAgent.askedTo(sandbox, "Not for me").edit("theirs.txt", "line 2\n", "two\n");
  const { review, page } = workbench;
  await expect(await review.entries("theirs.txt")).toHaveCount(1);
  await workbench.run("Hashline: Filter History by Agent...");
  await page.locator(".quick-input-list").getByText("Look for me").click();
  await expect(await review.entries("")).toHaveText([/Look for me/, /mine.txt/]);
  await page.getByRole("button", { name: "Show Everyone's History" }).click();
  await expect(await review.entries("theirs.txt")).toHaveCount(1);
});

test("what an agent's checkout wipes out is offered back", async ({ sandbox, workbench, commit }, info) => {
  commit({ "wiped-a.txt": TEXT, "wiped-b.txt": TEXT });
  HostedAgent.askedTo(sandbox, "Mend the tax").edit("wiped-a.txt", "line 2\n", "tax\n");
  await workbench.open("wiped-a.txt");
  await workbench.press("ControlOrMeta+End");
  await workbench.type("mine");
  await workbench.save("wiped-a.txt");
  const wanted = sandbox.read("wiped-a.txt");
  HostedAgent.askedTo(sandbox, "Start afresh").run("git checkout .");

  const { review, notifications } = workbench;
  await expect(notifications).toContainText(
    "“Start afresh” ran git checkout, and wiped out uncommitted work by “Mend the tax” and you in wiped-a.txt.",
  );
  await expect((await review.entries("wiped-a.txt")).filter({ hasText: "wiped out" })).toHaveCount(1);
  await workbench.page.screenshot({ path: info.outputPath("wiped.png") });
  await notifications.getByRole("button", { name: "Bring Back" }).click();
  await expect.poll(() => sandbox.read("wiped-a.txt")).toBe(wanted);
  await expect.poll(() => review.outline()).toEqual(["Mend the tax +1 −1", "  wiped-a.txt +1 −1"]);
});

test("an agent's edit that Don't Save drops is offered back", async ({
  sandbox,
  workbench,
  commit,
  agent,
}) => {
  commit({ "dropped.txt": TEXT });
  await workbench.open("dropped.txt");
  await workbench.type("typed ");
  await expect.poll(() => agent.texts("dropped.txt")).toContain("typed line 1");
  expect(await agent.replace("dropped.txt", "line 8", ["eight"])).toBe("buffer");
  await workbench.run("View: Close Editor");
  await workbench.page.getByRole("button", { name: "Don't Save" }).click();

  const { notifications } = workbench;
  await expect(notifications).toContainText(
    "The unsaved text of dropped.txt that you dropped had changes by refactor-1.",
  );
  await notifications.getByRole("button", { name: "Bring Back" }).click();
  await expect.poll(() => sandbox.read("dropped.txt")).toBe(TEXT.replace("line 8\n", "eight\n"));
  await expect(workbench.review.count).toHaveText("1 to review");
});

test("each save is yours in the history", async ({ sandbox, workbench, commit }) => {
  const names = ["save-1.txt", "save-2.txt", "save-3.txt", "save-4.txt"];
  commit(Object.fromEntries(names.map((name) => [name, TEXT])));
  const agent = HostedAgent.askedTo(sandbox, "Go first");
  const { review } = workbench;
  for (const name of names) {
    agent.edit(name, "line 8\n", "eight\n");
    await workbench.open(name);
    await workbench.type("typed ");
    await workbench.save(name);
    await expect(await review.entries(name)).toHaveCount(2);
    await expect((await review.entries("")).first()).toHaveText("you");
  }
});
