"""A store that release 0.2.0 wrote gives the answers that it gave then, whatever happens during its upgrade."""

import errno
import tempfile
from pathlib import Path

import pytest

from tests.reliability.forms import sized
from tests.reliability.sabotage import DEATH, Fault
from tests.support.old_stores import OldStore

OF_AN_ENTRY = ["id", "kind", "session", "turn", "time", "program", "added", "removed", "undoes", "undone", "fate"]
OF_A_HUNK = ["action", "session", "turn", "ranges", "removedLines", "isBlocked"]


@pytest.fixture
def old(tmp_path):
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        yield OldStore(Path(__file__).with_name("format-2"), Path(folder).resolve(), tmp_path / "home")


def assert_is_whole(old, daemon):
    person, facts = daemon.connect(old.root), old.facts

    def texts():
        return {path.name: path.read_text() for path in old.root.iterdir()}

    def of_entries(entries):
        return [[[Path(path).name for path in each["paths"]], *map(each.get, OF_AN_ENTRY)] for each in entries]

    def of_hunks(hunks):
        return sorted(([Path(each["path"]).name, *map(each.get, OF_A_HUNK)] for each in hunks), key=str)

    assert of_entries(person.call("history", limit=100).details["edits"]) == of_entries(facts["entries"])
    assert of_hunks(person.call("review").details["hunks"]) == of_hunks(facts["hunks"])
    for name, authors in facts["authors"].items():
        assert [line["session"] for line in person.call("blame", path=name).details["lines"]] == authors, name
    for session, without in facts["without"].items():
        undo = person.undo(by=session, shell=True)
        assert texts() == without, session
        person.undo(id=undo.details["editId"])
        assert texts() == facts["files"]
    assert not list(old.home.glob("*.corrupt-*"))


def test_it_has_its_entries_authors_keeps_and_undos(old, launch):
    assert_is_whole(old, launch())


def test_its_undo_is_taken_back(old, launch):
    first_undo = [entry for entry in old.facts["entries"] if entry["undoes"]][-1]

    launch().connect(old.root).undo(id=first_undo["id"])

    assert old.text_of("routes.txt") == old.facts["files"]["routes.txt"].replace("line 13", "bob, undone")


@pytest.mark.parametrize("fault", [DEATH, Fault(errno.ENOSPC, lasts=True)], ids=str)
def test_a_fault_at_any_step_of_the_upgrade_loses_nothing(old, launch, fault):
    for daemon in old.daemons_after(launch, fault, stride=sized(17, 1)):
        assert_is_whole(old, daemon)
