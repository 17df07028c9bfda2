"""What a person has not yet reviewed, as hunks that can each be kept or undone."""

import pytest

from tests.support.editors import Editor
from tests.support.wire import refused
from tests.workspace.texts import numbered_lines

TEXT = numbered_lines(20)


@pytest.fixture
def hunks(person):
    return lambda **params: person.call("review", **params).details["hunks"]


def places(hunks):
    return [(run["first"], run["last"]) for hunk in hunks for run in hunk["ranges"]]


def test_hunks_are_the_net_change_where_it_stands_now(file, alice, bob, hunks):
    first = alice.change("line 15", "one")
    second = alice.change("one", "two", "three")
    alice.change("line 8")
    alice.change("line 4", "line 4", "a whim"), alice.change("a whim")
    bob.change("line 1", "bob", "bob too")
    found = hunks()
    assert places(found) == [(1, 2), (9, 8), (15, 16)]
    assert [hunk["session"] for hunk in found] == [bob.name, alice.name, alice.name]
    assert (found[2]["entries"], found[2]["removedLines"]) == ([first, second], ["line 15"])


def test_one_hunk_of_a_batch_is_undone_another_kept_and_the_rest_stays(file, person, alice, hunks, entries):
    alice.read("a.txt")
    alice.edit(*({"path": "a.txt", "old": f"line {number}\n", "new": f"new {number}\n"} for number in (3, 7, 12)))
    top, middle, bottom = hunks()
    undo = person.call("undo", hunks=[middle["id"]]).details
    person.call("keep", hunks=[top["id"]])
    assert (hunks(), "line 7\n" in file.read_text()) == ([bottom], True)
    person.undo(id=undo["editId"])
    assert hunks() == [middle, bottom]
    person.call("undo", hunks=[middle["id"]])
    person.call("undo", by=alice.name)
    assert (hunks(), file.read_text(), entries(by=alice.name)[0]["undone"]) == ([], TEXT, True)


def test_after_a_keep_only_what_is_new_shows_and_is_undone(file, person, alice, hunks):
    alice.write("new.txt", "one\ntwo\n")
    [created] = hunks()
    person.call("keep", hunks=[created["id"]])
    alice.change("two", "2", path="new.txt")
    [hunk] = hunks()
    person.call("undo", hunks=[hunk["id"]])
    assert (created["action"], places([hunk])) == ("created", [(2, 2)])
    assert (file.with_name("new.txt").read_text(), hunks()) == ("one\ntwo\n", [])


def test_hunks_follow_a_rename_and_files_come_and_go(file, put, person, alice, hunks):
    doomed = put("doomed.txt", "x\n")
    alice.change("line 2", "two")
    alice.edit({"op": "rename", "path": "a.txt", "dest_path": "b.txt"})
    alice.edit({"op": "delete", "path": "doomed.txt", "overwrite": True})
    assert [hunk["action"] for hunk in hunks()] == ["renamed", "edited", "deleted"]
    person.call("undo", hunks=[hunks(path="b.txt")[1]["id"]])
    assert file.with_name("b.txt").read_text() == TEXT
    alice.change("line 5", "five", path="b.txt")
    person.call("undo", hunks=[hunk["id"] for hunk in hunks()])
    assert (file.read_text(), doomed.read_text(), hunks()) == (TEXT, "x\n", [])


def test_a_hunk_that_another_has_changed_inside_can_be_kept_but_not_undone(file, person, alice, bob, hunks):
    alice.change("line 2", "one", "two", "three")
    blocker = bob.change("two", "bob")
    [hunk] = hunks(by=alice.name)
    assert (places([hunk]), hunk["isBlocked"]) == ([(2, 2), (4, 4)], True)
    with refused("E_UNDO_STALE", blocker):
        person.call("undo", hunks=[hunk["id"]])
    person.call("keep", hunks=[hunk["id"]])
    assert hunks(by=alice.name) == []


