"""`uses` and `rename_symbol`, where they must refuse or say what they leave."""

import shutil
from functools import partial

import pytest

from hashline_server.system.servers.consent import Consent
from tests.support.daemons import Daemon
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


def uses_and_rename(agent):
    """Gives the text of the uses of `Cart.total`, and that of its rename."""
    return agent.call("read", paths=["cart.py#Cart.total uses"]).text, agent.edit(rename(agent)).text


def test_files_that_the_server_is_not_shown_are_named_but_packages_and_secrets_are_not(allow, configure, agent):
    packages = dict.fromkeys([".venv/lib/p.py", "node_modules/p.py", "env/p.py", "env/pyvenv.cfg"], SHOP)
    others = {"local.py": SHOP, "hidden.py": SHOP, "unrelated.py": "", "big.py": "# total\n" + "#" * 2**20}
    allow("ty", FILES | packages | others | {".gitignore": "local.py\nhidden.py\nunrelated.py\np.py\n"})
    configure(protect=["hidden.py"])
    for text in uses_and_rename(agent):
        assert "yet may use it: big.py (1), local.py (2).\n" in text
        assert "Not searched for the word: 1 protected file." in text and "hidden" not in text


@pytest.mark.parametrize(("link", "target"), [("link.py", "shop.py"), ("link.py", "cart.py"), ("linked", ".")])
def test_a_symlink_is_the_file_that_it_leads_to(allow, agent, root, link, target):
    allow("ty", FILES)
    (root / link).symlink_to(target)
    uses, renamed = uses_and_rename(agent)
    assert "3 lines in 2 files, with the definition." in uses and "link" not in uses + renamed
    assert (root / "shop.py").read_text() == SHOP.replace("Cart().total", "Cart().price")
    assert (root / link).is_symlink()


def test_a_file_that_only_a_symlink_brings_into_the_project_is_renamed(allow, agent, root):
    allow("ty", FILES | {"local/real.py": SHOP, ".gitignore": "local/\n"})
    (root / "link.py").symlink_to("local/real.py")
    uses_and_rename(agent)
    assert (root / "local/real.py").read_text() == SHOP.replace("Cart().total", "Cart().price")


def test_a_symlink_does_not_add_the_saved_lines_of_an_unsaved_file(allow, agent, daemon, root):
    allow("ty", FILES)
    (root / "link.py").symlink_to("shop.py")
    with Editor(daemon, root) as editor:
        editor.open("shop.py")
        editor.retype("shop.py", "Cart().total()\n", "\nx = Cart().total()\n")
        [item] = agent.call("read", paths=["#Cart.total uses"]).details["items"]
    assert [each["line"] for each in item["matches"]] == [2, 4, 5]


def test_without_ripgrep_both_say_to_install_it_and_not_to_search(tmp_path, root, put, request):
    if not (ty := shutil.which("ty")):
        pytest.skip("needs ty")
    daemon = Daemon(tmp_path / "home")
    (tmp_path / "ty").symlink_to(ty)
    daemon.env["PATH"] = str(tmp_path)
    request.addfinalizer(daemon.start().stop)
    Consent(daemon.locations.consent).set(str(root), is_allowed=True)
    put("cart.py", CART)
    agent = daemon.connect(root)
    reads = [partial(agent.call, "read", paths=[item]) for item in ("#total", "cart.py#Cart.total uses")]
    for call in [*reads, partial(agent.edit, rename(agent))]:
        with refused("E_NOT_FOUND", "install ripgrep") as refusal:
            call()
        assert "search" not in refusal.value.text.lower()
