import { existsSync, rmSync } from "node:fs";
import { resolve } from "node:path";
import { expect } from "@playwright/test";
import { Agent } from "./support/agent";
import { test } from "./support/fixtures";
import { HostedAgent } from "./support/hostedAgent";
import { numberedLines } from "./support/sandbox";

const TEXT = numberedLines(60);

// A window of its own, since closing all editors would ask about other tests' unsaved ones.
test.use({ options: { settings: {} } });

test.beforeEach(async ({ sandbox, workbench }) => {
  sandbox.keepAll();
  await expect(workbench.review.count).toBeHidden();
  await workbench.tidy();
});

test("the view groups by agent, turn and file, and each agent has its colour", async ({
  sandbox,
  workbench,
  agent,
}) => {
  for (const name of ["api/index.txt", "web/index.txt", "old.txt"]) sandbox.write(name, TEXT);
  const hosted = new HostedAgent(sandbox);
  hosted.prompt();
  hosted.edit("api/index.txt", "line 2\n", "two\n");
  hosted.prompt();
  hosted.edit("web/index.txt", "line 2\n", "two\nmore\n");
  hosted.write("web/né w.txt", "made\n");
  await agent.replace("api/index.txt", "line 5", ["five"]);
  await agent.read("old.txt");
  await agent.call("edit", { edits: [{ op: "delete", path: "old.txt" }] });

  const { review } = workbench;
  await expect(review.count).toHaveText("5 to review");
  await review.count.click();
  await expect
    .poll(() => review.outline())
    .toEqual([
      "claude-code +4 −2",
      "  Turn 1 +1 −1",
      "    index.txt api/ · +1 −1",
      "  Turn 2 +3 −1",
      "    index.txt web/ · +2 −1",
      "    né w.txt created · +1 −0",
      "refactor-1 +1 −61",
      "  index.txt api/ · +1 −1",
      "  old.txt deleted · +0 −60",
    ]);

  const colourOf = async (name: string) =>
    (await review.row(name))
      .locator(".codicon-circle-large-filled")
      .evaluate((dot) => getComputedStyle(dot).color);
  const colours = [await colourOf("claude-code"), await colourOf("refactor-1")];
  expect(colours[0]).not.toBe(colours[1]);
  await workbench.open("api/index.txt");
  await expect
    .poll(() => review.labels())
    .toEqual([
      { text: expect.stringMatching(/^claude-code-\w+ in turn 1$/), colour: colours[0] },
      { text: "refactor-1", colour: colours[1] },
    ]);

  await (await review.row("old.txt")).click();
  await expect(workbench.editor.locator(".view-line", { hasText: /^line\s1$/ }).first()).toBeVisible();
  await review.lenses("Undo").click();
  await expect(workbench.tab("old.txt")).toHaveCount(0);
  await expect(review.count).toHaveText("4 to review");
  await workbench.run("Hashline: Undo All Changes");
  await expect(review.count).toBeHidden();
  expect(["api/index.txt", "web/index.txt", "old.txt"].map((name) => sandbox.read(name))).toEqual([
    TEXT,
    TEXT,
    TEXT,
  ]);
  expect(existsSync(resolve(sandbox.root, "web/né w.txt"))).toBe(false);
});

test("an agent or a turn opens as one diff of whole files, with Keep and Undo in it", async ({
  sandbox,
  workbench,
  agent,
}) => {
  for (const name of ["left.txt", "right.txt"]) sandbox.write(name, TEXT);
  const hosted = new HostedAgent(sandbox);
  hosted.prompt();
  hosted.edit("left.txt", "line 60\n", "first\n");
  hosted.prompt();
  hosted.edit("right.txt", "line 40\n", "second\n");
  await agent.replace("left.txt", "line 10", ["not theirs"]);

  const { review } = workbench;
  await (await review.row("Turn 2")).click();
  await expect.poll(() => review.added()).toEqual(["40 second"]);
  await (await review.row("claude-code")).click();
  await expect.poll(() => review.added()).toEqual(["60 first", "40 second"]);

  await review.lenses("Keep", "left.txt").click();
  await expect.poll(() => review.added()).toEqual(["40 second"]);
  await expect(workbench.page.getByRole("tab", { name: /^Changes by/ })).toHaveText([/1 file/]);
  await review.lenses("Undo", "right.txt").click();
  await expect.poll(() => sandbox.read("right.txt")).toBe(TEXT);
  await expect(workbench.page.getByRole("tab", { name: /^Changes by/ })).toHaveCount(0);
  expect(sandbox.read("left.txt")).toContain("first\n");
  await expect(review.count).toHaveText("1 to review");
});

