"""A small request for a huge result is refused before that result is built."""

import re
import resource
from pathlib import Path

import pytest

from tests.support.daemons import Daemon
from tests.support.wire import refused

WIDE = ("x" * 99 + "\n") * 1000
SPARE_BYTES = 1200 << 20  # Each request below asks for several times as much.


@pytest.fixture(scope="module")
def shared_daemon(tmp_path_factory):
    """A daemon that runs out of memory if it builds what is asked. Only Linux can set that limit from outside."""
    daemon = Daemon(tmp_path_factory.mktemp("home")).start()
    if hasattr(resource, "prlimit"):
        kilobytes = re.search(r"VmData:\s*(\d+)", Path(f"/proc/{daemon.process.pid}/status").read_text())[1]
        most = (int(kilobytes) << 10) + SPARE_BYTES
        resource.prlimit(daemon.process.pid, resource.RLIMIT_DATA, (most, most))
    yield daemon
    daemon.stop()


@pytest.mark.parametrize(
    ("fields", "limit"),
    [
        ({"old": "x", "new": "y" * 50_000}, "100 MB"),
        ({"old": "x", "new": "\n" * 1000}, "238,328 lines"),
        ({"old": "x", "new": "y" * 50_000, "regex": True}, "100 MB"),
        ({"old": "(?s).+", "new": "$0" * 50_000, "regex": True}, "100 MB"),
    ],
    ids=["bytes", "lines", "regex", "groups"],
)
def test_a_substitution_past_the_limit_is_refused(agent, seen, fields, limit):
    file, _ = seen("a.txt", WIDE)
    with refused("E_FILE_TOO_LARGE", limit):
        agent.edit({"path": "a.txt", "all": True, **fields})
    assert file.read_text() == WIDE


def test_several_matches_without_all_are_refused_as_that(agent, seen):
    seen("a.txt", WIDE[:10_000])
    with refused("E_NO_MATCH", "9,900"):
        agent.edit({"path": "a.txt", "old": "x", "new": "y" * 500_000})


def test_files_that_each_fit_are_refused_together(agent, put):
    files = [put(f"{number}.txt", "x" * 900 + "\n") for number in range(60)]
    with refused("E_FILE_TOO_LARGE", "This batch"):
        agent.edit({"glob": "*.txt", "old": "x", "new": "y" * 100_000, "all": True})
    assert {file.read_text() for file in files} == {"x" * 900 + "\n"}


def test_copies_past_the_limit_are_refused(agent, seen):
    file, (first, _, last) = seen("a.txt", text := f"first\n{'x' * 1_000_000}\nlast\n")
    with refused("E_FILE_TOO_LARGE", "100 MB"):
        agent.edit(*[{"op": "copy", "path": "a.txt", "first": first, "last": last, "after": "$"}] * 5000)
    assert file.read_text() == text


def test_pastes_of_a_register_past_the_limit_are_refused(agent, tagged):
    file, header = tagged("a.txt", text := "x\n" * 1000)
    with refused("E_FILE_TOO_LARGE", "238,328 lines"):
        agent.patch(f"{header}\nCUT 1.=999 @most\n" + "PUT >$ @most\n" * 50_000)
    assert file.read_text() == text


def test_indents_past_the_limit_are_refused(agent, put):
    file = put("a.txt", text := "first:\n        x\n" + "x\n" * 50_000 + "last\n")
    first, last = agent.call("search", pattern="first|last").anchors
    with refused("E_FILE_TOO_LARGE", "100 MB"):
        agent.edit(*[{"op": "indent", "path": "a.txt", "first": first, "last": last, "by": 32}] * 1000)
    assert file.read_text() == text
