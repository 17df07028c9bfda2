"""An agent changes a line, and someone else then cuts out the whole place. No commit may have half of that change."""

import pytest

from tests.support.claude import Claude
from tests.support.git import git, in_index
from tests.support.wire import refused
from tests.workspace.texts import numbered_lines

TEXT = numbered_lines(20)
PLACE, OLD_PLACE = "line 4\nalice's\nline 6\n", "line 4\nline 5\nline 6\n"
WITH_THE_REST = TEXT.replace("line 15\n", "elsewhere\n")


@pytest.fixture(params=["our tool", "a host's tool", "a command", "a save"])
def cutter(request, file, daemon, root, bob, person):
    """Cuts out lines 4 to 6, and gives the name of the agent that did it, or None for the person."""

    def cut():
        claude = Claude(daemon, root, is_direct=True)
        if request.param == "our tool":
            anchors = bob.read("a.txt").anchors
            bob.replace("a.txt", anchors[3], anchors[5], [])
            return bob.name
        if request.param == "a save":
            file.write_text(file.read_text().replace(PLACE, "")), person.call("history")
            return None
        claude.run("sed -i 4,6d a.txt") if request.param == "a command" else claude.edit("a.txt", PLACE, "")
        return claude.session

    return cut


@pytest.mark.parametrize("was_staged", [False, True])
@pytest.mark.parametrize("wordings", [["alice's"], ["a draft", "alice's"]])
def test_the_place_stays_as_git_has_it_until_the_cut_is_staged(file, root, alice, person, cutter, wordings, was_staged):
    for old, new in zip(["line 5", *wordings], wordings, strict=False):
        alice.change(old, new)
    alice.change("line 15", "elsewhere")
    if was_staged:
        person.call("stage", by=alice.name)
    name = cutter()

    assert "Left out: a change of a.txt" in person.call("stage", by=alice.name).text
    assert in_index(root, "a.txt") == WITH_THE_REST

    git(root, "commit", "-m", "alice")
    if name:
        person.call("stage", by=name)
        assert in_index(root, "a.txt") == file.read_text()


def test_the_cut_can_be_committed_first(file, root, alice, person, cutter):
    alice.change("line 5", "alice's"), alice.change("line 15", "elsewhere")
    if name := cutter():
        person.call("stage", by=name)
        assert in_index(root, "a.txt") == TEXT.replace(OLD_PLACE, "")
    else:
        git(root, "apply", "--cached", "--unidiff-zero", str(patch_that_cuts(root)))
    git(root, "commit", "-m", "cut")

    person.call("stage", by=alice.name)
    assert in_index(root, "a.txt") == file.read_text()


def patch_that_cuts(root):
    (patch := root.parent / "cut.patch").write_text(
        "--- a/a.txt\n+++ b/a.txt\n@@ -4,3 +3,0 @@\n-line 4\n-line 5\n-line 6\n"
    )
    return patch


def test_with_no_other_work_there_is_nothing_to_commit(file, alice, person, cutter):
    alice.change("line 5", "alice's"), cutter()
    with refused("E_NOTHING_TO_UNDO", "someone else has removed all of its lines"):
        person.call("prepareCommit", by=[alice.name])
    assert not [
        each for each in person.call("agents").details["agents"] if each["session"] == alice.name and each["files"]
    ]


def test_a_line_that_another_agent_takes_to_another_file_is_removed_by_that_agent(file, root, alice, bob, person):
    alice.change("line 5", "alice's"), alice.change("line 15", "elsewhere"), bob.change("alice's")
    person.call("stage", by=alice.name)
    assert in_index(root, "a.txt") == WITH_THE_REST
    person.call("stage", by=bob.name)
    assert in_index(root, "a.txt") == file.read_text()


def test_your_removal_of_just_the_new_line_leaves_the_old_one_removed(file, root, alice, person):
    alice.change("line 5", "alice's")
    file.write_text(TEXT.replace("line 5\n", ""))
    person.call("stage", by=alice.name)
    assert in_index(root, "a.txt") == file.read_text()


def test_a_removal_stays_the_agents_when_the_note_that_it_left_is_removed(file, root, alice, bob, person):
    anchors = alice.read("a.txt").anchors
    alice.replace("a.txt", anchors[3], anchors[5], ["three lines were here"])
    bob.change("three lines were here")
    person.call("stage", by=alice.name)
    assert in_index(root, "a.txt") == file.read_text()