test("a hunk is kept, undone and redone above its lines, under unsaved typing", async ({
  sandbox,
  workbench,
  agent,
}) => {
  const name = "hunks.txt";
  sandbox.write(name, "\ufeffone\r\ntwo\r\nthree\r\nfour");
  await agent.replace(name, "two", ["2"]);
  await agent.replace(name, "four", ["4"]);
  await workbench.open(name);
  await workbench.type("typed\n");
  await expect.poll(() => workbench.highlighted()).toEqual(["2", "4"]);

  const { review, notifications } = workbench;
  await review.lenses("Compare").first().click();
  await expect.poll(() => review.added()).toEqual(["3 2", "5 4"]);
  await workbench.run("View: Close Editor");
  await review.lenses("Keep").first().click();
  await expect(review.lenses("Undo")).toHaveCount(1);
  await review.lenses("Undo").click();
  await expect.poll(() => workbench.texts()).toEqual(["typed", "one", "2", "three", "four"]);
  await expect(notifications).toContainText("Undid one change by refactor-1 in hunks.txt.");
  await notifications.getByRole("button", { name: "Redo" }).click();
  await expect.poll(() => workbench.highlighted()).toEqual(["4"]);
  await workbench.open(name);
  await workbench.save(name);
  expect(sandbox.read(name)).toBe("\ufefftyped\r\none\r\n2\r\nthree\r\n4");
});

test("keys go through the hunks of all files, and keep or undo them", async ({
  sandbox,
  workbench,
  agent,
}) => {
  for (const name of ["keys-a.txt", "keys-b.txt"]) sandbox.write(name, TEXT);
  await agent.replace("keys-a.txt", "line 3", ["three"]);
  await agent.replace("keys-a.txt", "line 50", ["fifty"]);
  await agent.replace("keys-b.txt", "line 7", []);
  await expect(workbench.review.count).toHaveText("3 to review");
  const goes = async (key: string, name: string, line: number) => {
    await workbench.press(key);
    await expect(workbench.tab(name)).toHaveClass(/\bactive\b/);
    await expect(workbench.page.getByText(`Ln ${line}, Col 1`)).toBeVisible();
  };

  await goes("Alt+j", "keys-a.txt", 3);
  await goes("Alt+k", "keys-b.txt", 7);
  await goes("Alt+k", "keys-a.txt", 50);
  await goes("Alt+y", "keys-b.txt", 7);
  await workbench.press("Alt+n");
  await expect.poll(() => sandbox.read("keys-b.txt")).toBe(TEXT);
  await goes("Alt+j", "keys-a.txt", 3);
  await expect(workbench.review.count).toHaveText("1 to review");
  await workbench.run("Hashline: Redo What You Last Undid");
  await expect(workbench.review.count).toHaveText("2 to review");
  await workbench.page.getByRole("button", { name: "Undo All Changes in This File" }).click();
  await expect.poll(() => sandbox.read("keys-a.txt")).toBe(TEXT.replace("line 50\n", "fifty\n"));
});

test("the keys stop at a deleted file too", async ({ sandbox, workbench, agent }) => {
  for (const name of ["stop-a.txt", "stop-b.txt"]) sandbox.write(name, TEXT);
  await agent.replace("stop-a.txt", "line 3", ["three"]);
  await agent.read("stop-b.txt");
  await agent.call("edit", { edits: [{ op: "delete", path: "stop-b.txt" }] });
  await expect(workbench.review.count).toHaveText("2 to review");
  for (const name of ["stop-a.txt", "stop-b.txt", "stop-a.txt", "stop-b.txt"]) {
    await workbench.press("Alt+j");
    await expect(workbench.tab(name)).toHaveClass(/\bactive\b/);
  }
  await expect(workbench.review.lenses("Undo")).toHaveCount(1);
  await workbench.press("Alt+n");
  await expect(workbench.review.count).toHaveText("1 to review");
  expect(sandbox.read("stop-b.txt")).toBe(TEXT);
});

test("a diff whose last hunk is undone shows no difference", async ({ sandbox, workbench, agent }) => {
  sandbox.write("last.txt", "one\ntwo\n");
  await agent.replace("last.txt", "two", ["2"]);
  const { review } = workbench;
  await (await review.row("last.txt")).click();
  await expect.poll(() => review.added()).toEqual(["2 2"]);
  await review.lenses("Undo").click();
  await expect(workbench.editor.locator(".modified .view-line", { hasText: "two" }).first()).toBeVisible();
  await expect(review.count).toBeHidden();
  await expect(workbench.editor.locator(".view-line", { hasText: /^2$/ })).toHaveCount(0);
  await expect.poll(() => review.added()).toEqual([]);
});

