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
