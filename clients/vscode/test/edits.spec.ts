import { expect } from "@playwright/test";
import { Agent, anchorOf } from "./support/agent";
import { test } from "./support/fixtures";
import { numberedLines } from "./support/sandbox";

test("an edit of a clean file goes to the disk, and is highlighted", async ({
  sandbox,
  workbench,
  agent,
}) => {
  sandbox.write("clean.txt", "one\ntwo\nthree\n");
  await workbench.open("clean.txt");
  await expect.poll(() => workbench.anchors()).toHaveLength(3);

  expect(await agent.replace("clean.txt", "two", ["2a", "2b"])).toBe("disk");
  expect(sandbox.read("clean.txt")).toBe("one\n2a\n2b\nthree\n");
  await expect.poll(() => workbench.highlighted()).toEqual(["2a", "2b"]);
  await expect.poll(() => workbench.anchors()).toEqual(await agent.anchors("clean.txt"));
  await expect(workbench.tab("clean.txt")).not.toHaveClass(/\bdirty\b/);

  await workbench.type("zero\n");
  await expect.poll(() => workbench.texts()).toEqual(["zero", "one", "2a", "2b", "three", ""]);
  expect(await workbench.highlighted()).toEqual(["2a", "2b"]);
  await workbench.save("clean.txt");
});

for (const place of ["visible", "hidden"]) {
  test(`an edit of a dirty, ${place} file goes to the buffer only`, async ({ sandbox, workbench, agent }) => {
    const name = `${place}.txt`;
    sandbox.write(name, "🦀 one\r\ntwo\r\n");
    sandbox.write("cover.txt", "cover\n");
    await workbench.open(name);
    await workbench.type("typed ");
    await expect.poll(() => agent.read(name)).toMatchObject([{ text: "typed 🦀 one" }, { text: "two" }]);
    if (place === "hidden") await workbench.open("cover.txt");

    expect(await agent.replace(name, "two", ["2 🦀"])).toBe("buffer");
    if (place === "hidden") {
      await expect(workbench.tab("cover.txt")).toHaveClass(/\bactive\b/);
      await workbench.open(name);
    }
    await expect.poll(() => workbench.highlighted()).toEqual(["2 🦀"]);
    expect(sandbox.read(name)).toBe("🦀 one\r\ntwo\r\n");
    await workbench.save(name);
    expect(sandbox.read(name)).toBe("typed 🦀 one\r\n2 🦀\r\n");
  });
}

test("an edit goes to the buffer for as long as its tab is dirty", async ({ sandbox, workbench, agent }) => {
  const name = "dirty.txt";
  sandbox.write(name, "one\n0\n");
  await workbench.open(name);
  let count = 0;
  const editGoesTo = async (target: string) => {
    await expect(workbench.tab(name)).toHaveClass(target === "buffer" ? /\bdirty\b/ : /^(?!.*\bdirty\b)/);
    expect(await agent.replace(name, String(count), [String(++count)])).toBe(target);
    await expect.poll(() => workbench.texts()).toContain(String(count));
  };

  await editGoesTo("disk");
  await editGoesTo("disk");
  // The text is the disk's again, so only the extension's word can tell.
  await workbench.press("x", "Backspace");
  await editGoesTo("buffer");
  await workbench.save(name);
  await editGoesTo("disk");
  await workbench.press("x", "ControlOrMeta+Z");
  await editGoesTo("disk");
  await workbench.press("x");
  await workbench.run("File: Revert File");
  await editGoesTo("disk");
  await workbench.press("x", "Backspace");
  await workbench.reload(() => Promise.resolve());
  await expect.poll(() => workbench.anchors()).toHaveLength(2);
  await editGoesTo("buffer");
  await workbench.open(name);
  await workbench.save(name);
});

