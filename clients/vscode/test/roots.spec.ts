import { resolve } from "node:path";
import { expect } from "@playwright/test";
import { Agent } from "./support/agent";
import { test } from "./support/fixtures";

test.use({ options: { secondRoot: "../library" } });

test("files of one name in two roots keep their own anchors and edits", async ({
  sandbox,
  workbench,
  agent,
}) => {
  const second = await Agent.connect(sandbox, "library-1", resolve(sandbox.root, "../library"));
  const roots = [
    { path: "same.txt", agent, line: "shop" },
    { path: "../library/same.txt", agent: second, line: "library" },
  ];
  for (const { path } of roots) sandbox.write(path, "one\ntwo\n");
  for (const { path, agent, line } of roots) {
    await workbench.open(path);
    await workbench.type("typed ");
    await expect.poll(() => agent.texts("same.txt")).toEqual(["typed one", "two"]);
    expect(await agent.replace("same.txt", "two", [line])).toBe("buffer");
    await expect.poll(() => workbench.highlighted()).toEqual([line]);
    await expect.poll(() => workbench.anchors()).toEqual(await agent.anchors("same.txt"));
    await workbench.save("same.txt");
    await workbench.run("View: Close Editor");
  }

  const { review } = workbench;
  await expect
    .poll(() => review.outline())
    .toEqual([
      "refactor-1 +1 −1",
      "  same.txt shop/ · +1 −1",
      "library-1 +1 −1",
      "  same.txt library/ · +1 −1",
    ]);
  await workbench.run("Hashline: Open All Changes");
  await expect.poll(() => review.added()).toEqual(["2 library", "2 shop"]);
  await review.click(await review.row("library/"), "Undo");
  await expect.poll(() => sandbox.read("../library/same.txt")).toBe("typed one\ntwo\n");
  expect(sandbox.read("same.txt")).toBe("typed one\nshop\n");
  second.close();
});
