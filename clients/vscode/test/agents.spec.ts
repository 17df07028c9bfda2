/** Agents by their titles, with their subagents and their formatting, from the first prompt to a commit. */

import { rmSync } from "node:fs";
import { resolve } from "node:path";
import { expect } from "@playwright/test";
import { HostedAgent } from "./support/hostedAgent";
import { test, WINDOW } from "./support/repository";
import { numberedLines } from "./support/sandbox";

const TEXT = numberedLines(12);

test.use(WINDOW);

test("the status bar remembers an agent whose work was kept", async ({ sandbox, workbench, commit }) => {
  commit({ "status.txt": TEXT });
  await workbench.reload(() => {
    HostedAgent.askedTo(sandbox, "Stay in mind").edit("status.txt", "line 2\n", "two\n");
    sandbox.keepAll();
    return Promise.resolve();
  });
  await expect(workbench.status).toHaveAttribute("aria-label", /At work: Stay in mind/);
});

test("turns have their prompts, and a subagent stands under its parent", async ({
  sandbox,
  workbench,
  commit,
}) => {
  commit({ "family.txt": TEXT });
  const parent = HostedAgent.askedTo(sandbox, "Plan the work");
  parent.edit("family.txt", "line 2\n", "plan\n");
  parent.prompt("Now do it");
  parent.edit("family.txt", "line 5\n", "own\n");
  parent.subagent().edit("family.txt", "line 8\n", "delegated\n");
  const { review } = workbench;
  await expect
    .poll(() => review.outline())
    .toEqual([
      "Plan the work +3 −3",
      "  1. Plan the work +1 −1",
      "    family.txt +1 −1",
      "  2. Now do it +2 −2",
      "    family.txt +1 −1",
      expect.stringMatching(/^ {4}Subagent \w+ \+1 −1$/),
      "      family.txt +1 −1",
    ]);
  await review.click(await review.rowBelow("Now do it"), "Undo");
  await expect(review.count).toHaveText("2 to review");
  expect(sandbox.read("family.txt")).toBe(
    TEXT.replace("line 2\n", "plan\n").replace("line 8\n", "delegated\n"),
  );
  await review.click((await review.row("Plan the work")).first(), "Undo");
  await expect.poll(() => sandbox.read("family.txt")).toBe(TEXT);
});

test("a change during two agents' commands is assigned to one", async ({
  sandbox,
  workbench,
  commit,
}, info) => {
  commit({ "doubt.txt": TEXT });
  const [maker, other] = [
    HostedAgent.askedTo(sandbox, "Generate it"),
    HostedAgent.askedTo(sandbox, "Test it"),
  ];
  const end = other.begin("Bash", { command: "make test" });
  maker.run("sed -i s/line.2$/two/ doubt.txt");
  end();
  const { review, page } = workbench;
  await expect.poll(() => review.outline()).toEqual(["One of 2 agents +1 −1", "  doubt.txt +1 −1"]);
  await workbench.open("doubt.txt");
  await expect(review.lenses("Assign")).toHaveCount(1);
  await review.click(await review.row("One of 2 agents"), "Assign...");
  await expect(page.locator(".quick-input-list .monaco-list-row")).toHaveCount(3);
  await page.screenshot({ path: info.outputPath("assign.png") });
  await page.locator(".quick-input-list").getByText("Generate it").click();
  await expect.poll(() => review.outline()).toEqual(["Generate it +1 −1", "  doubt.txt +1 −1"]);
});

test("formatting goes with the work that it covers", async ({ sandbox, workbench, commit }) => {
  const code = "a = 1\n\n\nb = 2\n\n\nc  =  3\n";
  commit({ "layout.py": code });
  HostedAgent.askedTo(sandbox, "Make a list").edit("layout.py", "a = 1", "a = [1,2]");
  HostedAgent.askedTo(sandbox, "Format it").run("ruff format --no-cache layout.py");
  const { review } = workbench;
  await workbench.open("layout.py");
  await expect.poll(() => workbench.highlighted()).toEqual(["a = [1, 2]", "c = 3"]);
  await expect
    .poll(() => review.labels())
    .toMatchObject([{ text: "“Make a list” in turn 1" }, { text: "formatted by “Format it” in turn 1" }]);
  await review.click(await review.row("Make a list"), "Undo");
  await expect.poll(() => sandbox.read("layout.py")).toBe(code.replace("c  =  3", "c = 3"));
});

