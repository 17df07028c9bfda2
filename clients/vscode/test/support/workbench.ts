/** What a person does and sees in the VS Code window. */

import { basename, resolve } from "node:path";
import { expect, type Locator, type Page, type Route } from "@playwright/test";
import type { Relay } from "./relay";
import { ReviewPane } from "./reviewPane";

const THEME_CLASSES = { light: "vs", dark: "vs-dark", contrast: "hc-black" };

export class Workbench {
  constructor(
    public page: Page,
    private readonly url: string,
    private readonly root: string,
    readonly network: Relay,
  ) {}

  get status(): Locator {
    return this.page.locator('[id="hashline.hashline.hashline.status"]');
  }

  get review(): ReviewPane {
    return new ReviewPane(this.page, this.editor);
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

  /** Opens the workspace, in a new browser tab if this one is closed. */
  async enter(): Promise<void> {
    if (this.page.isClosed()) this.page = await this.page.context().newPage();
    await this.page.goto(this.url);
    await this.started();
  }

  async newWindow(): Promise<Workbench> {
    const window = new Workbench(await this.page.context().newPage(), this.url, this.root, this.network);
    await window.enter();
    return window;
  }

  /** Reloads the window, and does something after the old one has gone and before the new one starts. */
  async reload(meanwhile: () => Promise<unknown>): Promise<void> {
    await this.backedUp();
    const script = new Promise<Route>((hold) => void this.page.route("**/workbench.js", hold, { times: 1 }));
    await this.page.reload({ waitUntil: "commit" });
    const held = await script;
    await meanwhile().finally(() => held.continue());
    await this.started();
  }

  async closeBrowserTab(): Promise<void> {
    await this.backedUp();
    await Promise.all([this.page.waitForEvent("close"), this.page.close({ runBeforeUnload: true })]);
  }

  /** Until VS Code has a backup of all unsaved text, it asks the person not to leave. */
  async backedUp(): Promise<void> {
    const mayLeave = () => window.dispatchEvent(new Event("beforeunload", { cancelable: true }));
    await expect.poll(() => this.page.evaluate(mayLeave)).toBe(true);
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

  /** Leaves no editor and no message of earlier tests. */
  async tidy(): Promise<void> {
    await this.run("Notifications: Clear All Notifications");
    await this.run("View: Close All Editors");
    await expect(this.page.locator(".tab")).toHaveCount(0);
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

  async useTheme(theme: keyof typeof THEME_CLASSES): Promise<void> {
    const forcedColors = theme === "contrast" ? "active" : "none";
    await this.page.emulateMedia({ colorScheme: theme === "light" ? "light" : "dark", forcedColors });
    await this.page.locator(`.monaco-workbench.${THEME_CLASSES[theme]}`).waitFor();
  }

  async texts(): Promise<string[]> {
    return (await this.linesInView()).map((line) => line.text);
  }

  async anchors(): Promise<string[]> {
    return (await this.linesInView()).map((line) => line.anchor).filter(Boolean);
  }

  /** The anchors that follow their lines. */
  async trailingAnchors(): Promise<string[]> {
    return (await this.linesInView()).map((line) => line.trailing).filter(Boolean);
  }

  /** The different places at which the lines' text begins. */
  async leftEdges(): Promise<Set<number>> {
    return new Set((await this.linesInView()).flatMap((line) => line.textLeft ?? []));
  }

  async highlighted(): Promise<string[]> {
    return (await this.linesInView()).filter((line) => line.highlighted).map((line) => line.text);
  }

  /** The lines as drawn, from the top. Decorations exist only as CSS, so they are read from there. */
  linesInView(): Promise<
    {
      text: string;
      anchor: string;
      trailing: string;
      textLeft?: number;
      textRight?: number;
      highlighted: boolean;
    }[]
  > {
    return this.editor.evaluate(async (editor) => {
      // Between frames, a line can still name a style that is gone. That is never painted.
      await new Promise(requestAnimationFrame);
      const all = (within: Element, selector: string) => [...within.querySelectorAll(selector)];
      const top = (element: Element) => element.getBoundingClientRect().top;
      const highlightedTops = all(editor, ".view-overlays [class*=TextEditorDecorationType]")
        .filter((overlay) => getComputedStyle(overlay).borderLeftWidth === "2px")
        .map(top);
      return all(editor, ".view-line")
        .sort((one, other) => top(one) - top(other))
        .map((line) => {
          const spans = all(line, "span > span");
          const anchorIn = (side: string) =>
            spans.map((span) => /^"│?(\w{3})"/.exec(getComputedStyle(span, side).content)?.[1]).join("");
          return {
            text: line.textContent.replaceAll("\u00a0", " "),
            anchor: anchorIn("::before"),
            trailing: anchorIn("::after"),
            textLeft: spans.find((span) => span.textContent)?.getBoundingClientRect().left,
            textRight: spans.findLast((span) => span.textContent)?.getBoundingClientRect().right,
            highlighted: highlightedTops.includes(top(line)),
          };
        });
    });
  }

  private async started(): Promise<void> {
    await this.status.filter({ hasText: "Hashline:" }).waitFor({ timeout: 120_000 });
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
