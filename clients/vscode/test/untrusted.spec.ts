import { expect } from "@playwright/test";
import { test } from "./support/fixtures";

test.use({ options: { trusted: false } });

test("an untrusted workspace shows anchors, and keeps unsaved typing", async ({
  sandbox,
  workbench,
  agent,
}) => {
  await expect(workbench.page.locator('[id="status.workspaceTrust"]')).toHaveText("Restricted Mode");
  sandbox.write("a.txt", "one\ntwo\n");
  await workbench.open("a.txt");
  await workbench.type("typed ");
  await expect.poll(() => agent.texts("a.txt")).toContain("typed one");

  expect(await agent.replace("a.txt", "two", ["TWO"])).toBe("buffer");
  await expect.poll(() => workbench.anchors()).toEqual(await agent.anchors("a.txt"));
  await workbench.save("a.txt");
  expect(sandbox.read("a.txt")).toBe("typed one\nTWO\n");
});
