import { expect } from "@playwright/test";
import { Agent, anchorOf } from "./support/agent";
import { test } from "./support/fixtures";

const CART = `from dataclasses import dataclass, field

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

/** Takes the pictures of docs/editors.md, into test-results/. */
test("two agents and a person at work, light and dark", async ({ sandbox, workbench, agent }, info) => {
  sandbox.write("cart.py", CART);
  sandbox.write("tax.py", 'RATES = {"DE": 0.19}\n\n\ndef rate_for(country):\n    return RATES[country]\n');
  const other = await Agent.connect(sandbox, "fix-tax");
  await other.replace("tax.py", "    return RATES[country]", ["    return RATES.get(country, 0)"]);
  await other.call("write", { path: "test_tax.py", content: "def test_unknown_country():\n    pass\n" });

  await workbench.open("cart.py");
  await workbench.press("ControlOrMeta+End");
  await workbench.type("\n    def is_empty");
  await expect
    .poll(() => agent.read("cart.py"))
    .toContainEqual(expect.objectContaining({ text: "    def is_empty" }));
  const before = anchorOf(await agent.read("cart.py"), "        self.items.append(item)");
  const lines = ["        if item.price < 0:", '            raise ValueError("a price cannot be negative")'];
  await agent.call("edit", { edits: [{ op: "insert", path: "cart.py", before, lines }] });
  await other.replace("cart.py", "        return self.subtotal() * (1 + rate_for(self.country))", [
    "        tax = self.subtotal() * rate_for(self.country)",
    "        return round(self.subtotal() + tax, 2)",
  ]);

  await expect(await workbench.edits("cart.py")).toHaveCount(2);
  await workbench.run("View: Focus Active Editor Group");
  await (await workbench.edits("tax.py")).last().hover();
  await expect.poll(() => workbench.highlighted()).toHaveLength(4);
  await expect.poll(() => workbench.anchors()).toEqual(await agent.anchors("cart.py"));
  for (const theme of ["light", "dark"] as const) {
    await workbench.useTheme(theme);
    await workbench.page.screenshot({
      path: `${info.project.outputDir}/vscode-${theme}.png`,
      animations: "disabled",
    });
  }
  await workbench.save("cart.py");
  other.close();
});