test("a file, a turn and an agent are kept and undone from their rows", async ({
  sandbox,
  workbench,
  agent,
}) => {
  const names = ["row-a.txt", "row-b.txt", "row-c.txt", "row-d.txt"];
  const hosted = new HostedAgent(sandbox);
  for (const name of names) {
    sandbox.write(name, "one\ntwo\nthree\n");
    hosted.prompt();
    hosted.edit(name, "one", "ONE");
  }
  await agent.replace("row-a.txt", "three", ["3"]);

  const { review } = workbench;
  const steps = [
    ["Turn 2", "Undo"],
    ["Turn 3", "Keep"],
    ["row-d.txt", "Keep"],
    ["claude-code", "Undo"],
    ["refactor-1", "Keep"],
  ] as const;
  for (const [index, [row, action]] of steps.entries()) {
    await expect(review.count).toHaveText(`${steps.length - index} to review`);
    await review.click(await review.row(row), action);
  }
  await expect(review.count).toBeHidden();
  expect(names.map((name) => sandbox.read(name))).toEqual([
    "one\ntwo\n3\n",
    "one\ntwo\nthree\n",
    "ONE\ntwo\nthree\n",
    "ONE\ntwo\nthree\n",
  ]);
});

test("what cannot be undone is left, and the person is told who is in the way", async ({
  sandbox,
  workbench,
  agent,
}) => {
  const name = "blocked.txt";
  sandbox.write(name, "one\ntwo\nthree\n");
  await agent.replace(name, "one", ["1a", "1b"]);
  await agent.replace(name, "three", ["3"]);
  const other = await Agent.connect(sandbox, "tests-2");
  await other.replace(name, "1b", ["theirs"]);
  await workbench.open(name);

  const { review } = workbench;
  await expect(workbench.editor.getByText("Cannot undo")).toHaveCount(1);
  await review.click(await review.row("refactor-1"), "Undo");
  await expect(workbench.notifications).toContainText(
    "Not undone in blocked.txt: tests-2 changed the same lines afterwards.",
  );
  expect(sandbox.read(name)).toBe("1a\ntheirs\ntwo\nthree\n");
  other.close();
});

test("the history compares, undoes and redoes what was kept, and calls the person you", async ({
  sandbox,
  workbench,
  agent,
}) => {
  for (const name of ["past-a.txt", "past-b.txt"]) {
    sandbox.write(name, TEXT);
    await agent.read(name);
  }
  await agent.call("edit", { edits: [{ glob: "past-*.txt", old: "line 60", new: "last", all: true }] });
  await expect(workbench.review.count).toHaveText("2 to review");
  await workbench.run("Hashline: Keep All Changes");
  await expect(workbench.review.count).toBeHidden();

  const { review } = workbench;
  const entries = await review.entries("past-a.txt, past-b.txt");
  await review.click(entries, "Undo");
  await expect(entries).toHaveText([/^Undo in/, /undone/]);
  await expect((await review.entries("")).first()).toHaveText("you");
  expect(sandbox.read("past-a.txt")).toBe(TEXT);
  await entries.last().click();
  await expect.poll(() => review.added()).toEqual(["60 last", "60 last"]);
  await review.click(entries.first(), "Redo");
  await expect(entries).toContainText([/^Redo in/, /^Undo in.*redone/]);
  expect(sandbox.read("past-b.txt")).toContain("last\n");
});

test("the review outlasts a reload, and follows a file that another program removes", async ({
  sandbox,
  workbench,
  agent,
}) => {
  for (const name of ["stays.txt", "goes.txt"]) {
    sandbox.write(name, TEXT);
    await agent.replace(name, "line 2", ["two"]);
  }
  const { review } = workbench;
  await (await review.row("stays.txt")).click();
  await expect.poll(() => review.added()).toEqual(["2 two"]);
  await workbench.reload(() => agent.replace("stays.txt", "line 4", ["four"]));
  await expect(review.count).toHaveText("3 to review");
  await (await review.row("stays.txt")).click();
  await expect.poll(() => review.added()).toEqual(["2 two", "4 four"]);
  rmSync(resolve(sandbox.root, "goes.txt"));
  await expect(review.count).toHaveText("2 to review");
});
