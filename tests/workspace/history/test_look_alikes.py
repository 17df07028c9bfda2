"""A change that is known only by its bytes leaves look-alikes in doubt. That blocks no undo, and misleads none."""

import pytest

from tests.support.git import git, in_index
from tests.support.wire import refused


def source(**bodies):
    """Each letter of a body is a line."""
    return "".join(
        f"def {name}(key):\n" + "".join(f"    {c}(key)\n" for c in body) + "\n" for name, body in bodies.items()
    )


@pytest.fixture
def change(daemon, file, claude, bob, entries):
    """Gives a.txt a new text: by the agent's `write` or `shell`, by bob's `write`, or by `hand`."""

    def change(how, text):
        if how in ("write", "bob"):
            agent = bob if how == "bob" else mine
            agent.read("a.txt")
            agent.write("a.txt", text, overwrite=True)
            return
        end = claude.begin("Bash", command="sed")[1] if how == "shell" else entries
        file.with_name("draft").write_text(text)
        file.with_name("draft").replace(file)
        end()

    mine = daemon.connect(file.parent, session=claude.session)
    return change


def start(file, text, reader):
    file.write_text(text)
    git(file.parent, "commit", "-am", "two")
    reader.read("a.txt")


START = source(f="abc", g="bc", h="abc", i="bc")
BOTH_WAYS = pytest.mark.parametrize(("own", "other"), [("write", "hand"), ("shell", "hand"), ("shell", "bob")])


@BOTH_WAYS
@pytest.mark.parametrize(
    ("mine", "theirs", "left"),
    [
        pytest.param(
            source(f="abc", g="abc", h="abc", i="bc"),
            source(f="abc", g="abc", h="abc", i="bc").replace("g(key)", "g(key, more)"),
            START.replace("g(key)", "g(key, more)"),
            id="its header gains a parameter",
        ),
        pytest.param(
            source(f="abc", g="bca", h="abc", i="bc"),
            source(f="abc", g="xbca", h="abc", i="bc"),
            source(f="abc", g="xbc", h="abc", i="bc"),
            id="a line is added above it",
        ),
        pytest.param(
            source(f="abc", g="bac", h="abc", i="bc"),
            source(f="abc", g="bac", new="bac", h="abc", i="bc"),
            source(f="abc", g="bc", new="bac", h="abc", i="bc"),
            id="its block is copied",
        ),
        pytest.param(
            source(f="abc", g="bc", h="ab", i="bc"),
            source(f="abc", g="bc", h="xab", i="bc"),
            source(f="abc", g="bc", h="xabc", i="bc"),
            id="a line is added above its gap",
        ),
        pytest.param(
            source(f="abc", g="bc", h="ac", i="bc"),
            source(f="abc", g="bc", h="ax", i="bc"),
            source(f="abc", g="bc", h="abx", i="bc"),
            id="a neighbour of its gap is changed",
        ),
    ],
)
def test_work_that_nobody_has_touched_is_taken_back(file, person, claude, change, own, other, mine, theirs, left):
    start(file, START, person)
    change(own, mine)
    change(other, theirs)
    person.call("undo", by=claude.session, shell=True)
    assert file.read_text() == left


@BOTH_WAYS
@pytest.mark.parametrize("body", ["c", "b", "ac", "xbc"])
def test_where_two_blocks_have_changed_places_no_duplicate_is_changed(
    file, person, claude, entries, change, own, other, body
):
    between = {"m": "pq", "n": "rs"}
    start(file, source(f="abc", **between, g="bc", h="bc"), person)
    change(own, source(f="abc", **between, g=body, h="bc"))
    change(other, theirs := source(g=body, **between, f="abc", h="bc"))
    assert [entry["wipedOutBy"] for entry in entries(by=claude.session)] == [None]
    with refused("E_UNDO_STALE"):
        person.call("undo", by=claude.session, shell=True)
    assert file.read_text() == theirs


def test_a_removal_that_its_author_took_back_leaves_nothing_to_undo(file, person, claude, change):
    start(file, START, person)
    change("write", START.replace("    a(key)\n", "", 1))
    change("write", START)
    change("hand", theirs := source(f="xaybc", g="bc", h="abc", i="bc"))
    with refused("E_NOTHING_TO_UNDO"):
        person.call("undo", by=claude.session)
    assert file.read_text() == theirs


def test_work_that_was_stashed_and_popped_is_taken_back(file, root, person, claude, entries, change):
    start(file, START, person)
    change("write", source(f="abc", g="bxc", h="abc", i="bc"))
    git(root, "stash"), entries()
    change("bob", source(f="abc", g="bc", h="abc", i="bcy"))
    change("hand", source(f="abc", g="bxc", h="abc", i="bcy"))
    person.call("undo", by=claude.session)
    assert file.read_text() == source(f="abc", g="bc", h="abc", i="bcy")


def test_a_look_alike_between_two_changes_is_not_their_authors(file, person, change):
    start(file, START, person)
    change("shell", source(f="abc", g="bc", h="xby", i="bc").replace("def h", "def renamed"))
    lines = person.call("blame", path="a.txt").details["lines"]
    assert [line["line"] for line in lines if line["id"]] == [10, 11, 13]


def test_a_line_that_was_staged_and_then_removed_leaves_the_index(file, root, person, claude, change):
    start(file, START, person)
    for text in (source(f="abc", g="bxc", h="abc", i="bc"), START):
        change("write", text)
        person.call("stage", by=claude.session)
        assert in_index(root, "a.txt") == text


def test_a_commands_deletion_comes_back_beside_a_line_that_an_edit_has_sent_again(file, claude, bob, change):
    start(file, "a\nb\nc\nd\n", bob)
    change("shell", "a\nc\nd\n")
    bob.read("a.txt")
    bob.edit({"path": "a.txt", "old": "c\n", "new": "c\nbob\n"})
    bob.undo(by=claude.session, shell=True)
    assert file.read_text() == "a\nb\nc\nbob\nd\n"
