"""A refusal's rows count once a call shows that they were read, by whichever way the calls come."""

import json
from contextlib import ExitStack

import pytest

from tests.client.rigs import Shell, Text
from tests.support.hosts import APPLIED, Host
from tests.support.wire import Refused, refused

BEFORE = "import os\ndef f():\n    one()\n    two()\n"
THEIRS = "import os, sys\ndef f():\n    one()\n    theirs()\n    two()\n"


@pytest.fixture(params=["socket", "socket, with restarts", "bridge", "command line"])
def call(request, root):
    """Sends a read or a batch, and gives its text with an `outcome`."""
    daemon = request.getfixturevalue("own_daemon" if "restarts" in request.param else "daemon")
    session, stack = root.parent.name, ExitStack()
    host = stack.enter_context(Host(daemon, root)) if request.param == "bridge" else None

    def call(*edits):
        method, params = (
            ("edit", {"edits": [{"path": "a.py", **e} for e in edits]}) if edits else ("read", {"path": "a.py"})
        )
        if host:
            return host.answer(*host.ask((method, params)))
        if request.param == "command line":
            words = ["edit"] if edits else ["read", "a.py"]
            text = Text(Shell(daemon, root)(*words, "--session", session, stdin=json.dumps(params)).text)
        else:
            if "restarts" in request.param:
                daemon.restart()
            try:
                text = daemon.connect(root, session=session).call(method, **params)
            except Refused as refusal:
                text = refusal
        text.outcome = text.text[1 : text.text.index("]")] if text.text.startswith("[E_") else APPLIED
        return text

    with stack:
        yield call


@pytest.fixture
def refusal(call, put):
    """With `body`, a replace of the function, into which someone has put a line that this refusal shows."""
    put("a.py", BEFORE)
    imports, header, one, two = call().anchors
    put("a.py", THEIRS)
    refusal = call({"op": "replace", "first": imports, "last": one, "lines": ["x"]})
    assert (refusal.outcome, "    theirs()" in refusal.lines) == ("E_STALE_ANCHOR", True)
    refusal.body = {"op": "replace", "first": header, "last": two, "lines": ["mine"]}
    return refusal


def test_another_call_is_refused_too_and_then_its_repeat_lands(call, refusal, root):
    assert call(refusal.body).outcome == "E_RANGE_STALE"
    assert call(refusal.body | {"lines": ["mine", "theirs"]}).outcome == APPLIED
    assert (root / "a.py").read_text() == "import os, sys\nmine\ntheirs\n"


def test_an_anchor_that_only_the_refusal_gave_shows_that_it_was_read(call, refusal):
    mended = {"op": "replace", "first": refusal.anchor_of("import os, sys"), "lines": ["import sys"]}
    assert call(mended).outcome == APPLIED
    assert call(refusal.body).outcome == APPLIED


@pytest.mark.parametrize(
    "other",
    [
        {"op": "delete"},
        {"op": "substitute", "old": "()", "new": "(1)", "all": True},
        {"op": "move", "after": "$", "dest_path": "b.py"},
    ],
    ids=lambda edit: edit["op"],
)
def test_a_refused_replace_licenses_no_other_op_on_its_lines(agent, seen, put, other):
    _, (_, first, _, last) = seen("a.py", BEFORE)
    put("a.py", THEIRS)
    put("b.py", "b\n")
    with refused("E_RANGE_STALE"):
        agent.replace("a.py", first, last, ["mine"])
    span = {} if other["op"] == "delete" else {"first": first, "last": last}
    with refused("E_RANGE_STALE"):
        agent.edit({"path": "a.py", **span, **other})
    agent.edit({"path": "a.py", **span, **other})


@pytest.mark.parametrize(("old", "was_read"), [("theirs(", True), ("one(", False), ("()", False)])
def test_a_text_that_only_the_refusal_gave_shows_that_it_was_read(agent, seen, put, old, was_read):
    _, (_, first, _, last) = seen("a.py", BEFORE)
    put("a.py", THEIRS)
    with refused("E_RANGE_STALE"):
        agent.replace("a.py", first, last, ["mine"])
    edit = {"op": "substitute", "path": "a.py", "first": first, "last": last, "old": old, "new": "x", "all": True}
    if was_read:
        agent.edit(edit)
    else:
        with refused("E_RANGE_STALE"):
            agent.edit(edit, {"op": "delete", "path": "a.py"})


def test_a_tag_that_only_the_refusal_gave_shows_that_it_was_read(agent, tagged, put):
    file, header = tagged("a.py", BEFORE)
    put("a.py", THEIRS)
    with refused("E_RANGE_STALE"):
        agent.patch(f"{header}\nCUT 3.=4")
    with refused("E_RANGE_STALE") as caught:
        agent.patch(f"{header}\nPUT 2.=4:\n+mine")
    new_header = next(line for line in caught.value.text.split("\n") if line.startswith("[a.py#"))
    agent.patch(f"{new_header}\nCUT 3.=5")
    assert file.read_text() == "import os, sys\ndef f():\n"


def test_a_repeat_in_one_file_does_not_show_that_a_refusal_in_another_was_read(agent, put):
    put("a.py", BEFORE)
    put("b.py", BEFORE)
    for name in ("a.py", "b.py"):
        with refused("E_RANGE_STALE"):
            agent.write(name, "mine\n")


def test_a_line_that_changes_after_the_refusal_is_refused_again(agent, put):
    for content in (BEFORE, THEIRS):
        put("a.py", content)
        with refused("E_RANGE_STALE"):
            agent.write("a.py", "mine\n")
    agent.write("a.py", "mine\n")
