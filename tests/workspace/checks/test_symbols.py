"""`uses` and `rename_symbol`, where they must refuse or say what they leave."""

import pytest

from tests.support.editors import Editor
from tests.support.wire import refused

CART = "class Cart:\n    def total(self): ...\n\n\nclass Bill:\n    def total(self): ...\n"
SHOP = "from cart import Bill, Cart\n\nCart().total()\nprint(Cart().total(), Bill().total())\n"
FILES = {"cart.py": CART, "shop.py": SHOP}


def rename(agent, path="cart.py", line=2, **fields):
    first = agent.read(path, offset=line, limit=1).anchors[0]
    return {"op": "rename_symbol", "path": path, "first": first, "old": "total", "new": "price"} | fields


def texts(root):
    return {name: (root / name).read_text() for name in FILES}


def test_without_a_server_both_say_how_to_do_it_by_text(agent, put, root):
    for name, text in FILES.items():
        put(name, text)
    with refused("E_NO_SERVER", r"`=~ \btotal\b`"):
        agent.call("read", paths=["cart.py#Cart.total uses"])
    with refused("E_NO_SERVER", "substitute with glob"):
        agent.edit(rename(agent))
    assert texts(root) == FILES


def test_a_heading_may_end_in_uses(agent, put):
    put("a.md", "# Common\n\n# Common uses\n\ntext\n")
    for item in ("a.md#Common uses", "#Common uses"):
        assert agent.call("read", paths=[item]).lines == ["# Common uses", "", "text"]


def test_a_name_of_several_definitions_is_asked_for_whole(agent, put):
    put("cart.py", CART)
    with refused("E_NO_MATCH", "cart.py#Cart.total, cart.py#Bill.total"):
        agent.call("read", paths=["#total uses"])


def test_uses_that_were_not_seen_are_shown_first_and_other_edits_join_the_batch(allow, agent, root):
    allow("ty", FILES)
    edits = [rename(agent), {"op": "insert", "path": "cart.py", "after": "$", "lines": ["X = 1"]}]
    with refused("E_RANGE_STALE", "│Cart().total()"):
        agent.edit(*edits)
    assert texts(root) == FILES
    agent.edit(*edits)
    assert texts(root) == {
        "cart.py": CART.replace("total", "price", 1) + "X = 1\n",
        "shop.py": SHOP.replace("Cart().total", "Cart().price"),
    }


@pytest.mark.parametrize(
    ("fields", "code", "showing"),
    [
        ({"path": "shop.py", "line": 4}, "E_NO_MATCH", "means 2 different things"),
        ({"line": 1}, "E_NO_MATCH", "occurs 0 times in that line"),
        ({"old": "Cart.total"}, "E_BAD_SHAPE", "must be one name"),
        ({"new": "a b"}, "E_BAD_SHAPE", "must be one name"),
        ({"first": "zzz"}, "E_STALE_ANCHOR", ""),
        ({"path": "shop.py", "line": 4, "old": "print"}, "E_NO_MATCH", "cannot rename"),
    ],
)
def test_an_unclear_rename_changes_nothing(allow, agent, root, fields, code, showing):
    allow("ty", FILES)
    with refused(code, showing):
        agent.edit(rename(agent, **fields))
    assert texts(root) == FILES


def test_a_use_in_a_protected_file_is_counted_and_stops_a_rename(allow, configure, agent, root):
    allow("ty", FILES)
    configure(protect=["shop.py"])
    text = agent.call("read", paths=["cart.py#Cart.total uses"]).text
    assert "2 more in files that cannot be shown" in text and "shop" not in text
    with refused("E_ACCESS", "half done"):
        agent.edit(rename(agent))
    assert texts(root) == FILES


def test_uses_are_those_of_unsaved_text(allow, agent, daemon, root):
    allow("ty", FILES)
    with Editor(daemon, root) as editor:
        editor.open("shop.py")
        editor.retype("shop.py", "Cart().total()\n", "\nx = Cart().total()\n")
        [item] = agent.call("read", paths=["#Cart.total uses"]).details["items"]
    assert [each["line"] for each in item["matches"]] == [2, 4, 5]
