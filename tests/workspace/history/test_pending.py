"""A commit settles what it holds, and the review never hides an agent's work that no commit holds."""

import pytest

from tests.support.claude import Claude
from tests.support.git import git, in_index
from tests.support.wire import refused
from tests.workspace.texts import numbered_lines

TEXT = numbered_lines(20)


@pytest.fixture
def hunks(person):
    return lambda **params: person.call("review", **params).details["hunks"]


def places(hunks):
    return [(run["first"], run["last"]) for hunk in hunks for run in hunk["ranges"]]


def test_committed_work_leaves_the_views_unless_it_is_asked_for(file, root, person, alice, hunks):
    alice.write("new.txt", "one\ntwo\n"), alice.change("line 2", "two")
    git(root, "add", "."), git(root, "commit", "-m", "two")
    assert (hunks(), person.call("diff", by=alice.name).details["files"]) == ([], [])
    alice.change("two", "2", path="new.txt")
    assert [(hunk["action"], hunk["removedLines"]) for hunk in hunks()] == [("edited", ["two"])]
    assert "--committed" in person.call("undo", by=alice.name).text
    assert (root / "new.txt").read_text() == "one\ntwo\n"
    assert len(person.call("diff", by=alice.name, committed=True).details["files"]) == 2
    person.call("undo", by=alice.name, committed=True)
    assert (file.read_text(), (root / "new.txt").exists()) == (TEXT, False)


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_commit_of_one_agents_work_leaves_its_neighbours_pending(file, root, person, alice, bob, hunks, ending):
    git(root, "config", "core.autocrlf", "true" if ending == "\r\n" else "false")
    file.write_bytes(TEXT.replace("\n", ending).encode())
    alice.change("line 5", "alice"), bob.change("line 6", "bob"), alice.change("line 7")
    person.call("stage", by=alice.name)
    git(root, "commit", "-m", "two")
    assert [(hunk["session"], hunk["removedLines"]) for hunk in hunks()] == [(bob.name, ["line 6"])]


def test_work_is_pending_again_when_its_commit_is_taken_back(file, root, alice, hunks):
    alice.change("line 2", "two")
    git(root, "commit", "-am", "two")
    assert hunks() == []
    git(root, "reset", "HEAD~")
    assert places(hunks()) == [(2, 2)]


def test_work_beside_changes_older_than_the_history_is_staged_without_them(file, root, person, alice, hunks):
    file.write_text(TEXT.replace("line 5\n", "mine\n"))
    alice.change("mine", "above", "mine", "below")
    person.call("stage", by=alice.name)
    assert in_index(root, "a.txt") == TEXT.replace("line 5\n", "above\nline 5\nbelow\n")
    git(root, "commit", "-m", "two")
    assert hunks() == []


def test_a_file_that_git_filters_is_settled_by_its_commit(file, put, root, alice, hunks):
    put(".gitattributes", "a.txt filter=upper\n")
    git(root, "config", "filter.upper.clean", "tr a-z A-Z")
    alice.change("line 2", "two")
    git(root, "add", "."), git(root, "commit", "-m", "two")
    assert hunks() == []


def test_what_a_person_has_reworded_is_reviewed_and_staged_as_it_stands(file, root, person, alice, bob, hunks):
    alice.change("line 2", "one()", "two()", "three()", "four()")
    file.write_text(file.read_text().replace("one()\n", "").replace("three()", "THREE()"))
    bob.change(r"two\(\)", "bob()")
    assert places(hunks(by=alice.name)) == [(3, 4)]
    assert bob.name in person.call("stage", by=alice.name).text
    assert in_index(root, "a.txt") == TEXT.replace("line 2\n", "two()\nTHREE()\nfour()\n")


def test_an_agents_undo_of_kept_work_is_reviewed_and_a_keep_can_be_taken_back(file, person, alice, hunks):
    edit = alice.change("line 2", "two")
    [hunk] = hunks()
    person.call("keep", hunks=[hunk["id"]])
    person.call("unkeep", hunks=[hunk["id"]])
    assert hunks() == [hunk]
    person.call("keep", hunks=[hunk["id"]])
    alice.undo(id=edit)
    assert [(each["session"], each["removedLines"]) for each in hunks()] == [(alice.name, ["two"])]


