/** Anchors never hide or misplace text. */

import { expect } from "@playwright/test";
import { test } from "./support/fixtures";
import { linesToText } from "./support/sandbox";
import type { Workbench } from "./support/workbench";

const PROSE = `# Notes\n\n${"a few short words to wrap, ".repeat(12)}end.\n\n${"x".repeat(200)}\n`;

async function expectWrappedTextInFull(workbench: Workbench, anchors: string[]): Promise<void> {
  await expect.poll(() => workbench.trailingAnchors()).toEqual(anchors);
  expect((await workbench.leftEdges()).size).toBe(1);
  const rights = (await workbench.linesInView()).map((line) => line.textRight ?? 0);
  const scrollBar = await workbench.editor.locator(".decorationsOverviewRuler").boundingBox();
  expect(Math.max(...rights)).toBeLessThanOrEqual(scrollBar?.x ?? 0);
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
  const left = async (selector: string) =>
    (await workbench.editor.locator(`${selector} .view-line span span`).first().boundingBox())?.x;
  expect(await left(".line-delete")).toBe(await left(".editor.modified .lines-content > .view-lines"));
  expect(await workbench.anchors()).toEqual([]);
  await workbench.page.screenshot({ path: info.outputPath("diff.png") });

  await workbench.run("View: Close Editor");
  await expect.poll(() => workbench.anchors()).toEqual(anchors);
  await workbench.save("diffed.txt");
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
