"""`read` of several files, ranges, names and folders."""

import subprocess

import pytest

from tests.support.wire import refused
from tests.workspace.texts import numbered_lines

CART = """import os

class Cart:
    @cached
    def total(self):
        return 1

    def clear(self):
        pass
"""
TOTAL = ["    @cached", "    def total(self):", "        return 1"]


@pytest.mark.parametrize(
    ("item", "lines"),
    [
        ("src/cart.py:4-6", TOTAL),
        ("src/cart.py:1", ["import os"]),
        ("src/cart.py:9-", ["        pass"]),
        ("src/cart.py#Cart.total", TOTAL),
        ("src/cart.py#total", TOTAL),
        ("src#total", TOTAL),
        ("#Cart.total", TOTAL),
        ("#Café au lait", ["## Café au lait", "Milk."]),
    ],
)
def test_an_item_shows_just_what_it_names(agent, put, item, lines):
    put("src/cart.py", CART)
    put("use.py", "cart.total()\n")
    put("menu.md", "# Menu\r\n## Café au lait\r\nMilk.\r\n## Tea\r\n")
    assert agent.call("read", paths=[item]).lines == lines
    assert agent.read(item).lines == lines


def test_a_name_is_shown_wherever_it_is_defined_and_can_be_edited_at_once(agent, put):
    put("a.py", "def load():\n    return 1\n")
    script = put("b.ts", "export function load() {\n  return 2;\n}\n")
    result = agent.read("#load")
    assert [item["path"].rpartition("/")[2] for item in result.details["items"]] == ["a.py", "b.ts"]
    agent.replace("b.ts", result.anchors[3], result.anchors[3], ["  return 3;"])
    assert "return 3" in script.read_text()


@pytest.mark.parametrize("name", ["a.py:1-2", "a.py#f", "#f", "[id].py", "*"])
def test_a_file_with_exactly_that_name_wins(agent, put, name):
    put("a.py", "def f():\n    pass\n")
    put(name, "odd\n")
    assert agent.call("read", paths=[name, "a.py:1"]).lines == ["odd", "def f():"]


def test_an_item_that_fails_says_so_and_the_others_are_shown(agent, put):
    put("cart.py", CART)
    put(".env", "KEY=1\n")
    result = agent.call("read", paths=["gone.py", "cart.py#totl", ".env:1", "../x", "cart.py:1"])
    codes = [item.get("error", {}).get("code") for item in result.details["items"]]
    assert codes == ["E_NOT_FOUND", "E_NOT_FOUND", "E_PROTECTED", "E_OUTSIDE_ROOT", None]
    assert (result.lines, "Did you mean total?" in result.text) == (["import os"], True)
    with refused("E_NOT_FOUND", "lost.py"):
        agent.call("read", paths=["gone.py", "lost.py"])


def test_a_secret_is_not_found_by_a_name_in_it(agent, put):
    put(".hashlineignore", "keys.py\n")
    put("keys.py", "def token():\n    return 'hunter2'\n")
    with refused("E_NOT_FOUND"):
        agent.read("#token")


def test_items_share_the_budget_and_only_the_rows_shown_are_seen(daemon, root, put):
    agent = daemon.connect(root, maxOutputBytes=3000)
    for name in ("a", "b"):
        put(name, numbered_lines(2000))
    put("small", "whole\n")
    result = agent.call("read", paths=["a", "b", "small"])
    a, b, small = result.details["items"]
    assert len(result.text.encode()) <= 3000
    assert abs(a["lastLine"] - b["lastLine"]) <= 0.2 * a["lastLine"]
    assert (a["truncated"], small["truncated"]) == (True, False)
    assert f"a:{a['lastLine'] + 1}-2000" in result.text
    with refused("E_RANGE_STALE"):
        agent.edit({"op": "substitute", "path": "a", "old": "1999", "new": "x"})


def test_a_folder_or_glob_lists_the_files_that_are_not_ignored(agent, put, root):
    subprocess.run(["git", "init", "-q", root], check=True)
    put(".gitignore", "built\n")
    for name in ("src/a.py", "src/b c.ts", "src/deep/d.ts", "src/built/e.ts", "src/.env"):
        put(name, "x\n")
    assert agent.read("src").text == 'src/: a.py "b c.ts"\nsrc/deep/: d.ts'
    assert agent.read("src/**/*.ts").text == 'src/: "b c.ts"\nsrc/deep/: d.ts'
    with refused("E_NOT_FOUND", "matches no file"):
        agent.read("src/*.rs")


def test_a_listing_that_is_too_long_counts_its_deep_folders(daemon, root, put):
    for number in range(300):
        put(f"src/part_{number % 3}/module_{number}.py", "")
    for secret in ("src/.env", "src/.ssh/config", "src/keys/a.pem"):
        put(secret, "")
    text = daemon.connect(root, maxOutputBytes=1000).read(".").text
    assert text == "src/: part_0/(100 files) part_1/(100 files) part_2/(100 files)"


def test_a_search_shows_more_around_each_match_the_fewer_there_are(agent, put):
    put("src/cart.py", CART)
    put("src/many.txt", "hit\nfiller\n" * 30)
    put("other.py", "return 1\n")
    result = agent.call("read", paths=["other.py", "src =~ return \\d", "*.txt =~ hit", "=~ ("])
    assert result.lines == ["return 1", *TOTAL] + ["hit"] * 30
    assert [len(item["matches"]) for item in result.details["items"][:2]] == [1, 30]
    assert result.details["items"][-1]["error"]["code"] == "E_BAD_SHAPE"
    agent.replace("src/cart.py", result.anchors[1], result.anchors[2], ["    total = 1"])


def test_a_bare_name_is_told_how_to_ask_for_a_definition(agent, put):
    put("cart.py", CART)
    with refused("E_NOT_FOUND", "read '#total'"):
        agent.call("read", path="total")


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("Real.cs", "class A\n{\n    public int total(List<int> items)\n    {\n        return 1;\n    }\n}\n"),
        ("real.c", "static int\ntotal(void)\n{\n    return 1;\n}\n"),
        ("real.cpp", "int Cart::total() const\r\n{\r\n    return 1;\r\n}\r\n"),
    ],
)
def test_a_definition_whose_brace_is_on_the_next_line_is_found_beside_others(agent, put, name, code):
    put(name, code), put("README.md", "# total\n")
    assert len(agent.call("read", path="#total").details["items"]) == 2


def test_a_folders_name_may_hold_a_number_sign(agent, put):
    put("C#/cart.py", CART)
    assert agent.call("read", path="C#/*.py").text == "C#/: cart.py"
    assert agent.call("read", path="C#/*.py#total").lines == TOTAL
