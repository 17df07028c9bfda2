"""A duplicate body under another header is another body, in any language's layout."""

from random import Random

import pytest

from hashline_server.core.identity.diff import survivors
from hashline_server.core.identity.duplicates import lost_between
from hashline_server.core.text.line_hashes import hash_lines
from hashline_server.core.text.text import Text
from tests.core.identity.layouts import LAYOUTS, DuplicateBodies
from tests.reliability.forms import sized
from tests.support.wire import Refused, refused

every_layout = pytest.mark.parametrize("layout", LAYOUTS)


def blocks_named(file):
    return {line: block.name for block in file.blocks for line in block.lines if block.is_told_by_its_name(line)}


@every_layout
def test_no_line_is_carried_into_another_block(layout):
    for seed in range(sized(150, 5000)):
        random = Random(seed)
        file = DuplicateBodies(random, layout, 4)
        old, old_text, names = file.lines, Text(file.data), blocks_named(file)
        for _ in range(random.randint(1, 3)):
            file.change()
        new = file.lines
        for was, now in survivors(lost_between(old_text, Text(file.data)), len(old)):
            assert old[was] is new[now] or names.get(old[was]) in (None, file.block_of(new[now]).name), seed


@every_layout
def test_a_change_of_one_block_costs_no_line_beyond_its_neighbours(layout):
    for seed in range(50):
        file = DuplicateBodies(Random(seed), layout, 6)
        old, old_text = file.lines, Text(file.data)
        file.blocks[3].rename("renamed")
        kept = {old[was] for was, _ in survivors(lost_between(old_text, Text(file.data)), len(old))}
        assert kept.issuperset(line for block in file.blocks[:3] + file.blocks[5:] for line in block.lines), seed


@pytest.mark.parametrize("layout", [layout for layout in LAYOUTS if layout != "JSON, name last"])
@pytest.mark.parametrize("seed", range(sized(1, 25)))
def test_among_duplicates_no_edit_lands_in_another_block(agent, other_agent, root, layout, seed):
    random, path = Random(f"{layout} {seed}"), root / "a.txt"
    file, known, applied = DuplicateBodies(random, layout, 4), {}, 0
    path.write_bytes(file.data)
    for _ in range(40):
        author = random.choice([agent, other_agent])
        if author not in known or random.random() < 0.2:
            known[author] = dict(zip(file.lines, author.read("a.txt").anchors, strict=True)), blocks_named(file)
        if random.random() < 0.5:
            file.change()
            path.write_bytes(file.data)
        anchors, names = known[author]
        old = random.choice([line for line in names if "()" in line.text and names[line] not in line.text])
        try:
            edit = {"op": "insert", "path": "a.txt", "after": anchors[old], "lines": ["here"]}
            landed = file.lines[author.edit(edit).details["files"][0]["firstChangedLine"] - 2]
        except Refused as refusal:
            assert refusal.code == "E_STALE_ANCHOR"
        else:
            assert landed is old or (landed.text, file.block_of(landed).name) == (old.text, names[old])
            author.undo("a.txt")
            applied += 1
    assert applied


@pytest.mark.parametrize("ignored", [False, True], ids=["tracked", "ignored"])
def test_a_duplicate_is_told_apart_after_a_change_while_no_daemon_ran(own_daemon, root, ignored):
    def views(*names):
        return "".join(f"@login_required\ndef {name}():\n    check()\n\n" for name in names)

    (root / ".gitignore").write_text("a.py\n" if ignored else "")
    (root / "a.py").write_text(views("first", "health", "last"))
    anchors = own_daemon.connect(root, session="s").read("a.py").anchors
    own_daemon.stop()
    (root / "a.py").write_text(views("first", "admin", "last"))

    agent = own_daemon.start().connect(root, session="s")
    for anchor in (anchors[4], anchors[6]):
        with refused("E_STALE_ANCHOR"):
            agent.replace("a.py", anchor, anchor, [])
    agent.replace("a.py", anchors[10], anchors[10], ["    mine()"])


@pytest.mark.parametrize(("old_unit", "new_unit"), [(2, 4), (4, 2)])
@pytest.mark.parametrize("as_stored", [lambda text: text, hash_lines], ids=["whole", "as a digest"])
def test_a_reindent_does_not_make_a_duplicate_at_another_depth_the_same_line(old_unit, new_unit, as_stored):
    def source(unit):
        text = "class A:\n>def a():\n>>check()\n>def b():\n>>try:\n>>>if ready:\n>>>>check()\n"
        return as_stored(Text(text.replace(">", " " * unit).encode()))

    old = source(old_unit)
    assert all(was == now for was, now in survivors(lost_between(old, source(new_unit)), old.line_count))
