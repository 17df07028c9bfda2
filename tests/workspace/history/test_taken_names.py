"""Files that are moved to a name which another file has had, or that go and come back."""

import pytest

from tests.support.claude import Claude
from tests.support.git import git, in_index
from tests.support.wire import refused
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


def reviewed(person):
    return [(hunk["session"], hunk["action"]) for hunk in person.call("review").details["hunks"]]


@pytest.mark.parametrize(
    "commands",
    [
        ["sed s/line.4/four/ a.txt > a.new", "mv a.new a.txt"],
        ["sed s/line.4/four/ a.txt > a.new", "rm a.txt", "mv a.new a.txt"],
        ["cp a.txt a.bak", "sed -i s/line.7/T/ a.txt", "mv a.bak a.txt", "sed -i s/line.4/four/ a.txt"],
    ],
    ids="; ".join,
)
def test_a_version_of_a_file_that_is_moved_onto_it_is_a_change_of_its_text(file, root, claude, alice, person, commands):
    alice.change("line 2", "two")
    for command in commands:
        claude.run(command)
    assert reviewed(person) == [(alice.name, "edited"), (claude.session, "edited")]
    person.call("stage", by=claude.session)
    assert (in_index(root, "a.txt"), git(root, "status", "-s")) == (TEXT.replace("line 4", "four"), "MM a.txt\n")
    person.call("undo", hunks=[hunk["id"] for hunk in person.call("review", by=claude.session).details["hunks"]])
    assert file.read_text() == TEXT.replace("line 2\n", "two\n")


def test_a_draft_that_is_moved_onto_a_file_rewrites_it(file, root, claude, person):
    for command in ("echo new > draft", "mv draft a.new", "mv a.new a.txt"):
        claude.run(command)
    assert reviewed(person) == [(claude.session, "edited")]
    person.call("stage", by=claude.session)
    assert (in_index(root, "a.txt"), git(root, "status", "-s")) == ("new\n", "M  a.txt\n")


def test_a_file_that_was_set_aside_and_removed_does_not_take_its_successor_out_of_git(root, claude, alice, person):
    for command in ("mv a.txt a.old", "echo new > a.txt", "rm a.old"):
        claude.run(command)
    git(root, "commit", "-am", "three")
    alice.change("new", "newer")
    assert person.call("stage", by=claude.session).details["paths"] == []
    person.call("stage", by=alice.name)
    assert in_index(root, "a.txt") == "newer\n"


def test_a_name_is_not_staged_while_another_agents_file_still_has_it_in_git(daemon, root, claude, person):
    other = Claude(daemon, root, is_direct=True)
    claude.run("mv a.txt c.txt"), other.run("echo new > a.txt")
    with refused("E_UNDO_STALE", claude.session):
        person.call("stage", by=other.session)
    person.call("stage", by=claude.session), person.call("stage", by=other.session)
    assert (in_index(root, "a.txt"), in_index(root, "c.txt")) == ("new\n", TEXT)


@pytest.mark.parametrize("again", ["echo new > a.txt", "git show :a.txt > a.txt"])
def test_a_deletion_is_undone_after_the_file_has_come_and_gone_again(file, claude, person, entries, again):
    for command in ("rm a.txt", again, "rm a.txt"):
        claude.run(command)
    person.undo(id=entries()[-1]["id"])
    assert file.read_text() == TEXT


@pytest.mark.parametrize(("move", "stash"), [("git mv", "stash"), ("mv", "stash -u"), ("mv", "stash")])
def test_a_rename_keeps_its_author_through_a_stash(root, claude, alice, person, entries, move, stash):
    alice.change("line 2", "two"), claude.run(f"{move} a.txt c.txt")
    git(root, *stash.split()), entries(), git(root, "stash", "pop")
    assert sorted(reviewed(person)) == [(alice.name, "edited"), (claude.session, "renamed")]
    git(root, "reset"), person.call("stage", by=claude.session)
    assert (in_index(root, "a.txt"), in_index(root, "c.txt")) == (None, TEXT)


@pytest.mark.parametrize("is_stash_seen", [False, True])
def test_a_line_keeps_its_author_when_it_is_popped_where_its_file_has_another_name(
    root, claude, alice, person, entries, is_stash_seen
):
    claude.shell("git switch -c o; git mv a.txt c.txt; git commit -m c; git commit --allow-empty -m d; git switch -")
    alice.change("line 2", "two")
    git(root, "stash")
    if is_stash_seen:
        entries()
    git(root, "switch", "o"), entries(), git(root, "stash", "pop")
    person.call("stage", by=alice.name)
    assert in_index(root, "c.txt") == TEXT.replace("line 2\n", "two\n")


def test_a_rename_is_followed_once_git_sees_it(root, claude, alice, person):
    alice.change("line 2", "two")
    claude.shell("mv a.txt c.txt; echo mine >> c.txt")
    assert reviewed(person) == []
    git(root, "add", "-A")
    assert reviewed(person) == [(alice.name, "edited")]
    person.call("undo", by=alice.name)
    assert (root / "c.txt").read_text() == TEXT + "mine\n"


@pytest.mark.parametrize("commands", [["mv a.txt b.txt"], SWAP], ids="; ".join)
def test_files_that_took_each_others_names_keep_their_authors_through_a_stash(claude, alice, person, entries, commands):
    alice.change("line 2", "two")
    for command in commands:
        claude.run(command)
    before = sorted(reviewed(person))
    claude.shell("git stash"), entries()
    assert reviewed(person) == []
    claude.shell("git stash pop")
    assert sorted(reviewed(person)) == before


def test_a_file_is_staged_after_git_has_moved_another_files_text_to_its_name(root, claude, person):
    claude.run("mv a.txt b.txt"), claude.run("git mv -f b.txt a.txt")
    person.call("stage", by=claude.session)
    assert (in_index(root, "a.txt"), in_index(root, "b.txt")) == (TEXT, None)
