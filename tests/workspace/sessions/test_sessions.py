"""What a session remembers, and what it is told."""

import pytest

from tests.support.daemons import wait_for
from tests.support.wire import refused

INVALIDATED = "hashline/invalidated"


def test_unnamed_sessions_share_nothing(daemon, root, put):
    put("a", "a\n")
    one, other = daemon.connect(root), daemon.connect(root)
    [anchor] = one.read("a").anchors
    with refused("E_RANGE_STALE"):
        other.replace("a", anchor, anchor, ["x"])
    one.replace("a", anchor, anchor, ["x"])
    with refused("E_NOTHING_TO_UNDO"):
        other.undo("a")


def test_a_named_session_outlives_its_connection(daemon, root, put):
    file, first = put("a", "a\n"), daemon.connect(root, session=root.parent.name)
    [anchor] = first.read("a").anchors
    first.close()
    daemon.connect(root, session=root.parent.name).replace("a", anchor, anchor, ["x"])
    assert file.read_bytes() == b"x\n"


def test_a_run_of_noops_outlives_a_restart(own_daemon, root):
    agent = own_daemon.connect(root, session="lasting")
    for _ in range(3):
        agent.write("a", "x\n")
    own_daemon.restart(kill=True)
    with refused("E_NOOP_LOOP"):
        own_daemon.connect(root, session="lasting").write("a", "x\n")


@pytest.mark.parametrize("save", ["in place", "by rename"])
def test_an_outside_change_is_announced_unasked_and_in_the_next_result(agent, seen, put, save):
    file, (_, b, _) = seen("a", "a\nb\nc\n")
    put("other", "x\n")
    if save == "in place":
        put("a", "a\nB\nc\n")
    else:
        put("draft", "a\nB\nc\n").rename(file)
    assert agent.notification(INVALIDATED) == {"path": str(file), "anchors": [b]}

    result = agent.read("other")
    assert result.warnings == ["W_CHANGED_OUTSIDE"]
    assert result.text.split("\n")[0].endswith(": a was changed by a person or another program.")
    assert agent.read("other").warnings == []


def test_a_deleted_file_is_announced(agent, seen):
    file, anchors = seen("a", "a\nb\n")
    file.unlink()
    assert agent.notification(INVALIDATED) == {"path": str(file), "anchors": anchors}


@pytest.mark.parametrize(
    "edit",
    [{"op": "delete", "overwrite": True}, {"op": "rename", "dest_path": "b"}],
    ids=["delete", "rename"],
)
def test_a_file_that_another_agent_takes_away_is_mentioned(agent, other_agent, seen, edit):
    seen("a", "a\n")
    other_agent.edit({"path": "a", **edit})
    assert agent.call("history").warnings == ["W_CHANGED_OUTSIDE"]


def test_only_those_who_saw_the_line_and_did_not_change_it_are_told(agent, other_agent, daemon, root, seen):
    _, (_, b) = seen("a", "a\nb\n")
    bystander = daemon.connect(root)
    bystander.read("a", limit=1)
    other_agent.read("a")
    other_agent.replace("a", b, b, ["x"])
    assert agent.notification(INVALIDATED)["anchors"] == [b]
    for spared in (bystander, other_agent):
        assert (spared.call("history").warnings, spared.received) == ([], [])


def test_a_named_session_hears_of_a_change_made_while_it_was_away(daemon, root, put, other_agent):
    put("a", "a\n")
    first = daemon.connect(root, session=root.parent.name)
    first.read("a")
    first.close()
    wait_for(lambda: root.parent.name not in other_agent.request("hashline/status")["sessions"])
    other_agent.write("a", "x\n", overwrite=True)
    assert daemon.connect(root, session=root.parent.name).call("history").warnings == ["W_CHANGED_OUTSIDE"]


@pytest.mark.parametrize("name", ["outside", "edit", "host", "shell", "git"])
def test_a_kind_of_entry_is_no_sessions_name(daemon, root, name):
    with refused("E_BAD_SHAPE", showing="kind of entry"):
        daemon.connect(root, session=name)
