/** What a person does and sees of the review: its two views, its count, and its marks in the active editor. */

import { expect, type Locator, type Page } from "@playwright/test";

/** A diff of several files parks its spare editors far above the window. */
const FILE_IN_DIFF = '.multiDiffEntry:not([style*="top: -"])';
/** Until then, the next click would be taken for the second half of a double one. */
const DOUBLE_CLICK_MS = 700;

export class ReviewPane {
  constructor(
    private readonly page: Page,
    private readonly editor: Locator,
  ) {}

  get count(): Locator {
    return this.page.locator('[id="hashline.hashline.hashline.review"]');
  }

  async row(text: string): Promise<Locator> {
    return (await this.rowsOf("To Review")).filter({ hasText: text });
  }

  async rowBelow(text: string): Promise<Locator> {
    const above = await this.row(text);
    const index = Number(await above.getAttribute("data-index"));
    return (await this.rowsOf("To Review")).and(this.page.locator(`[data-index="${index + 1}"]`));
  }

  /** Newest first. */
  async entries(text: string): Promise<Locator> {
    return (await this.rowsOf("History")).filter({ hasText: text });
  }

  /** The rows of "To Review", indented, and without the hashes in hosts' names. */
  async outline(): Promise<string[]> {
    const rows = await (
      await this.rowsOf("To Review")
    ).evaluateAll((rows) =>
      rows.map((row) => {
        const indent = "  ".repeat(Number(row.ariaLevel) - 1);
        return (
          indent +
          [...row.querySelectorAll(".label-name, .label-description")]
            .map((part) => part.textContent)
            .join(" ")
        );
      }),
    );
    return rows.map((row) => row.replace(/-[0-9a-f]{8}\b/, "").trimEnd());
  }

  async click(row: Locator, action: string): Promise<void> {
    // A row that is drawn again under a pointer at rest shows no buttons.
    await expect(async () => {
      await row.hover();
      await row.getByRole("button", { name: action, exact: true }).click({ timeout: 3000 });
    }).toPass();
    await this.page.waitForTimeout(DOUBLE_CLICK_MS);
  }

  /** `file` picks one in a diff of several. */
  lenses(title: string, file?: string): Locator {
    const within = file ? this.editor.locator(FILE_IN_DIFF, { hasText: file }) : this.editor;
    return within.locator(".codelens-decoration:visible > a", { hasText: new RegExp(`^\\s*${title}`) });
  }

  /** The authors' names beside their changes. They exist only as CSS. */
  labels(): Promise<{ text: string; colour: string }[]> {
    return this.editor.locator(".view-line span > span").evaluateAll((spans) =>
      spans
        .sort((one, other) => one.getBoundingClientRect().top - other.getBoundingClientRect().top)
        .map((span) => getComputedStyle(span, "::after"))
        .filter((style) => style.fontStyle === "italic")
        .map((style) => ({ text: style.content.slice(1, -1), colour: style.color })),
    );
  }

  /** The lines that a diff shows as added, each after its number. */
  added(): Promise<string[]> {
    return this.editor.locator(".editor.modified").evaluateAll((editors) => {
      const top = (element: Element) => element.getBoundingClientRect().top;
      const at = (editor: Element, selector: string, mark: Element) =>
        [...editor.querySelectorAll(selector)].find((element) => top(element) === top(mark))?.textContent;
      return editors
        .flatMap((editor) =>
          [...editor.querySelectorAll(".view-overlays .line-insert")].map((mark) => ({ editor, mark })),
        )
        .filter(({ mark }) => top(mark) > 0)
        .sort((one, other) => top(one.mark) - top(other.mark))
        .map(({ editor, mark }) =>
          [".line-numbers", ".view-line"].map((part) => at(editor, part, mark)).join(" "),
        )
        .map((line) => line.replaceAll("\u00a0", " "));
    });
  }

  private async rowsOf(view: string): Promise<Locator> {
    const tab = this.page.getByRole("tab", { name: "Agent Review" });
    if ((await tab.getAttribute("aria-selected")) !== "true") await tab.click();
    return this.page.getByRole("tree", { name: view }).getByRole("treeitem");
  }
}
