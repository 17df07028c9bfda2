"""A file that an agent moves in two steps: first a copy, and later the removal of the original."""

import pytest

from tests.support.git import git, in_index
from tests.workspace.texts import numbered_lines

TEXT = numbered_lines(20)
YOURS = TEXT.replace("line 9\n", "nine\n")
SHARED = YOURS.replace("line 2\n", "two\n")


def fixed(text):
    return text.replace("line 15\n", "fifteen\n")


def texts_in(root):
    return {str(each.relative_to(root)): each.read_text() for each in root.glob("*/c.txt")}


@pytest.fixture(autouse=True)
def shared(file, root, put, bob, person):
    """src/c.txt, with an uncommitted line of bob's and one of the person's."""
    shared = put("src/c.txt", TEXT)
    git(root, "add", "."), git(root, "commit", "-m", "two")
    shared.write_text(YOURS)
    bob.change("line 2", "two", path="src/c.txt")
    return shared


@pytest.fixture(params=["commands", "host's write", "own tools"])
def mover(request, claude, alice):
    """The name of an agent that has copied the file to lib/, changed a line there, and removed the original."""
    if request.param == "own tools":
        alice.edit({"op": "create", "path": "lib/c.txt", "content": SHARED})
        alice.change("line 15", "fifteen", path="lib/c.txt")
        alice.edit({"op": "delete", "path": "src/c.txt", "overwrite": True})
        return alice.name
    if request.param == "commands":
        claude.run("cp -r src lib")
        claude.run("sed s/line.15/fifteen/ src/c.txt > lib/c.txt")
        claude.run("rm -r src")
    else:
        claude.run("mkdir lib")
        claude.write("lib/c.txt", fixed(SHARED))
        claude.run("rm -r src")
    return claude.session


def test_the_lines_keep_their_authors(root, mover, bob, person):
    person.call("stage", by=mover)
    assert (in_index(root, "src/c.txt"), in_index(root, "lib/c.txt")) == (None, fixed(TEXT))
    git(root, "commit", "-m", "three")
    assert [hunk["session"] for hunk in person.call("review").details["hunks"]] == [bob.name]
    person.call("stage", by=bob.name)
    assert in_index(root, "lib/c.txt") == fixed(TEXT).replace("line 2\n", "two\n")
    person.call("undo", by=bob.name)
    assert texts_in(root) == {"lib/c.txt": fixed(YOURS)}


def test_the_removal_is_undone_alone_or_with_the_copy(root, mover, person, entries):
    undo = person.call("undo", id=entries()[0]["id"]).details["editId"]
    assert texts_in(root) == {"src/c.txt": SHARED, "lib/c.txt": fixed(SHARED)}
    person.call("undo", id=undo)
    assert texts_in(root) == {"lib/c.txt": fixed(SHARED)}
    person.call("undo", by=mover, shell=True)
    assert texts_in(root) == {"src/c.txt": SHARED}


def test_a_removal_that_is_undone_and_made_again_is_a_move_again(root, claude, person, entries):
    claude.run("cp -r src lib"), claude.run("rm -r src")
    person.call("undo", id=entries()[0]["id"])
    claude.run("rm -r src")
    person.call("stage", by=claude.session)
    assert (in_index(root, "src/c.txt"), in_index(root, "lib/c.txt")) == (None, TEXT)


@pytest.mark.parametrize(
    "commands",
    [
        ["cp -r src bak", "rm -r bak"],
        ["cp -r src bak", "rm -r src", "cp -r bak src", "rm -r bak"],
        ["cp -r src src.bak", "rm -r src", "cp -r src.bak src"],
        ["cp src/c.txt src/c.txt.bak", "rm src/c.txt", "cp src/c.txt.bak src/c.txt"],
    ],
    ids="; ".join,
)
def test_a_backup_takes_no_lines_from_the_file(shared, claude, bob, person, commands):
    for command in commands:
        claude.run(command)
    person.call("undo", by=bob.name)
    assert shared.read_text() == YOURS


@pytest.mark.parametrize("meanwhile", ["git add lib; git commit -m three", "echo yours >> lib/c.txt"])
def test_a_copy_that_is_committed_or_has_others_work_stays_a_file_of_its_own(claude, entries, meanwhile):
    claude.run("cp -r src lib")
    claude.shell(meanwhile), entries()
    claude.run("rm -r src")
    assert not any("lib" in path.split("/") for path in entries()[0]["paths"])
