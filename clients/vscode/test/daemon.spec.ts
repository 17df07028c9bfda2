import { expect } from "@playwright/test";
import { Agent } from "./support/agent";
import { test } from "./support/fixtures";

test("the status bar counts the agents", async ({ sandbox, workbench, agent }) => {
  await expect(workbench.status).toHaveText("Hashline: 1 agent");
  const second = await Agent.connect(sandbox, "tests-2");
  await expect(workbench.status).toHaveText("Hashline: 2 agents");
  second.close();
  agent.close();
  await expect(workbench.status).toHaveText("Hashline: no agents");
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
