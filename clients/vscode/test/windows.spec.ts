import { expect } from "@playwright/test";
import { test } from "./support/fixtures";

test("with two windows, an edit goes to the one with unsaved typing", async ({
  sandbox,
  workbench,
  agent,
}) => {
  const name = "both.txt";
  sandbox.write(name, "one\ntwo\nthree\n");
  const other = await workbench.newWindow();
  const windows = [workbench, other];
  for (const window of windows) await window.open(name);

  expect(await agent.replace(name, "two", ["2"])).toBe("disk");
  for (const window of windows) {
    await expect.poll(() => window.highlighted()).toEqual(["2"]);
    await expect.poll(() => window.anchors()).toEqual(await agent.anchors(name));
  }

  await other.type("typed ");
  await expect.poll(() => agent.texts(name)).toContain("typed one");
  expect(await agent.replace(name, "three", ["3"])).toBe("buffer");
  await expect.poll(() => other.texts()).toEqual(["typed one", "2", "3", ""]);
  expect(await workbench.texts()).toEqual(["one", "2", "three", ""]);

  await workbench.type("rival ");
  await expect.poll(() => agent.texts(name)).toContain("rival one");
  await expect(agent.replace(name, "2", ["II"])).rejects.toThrow("two editors");

  await workbench.run("File: Revert File");
  await other.save(name);
  await expect.poll(() => workbench.texts()).toEqual(["typed one", "2", "3", ""]);
  expect(await agent.replace(name, "2", ["II"])).toBe("disk");
  await other.closeBrowserTab();
});

test("what is kept or undone in one window leaves the review in the other", async ({
  sandbox,
  workbench,
  agent,
}) => {
  const name = "shared.txt";
  sandbox.keepAll();
  sandbox.write(name, "one\ntwo\nthree\n");
  await agent.replace(name, "one", ["1"]);
  await agent.replace(name, "three", ["3"]);
  const other = await workbench.newWindow();
  for (const window of [workbench, other]) {
    await window.open(name);
    await expect(window.review.lenses("Keep")).toHaveCount(2);
  }

  await other.review.lenses("Keep").first().click();
  await expect.poll(() => workbench.highlighted()).toEqual(["3"]);
  await expect(workbench.review.count).toHaveText("1 to review");
  await workbench.review.lenses("Undo").click();
  await expect.poll(() => other.texts()).toEqual(["1", "two", "three", ""]);
  await expect(other.review.count).toBeHidden();
  await expect(await other.review.entries(name)).toContainText([/^Undo in/]);
  await expect(other.notifications).toHaveCount(0);
  await other.closeBrowserTab();
});