@pytest.mark.parametrize(
    "command",
    [
        "mv a.txt b.txt",
        "git mv a.txt b.txt",
        "git mv a.txt b.txt && echo more >> b.txt",
        "mv a.txt b.txt && git add -N b.txt",
    ],
)
@pytest.mark.parametrize("by_an_agent", [False, True])
def test_a_file_keeps_its_history_when_anyone_renames_it(file, person, alice, claude, hunks, command, by_an_agent):
    alice.change("line 2", "two")
    claude.run(command) if by_an_agent else claude.shell(command)
    renamed = file.with_name("b.txt")
    assert [(hunk["path"], hunk["added"]) for hunk in hunks(by=alice.name)] == [(str(renamed), 1)]
    assert person.call("blame", path="b.txt").details["lines"][1]["session"] == alice.name
    person.call("undo", by=alice.name)
    assert renamed.read_text().removesuffix("more\n") == TEXT


def test_a_folder_that_a_person_has_renamed_keeps_its_files_history(file, root, person, alice):
    alice.write("old/deep/b.txt", "one\n")
    (root / "old").rename(root / "new")
    person.call("undo", by=alice.name)
    assert not list(root.rglob("b.txt"))


def test_a_file_that_only_resembles_a_deleted_one_is_not_taken_for_it(file, put, person, alice, entries):
    alice.change("line 2", "two")
    copy = put("copy.txt", file.read_text().replace("line 9", "line 0"))
    file.unlink()
    person.undo(id=entries()[0]["id"])
    assert (file.exists(), copy.exists()) == (True, True)


def test_a_change_during_two_commands_has_both_as_candidates_until_assigned(daemon, root, file, claude, person, hunks):
    other = Claude(daemon, root, is_direct=True)
    _, end = other.begin("Bash", command="pytest")
    claude.run("sed -i s/line.3/three/ a.txt")
    end()
    [hunk] = hunks(by=other.session)
    [entry] = hunk["entries"]
    assert hunk["candidates"] == sorted([claude.session, other.session])
    with refused("E_NOTHING_TO_UNDO", entry):
        person.call("undo", by=claude.session, shell=True)
    assert entry in person.call("stage", by=claude.session).text
    person.call("assign", id=entry, to=claude.session[-6:])
    assert [(each["session"], each["candidates"]) for each in hunks()] == [(claude.session, [])]
    person.call("assign", id=entry, to="me")
    assert hunks() == []


def test_an_edit_through_our_own_tools_cannot_be_assigned(file, person, alice):
    with refused("E_BAD_SHAPE", "cannot be assigned"):
        person.call("assign", id=alice.change("line 2", "two"), to="me")


@pytest.mark.parametrize("restart", [False, True])
def test_an_edit_of_an_ignored_file_is_undone_around_a_later_change(own_daemon, root, file, put, restart):
    ignored, agent = put("built/a.txt", TEXT), own_daemon.connect(root, session="s")
    anchor = agent.read("built/a.txt").anchors[4]
    agent.replace("built/a.txt", anchor, anchor, ["five"])
    if restart:
        own_daemon.restart()
    ignored.write_text("top\n" + ignored.read_text())
    own_daemon.connect(root, session="s").undo("built/a.txt")
    assert ignored.read_text() == "top\n" + TEXT


def test_forgetting_one_file_leaves_the_rest_of_its_entry_undoable(file, put, person, alice, entries):
    other = put("b.txt", TEXT)
    alice.call("search", pattern="line 5")
    edit = alice.edit({"glob": "*.txt", "old": "line 5\n", "new": "five\n", "all": True}).details["editId"]
    person.call("forget", path="b.txt")
    assert [entry["paths"] for entry in entries()] == [[str(file)]]
    person.undo(id=edit)
    assert (file.read_text(), "five" in other.read_text()) == (TEXT, True)


def test_what_a_command_commits_is_settled_and_what_it_does_next_is_not(file, put, root, claude, hunks):
    later = put("deep/later.txt", "one\n")
    git(root, "add", "."), git(root, "commit", "-m", "two")
    claude.run("echo new > new.txt; git add new.txt; git rm -q a.txt; git commit -qm three; echo two > deep/later.txt")
    assert [hunk["path"] for hunk in hunks()] == [str(later)]


