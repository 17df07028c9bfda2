/** One window for all the tests, since it takes long to open. Each test brings its own files. */

import { test as base } from "@playwright/test";
import { Agent } from "./agent";
import { Sandbox } from "./sandbox";
import { withWorkbench, type Workbench } from "./workbench";

export const test = base.extend<{ agent: Agent }, { sandbox: Sandbox; workbench: Workbench }>({
  sandbox: [
    // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern.
    async ({}, use) => {
      const sandbox = new Sandbox();
      await use(sandbox);
      sandbox.remove();
    },
    { scope: "worker" },
  ],
  workbench: [({ sandbox }, use) => withWorkbench(sandbox, {}, use), { scope: "worker", timeout: 240_000 }],
  agent: async ({ sandbox, workbench }, use, info) => {
    const agent = await Agent.connect(sandbox, "refactor-1");
    await use(agent);
    if (info.status !== info.expectedStatus)
      await workbench.page.screenshot({ path: info.outputPath("failure.png") });
    agent.close();
  },
});
