/** Takes the pictures of the README and docs/editors.md, into test-results/. */

import { expect } from "@playwright/test";
import { VIEWPORT } from "./support/browser";
import { test } from "./support/fixtures";
import { HostedAgent } from "./support/hostedAgent";

const CART = `from dataclasses import dataclass, field

from legacy import old_rate
from tax import rate_for


@dataclass
class Cart:
    country: str
    items: list = field(default_factory=list)

    def add(self, item):
        self.items.append(item)

    def subtotal(self):
        return sum(item.price for item in self.items)

    def total(self):
        return self.subtotal() * (1 + rate_for(self.country))
`;

// A window of its own, since it makes a repository.
test.use({ options: { settings: {} } });

test("a review of two agents' work, in each kind of theme", async ({ sandbox, workbench }, info) => {
  sandbox.keepAll();
  sandbox.write("cart.py", CART);
  sandbox.write("tax.py", 'RATES = {"DE": 0.19}\n\n\ndef rate_for(country):\n    return RATES[country]\n');
  sandbox.shell("git init -q && git add -A && git commit -qm start");
  const hosted = HostedAgent.askedTo(sandbox, "Reject negative prices");
  const append = "        self.items.append(item)";
  hosted.edit(
    "cart.py",
    append,
    `        if item.price < 0:\n            raise ValueError("negative price")\n${append}`,
  );
  hosted.prompt("Add a test, and tidy up");
  hosted.edit("cart.py", "from legacy import old_rate\n", "");
  hosted.write("test_cart.py", "def test_negative_price():\n    pass\n");
  const other = HostedAgent.askedTo(sandbox, "Round the tax");
  other.edit("tax.py", "RATES[country]", "RATES.get(country, 0)");
  other.edit(
    "cart.py",
    "return self.subtotal() * (1 + rate_for(self.country))",
    "tax = self.subtotal() * rate_for(self.country)\n        return round(self.subtotal() + tax, 2)",
  );

  const { review, page } = workbench;
  await page.setViewportSize({ width: 1240, height: 680 });
  await review.row("tax.py");
  await workbench.open("cart.py");
  await workbench.press("ControlOrMeta+End");
  await expect(review.lenses("Keep")).toHaveCount(3);
  await expect.poll(() => workbench.anchors()).toHaveLength(21);
  await expect(await review.entries("tax.py")).toHaveCount(1);
  // At the sidebar's first width, no row's name is cut off.
  const isCut = (labels: Element[]) =>
    labels.some(
      (label) =>
        label.getBoundingClientRect().right >
        (label.closest(".monaco-list-row")?.getBoundingClientRect().right ?? 0),
    );
  expect(await page.locator(".sidebar .label-name").evaluateAll(isCut)).toBe(false);
  const lastRows = ["Round the tax +3 −2", "  cart.py +2 −1", "  tax.py +1 −1"];
  for (const theme of ["light", "contrast", "dark"] as const) {
    await workbench.useTheme(theme);
    await expect.poll(async () => (await review.outline()).slice(-3)).toEqual(lastRows);
    // After a change of theme, VS Code loads the views again.
    await page.waitForTimeout(1500);
    await expect(page.locator(".progress-badge:visible")).toHaveCount(0);
    await page.mouse.move(0, 0);
    await (await review.row("Round the tax")).hover();
    await page.screenshot({ path: `${info.project.outputDir}/vscode-${theme}.png`, animations: "disabled" });
  }
  await (await review.row("Round the tax")).click();
  await expect(review.lenses("Keep", "tax.py")).toBeVisible();
  await expect.poll(() => review.added()).toHaveLength(3);
  await page.screenshot({ path: `${info.project.outputDir}/vscode-diff.png`, animations: "disabled" });
  await workbench.run("View: Close Editor");
  await page.setViewportSize(VIEWPORT);
});
