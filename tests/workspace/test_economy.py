"""A result has what the next step needs, and has it once."""

import pytest

from tests.support.hosts import APPLIED, Host

BODY = "".join(f"    field_{number} = {number}\n" for number in range(60))
SHOP = f"""import os
import re
from typing import (
    Any,
    Dict as Table,
)


def find(text: Any) -> Table:
    return re.search(text.os, "")


class Cart:
{BODY}
    def total(self) -> Any:
        return os.sep
"""


@pytest.fixture
def host(daemon, root, put):
    put("shop.py", SHOP)
    with Host(daemon, root) as host:
        yield host


def read(host, *items):
    return host.call("read", paths=list(items))


def test_a_definition_comes_with_the_imports_that_it_uses(host):
    result = read(host, "#find")
    assert result.lines[2:] == SHOP.splitlines()[1:6]
    assert "Nothing else in the file uses re, Table.]" in result.text
    assert "import" not in read(host, "#Cart.total").text


def test_so_does_one_in_javascript(host, put):
    imports = ["import a, {", "  b as c,", '} from "./a.js";']
    put("b.js", "\n".join([*imports, 'import * as d from "d";', "function run() { return [...c, a.d]; }", "a();\n"]))
    result = read(host, "#run")
    assert result.lines[1:] == imports
    assert "uses c.]" in result.text


def test_a_match_that_starts_a_long_definition_shows_where_that_ends(host):
    result = read(host, "=~ class Cart")
    assert f"\n13-{len(SHOP.splitlines())} " in result.text
    assert result.lines[-1] == "        return os.sep"


def test_items_come_in_the_order_asked_and_one_with_no_match_is_named(host):
    text = read(host, "shop.py:1", "=~ nowhere", "shop.py:2").text
    assert text.index("│import os") < text.index("No matches for '=~ nowhere'.") < text.index("│import re")


def test_a_search_does_not_repeat_the_code_that_another_item_shows(host):
    assert read(host, "=~ os.sep", "#Cart.total").text.count("def total") == 1
    assert read(host, "=~ def find", "=~ re.search").text.count("def find") == 1


def test_an_outline_can_be_of_one_definition(host):
    lines = host.call("outline", path="shop.py#Cart").lines
    assert (lines[0], lines[-1]) == ("class Cart:", "    def total(self) -> Any:")
    assert host.outcome("outline", path="shop.py#Basket") == "E_NOT_FOUND"


def test_an_edit_in_many_places_shows_what_its_author_did_not_type(host, put):
    put("a.txt", "".join(f"{word}\n-\n" for word in ("f(a, b)", "f(c, d)", "typed", "moved", "indented", "end")))
    typed, moved, indented, end = read(host, "a.txt").anchors[4::2]
    edits = [
        {"path": "a.txt", "old": r"\((.), (.)\)", "new": "($2, $1)", "regex": True, "all": True},
        {"first": typed, "lines": ["new"]},
        {"op": "move", "first": moved, "after": end},
        {"op": "indent", "first": indented, "by": 1},
    ]
    rows = host.call("edit", edits=edits).text.splitlines()
    assert [row[5:].strip() for row in rows if row.startswith("+")] == ["f(b, a)", "indented", "moved"]


@pytest.mark.parametrize(("new", "outcome"), [("START$1END", APPLIED), ("START END", "E_RANGE_STALE")])
def test_a_regex_may_pass_through_unseen_lines_but_not_change_them(host, put, new, outcome):
    file = put("a.txt", "start\none\ntwo\nend\n")
    read(host, "a.txt:1", "a.txt:4")
    edit = {"path": "a.txt", "old": "(?s)start(.*)end", "new": new, "regex": True}
    assert host.outcome("edit", edits=[edit]) == outcome
    assert "\none\ntwo\n" in file.read_text()
    # Passing through has not shown them.
    assert (
        host.outcome(
            "edit",
            edits=[
                {
                    "path": "a.txt",
                    "first": read(host, "a.txt:1").anchors[0],
                    "last": read(host, "a.txt:4").anchors[0],
                    "lines": ["x"],
                }
            ],
        )
        == "E_RANGE_STALE"
    )


def test_imports_out_of_order_are_told_where_the_project_asks_for_an_order(host, put):
    put("ruff.toml", 'lint.select = ["I"]\n')
    put("b.py", "import os\nimport sys\n")
    told = host.call("edit", edits=[{"path": "b.py", "after": read(host, "b.py").anchors[1], "lines": ["import re"]}])
    # A ruff that is slow to start answers with the next result.
    assert "I001" in (told.text + host.call("diagnostics", path="b.py").text).partition("[W_NEW_PROBLEMS]")[2]