def test_hunks_move_with_unsaved_typing_and_are_undone_in_the_buffer(daemon, root, file, claude, person, hunks):
    claude.edit("a.txt", "line 5\n", "five\n")
    editor = Editor(daemon, root)
    editor.open("a.txt")
    editor.type("a.txt", 0, "typed\n")
    [hunk] = hunks()
    person.call("undo", hunks=[hunk["id"]])
    assert (places([hunk]), hunk["kind"], editor.texts["a.txt"]) == ([(6, 6)], "host", "typed\n" + TEXT)
    editor.quit()


def test_a_file_still_shows_its_hunks_once_its_rename_is_kept(file, person, alice, hunks):
    alice.change("line 2", "two")
    alice.edit({"op": "rename", "path": "a.txt", "dest_path": "b.txt"})
    person.call("keep", hunks=[hunks()[0]["id"]])
    assert places(hunks(path="b.txt")) == [(2, 2)]


def test_a_rename_is_undone_together_with_some_of_an_earlier_batch(file, person, alice, hunks):
    alice.read("a.txt")
    alice.edit(*({"path": "a.txt", "old": f"line {number}\n", "new": "new\n"} for number in (3, 7)))
    alice.edit({"op": "rename", "path": "a.txt", "dest_path": "b.txt"})
    person.call("undo", hunks=[hunk["id"] for hunk in hunks()[:2]])
    assert file.read_text() == TEXT.replace("line 7\n", "new\n")
    assert places(hunks()) == [(7, 7)]


def test_a_rename_that_is_undone_apart_from_its_batch_leaves_the_review(file, person, alice, hunks):
    alice.edit({"op": "rename", "path": "a.txt", "dest_path": "b.txt"}, {"op": "create", "path": "c", "content": ""})
    person.call("undo", hunks=[hunks(path="b.txt")[0]["id"]])
    assert [hunk["action"] for hunk in hunks()] == ["created"]


@pytest.mark.parametrize("new", [["shorter"], []])
def test_what_an_agent_removed_stays_in_view_when_another_rewrites_what_it_left(file, alice, bob, hunks, new):
    alice.read("a.txt")
    alice.edit({"path": "a.txt", "old": "line 4\nline 5\nline 6\n", "new": "short\n"})
    bob.change("short", *new)
    [hunk] = hunks(by=alice.name)
    assert (places([hunk]), hunk["removedLines"], hunk["isBlocked"]) == ([(4, 3)], ["line 4", "line 5", "line 6"], True)


def test_a_new_file_is_not_its_makers_where_another_has_written(file, alice, bob, hunks):
    alice.write("new.txt", "one\ntwo\nthree\n")
    bob.change("two", "bob", path="new.txt")
    [hunk] = hunks(by=alice.name)
    assert (places([hunk]), hunk["isBlocked"]) == ([(1, 1), (3, 3)], True)


@pytest.mark.parametrize("text", ["one\ntwo", "one\r\ntwo\r\n", "\ufeffone\ntwo\n"])
def test_an_appended_line_is_the_whole_hunk_however_the_file_ends(put, alice, hunks, text):
    put("b.txt", text)
    alice.edit({"op": "insert", "path": "b.txt", "after": "$", "lines": ["three"]})
    assert [(places([hunk]), hunk["removedLines"]) for hunk in hunks()] == [([(3, 3)], [])]


def test_an_id_that_names_no_hunk_is_refused(file, person, alice):
    with refused("E_NOTHING_TO_UNDO"):
        person.call("keep", hunks=[alice.change("line 2", "two") + ".0.7"])


def test_work_that_another_agent_has_wholly_rewritten_is_in_the_review_as_it_is_in_the_diff(file, person, alice, bob):
    anchor = alice.read("a.txt").anchor_of("line 5")
    alice.edit({"op": "insert", "path": "a.txt", "after": anchor, "lines": ["alice"]})
    bob.change("alice", "bob")

    assert "+alice" in person.call("diff", by=alice.name).text
    assert [hunk["isBlocked"] for hunk in person.call("review", by=alice.name).details["hunks"]] == [True]
