/** Anchors never hide or misplace text. */

import { execFileSync } from "node:child_process";
import { expect, type Locator } from "@playwright/test";
import { test } from "./support/fixtures";
import { linesToText } from "./support/sandbox";
import type { Workbench } from "./support/workbench";

test.use({
  options: {
    settings: { "editor.minimap.enabled": true, "git.enabled": true, "[ini]": { "editor.rulers": [20] } },
  },
});

const PROSE = `# Notes\n\n${"a few short words to wrap, ".repeat(12)}end.\n\n${"x".repeat(200)}\n`;

async function expectWrappedTextInFull(workbench: Workbench, anchors: string[]): Promise<void> {
  await expect.poll(() => workbench.trailingAnchors()).toEqual(anchors);
  expect((await workbench.leftEdges()).size).toBe(1);
  const rights = (await workbench.linesInView()).map((line) => line.textRight ?? 0);
  const minimap = await workbench.editor.locator(".minimap").boundingBox();
  expect(Math.max(...rights)).toBeLessThanOrEqual(minimap?.x ?? 0);
}

async function expectRemovedAndAddedInLine(diff: Locator): Promise<void> {
  const left = (selector: string) =>
    diff
      .locator(`${selector} .view-line span span`)
      .first()
      .evaluate((text) => text.getBoundingClientRect().left);
  // A removed line is in the page before it is laid out.
  await expect(async () => {
    expect(await left(".line-delete")).toBe(await left(".editor.modified .lines-content > .view-lines"));
  }).toPass({ timeout: 20_000 });
}

test("where a language wraps, anchors follow their lines", async ({ sandbox, workbench, agent }, info) => {
  sandbox.write("wrapped.md", PROSE);
  await workbench.open("wrapped.md");
  await expectWrappedTextInFull(workbench, await agent.anchors("wrapped.md"));

  await workbench.press("End");
  await workbench.type(" typed\nmore");
  await expect.poll(() => agent.texts("wrapped.md")).toContain("more");
  await agent.replace("wrapped.md", "more", ["An agent's line."]);
  await expectWrappedTextInFull(workbench, await agent.anchors("wrapped.md"));
  await expect.poll(() => workbench.highlighted()).toHaveLength(1);
  await workbench.page.screenshot({ path: info.outputPath("wrapped.png") });
  await workbench.save("wrapped.md");
});

test("typing through the end of a wrapped row never scrolls the text sideways", async ({
  sandbox,
  workbench,
  agent,
}) => {
  // Whatever the window's width, one of these lines fills its row.
  const lines = Array.from({ length: 12 }, (_, index) => "x".repeat(50 + 4 * index));
  sandbox.write("full.md", linesToText(["first", ...lines.slice(1)]));
  // The line that is typed in then has its author's name after it too.
  await agent.replace("full.md", "first", lines.slice(0, 1));
  await workbench.open("full.md");
  await expectWrappedTextInFull(workbench, await agent.anchors("full.md"));
  const edge = await workbench.leftEdges();
  await workbench.press("End");
  for (const key of "y".repeat(50)) {
    await workbench.type(key);
    expect(await workbench.leftEdges()).toEqual(edge);
  }
  await workbench.save("full.md");
});

test("anchors move when the file's language changes to one that wraps", async ({
  sandbox,
  workbench,
  agent,
}) => {
  sandbox.write("language.txt", PROSE);
  await workbench.open("language.txt");
  const anchors = await agent.anchors("language.txt");
  await expect.poll(() => workbench.anchors()).toEqual(anchors);
  await workbench.run("Change Language Mode");
  await workbench.page.getByPlaceholder("Select Language Mode").fill("Markdown");
  await workbench.page
    .getByRole("option", { name: /^Markdown/ })
    .first()
    .click();
  await expectWrappedTextInFull(workbench, anchors);
});

test("a line as long as the ruler ends at the ruler", async ({ sandbox, workbench, agent }) => {
  sandbox.write("ruled.ini", `${"x".repeat(20)}\n`);
  await workbench.open("ruled.ini");
  await expect.poll(() => workbench.trailingAnchors()).toEqual(await agent.anchors("ruled.ini"));
  const ruler = await workbench.editor.locator(".view-ruler").boundingBox();
  const [line] = await workbench.linesInView();
  expect(line?.textRight).toBeCloseTo(ruler?.x ?? 0, -0.5);
});

test("anchors move as word wrap is toggled", async ({ sandbox, workbench, agent }) => {
  sandbox.write("toggled.txt", PROSE);
  await workbench.open("toggled.txt");
  const anchors = await agent.anchors("toggled.txt");
  for (const toggle of [() => workbench.press("Alt+Z"), () => workbench.run("View: Toggle Word Wrap")]) {
    await expect.poll(() => workbench.anchors()).toEqual(anchors);
    expect(await workbench.texts()).toHaveLength(anchors.length + 1);
    await toggle();
    await expectWrappedTextInFull(workbench, anchors);
    await toggle();
  }
});

