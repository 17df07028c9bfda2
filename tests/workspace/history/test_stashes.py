"""What an agent sets aside and brings back keeps its authors, whatever is committed in between."""

import pytest

from tests.reliability.commands import run
from tests.support.git import git, in_index
from tests.workspace.history.test_commands import command, commit
from tests.workspace.texts import numbered_lines

TEXT = numbered_lines(20)
MINE = TEXT.replace("line 15", "mine")
COMMIT = "echo x > own.txt; git add own.txt; git commit -m own"


def insist(claude, *scripts):
    for script in scripts:
        claude.begin("Bash", command=script)[1]()  # The guard of a shared tree stops a first attempt.
        command(claude, script)


def assert_is_not_the_agents(file, root, claude, person):
    assert file.read_text() == MINE
    claude.write("later.txt", "later\n")
    assert [hunk["path"] for hunk in person.call("review", by=claude.session).details["hunks"]] == [f"{root}/later.txt"]
    person.call("stage", by=claude.session)
    assert in_index(root, "a.txt") == git(root, "show", "HEAD:a.txt")
    person.call("undo", by=claude.session, shell=True)
    assert file.read_text() == MINE


@pytest.mark.parametrize("whose", ["older than the history", "the person's", "an agent's"])
@pytest.mark.parametrize(
    "scripts",
    [["git stash", COMMIT, "git stash pop"], [f"git stash; {COMMIT}", "git stash apply"]],
    ids=["apart", "chained"],
)
def test_a_pop_after_a_commit_is_not_the_agents_work(file, root, claude, alice, person, whose, scripts):
    if whose == "the person's":
        person.read("a.txt")
    alice.change("line 15", "mine") if whose == "an agent's" else file.write_text(MINE)
    insist(claude, *scripts)
    assert_is_not_the_agents(file, root, claude, person)


def test_nor_is_a_pop_at_the_end_of_a_rebase(file, root, claude, person):
    run(root, "git checkout -b up; echo up > b.txt; git add .; git commit -m up; git checkout main")
    run(root, "echo main > b.txt"), commit(root), file.write_text(MINE)
    insist(claude, "git rebase --autostash up", "echo both > b.txt; git add b.txt; git rebase --continue")
    assert_is_not_the_agents(file, root, claude, person)


def test_nor_is_known_text_that_comes_back_by_a_patch(file, root, claude, person):
    person.read("a.txt"), file.write_text(MINE)
    insist(claude, "git diff > ../patch; git checkout .", COMMIT, "git apply ../patch")
    assert_is_not_the_agents(file, root, claude, person)


@pytest.mark.parametrize("is_read", [False, True])
@pytest.mark.parametrize("wipe", ["git checkout .", "git stash"])
def test_a_wipe_after_the_pop_is_the_agents(file, claude, person, wipe, is_read):
    if is_read:
        person.read("a.txt")
    file.write_text(MINE)
    insist(claude, "git stash", COMMIT, "git stash pop", wipe)
    assert [hunk["removedLines"] for hunk in person.call("review").details["hunks"]] == [["mine"]]
    person.call("undo", by=claude.session, shell=True)
    assert file.read_text() == MINE


def test_so_is_a_wipe_of_what_it_has_popped_for_the_person(file, root, claude, person):
    person.read("a.txt"), file.write_text(MINE), person.read("a.txt"), git(root, "stash")
    insist(claude, "git stash pop", "git checkout .")
    person.call("undo", by=claude.session, shell=True)
    assert file.read_text() == MINE


def test_a_revert_of_its_own_commit_is_the_agents(file, root, claude, person):
    insist(claude, "sed -i s/line.15/own/ a.txt; git commit -am own", "git checkout HEAD~ -- a.txt; git reset")
    person.call("stage", by=claude.session)
    assert in_index(root, "a.txt") == TEXT
