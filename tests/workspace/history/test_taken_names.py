"""Files that are renamed to a name which another file has had."""

import pytest

from tests.support.git import git, in_index
from tests.workspace.texts import numbered_lines

TEXT, OTHER = numbered_lines(20), "another\nfile\n"
ONTO_A_DELETED_NAME = ["rm b.txt", "mv a.txt b.txt"]
SWAP = ["mv a.txt spare", "mv b.txt a.txt", "mv spare b.txt"]


@pytest.fixture(autouse=True)
def other(file, root, put):
    put("b.txt", OTHER)
    git(root, "add", "."), git(root, "commit", "-m", "two")


@pytest.mark.parametrize(("commands", "first"), [(ONTO_A_DELETED_NAME, None), (SWAP, OTHER)])
def test_each_name_is_staged_with_the_file_that_has_it_now(root, claude, alice, person, commands, first):
    for command in commands:
        claude.run(command)
    alice.change("line 2", "two", path="b.txt")
    for _ in range(2):
        person.call("stage", by=claude.session)
        assert (in_index(root, "a.txt"), in_index(root, "b.txt")) == (first, TEXT)
    git(root, "commit", "-m", "three")
    assert person.call("stage", by=claude.session).details["paths"] == []
    assert [hunk["session"] for hunk in person.call("review").details["hunks"]] == [alice.name]


@pytest.mark.parametrize("commands", [ONTO_A_DELETED_NAME, SWAP])
def test_an_edit_is_staged_without_the_renames(root, claude, alice, person, commands):
    for command in commands:
        claude.run(command)
    alice.change("line 2", "two", path="b.txt")
    person.call("stage", by=alice.name)
    assert (in_index(root, "a.txt"), in_index(root, "b.txt")) == (TEXT.replace("line 2\n", "two\n"), OTHER)


def test_a_deletion_stays_in_the_review_when_its_name_is_taken(root, claude, you):
    for command in ONTO_A_DELETED_NAME:
        claude.run(command)
    [file] = you.files()
    shown = sorted((hunk["action"], hunk["removedLines"]) for hunk in file["hunks"])
    assert shown == [("renamed", []), ("replaced", ["another", "file"])]
    you.run("undo", sessions=[claude.session])
    assert ((root / "a.txt").read_text(), (root / "b.txt").read_text()) == (TEXT, OTHER)
