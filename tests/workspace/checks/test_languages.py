"""The same promises for each real server: a broken caller is told, and a name is told from its namesake."""

import re
from typing import NamedTuple

import pytest

from tests.support.checks import problems, swap, told
from tests.support.wire import refused


class Sample(NamedTuple):
    program: str
    files: dict[str, str]
    cart: str
    shop: str
    more_parameters: tuple[str, str]
    call: str


# Each `shop` has an old error, a character of two UTF-16 units before its calls, and CRLF or a BOM.
PYTHON = Sample(
    "ty",
    {
        "pyproject.toml": "",
        "cart.py": "class Cart:\n    def Total(self): ...\n\n\nclass Bill:\n    def Total(self): ...\n",
        "shop.py": "\ufefffrom cart import Bill, Cart\r\nold: int = ''\r\nprint('😀', Cart().Total(), Bill().Total())",
    },
    "cart.py",
    "shop.py",
    ("Cart:\n    def Total(self", "Cart:\n    def Total(self, rate"),
    "Cart().",
)
TYPESCRIPT = Sample(
    "tsc",
    {
        "tsconfig.json": "{}",
        "cart.ts": "export class Cart {\n  Total() {}\n}\nexport class Bill {\n  Total() {}\n}\n",
        "shop.ts": '\ufeffimport { Bill, Cart } from "./cart";\r\nexport let old: number = "";\r\n'
        '["😀", new Cart().Total(), new Bill().Total()];',
    },
    "cart.ts",
    "shop.ts",
    ("Cart {\n  Total(", "Cart {\n  Total(rate: number"),
    "Cart().",
)
GO = Sample(
    "gopls",
    {
        "go.mod": "module example.com/shop\n\ngo 1.21\n",
        "cart/cart.go": "package cart\n\ntype Cart struct{}\ntype Bill struct{}\n\n"
        "// Total sums.\nfunc (Cart) Total() int { return 0 }\n\nfunc (Bill) Total() int { return 0 }\n",
        "shop.go": 'package shop\r\nimport "example.com/shop/cart"\r\n'
        'var All = []any{"😀", cart.Cart{}.Total(), cart.Bill{}.Total()}',
        "old/old.go": 'package old\n\nvar Cart int = ""\n',
    },
    "cart/cart.go",
    "shop.go",
    ("(Cart) Total(", "(Cart) Total(rate int"),
    "Cart{}.",
)


@pytest.fixture(params=[PYTHON, TYPESCRIPT, GO], ids=lambda sample: sample.program)
def sample(request, allow):
    allow(request.param.program, request.param.files)
    return request.param


def places(found):
    return [each.split()[0] for each in found]


def test_a_broken_caller_is_told_and_so_is_a_deleted_module(sample, agent, change):
    assert places(change(swap(*sample.more_parameters, sample.cart))) == [f"{sample.shop}:3"]
    assert problems(told(agent, agent.undo(sample.cart))) == []
    gone = places(change({"op": "delete", "path": sample.cart}))
    assert gone == [f"{sample.shop}:{2 if sample is GO else 1}"]
    assert problems(told(agent, agent.undo(sample.cart))) == []


def test_the_user_of_a_default_export_is_found_under_any_name(allow, change):
    files = {"a.ts": "export default function sum() {}\n", "b.ts": 'import other from "./a";\nother();\n'}
    allow("tsc", files | {"tsconfig.json": "{}"})
    assert change(swap("sum(", "sum(x: number", "a.ts")) == ["b.ts:2 2554"]


def test_a_method_is_renamed_and_its_namesake_is_not(sample, agent, root):
    uses = agent.call("read", paths=[f"{sample.cart}#Cart.Total uses"])
    [item] = uses.details["items"]
    assert [each["path"] for each in item["matches"]][-2:] == [str(root / sample.cart), str(root / sample.shop)]

    rename = {"op": "rename_symbol", "path": sample.cart, "first": uses.anchors[-2], "old": "Total", "new": "Price"}
    result = told(agent, agent.edit(rename))
    assert result.warnings == [] and f"for uses: {sample.cart} (1)." in result.text
    expected = sample.files | {
        sample.cart: sample.files[sample.cart].replace("Total", "Price", 2 if sample is GO else 1),
        sample.shop: sample.files[sample.shop].replace(f"{sample.call}Total", f"{sample.call}Price"),
    }
    assert {name: (root / name).read_bytes().decode() for name in expected} == expected

    agent.undo(sample.cart)
    assert {name: (root / name).read_bytes().decode() for name in expected} == sample.files


def rename_total(agent, sample, **fields):
    """Reads the uses, and gives their text with the op that renames them."""
    uses = agent.call("read", paths=[f"{sample.cart}#Cart.Total uses"])
    first = next(anchor for anchor, line in zip(uses.anchors, uses.lines, strict=True) if "Total(" in line)
    return uses.text, {
        "op": "rename_symbol",
        "path": sample.cart,
        "first": first,
        "old": "Total",
        "new": "Price",
    } | fields


def test_a_caller_that_git_ignores_is_renamed_or_named(sample, agent, put):
    put(".gitignore", "local/\n")
    local = put(f"local/{sample.shop}", sample.files[sample.shop].replace("./cart", "../cart"))
    uses, rename = rename_total(agent, sample)
    result = agent.edit(rename)
    assert f"local/{sample.shop}" in uses
    assert b"Price" in local.read_bytes() or f"yet may use it: local/{sample.shop} (1)." in result.text


def test_a_go_caller_for_another_system_is_named(allow, agent):
    allow("gopls", GO.files | {"cart/other_plan9.go": "package cart\n\nvar X = Cart{}.Total()\n"})
    uses, rename = rename_total(agent, GO)
    assert "cart/other_plan9.go (1)" in uses and "cart/other_plan9.go (1)" in agent.edit(rename).text


@pytest.mark.parametrize(
    ("new", "reason"),
    [("Sum", '"Sum".* would conflict'), ("func", 'invalid identifier.*"func"'), ("total", "unexported")],
)
def test_a_rename_that_gopls_objects_to_is_refused_with_its_reason(allow, agent, root, new, reason):
    allow("gopls", GO.files | {"cart/sum.go": "package cart\n\nfunc (Cart) Sum() {}\n"})
    with refused("E_NO_MATCH", f"gopls will not rename 'Total' to '{new}'") as refusal:
        agent.edit(rename_total(agent, GO, new=new)[1])
    assert re.search(reason, refusal.value.text) and "substitute" not in refusal.value.text
    assert (root / GO.cart).read_text() == GO.files[GO.cart]


def test_a_namesake_in_the_line_is_not_renamed_in_place_of_one_that_cannot_be(allow, agent):
    allow("gopls", GO.files | {"cart/sum.go": "package cart\n\nfunc (Cart) Sum() {}\n"})
    first = agent.read(GO.shop).anchors[-1]
    with refused("E_NO_MATCH", "would conflict"):
        agent.edit({"op": "rename_symbol", "path": GO.shop, "first": first, "old": "Total", "new": "Sum"})
