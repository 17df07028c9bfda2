"""Anchors through other programs' changes, with a look at every stage."""

from contextlib import suppress

import pytest

from tests.support.wire import Refused, refused

WHOLE = b"top\nx\nmiddle\nx\nend\n"


@pytest.fixture
def pass_through(other_agent, root):
    def pass_through(*contents):
        for content in contents:
            (root / "a").unlink() if content is None else (root / "a").write_bytes(content)
            with suppress(Refused):
                other_agent.read("a")

    pass_through(WHOLE)
    return pass_through


@pytest.mark.parametrize(
    "stages",
    [[b""], [None], [None, b""], [b"", b"top\nx\nmid"], [b"\0"], [b"", b"ne"]],
    ids=["empty", "missing", "missing, then empty", "cut short", "binary", "cut short in a new line"],
)
def test_a_save_in_steps_costs_no_anchor(agent, root, pass_through, stages):
    anchors = agent.read("a").anchors
    pass_through(*stages, b"new\n" + WHOLE)
    agent.replace("a", anchors[1], anchors[3], ["mine"])
    assert (root / "a").read_bytes() == b"new\ntop\nmine\nend\n"


def test_a_return_to_one_of_the_last_eight_versions_revives_its_anchors_as_seen(agent, root, pass_through):
    anchors = agent.read("a").anchors
    pass_through(*(b"a longer version, number %d\n" % number for number in range(8)), WHOLE)
    agent.replace("a", anchors[1], anchors[4], ["mine"])
    assert (root / "a").read_bytes() == b"top\nmine\n"


def test_a_line_with_a_live_anchor_keeps_it_when_its_version_returns(agent, pass_through):
    old_top = agent.read("a").anchors[0]
    pass_through(WHOLE.replace(b"top", b"TOP"), WHOLE + b"more\n")
    new_top = agent.read("a").anchors[0]
    pass_through(WHOLE)
    assert agent.read("a").anchors[0] == new_top != old_top


def test_a_dead_anchor_shows_where_its_line_stood_after_later_changes(agent, pass_through):
    middle = agent.read("a").anchors[2]
    changed = WHOLE.replace(b"middle", b"MIDDLE")
    pass_through(changed, b"".join(b"above %d\n" % number for number in range(500)) + changed)
    with refused("E_STALE_ANCHOR") as caught:
        agent.replace("a", middle, middle, ["mine"])
    assert caught.value.lines == ["top", "x", "MIDDLE", "x", "end"]
