"""`stage` where git has other lines in the work's place, which the file has dropped in the work's favour."""

import pytest

from tests.reliability.commands import run
from tests.support.git import git, in_index
from tests.support.wire import refused
from tests.workspace.texts import numbered_lines

TEXT = numbered_lines(20)
POP = ["git stash", "git merge up", "git stash pop"]
AUTOSTASH = ["git rebase --autostash up"]
KEEP_BOTH = "sed -i '/^[<=>]/d' a.txt; git reset"
KEEP_MINE = "git checkout --theirs a.txt; git reset"
MERGES = pytest.mark.parametrize("merge", [POP, AUTOSTASH], ids=["pop", "autostash"])


@pytest.fixture
def steps(root, person):
    """Runs scripts, each of which the daemon sees by itself."""

    def steps(*scripts):
        for script in scripts:
            run(root, script), person.call("history")

    return steps


def branch_with(root, script):
    run(root, f"git checkout -b up; sed -i '{script}' a.txt; git commit -am up; git checkout main")


@MERGES
@pytest.mark.parametrize(
    ("theirs", "mine", "resolution"),
    [
        ("s/^line 2$/theirs/", ["alice"], [KEEP_MINE]),
        ("s/^line 2$/theirs/", ["alice"], [KEEP_BOTH, "sed -i /theirs/d a.txt"]),
        ("s/^line [23]$/theirs &/", ["alice"], [KEEP_MINE]),
        ("s/^line 2$/&\\ntheirs/", ["line 2", "alice"], [KEEP_MINE]),
    ],
    ids=["at once", "in two steps", "git's side is longer", "both added"],
)
def test_gits_side_of_a_conflict_is_not_staged_beside_the_side_that_was_kept(
    file, root, alice, person, steps, merge, theirs, mine, resolution
):
    branch_with(root, theirs)
    alice.change("line 2", *mine)
    steps(*merge, *resolution)
    assert file.read_text() == TEXT.replace("line 2\n", "\n".join([*mine, ""]))
    with refused("E_UNDO_STALE", "different in git's index"):
        person.call("stage", by=alice.name)
    with refused("E_UNDO_STALE", "different in HEAD"):
        person.call("prepareCommit", by=[alice.name])

    git(root, "add", "a.txt")
    person.call("stage", by=alice.name)
    assert in_index(root, "a.txt") == file.read_text()


@MERGES
def test_work_rests_on_the_agent_that_removed_gits_side(file, root, alice, bob, person, steps, merge):
    branch_with(root, "s/^line 2$/theirs/")
    alice.change("line 2", "alice")
    steps(*merge, KEEP_BOTH)
    bob.change("theirs")
    with refused("E_UNDO_STALE", bob.name):
        person.call("stage", by=alice.name)
    person.call("stage", by=[alice.name, bob.name])
    assert in_index(root, "a.txt") == file.read_text()


@MERGES
def test_work_away_from_the_conflict_is_staged(file, root, alice, bob, person, steps, merge):
    branch_with(root, "s/^line 2$/theirs/")
    alice.change("line 2", "alice"), bob.change("line 15", "bob")
    steps(*merge, KEEP_MINE)
    person.call("stage", by=bob.name)
    assert in_index(root, "a.txt") == TEXT.replace("line 2\n", "theirs\n").replace("line 15", "bob")


def test_a_staged_change_that_was_taken_back_is_not_joined_by_another_of_the_same_line(file, root, alice, bob, person):
    edit = bob.change("line 2", "bob")
    git(root, "add", "a.txt"), person.undo(id=edit)
    alice.change("line 2", "alice")
    with refused("E_UNDO_STALE", "different in git's index"):
        person.call("stage", by=alice.name)
