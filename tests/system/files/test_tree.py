"""A tree's listing finds every change of a name."""

import time

from hashline_server.system.files import tree
from hashline_server.system.files.tree import Tree


def test_each_change_is_a_difference(root, put):
    for folder in ("same", "written", "mode", "gone", "new"):
        put(f"{folder}/é.txt", "one\n")
    time.sleep(tree.FRESH_NS / 1e9)  # Until then, no folder's timestamp is believed.
    earlier = Tree(str(root), lambda _: 100)

    put("written/é.txt", "two\n"), (root / "mode/é.txt").chmod(0o600), (root / "gone/é.txt").unlink()
    (root / "new/link").symlink_to("é.txt")

    differences = Tree(str(root), lambda _: 100, earlier).differences_from(earlier)
    assert {each.path.removeprefix(f"{root}/"): (bool(each.before), bool(each.after)) for each in differences} == {
        **dict.fromkeys(["written/é.txt", "mode/é.txt", "gone", "new"], (True, True)),
        "gone/é.txt": (True, False),
        "new/link": (False, True),
    }
