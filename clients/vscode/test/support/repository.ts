/** For tests that share a window on a git repository. Each starts with nothing to review, and no editor open. */

import { expect } from "@playwright/test";
import { test as base } from "./fixtures";

export const test = base.extend<{ commit: (files: Record<string, string>) => void }>({
  commit: async ({ sandbox, workbench }, use, info) => {
    const commit = (files: Record<string, string>) => {
      for (const [name, text] of Object.entries(files)) sandbox.write(name, text);
      sandbox.shell("git init -q && git add -A && git commit -q --allow-empty --no-verify -m start");
    };
    sandbox.keepAll();
    commit({});
    await expect.poll(() => workbench.review.outline()).toEqual([]);
    await workbench.tidy();
    await use(commit);
    if (info.status !== info.expectedStatus)
      await workbench.page.screenshot({ path: info.outputPath("failure.png") });
  },
});

export const WINDOW = { options: { settings: {} } };
