"""A person keeps and undoes files, turns and agents from an editor, and is told the outcome in their own terms."""

import random

import pytest

from tests.support.claude import Claude
from tests.support.editors import Editor
from tests.support.git import git
from tests.support.reviewer import Reviewer
from tests.support.wire import Refused, refused
from tests.workspace.texts import numbered_lines

TEXT = numbered_lines(20)


@pytest.fixture
def two_turns(file, claude):
    """The second rewrites a line of the first, and removes another that the first added."""
    claude.hook("UserPromptSubmit")
    claude.edit("a.txt", "line 2\n", "first\n")
    claude.edit("a.txt", "line 9\n", "line 9\nhelper\n")
    after_first = file.read_text()
    claude.hook("UserPromptSubmit")
    claude.edit("a.txt", "first\n", "second\n")
    claude.edit("a.txt", "helper\n", "")
    return after_first


def test_undoing_a_turn_gives_the_files_as_the_turn_before_left_them(file, you, claude, two_turns):
    [hunk] = you.hunks()
    assert (hunk["turns"], you.before(turn=2), you.before()) == ([1, 2], two_turns, TEXT)
    outcome = you.run("undo", sessions=[claude.session], turn=2)
    assert (outcome["done"], outcome["left"]) == (f"Undid the changes by {claude.session} in turn 2 in a.txt.", [])
    assert file.read_text() == two_turns


def test_each_turn_has_its_own_share_of_a_file(you, two_turns):
    [file] = you.files()
    assert [(share["turn"], share["added"], share["removed"]) for share in file["shares"]] == [(1, 0, 1), (2, 1, 2)]


def test_a_turn_that_a_later_one_rests_on_is_left_with_the_reason(file, you, claude, two_turns):
    outcome = you.run("undo", turn=1)
    assert outcome["left"] == [f"Not undone in a.txt: {claude.session} in turn 2 changed the same lines afterwards."]
    assert "second\n" in file.read_text()


def test_keeping_a_turn_leaves_the_later_one_to_review(you, two_turns):
    you.run("keep", turn=1)
    assert [(hunk["turns"], hunk["removedLines"]) for hunk in you.hunks()] == [([2], ["first"]), ([2], ["helper"])]


def test_what_was_kept_is_undone_only_when_asked_for(file, you, claude, two_turns):
    you.run("keep")
    assert you.run("undo", sessions=[claude.session])["entries"] == []
    you.run("undo", sessions=[claude.session], turn=2, kept=True)
    assert file.read_text() == two_turns


def test_a_hunk_that_was_committed_after_it_was_listed_is_not_undone(root, file, you, claude):
    claude.edit("a.txt", "line 2\n", "two\n")
    [hunk] = you.hunks()
    git(root, "commit", "-am", "two")
    outcome = you.run("undo", hunks=[hunk["id"]])
    assert (outcome["entries"], file.read_text()) == ([], TEXT.replace("line 2\n", "two\n"))
    assert "committed" in outcome["left"][0]


def test_one_undo_reaches_saved_and_unsaved_files_and_so_does_its_redo(daemon, root, file, put, you, alice):
    others = [put(name, TEXT) for name in ("b.txt", "c.txt")]
    alice.call("search", pattern="line 5")
    alice.edit({"glob": "*.txt", "old": "line 5\n", "new": "five\n", "all": True})
    changed = file.read_text()
    with Editor(daemon, root) as editor:
        editor.open("a.txt")
        editor.type("a.txt", 0, "typed\n")
        undo = you.run("undo", sessions=[alice.name])
        assert (undo["done"], undo["left"]) == (f"Undid the changes by {alice.name} in a.txt, b.txt and c.txt.", [])
        assert [editor.texts["a.txt"], *(each.read_text() for each in others)] == ["typed\n" + TEXT, TEXT, TEXT]
        assert (you.hunks(), you.timeline()[-1]["undone"]) == ([], True)

        assert you.run("undo", entries=undo["entries"])["done"] == "Redid the changes in a.txt, b.txt and c.txt."
        assert [editor.texts["a.txt"], others[0].read_text(), len(you.hunks())] == ["typed\n" + changed, changed, 3]


def test_an_undo_does_what_it_can_and_says_why_it_left_the_rest(daemon, root, file, put, you, alice, bob):
    locked = put("locked.txt", TEXT)
    alice.read("a.txt")
    alice.edit(*({"path": "a.txt", "old": f"line {n}\n", "new": f"new {n}\nmore {n}\n"} for n in (2, 8, 14)))
    alice.change("line 1", "one", path="locked.txt")
    alice.write("new.txt", "made\n")
    bob.change("new 8", "bob")
    locked.chmod(0o444)
    with Editor(daemon, root) as editor:
        editor.open("new.txt")
        editor.type("new.txt", 0, "typed\n")
        outcome = you.run("undo", sessions=[alice.name])
    assert sorted(outcome["left"]) == [
        f"Not undone in a.txt: {bob.name} changed the same lines afterwards.",
        "Not undone in locked.txt: locked.txt is read-only.",
        "Not undone in new.txt: you changed the file afterwards.",
    ]
    assert file.read_text() == TEXT.replace("line 8\n", "bob\nmore 8\n")


