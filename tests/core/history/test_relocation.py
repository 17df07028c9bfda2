"""An undo finds its place after other changes, or names what stands in its way."""

import pytest

from tests.support.wire import refused

SOURCE = """\
def f():
    first()
    second()
    last()

def g():
    work()

def h():
    rest()
"""


@pytest.fixture
def file(root):
    (root / "a.py").write_text(SOURCE)
    (root / "b.py").write_text("import os\n")
    return root / "a.py"


def edit(agent, op, **fields):
    """Lines are cited by their text. Gives the edit's id."""
    page = agent.read("a.py")
    cited = {key: page.anchor_of(fields[key]) for key in fields.keys() & {"first", "last", "before"}}
    return agent.edit({"op": op, "path": "a.py", **fields, **cited}).details["editId"]


OWN_EDITS = {
    "a replace": {"op": "replace", "first": "    second()", "lines": ["    mine()"]},
    "an insert": {"op": "insert", "before": "    last()", "lines": ["    mine()"]},
    "a deletion": {"op": "replace", "first": "    second()", "lines": []},
    "a deletion at the end": {"op": "replace", "first": "    last()", "lines": []},
}
BLOCKERS = {
    "a move": {"op": "move", "first": "def f():", "block": True, "before": "def h():"},
    "a move to another file": {"op": "move", "first": "def f():", "block": True, "dest_path": "b.py", "after": "$"},
    "a deletion": {"op": "replace", "first": "def f():", "block": True, "lines": []},
    "a rewrite": {"op": "replace", "first": "def f():", "block": True, "lines": ["def other():", "    theirs()"]},
}


@pytest.mark.parametrize("own", OWN_EDITS)
@pytest.mark.parametrize("blocker", BLOCKERS)
def test_an_edit_whose_function_was_moved_or_rewritten_waits_for_that_to_be_undone(
    agent, other_agent, file, own, blocker
):
    edit_id = edit(agent, **OWN_EDITS[own])
    blocker_id = edit(other_agent, **BLOCKERS[blocker])
    unrelated_id = edit(other_agent, "replace", first="    rest()", lines=["    unrelated()"])
    before = file.read_text()

    with refused("E_UNDO_STALE", showing=blocker_id) as caught:
        agent.undo(id=edit_id)

    assert unrelated_id not in caught.value.text
    assert file.read_text() == before
    agent.undo(id=blocker_id)
    agent.undo(id=edit_id)
    assert file.read_text() == SOURCE.replace("rest()", "unrelated()")


def test_a_line_that_a_rewrite_sent_back_is_no_longer_the_first_edits_to_undo(agent, other_agent, file):
    edit(agent, **OWN_EDITS["a replace"])
    rewrite = edit(other_agent, "replace", first="def f():", last="    last()", lines=["def k():", "    mine()"])
    with refused("E_UNDO_STALE", showing=rewrite):
        agent.undo("a.py")


@pytest.mark.parametrize("own", OWN_EDITS)
@pytest.mark.parametrize("header", ["def g():\n", "def h():\n"])
def test_an_edit_does_not_follow_lines_that_a_person_moved_into_another_function(agent, file, own, header):
    edit(agent, **OWN_EDITS[own])
    function, _, rest = file.read_text().partition("\n\n")
    body = function.removeprefix("def f():\n")
    file.write_text(theirs := f"def f():\n    pass\n\n{rest}".replace(header, f"{header}{body}\n"))

    with refused("E_UNDO_STALE", showing="a person or another program"):
        agent.undo("a.py")

    assert file.read_text() == theirs


def test_a_deleted_line_goes_back_above_a_function_that_was_written_into_its_gap(agent, other_agent, file):
    edit(agent, **OWN_EDITS["a deletion at the end"])
    edit(other_agent, "insert", before="", lines=["", "def new():", "    theirs()"])
    agent.undo("a.py")
    assert file.read_text() == SOURCE.replace("last()\n", "last()\n\ndef new():\n    theirs()\n")


def test_a_function_that_was_deleted_line_by_line_comes_back_oldest_first(agent, file):
    for edit_id in [edit(agent, "replace", first=line, lines=[]) for line in ("    work()", "def g():")]:
        agent.undo(id=edit_id)
    assert file.read_text() == SOURCE


@pytest.mark.parametrize("kill", [False, True], ids=["stop", "kill -9"])
def test_neighbouring_deletions_keep_their_order_over_a_restart(own_daemon, root, file, kill):
    agent = own_daemon.connect(root)
    edit_ids = [edit(agent, "replace", first=f"    {name}()", lines=[]) for name in ("second", "first", "last")]
    for edit_id in edit_ids:
        own_daemon.restart(kill)
        own_daemon.connect(root).undo(id=edit_id)
    assert file.read_text() == SOURCE
