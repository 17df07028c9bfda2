"""`stage` of work that removes or replaces a file of which the person has staged another text."""

import pytest

from tests.support.git import git, in_index
from tests.support.wire import refused
from tests.workspace.texts import numbered_lines

TEXT = numbered_lines(20)
MINE = TEXT.replace("line 4\n", "mine\n")
SCRIPTS = pytest.mark.parametrize("script", ["rm a.txt", "printf '\\0' > a.txt", "ln -sf .gitignore a.txt"])


@pytest.mark.parametrize("is_seen", [False, True], ids=["before the history", "in the history"])
@SCRIPTS
def test_lines_that_only_the_index_has_do_not_go_with_their_file(file, root, claude, person, script, is_seen):
    def save(text):
        file.write_text(text)
        if is_seen:
            person.read("a.txt")

    save(TEXT), save(MINE), git(root, "add", "a.txt"), save(TEXT)
    claude.run(script)
    with refused("E_UNDO_STALE", "would be lost"):
        person.call("stage", by=claude.session)
    with refused("E_UNDO_STALE", "what is staged of a.txt"):
        person.call("prepareCommit", by=[claude.session])
    assert in_index(root, "a.txt") == MINE

    git(root, "restore", "--staged", "a.txt")
    person.call("stage", by=claude.session)
    assert git(root, "status", "--short")[1:] == "  a.txt\n"


@pytest.mark.parametrize("is_staged", [False, True])
@SCRIPTS
def test_a_file_that_went_with_the_persons_changes_is_staged(file, root, claude, person, script, is_staged):
    file.write_text(MINE)
    if is_staged:
        git(root, "add", "a.txt")
    file.write_text(MINE.replace("line 9\n", "later\n"))
    claude.run(script)
    person.call("stage", by=claude.session)
    assert git(root, "status", "--short")[1:] == "  a.txt\n"


def test_an_agents_own_staged_lines_go_with_the_file(file, root, claude, person):
    claude.edit("a.txt", "line 4\n", "first\n")
    person.call("stage", by=claude.session)
    claude.edit("a.txt", "first", "second"), claude.run("rm a.txt")
    person.call("stage", by=claude.session)
    assert in_index(root, "a.txt") is None


def test_a_staged_line_stays_in_a_file_that_the_agent_made(file, root, put, alice, person):
    alice.write("new.txt", "one\ntwo\nthree\n")
    put("new.txt", "one\ntwo\nthree\nmine\n"), git(root, "add", "new.txt"), put("new.txt", "one\ntwo\nthree\n")
    alice.change("one", "first", path="new.txt")
    person.call("stage", by=alice.name)
    assert in_index(root, "new.txt") == "first\ntwo\nthree\nmine\n"


def test_a_commit_names_a_file_that_was_only_taken_out_of_the_index(file, claude, person):
    claude.run("git rm --cached a.txt; echo a.txt >> .gitignore")
    prepared = person.call("prepareCommit", by=[claude.session]).details
    assert [each["name"] for each in prepared["files"]] == [".gitignore"]
    assert "the `git rm --cached` of a.txt" in prepared["notes"][-1]