def test_the_text_to_compare_with_has_a_blocked_hunks_old_lines(file, you, alice, bob):
    alice.change("line 2", "one", "two", "three")
    bob.change("two", "bob")
    assert you.before(sessions=[alice.name]) == TEXT.replace("line 2\n", "line 2\nbob\n")


def test_an_undo_and_its_redo_wipe_out_no_earlier_work(file, you, alice, bob):
    alice.change("line 2", "alice")
    bob.change("alice", "bob")
    you.run("undo", entries=you.run("undo", sessions=[bob.name])["entries"])
    assert [(entry["undone"], entry["wipedOutBy"]) for entry in you.timeline()[-2:]] == [(False, None)] * 2


def test_the_timeline_calls_the_person_you_and_an_undo_of_an_undo_a_redo(file, you, alice, entries):
    alice.change("line 2", "two")
    you.run("undo", entries=you.run("undo")["entries"])
    told = [(entry["author"], entry["role"], entry["undone"]) for entry in you.timeline()]
    assert told == [("you", "redo", False), ("you", "undo", True), (alice.name, "change", False)]
    assert entries()[0]["session"] == "the user"


def test_work_that_a_checkout_wiped_out_is_brought_back_from_the_timeline(daemon, root, file, you, alice):
    alice.change("line 2", "two")
    rash = Claude(daemon, root, is_direct=True)
    rash.begin("Bash", command="git checkout .")  # The guard stops it once.
    rash.run("git checkout .")
    checkout, edit = you.timeline()
    assert edit["wipedOutByAuthor"] == rash.session
    you.run("undo", entries=[checkout["id"]])
    assert [hunk["session"] for hunk in you.hunks()] == [alice.name]


def test_an_entry_is_compared_as_it_was_then_even_once_undone(file, person, alice, bob):
    entry = alice.change("line 2", "two")
    bob.change("line 1", "one")
    person.undo(id=entry)
    [diff] = person.call("diff", id=entry, texts=True).details["files"]
    assert (diff["before"], diff["after"]) == (TEXT, TEXT.replace("line 2\n", "two\n"))


def test_files_are_named_as_the_editor_spells_its_folder(daemon, root, file, alice):
    (link := root.parent / "link é").symlink_to(root)
    alice.change("line 2", "two")
    assert [each["uri"] for each in Reviewer(daemon, link).files()] == [(link / "a.txt").as_uri()]


@pytest.mark.parametrize("choice", [{"session": ["x"]}, {"hunks": "x"}, {"turn": "1"}])
def test_a_choice_that_is_not_understood_changes_nothing(file, you, alice, choice):
    alice.change("line 2", "two")
    with pytest.raises(Refused, match="not valid params"):
        you.run("undo", **choice)
    assert len(you.hunks()) == 1


@pytest.mark.parametrize("field", ["hunks", "entries", "sessions", "paths"])
def test_an_empty_list_chooses_nothing(file, you, alice, field):
    alice.change("line 2", "two")
    you.run("keep", **{field: []})
    you.run("undo", **{field: []})
    assert len(you.hunks()) == 1


def test_no_agent_may_pass_for_the_person(daemon, root):
    with refused("E_BAD_SHAPE", "another name"):
        daemon.connect(root, session="the user")


@pytest.mark.parametrize("seed", range(4))
def test_in_any_order_hunks_are_undone_and_redone_exactly_and_none_drops_out_of_view(file, you, alice, bob, seed):
    draw = random.Random(seed)
    for step in range(12):
        agent = draw.choice([alice, bob])
        anchors = agent.read("a.txt").anchors
        first = draw.randrange(len(anchors) - 1)
        lines = [f"step {step}.{index}" for index in range(draw.randrange(4))]
        agent.replace("a.txt", anchors[first], anchors[first + draw.randrange(2)], lines)

    def undoable():
        return [hunk for hunk in you.hunks() if not hunk["isBlocked"]]

    while hunks := undoable():
        text = file.read_text()
        undo = you.run("undo", hunks=[draw.choice(hunks)["id"]])
        assert (undo["left"], file.read_text() != text) == ([], True)
        redo = you.run("undo", entries=undo["entries"])
        assert (file.read_text(), undoable()) == (text, hunks)
        you.run("undo", entries=redo["entries"])
    assert (file.read_text() == TEXT) == (you.hunks() == [])
