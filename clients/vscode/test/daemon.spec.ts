import { expect } from "@playwright/test";
import { Agent } from "./support/agent";
import { test } from "./support/fixtures";

test("the status bar counts the agents, connected or at work in a shell", async ({ sandbox, workbench }) => {
  const named = async () =>
    (await workbench.status.getAttribute("aria-label"))?.match(/(Connected|At work): .*/g) ?? [];
  const second = await Agent.connect(sandbox, "counted");
  await expect.poll(named).toContain("Connected: counted");
  second.close();
  await expect.poll(named).not.toContain("Connected: counted");

  sandbox.hashline("write", "shell.txt", "--empty", "--session", "in-a-shell");
  await expect.poll(named).toContain("At work: in-a-shell");
  await workbench.run("Hashline: Keep All Changes");
  await expect(workbench.review.count).toBeHidden();
  expect(await named()).toContain("At work: in-a-shell");
  await expect(workbench.status).toContainText(`Hashline: ${(await named()).length} agent`);
});

test("a closed file's syntax error is under Problems, over a restart, until it is undone", async ({
  sandbox,
  workbench,
  agent,
}) => {
  sandbox.write("broken.py", "low = 1\nhigh = 2\n");
  await agent.replace("broken.py", "high = 2", ["high = (2"]);
  await workbench.run("Problems: Focus on Problems View");
  const problem = workbench.page.locator(".markers-panel .monaco-list-row:visible", {
    hasText: "refactor-1",
  });
  await expect(problem).toHaveCount(1);

  await sandbox.withGateShut(async () => {
    sandbox.hashline("stop");
    await expect(problem).toHaveCount(0);
  });
  await expect(problem).toHaveCount(1);
  await workbench.review.click(await workbench.review.row("broken.py"), "Undo");
  await expect.poll(() => sandbox.read("broken.py")).toBe("low = 1\nhigh = 2\n");
  await expect(problem).toHaveCount(0);
  await workbench.run("View: Toggle Panel Visibility");
  await workbench.run("Notifications: Clear All Notifications");
});

test("an agent gets another language server's findings", async ({ sandbox, workbench, agent }) => {
  sandbox.write("style.css", "a {\n  colour: red;\n}\n");
  await workbench.open("style.css");
  await expect
    .poll(async () => (await agent.call("diagnostics", { path: "style.css" })).text)
    .toContain("Unknown property: 'colour'");
});

test("auto-read toggles", async ({ sandbox, workbench }) => {
  for (const expected of ["false", "true"]) {
    await workbench.run("Hashline: Toggle Auto-Read");
    await expect.poll(() => sandbox.hashline("config", "autoRead")).toBe(expected);
  }
});

test("the log opens", async ({ workbench }) => {
  await workbench.run("Hashline: Show Log");
  await expect(workbench.tab("daemon.log")).toBeVisible();
});

for (const cause of ["a crash", "the restart command"]) {
  test(`an unsaved buffer takes edits again after ${cause}`, async ({ sandbox, workbench }) => {
    const name = `${cause.replaceAll(" ", "-")}.txt`;
    sandbox.write(name, "one\ntwo\n");
    await workbench.open(name);
    await workbench.type("typed ");
    const { pid } = sandbox.daemon();
    if (cause === "a crash") process.kill(pid, "SIGKILL");
    else await workbench.run("Hashline: Restart Daemon");
    await expect(workbench.status).toHaveAttribute("aria-label", new RegExp(`process (?!${pid}\\b)`));

    const agent = await Agent.connect(sandbox, "after-restart");
    await expect.poll(() => agent.read(name)).toMatchObject([{ text: "typed one" }, { text: "two" }]);
    expect(await agent.replace(name, "two", ["TWO"])).toBe("buffer");
    await expect.poll(() => workbench.anchors()).toEqual(await agent.anchors(name));
    await expect(workbench.notifications).toHaveCount(0);
    await workbench.save(name);
    agent.close();
  });
}
