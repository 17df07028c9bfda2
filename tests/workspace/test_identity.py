"""An edit lands on the line that its author saw, or not at all, whoever else is at work."""

import subprocess
import sys
from pathlib import Path
from random import Random

import pytest

from hashline_server.protocol.limits import MAX_LINES
from tests.core.identity.look_alikes import LookAlikes
from tests.support.wire import TIMEOUT_SECONDS, Refused
from tests.workspace.texts import numbered_lines

WRITER = """
import sys
from pathlib import Path
from tests.support.wire import Agent
from tests.workspace.texts import numbered_lines

socket, root, name = sys.argv[1:]
agent = Agent(socket, Path(root))
anchors = [row.anchor for row in agent.read_all("a.txt") if row.text.startswith(name)]
print(flush=True)
sys.stdin.read()
for number, anchor in enumerate(anchors):
    agent.replace("a.txt", anchor, anchor, [f"{name} {number} done"])
"""


def test_four_processes_make_a_hundred_edits_each_and_none_is_lost(daemon, root):
    lines = [f"{name} {number}" for number in range(100) for name in "wxyz"]
    (root / "a.txt").write_text("".join(f"{line}\n" for line in lines))
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "cwd": Path(__file__).parents[2]}
    writers = [subprocess.Popen([sys.executable, "-c", WRITER, daemon.socket, root, n], **pipes) for n in "wxyz"]
    for writer in writers:
        writer.stdout.readline()
        writer.stdout.close()
    for writer in writers:
        writer.stdin.close()

    assert [writer.wait(TIMEOUT_SECONDS) for writer in writers] == [0] * 4
    assert (root / "a.txt").read_text() == "".join(f"{line} done\n" for line in lines)


@pytest.mark.parametrize("seed", range(12))
def test_among_look_alikes_no_edit_lands_wrongly_and_none_far_from_a_change_is_refused(agent, other_agent, root, seed):
    random, path = Random(seed), root / "a.txt"
    file = LookAlikes(random, 20)
    path.write_bytes(file.data)
    anchors, near_a_change = {}, {}
    for _ in range(60):
        author = random.choice([agent, other_agent])
        if author not in anchors or random.random() < 0.05:
            anchors[author] = dict(zip(file.lines, author.read("a.txt").anchors, strict=True))
            near_a_change[author] = set()
        if random.random() < 0.4:
            near = file.change()
            path.write_bytes(file.data)
            for lines in near_a_change.values():
                lines |= near

        # Never a heading: those are what tie the bodies.
        old = random.choice([line for line in anchors[author] if not line.text.startswith("def")])
        new, anchor = file.new_line(), anchors[author][old]
        try:
            anchors[author][new] = author.replace("a.txt", anchor, anchor, [new.text]).anchor_of(new.text)
        except Refused as refusal:
            assert refusal.code == "E_STALE_ANCHOR"
            assert old in near_a_change[author] or old not in file.lines
        else:
            assert old in file.lines
            file.replace(old, new)
        assert path.read_bytes() == file.data


@pytest.mark.parametrize("kill", [False, True], ids=["stop", "kill -9"])
def test_anchors_edit_and_undo_restores_after_the_daemon_ends(own_daemon, root, kill):
    file, original = root / "a.txt", b"\xef\xbb\xbfx\r\nx\n\xff\rx"
    file.write_bytes(original)
    agent = own_daemon.connect(root, session="lasting")
    anchors = agent.read("a.txt").anchors
    agent.replace("a.txt", anchors[2], anchors[2], ["before"])

    own_daemon.restart(kill)
    agent = own_daemon.connect(root, session="lasting")
    agent.replace("a.txt", anchors[1], anchors[1], ["after"])
    assert file.read_bytes() == b"\xef\xbb\xbfx\r\nafter\nbefore\rx"

    own_daemon.restart(kill)
    agent = own_daemon.connect(root, session="lasting")
    agent.undo("a.txt")
    agent.undo("a.txt")
    assert file.read_bytes() == original
    assert agent.read("a.txt").anchors == anchors


def test_anchors_carry_over_a_change_made_while_no_daemon_ran(own_daemon, root):
    file = root / "a.txt"
    file.write_bytes(b"one\ntwo\n")
    _, two = own_daemon.connect(root, session="lasting").read("a.txt").anchors
    own_daemon.stop()
    file.write_bytes(b"zero\none\ntwo\n")

    own_daemon.start().connect(root, session="lasting").replace("a.txt", two, two, ["2"])
    assert file.read_bytes() == b"zero\none\n2\n"


def test_a_file_that_uses_every_anchor_can_still_be_edited_and_undone(daemon, root, put):
    content = numbered_lines(MAX_LINES, "{}")
    file, agent = put("a", content), daemon.connect(root, maxOutputBytes=1_000_000)
    first, *_, last = (row.anchor for row in agent.read_all("a"))

    new = agent.replace("a", first, first, ["new"]).anchor_of("new")
    agent.replace("a", new, new, ["newer"])
    agent.replace("a", last, last, [])
    assert file.read_text().splitlines() == ["newer", *content.splitlines()[1:-1]]
    for _ in range(3):
        agent.undo("a")
    assert file.read_text() == content