test("the cursor stays on its line when lines are added at it", async ({ sandbox, workbench, agent }) => {
  sandbox.write("cursor.txt", "one\n");
  await workbench.open("cursor.txt");
  await workbench.press("ArrowDown");
  await workbench.type("mine");
  await expect.poll(() => agent.read("cursor.txt")).toHaveLength(2);
  const insert = (gap: object, line: string) =>
    agent.call("edit", { edits: [{ op: "insert", path: "cursor.txt", ...gap, lines: [line] }] });

  await insert({ after: "$" }, "below");
  await expect.poll(() => workbench.highlighted()).toEqual(["below"]);
  await expect(workbench.page.getByText("Ln 2, Col 5")).toBeVisible();
  await workbench.type(" too");
  await workbench.press("Home");
  await expect.poll(() => agent.read("cursor.txt")).toMatchObject([{}, { text: "mine too" }, {}]);
  await insert({ after: anchorOf(await agent.read("cursor.txt"), "one") }, "above");
  await workbench.type("all ");
  await workbench.save("cursor.txt");
  expect(sandbox.read("cursor.txt")).toBe("one\nabove\nall mine too\nbelow");
});

test("the hover names the agent, and a code action undoes its edit", async ({
  sandbox,
  workbench,
  agent,
}) => {
  sandbox.write("action.txt", "one\ntwo\n");
  await workbench.open("action.txt");
  await agent.replace("action.txt", "one", ["ONE"]);
  await expect.poll(() => workbench.highlighted()).toEqual(["ONE"]);

  await workbench.press("ControlOrMeta+Home");
  await workbench.run("Show or Focus Hover");
  await expect(workbench.editor.locator(".monaco-hover:visible")).toContainText("refactor-1");
  await workbench.press("Escape", "ControlOrMeta+.");
  await expect(workbench.page.getByText("Undo this change by refactor-1")).toBeVisible();
  await workbench.press("ArrowDown", "Enter");
  await expect.poll(() => workbench.texts()).toEqual(["one", "two", ""]);
});

test("highlights outlast quick edits, another agent's, and a closed file", async ({
  sandbox,
  workbench,
  agent,
}) => {
  const name = "lasting.txt";
  sandbox.write(name, numberedLines(21));
  await workbench.open(name);
  const rows = await agent.read(name);
  await agent.replaceAt(name, anchorOf(rows, "line 20"), ["twenty"]);
  await agent.replaceAt(name, anchorOf(rows, "line 5"), ["five"]);
  await expect.poll(() => workbench.highlighted()).toEqual(["five", "twenty"]);

  const other = await Agent.connect(sandbox, "tests-2");
  await other.read(name);
  await other.call("edit", {
    edits: ["line 4", "line 6"].map((old) => ({ path: name, old, new: "around" })),
  });
  await expect.poll(() => workbench.highlighted()).toEqual(["around", "five", "around", "twenty"]);

  await workbench.run("View: Close Editor");
  await other.replace(name, "line 1", ["closed"]);
  await workbench.open(name);
  await expect.poll(() => workbench.highlighted()).toEqual(["closed", "around", "five", "around", "twenty"]);

  await workbench.run("Hashline: Toggle Highlights of Changes");
  await expect.poll(() => workbench.highlighted()).toEqual([]);
  await expect(workbench.review.lenses("Keep")).toHaveCount(0);
  await workbench.run("Hashline: Toggle Highlights of Changes");
  await expect.poll(() => workbench.highlighted()).toHaveLength(5);
  other.close();
});

for (const [place, text] of [
  ["in the middle", "one\ngone\nthree\n"],
  ["at an unended end", "one\ngone"],
] as const) {
  test(`a deletion ${place} has a rule with its author`, async ({ sandbox, workbench, agent }) => {
    const name = `deletion ${place}.txt`;
    sandbox.write(name, text);
    await workbench.open(name);
    await agent.replace(name, "gone", []);
    await expect
      .poll(() => workbench.review.labels())
      .toMatchObject([{ text: "1 line removed by refactor-1" }]);
    await workbench.review.lenses("Undo").click();
    await expect.poll(() => sandbox.read(name)).toBe(text);
  });
}
