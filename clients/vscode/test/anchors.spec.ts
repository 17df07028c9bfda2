import { expect } from "@playwright/test";
import { anchorOf } from "./support/agent";
import { test } from "./support/fixtures";
import { linesToText } from "./support/sandbox";

test("anchors show, equal an agent's, and toggle", async ({ sandbox, workbench, agent }) => {
  sandbox.write("shown.txt", "one 🦀\r\n\r\nsame\r\nsame\r\n");
  await workbench.open("shown.txt");
  await expect.poll(() => workbench.anchors()).toHaveLength(4);
  const anchors = await agent.anchors("shown.txt");
  expect(await workbench.anchors()).toEqual(anchors);

  await workbench.run("Hashline: Toggle Anchors");
  await expect.poll(() => workbench.anchors()).toEqual([]);
  await workbench.run("Hashline: Toggle Anchors");
  await expect.poll(() => workbench.anchors()).toEqual(anchors);
});

test("anchors follow typing, and the text stays aligned", async ({ sandbox, workbench, agent }) => {
  sandbox.write("typed.txt", "one\ntwo\n");
  await workbench.open("typed.txt");
  await expect.poll(() => workbench.anchors()).toHaveLength(2);
  const edge = await workbench.leftEdges();
  expect(edge.size).toBe(1);

  for (const key of "zero ") {
    await workbench.type(key);
    expect(await workbench.leftEdges()).toEqual(edge);
  }
  await workbench.type("\nand ");
  await expect
    .poll(() => agent.read("typed.txt"))
    .toMatchObject([{ text: "zero " }, { text: "and one" }, { text: "two" }]);
  await expect.poll(() => workbench.anchors()).toEqual(await agent.anchors("typed.txt"));
  expect(await workbench.leftEdges()).toEqual(edge);
  await workbench.save("typed.txt");
});

test("go to an anchor far down, and copy rows from there", async ({ sandbox, workbench, agent }) => {
  sandbox.write("long.txt", linesToText(Array.from({ length: 2500 }, (_, index) => `line ${index + 1}`)));
  const rows = await agent.read("long.txt");
  const asText = (copied: typeof rows) => linesToText(copied.map(({ anchor, text }) => `${anchor}│${text}`));
  const clipboard = () => workbench.page.evaluate(() => navigator.clipboard.readText());
  await workbench.open("long.txt");

  await workbench.run("Hashline: Go to Anchor...");
  await workbench.page.getByPlaceholder("An anchor such as").fill(anchorOf(rows, "line 2000"));
  await workbench.press("Enter");
  await expect.poll(() => workbench.linesInView()).toContainEqual(expect.objectContaining({ ...rows[1999] }));

  await workbench.press("Shift+ArrowDown", "Shift+ArrowDown");
  await workbench.run("Hashline: Copy as Anchored Rows");
  await expect.poll(clipboard).toBe(asText(rows.slice(1999, 2001)));

  await workbench.press("ControlOrMeta+A");
  await workbench.run("Hashline: Copy as Anchored Rows");
  await expect.poll(clipboard).toBe(asText(rows));
});

test("go to anchor takes a row from a search or an outline", async ({ sandbox, workbench, agent }) => {
  sandbox.write("found.py", "x = 1\n\n\ndef total():\n    return 0\n");
  await workbench.open("found.py");
  const found = await agent.call("search", { pattern: "return", path: "found.py" });
  const outline = await agent.call("outline", { path: "found.py" });
  for (const [{ text }, label, line] of [
    [found, "5 ", 5],
    [outline, "4-5 ", 4],
  ] as const) {
    await workbench.run("Hashline: Go to Anchor...");
    const row = text.split("\n").find((row) => row.startsWith(label));
    await workbench.page.getByPlaceholder("An anchor such as").fill(row ?? "");
    await workbench.press("Enter");
    await expect(workbench.page.getByText(`Ln ${line}, Col 1`)).toBeVisible();
  }
});

test("a file that cannot be anchored shows nothing", async ({ sandbox, workbench, agent }) => {
  sandbox.write("nul.txt", `${"text\n".repeat(2000)}\0\n`);
  sandbox.write("../outside.txt", "outside the workspace\n");
  sandbox.write("plain.txt", "plain\n");
  // The split keeps one good file in view. Once its anchors show, the other has been asked about too.
  for (const path of ["nul.txt", "../outside.txt"]) {
    await workbench.open(path);
    await workbench.run("View: Split Editor Right");
    await workbench.open("plain.txt");
    await expect.poll(() => workbench.anchors()).toEqual(await agent.anchors("plain.txt"));
    await workbench.run("View: Close All Editors in Group");
    expect(await workbench.anchors()).toEqual([]);
  }
  await expect(workbench.notifications).toHaveCount(0);
});