test("a commit in a terminal settles what it holds", async ({ sandbox, workbench, commit }) => {
  commit({ "held.txt": TEXT, "left.txt": TEXT });
  const agent = HostedAgent.askedTo(sandbox, "Change both");
  for (const name of ["held.txt", "left.txt"]) agent.edit(name, "line 2\n", "two\n");
  await expect(workbench.review.count).toHaveText("2 to review");
  sandbox.shell("git commit -m held held.txt");
  await expect.poll(() => workbench.review.outline()).toEqual(["Change both +1 −1", "  left.txt +1 −1"]);
});

test("two agents' work in one file is committed from their rows, past a hook that fails", async ({
  sandbox,
  workbench,
  commit,
}, info) => {
  commit({ "ship.txt": TEXT });
  HostedAgent.askedTo(sandbox, "Mend the tax").edit("ship.txt", "line 2\n", "tax\n");
  HostedAgent.askedTo(sandbox, "Write the tests").edit("ship.txt", "line 9\n", "tests\n");
  sandbox.write(".git/hooks/pre-commit", "#!/bin/sh\necho 'lint: é is wrong'\nexit 1\n", { mode: 0o755 });
  const { review, page, notifications } = workbench;
  const [box, input] = [page.locator(".quick-input-widget"), page.locator(".quick-input-box input")];
  const message = '-Round "the" $tax';

  await review.click(await review.row("Mend the tax"), "Keep");
  await (await review.row("To commit")).click();
  await expect.poll(() => review.added()).toEqual(["2 tax"]);
  await review.click(await review.row("To commit"), "Commit...");
  await expect(box).toContainText("Commits ship.txt (+1 −1).");
  await input.fill(message);
  await workbench.press("Enter");
  await expect(page.locator(".part.panel .view-line", { hasText: /lint:\sé\sis\swrong/ })).toBeVisible();
  await expect(notifications).toHaveText([/was not committed/]);
  await page.screenshot({ path: info.outputPath("hook.png") });
  rmSync(resolve(sandbox.root, ".git/hooks/pre-commit"));
  await notifications.getByRole("button", { name: "Try Again" }).click();
  await expect(input).toBeFocused();
  await expect(input).toHaveValue(message);
  await workbench.press("Enter");
  await expect.poll(() => review.outline()).toEqual(["Write the tests +1 −1", "  ship.txt +1 −1"]);
  await expect(page.getByRole("tab", { name: /^To commit/ })).toHaveCount(0);
  expect(sandbox.shell("git show -s --format=%s; git show HEAD:ship.txt")).toBe(
    `${message}\n${TEXT.replace("line 2\n", "tax\n")}`,
  );

  await expect(page.locator(".statusbar").getByText("Take back Keep")).toBeHidden();

  await workbench.run("Hashline: Open All Changes");
  await expect(page.getByRole("tab", { name: /^Changes by all/ })).toBeVisible();
  await review.click(await review.row("Write the tests"), "Commit...");
  await expect(box).toContainText("with 1 change that you have not reviewed");
  await input.fill("Add tests");
  await workbench.press("Enter");
  await expect.poll(() => review.outline()).toEqual([]);
  expect(sandbox.shell("git status --short")).toBe("");
  await expect(page.getByRole("tab", { name: /^Changes by all/ })).toHaveCount(0);
  await workbench.run("View: Toggle Panel Visibility");
});

test("work that rests on another agent's is committed together with it", async ({
  sandbox,
  workbench,
  commit,
}) => {
  commit({ "rests.txt": TEXT });
  HostedAgent.askedTo(sandbox, "Lay the ground").edit("rests.txt", "line 2\n", "ground\n");
  HostedAgent.askedTo(sandbox, "Build on it").edit("rests.txt", "ground\n", "house\n");
  const { review, page } = workbench;
  await review.click(await review.row("Build on it"), "Commit...");
  await expect(page.getByRole("dialog")).toContainText("rests on uncommitted work of “Lay the ground”");
  await page.getByRole("button", { name: "Commit Together" }).click();
  await page.locator(".quick-input-box input").fill("Build");
  await workbench.press("Enter");
  await expect(workbench.notifications.filter({ hasText: /Committed \[.+\] Build/ })).toBeVisible();
  expect(sandbox.shell("git status --short")).toBe("");
});
