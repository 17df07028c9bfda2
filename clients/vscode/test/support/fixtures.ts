/** One window for all the tests, since it takes long to open. Each test brings its own files. */

import { test as base } from "@playwright/test";
import { Agent } from "./agent";
import { withWorkbench } from "./browser";
import type { Options } from "./codeServer";
import { Sandbox } from "./sandbox";
import type { Workbench } from "./workbench";

export const test = base.extend<
  { agent: Agent },
  { sandbox: Sandbox; options: Options; workbench: Workbench }
>({
  options: [{}, { scope: "worker", option: true }],
  sandbox: [
    // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern.
    async ({}, use) => {
      const sandbox = new Sandbox();
      await use(sandbox);
      sandbox.remove();
    },
    { scope: "worker" },
  ],
  workbench: [
    ({ sandbox, options }, use) =>
      withWorkbench(
        sandbox,
        { ...options, settings: { "hashline.path": sandbox.gatedProgram, ...options.settings } },
        use,
      ),
    { scope: "worker", timeout: 240_000 },
  ],
  agent: async ({ sandbox, workbench }, use, info) => {
    const agent = await Agent.connect(sandbox, "refactor-1");
    await use(agent);
    if (info.status !== info.expectedStatus && !workbench.page.isClosed())
      await workbench.page.screenshot({ path: info.outputPath("failure.png") });
    agent.close();
  },
});