@pytest.mark.parametrize("formatted", ["call(1, 2)\n", "call(\n    1,\n    2,\n)\n"])
@pytest.mark.parametrize("was_on_disk", [False, True], ids=["only in git", "set aside and brought back"])
def test_a_line_that_was_formatted_on_its_way_into_a_commit_is_settled_and_its_rewriting_is_not(
    file, root, person, alice, bob, hunks, entries, formatted, was_on_disk
):
    alice.change("line 2", "call( 1,2 )")
    bob.change(r"call\( 1,2 \)", "call(bob)"), bob.change("line 9", "nine")
    working, committed = file.read_text(), TEXT.replace("line 2\n", formatted)
    blob = git(root, "hash-object", "-w", str(put_aside(root, committed))).strip()
    git(root, "update-index", "--cacheinfo", f"100644,{blob},a.txt")
    for text in (committed, working) if was_on_disk else ():
        file.write_text(text), entries()
    git(root, "commit", "-m", "alice")
    assert [(hunk["session"], places([hunk])) for hunk in hunks()] == [(bob.name, [(2, 2)]), (bob.name, [(9, 9)])]
    person.call("stage", by=bob.name)
    assert in_index(root, "a.txt") == working


def put_aside(root, text):
    (aside := root.parent / "aside").write_text(text)
    return aside


@pytest.mark.parametrize(
    "commands",
    [
        ["mv a.txt a.old", "echo new > a.txt"],
        ["mv a.txt t", "mv b.txt a.txt", "mv t b.txt"],
        ["rm b.txt", "mv a.txt b.txt"],
        ["mv a.txt b.txt"],
    ],
    ids="; ".join,
)
def test_files_keep_their_histories_when_an_undo_gives_them_back_names_that_others_took(
    file, put, root, person, alice, bob, claude, hunks, commands
):
    other = put("b.txt", "one\ntwo\n")
    git(root, "add", "."), git(root, "commit", "-m", "two")
    alice.change("line 2", "alice"), bob.change("two", "bob", path="b.txt")
    before = hunks()
    for command in commands:
        claude.run(command)
    undo = person.call("undo", by=claude.session, shell=True).details["editId"]
    assert hunks() == before
    person.undo(id=person.undo(id=undo).details["editId"])
    assert hunks() == before
    person.call("undo", by=[alice.name, bob.name])
    assert (file.read_text(), other.read_text(), git(root, "status", "--short")) == (TEXT, "one\ntwo\n", "")


def test_a_file_keeps_its_history_when_a_person_moves_it_over_another(file, put, alice, bob, hunks):
    other = put("b.txt", "one\ntwo\n")
    alice.change("line 2", "alice"), bob.change("two", "bob", path="b.txt")
    file.rename(other)
    assert [(hunk["session"], hunk["path"], places([hunk])) for hunk in hunks()] == [(alice.name, str(other), [(2, 2)])]


def test_a_new_file_keeps_its_author_through_a_stash_and_a_change(file, root, alice, hunks, entries):
    alice.write("new.txt", "one\ntwo\n")
    git(root, "stash", "-u"), entries()
    git(root, "commit", "--allow-empty", "-m", "two"), git(root, "stash", "pop")
    (root / "new.txt").write_text("one\ntwo\nmine\n")
    assert [(hunk["session"], hunk["action"], places([hunk])) for hunk in hunks()] == [
        (alice.name, "created", [(1, 2)])
    ]


def test_a_conversion_of_line_endings_is_staged(file, root, claude, person):
    claude.run("awk '{printf \"%s\\r\\n\", $0}' a.txt > t; cat t > a.txt; rm t")
    person.call("stage", by=claude.session)
    assert in_index(root, "a.txt") == TEXT.replace("\n", "\r\n")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_save_in_another_encoding_takes_nobodys_lines(file, root, person, alice, hunks, entries, encoding):
    alice.change("line 2", "café")
    changed = file.read_bytes()
    file.write_text(changed.decode(), encoding)
    assert places(hunks()) == [(2, 2)]
    person.call("stage", by=alice.name)
    assert in_index(root, "a.txt") == changed.decode()
    [save] = entries(by="outside")
    person.call("undo", by=alice.name)
    assert file.read_bytes() == TEXT.encode(encoding)
    person.undo(id=save["id"])
    assert file.read_bytes() == TEXT.encode()


@pytest.mark.parametrize(
    "command", ["chmod +x a.txt", "awk '{printf \"%s\\r\\n\", $0}' a.txt > t; cat t > a.txt; rm t"]
)
def test_a_new_mode_or_line_ending_is_pending_after_a_commit_without_it(file, root, claude, person, command):
    claude.run(command)
    git(root, "commit", "--allow-empty", "-m", "two")
    person.call("stage", by=claude.session)
    assert git(root, "status", "--short") == "M  a.txt\n"