test("an inline diff's removed and added lines start together", async ({
  sandbox,
  workbench,
  agent,
}, info) => {
  sandbox.write("diffed.txt", "one\ntwo\nthree\n");
  await workbench.open("diffed.txt");
  await workbench.type("typed ");
  await expect.poll(() => agent.texts("diffed.txt")).toContain("typed one");
  const anchors = await agent.anchors("diffed.txt");

  // The window is too narrow for two sides.
  await workbench.run("File: Compare Active File with Saved");
  await workbench.editor.locator(".line-delete .view-line").waitFor();
  await expect.poll(() => workbench.trailingAnchors()).toEqual(anchors);
  await expectRemovedAndAddedInLine(workbench.editor);
  expect(await workbench.anchors()).toEqual([]);
  await workbench.page.screenshot({ path: info.outputPath("diff.png") });

  await workbench.run("View: Close Editor");
  await expect.poll(() => workbench.anchors()).toEqual(anchors);
  await workbench.save("diffed.txt");
});

test("in a diff of several files, removed and added lines start together", async ({
  sandbox,
  workbench,
  agent,
}, info) => {
  const names = ["repo/a.txt", "repo/b.txt"];
  for (const name of names) sandbox.write(name, "one\ntwo\nthree\n");
  const git = (...args: string[]) => execFileSync("git", args, { cwd: `${sandbox.root}/repo` });
  git("init", "--quiet");
  git("add", ".");
  git("-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "--message", "Start");
  for (const name of names) await agent.replace(name, "two", ["TWO"]);
  const anchors = await Promise.all(names.map((name) => agent.anchors(name)));

  // Opening one of its files makes VS Code find the repository.
  await workbench.open("repo/a.txt");
  await workbench.run("Source Control: Focus on Changes View");
  const changes = workbench.page.locator(".scm-view .resource-group").first();
  await changes.hover();
  await changes.getByRole("button", { name: "Open Changes" }).click();
  await expect.poll(() => workbench.trailingAnchors()).toEqual(anchors.flat());
  for (const index of names.keys())
    await expectRemovedAndAddedInLine(workbench.editor.locator(".multiDiffEntry").nth(index));
  await workbench.page.screenshot({ path: info.outputPath("multi-diff.png") });
  await workbench.run("View: Close Editor");
});

function longFunctions(gap: string[]): string {
  const body = Array.from({ length: 150 }, (_, index) => `    x = ${index}`);
  return linesToText(Array.from({ length: 40 }, (_, index) => [`def f${index}():`, ...body, ...gap]).flat());
}

test("after Fold All, every row has its anchor", async ({ sandbox, workbench }) => {
  for (const gap of [[], [""], ["", ""]]) {
    const name = `folded-${gap.length}.py`;
    sandbox.write(name, longFunctions(gap));
    await workbench.open(name);
    await workbench.run("Fold All");
    await expect.poll(() => workbench.texts()).toContain("def f5():");
    await expect.poll(async () => (await workbench.linesInView()).filter((line) => !line.anchor)).toEqual([]);
  }
});

test("folded by headings, even the half rows at the edges have anchors", async ({
  sandbox,
  workbench,
}, info) => {
  const section = (index: number) => [`## Part ${index}`, ...Array<string>(150).fill("text")];
  sandbox.write("folded.md", linesToText(Array.from({ length: 60 }, (_, index) => section(index)).flat()));
  await workbench.open("folded.md");
  // Markdown's folds come from a server that takes a moment to start.
  await workbench.editor.locator(".codicon-folding-expanded").first().waitFor({ state: "attached" });
  await workbench.run("Fold All");
  const bare = async () => (await workbench.linesInView()).filter((line) => !line.trailing);
  await expect.poll(() => workbench.texts()).toContain("## Part 5");
  await expect.poll(bare).toEqual([]);

  await workbench.editor.hover();
  await workbench.page.mouse.wheel(0, 100);
  await expect.poll(() => workbench.texts()).not.toContain("## Part 0");
  await expect.poll(bare).toEqual([]);
  await workbench.page.screenshot({ path: info.outputPath("folded.png") });
});

test("a header that sticks at the top keeps its place", async ({ sandbox, workbench }, info) => {
  sandbox.write("sticky.py", longFunctions([]));
  await workbench.open("sticky.py");
  await expect.poll(() => workbench.anchors()).not.toEqual([]);
  const [edge] = await workbench.leftEdges();
  await workbench.press(...Array<string>(5).fill("PageDown"));
  await expect.poll(async () => (await workbench.linesInView()).filter((line) => !line.anchor)).toEqual([]);
  const header = workbench.editor.locator(".sticky-line-content").getByText("def", { exact: true });
  await expect.poll(async () => (await header.boundingBox())?.x).toBe(edge);
  await workbench.page.screenshot({ path: info.outputPath("sticky.png") });
});

test("a header that sticks at the top has its anchor after a jump", async ({ sandbox, workbench, agent }) => {
  sandbox.write("jump.py", longFunctions([]));
  await workbench.open("jump.py");
  await expect.poll(() => workbench.anchors()).not.toEqual([]);
  const header = workbench.editor.locator(".sticky-line-content");
  const anchorOfHeader = () =>
    header
      .locator("span")
      .evaluateAll((spans) => spans.map((span) => getComputedStyle(span, "::before").content).join());
  for (const index of [20, 7]) {
    await workbench.press("Control+g");
    await workbench.type(`${151 * index + 100}\n`);
    await expect(header).toHaveText(new RegExp(`f${index}\\(`));
    const { text } = await agent.call("read", { path: "jump.py", offset: 151 * index + 1, limit: 1 });
    await expect.poll(anchorOfHeader).toContain(`"${/^(\w{3})│def/m.exec(text)?.[1]}"`);
    await expect(
      workbench.editor.locator(".line-numbers", { hasText: `${151 * index + 101}` }),
    ).toBeVisible();
  }
});
