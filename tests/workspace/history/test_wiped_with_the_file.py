"""Uncommitted lines are in the review, and come back, also where git has removed their file."""

import pytest

from tests.reliability.commands import run
from tests.support.git import git
from tests.workspace.history.test_commands import command, commit
from tests.workspace.history.test_stashes import insist


@pytest.fixture(params=["older than the history", "read", "made in the history"])
def added(request, file, root, put, alice, person):
    """w.txt, which the last commit has added together with clean.txt, and which the branch `other` lacks."""
    git(root, "branch", "other")
    alice.write("w.txt", "w\n") if request.param == "made in the history" else put("w.txt", "w\n")
    put("clean.txt", "clean\n"), commit(root)
    if request.param == "read":
        person.read("w.txt")
    return root / "w.txt"


@pytest.mark.parametrize("way", ["by", "id", "hunks"])
@pytest.mark.parametrize(
    "scripts", [["git reset --hard HEAD~"], ["git checkout .", "git checkout other"]], ids="; ".join
)
def test_the_lines_come_back_with_their_file(added, root, claude, person, entries, scripts, way):
    added.write_text("w\nmine\n")
    insist(claude, *scripts)
    [hunk] = person.call("review").details["hunks"]
    assert (hunk["session"], hunk["action"], hunk["removedLines"]) == (claude.session, "deleted", ["w", "mine"])
    assert "-mine" in person.call("diff", by=claude.session).text
    person.call("stage", by=claude.session)
    assert git(root, "status", "--short") == ""
    [wipe] = (entry for entry in entries() if entry["kind"] == "shell")
    assert wipe["wipedOutBy"] is None
    ways = {"by": {"by": claude.session, "shell": True}, "id": {"id": wipe["id"]}, "hunks": {"hunks": [hunk["id"]]}}
    person.call("undo", **ways[way])
    assert (added.read_text(), git(root, "status", "--short")) == ("w\nmine\n", "?? w.txt\n")
    assert person.call("review", by=claude.session).details["hunks"] == []


@pytest.mark.parametrize("settling", ["keep", "commit"])
def test_a_keep_or_a_commit_settles_the_loss(added, root, claude, person, settling):
    added.write_text("w\nmine\n")
    command(claude, "git checkout -f other")
    [hunk] = person.call("review").details["hunks"]
    person.call("keep", hunks=[hunk["id"]]) if settling == "keep" else commit(root)
    assert person.call("review").details["hunks"] == []


def test_the_lines_come_back_alone_once_the_file_has(added, root, claude, person):
    added.write_text("w\nmine\n")
    command(claude, "git checkout -f other"), run(root, "git checkout main")
    person.call("undo", by=claude.session, shell=True)
    assert added.read_text() == "w\nmine\n"


def test_an_agent_that_wipes_out_only_its_own_lines_leaves_nothing(added, claude, person):
    claude.edit("w.txt", "w\n", "w\nown\n")
    command(claude, "git reset --hard HEAD~")
    assert person.call("review").details["hunks"] == []
