/** What a person does and sees in the VS Code window. */

import { execFileSync } from "node:child_process";
import { basename, resolve } from "node:path";
import { chromium, expect, type Locator, type Page } from "@playwright/test";
import { type Options, startCodeServer } from "./codeServer";
import type { Sandbox } from "./sandbox";

export async function withWorkbench(
  sandbox: Sandbox,
  options: Options,
  use: (workbench: Workbench) => Promise<void>,
): Promise<void> {
  const server = await startCodeServer(sandbox, options);
  try {
    const browser = await chromium.launch({
      executablePath:
        process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim(),
      args: ["--disable-background-networking"],
    });
    try {
      const page = await browser.newPage({
        viewport: { width: 1120, height: 620 },
        colorScheme: "dark",
        permissions: ["clipboard-read", "clipboard-write"],
      });
      page.setDefaultTimeout(30_000);
      await page.goto(server.url);
      const workbench = new Workbench(page, sandbox.root);
      await workbench.status.filter({ hasText: "Hashline:" }).waitFor({ timeout: 120_000 });
      await use(workbench);
    } finally {
      await browser.close();
    }
  } finally {
    await server.stop();
  }
}

export class Workbench {
  constructor(
    readonly page: Page,
    private readonly root: string,
  ) {}

  get status(): Locator {
    return this.page.locator('[id="hashline.hashline.hashline.status"]');
  }

  get notifications(): Locator {
    return this.page.locator(".notification-toast");
  }

  get editor(): Locator {
    return this.page.locator(".editor-group-container.active .editor-instance");
  }

  tab(name: string): Locator {
    return this.page.locator(`.tab[data-resource-name="${name}"]`);
  }

  /** The rows of the "Agent Edits" view that name a file, newest first. */
  async edits(name: string): Promise<Locator> {
    const header = this.page.getByRole("button", { name: "Agent Edits Section" });
    if ((await header.getAttribute("aria-expanded")) === "false") await header.click();
    return this.page
      .getByRole("tree", { name: "Agent Edits" })
      .getByRole("treeitem")
      .filter({ hasText: name });
  }

  async clickInRow(row: Locator, action: string): Promise<void> {
    await row.hover();
    await row.getByRole("button", { name: action }).click();
  }

  async open(path: string): Promise<void> {
    const name = basename(path);
    // Quick Open's list of files lags behind the disk, but it takes a full path at once.
    await this.pick(resolve(this.root, path), name);
    await expect(this.tab(name)).toHaveClass(/\bactive\b/);
    await this.editor.locator(".monaco-editor.focused").waitFor();
  }

  run(command: string): Promise<void> {
    return this.pick(`>${command}`, command);
  }

  async save(name: string): Promise<void> {
    await this.page.keyboard.press("ControlOrMeta+S");
    await expect(this.tab(name)).not.toHaveClass(/\bdirty\b/);
  }

  async press(...keys: string[]): Promise<void> {
    for (const key of keys) await this.page.keyboard.press(key);
  }

  async type(text: string): Promise<void> {
    await this.page.keyboard.type(text);
  }

  async useTheme(colorScheme: "light" | "dark"): Promise<void> {
    await this.page.emulateMedia({ colorScheme });
    await this.page.locator(`.monaco-workbench.${colorScheme === "dark" ? "vs-dark" : "vs"}`).waitFor();
  }

  async texts(): Promise<string[]> {
    return (await this.linesInView()).map((line) => line.text);
  }

  async anchors(): Promise<string[]> {
    return (await this.linesInView()).map((line) => line.anchor).filter(Boolean);
  }

  async highlighted(): Promise<string[]> {
    return (await this.linesInView()).filter((line) => line.highlighted).map((line) => line.text);
  }

  /** The lines as drawn, from the top. Decorations exist only as CSS, so they are read from there. */
  linesInView(): Promise<{ text: string; anchor: string; textLeft?: number; highlighted: boolean }[]> {
    return this.editor.evaluate((editor) => {
      const all = (within: Element, selector: string) => [...within.querySelectorAll(selector)];
      const top = (element: Element) => element.getBoundingClientRect().top;
      const highlightedTops = all(editor, ".view-overlays [class*=TextEditorDecorationType]")
        .filter((overlay) => getComputedStyle(overlay).borderLeftWidth === "2px")
        .map(top);
      return all(editor, ".view-line")
        .sort((one, other) => top(one) - top(other))
        .map((line) => {
          const spans = all(line, "span > span");
          const cells = spans.map((span) => /^"(\w+)"/.exec(getComputedStyle(span, "::before").content)?.[1]);
          return {
            text: line.textContent.replaceAll("\u00a0", " "),
            anchor: cells.join(""),
            textLeft: spans.find((span) => span.textContent)?.getBoundingClientRect().left,
            highlighted: highlightedTops.includes(top(line)),
          };
        });
    });
  }

  private async pick(query: string, label: string): Promise<void> {
    await this.page.keyboard.press("F1");
    await this.page.locator(".quick-input-box input").fill(query);
    await this.page
      .locator(".quick-input-list .label-name")
      .getByText(label, { exact: true })
      .first()
      .click();
  }
}
