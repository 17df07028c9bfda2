"""`stage` beside commits, other people's work and git's own conversions."""

import pytest

from tests.support.git import git, in_index
from tests.support.wire import refused
from tests.workspace.texts import numbered_lines

TEXT = numbered_lines(20)


@pytest.mark.parametrize("has_more", [False, True])
def test_work_that_was_reworked_and_committed_is_not_staged_again(file, root, alice, person, has_more):
    alice.change("line 9", "line 9", "def tax():", "    rate = 1", "    return rate")
    file.write_text(file.read_text().replace("rate = 1", "rate = 2"))
    git(root, "commit", "-am", "mine")
    committed = file.read_text()
    if has_more:
        file.write_text(committed.replace("line 3\n", "three\n"))
    person.call("stage", by=alice.name)
    assert in_index(root, "a.txt") == committed


def test_staging_again_amid_brackets_repeats_none(file, root, alice, person):
    alice.change("line 9", "line 9", "}", "}")
    person.call("stage", by=alice.name)
    alice.edit({"op": "insert", "path": "a.txt", "after": alice.read("a.txt").anchors[9], "lines": ["new"]})
    person.call("stage", by=alice.name)
    assert in_index(root, "a.txt") == file.read_text()


@pytest.mark.parametrize("in_git", ["\n", "\r\n"])
@pytest.mark.parametrize("setting", ["attributes", "autocrlf"])
def test_only_the_changed_line_is_staged_where_git_evens_out_endings(file, root, put, alice, person, in_git, setting):
    put("a.txt", TEXT.replace("\n", in_git))
    git(root, "commit", "--allow-empty", "-am", "two")
    put("a.txt", TEXT.replace("\n", "\r\n").replace("line 9", "mine"))
    put(".gitattributes", "* text=auto\n") if setting == "attributes" else git(root, "config", "core.autocrlf", "true")
    alice.change("line 3", "three")
    person.call("stage", by=alice.name)
    assert in_index(root, "a.txt") == TEXT.replace("line 3\n", "three\n").replace("\n", in_git)


def test_a_new_file_is_staged_after_an_intent_to_add(file, root, alice, person):
    alice.write("new.txt", "new\n")
    git(root, "add", "-N", "new.txt")
    person.call("stage", by=alice.name)
    assert in_index(root, "new.txt") == "new\n"


def test_a_rename_is_staged_with_a_new_file_under_the_old_name(file, root, alice, person):
    alice.edit({"op": "rename", "path": "a.txt", "dest_path": "b.txt"})
    alice.write("a.txt", "shim\n")
    for _ in range(2):
        person.call("stage", by=alice.name)
        assert (in_index(root, "a.txt"), in_index(root, "b.txt")) == ("shim\n", TEXT)


@pytest.mark.parametrize(("mark", "tag"), [("--skip-worktree", "S"), ("--assume-unchanged", "h")])
def test_a_staged_file_keeps_its_mark_in_the_index(file, root, alice, person, mark, tag):
    git(root, "update-index", mark, "a.txt")
    alice.change("line 3", "three")
    person.call("stage", by=alice.name)
    assert ("three\n" in in_index(root, "a.txt"), git(root, "ls-files", "-v", "a.txt")) == (True, f"{tag} a.txt\n")


def test_no_file_is_staged_as_executable_where_git_distrusts_modes(file, root, alice, person):
    git(root, "config", "core.fileMode", "false")
    alice.write("new.txt", "new\n")
    (root / "new.txt").chmod(0o777)
    person.call("stage", by=alice.name)
    assert git(root, "ls-files", "--stage", "new.txt").startswith("100644")


def test_a_persons_line_that_an_unstaged_agent_has_rewritten_is_not_staged(file, root, person, alice, bob):
    committed = file.read_text()
    person.read("a.txt")
    file.write_text(committed.replace("line 5\n", "first by hand\nsecond by hand\n"))
    alice.change("second by hand", "alice")
    bob.change("first by hand", "bob")

    with refused("E_UNDO_STALE"):
        person.call("stage", by=alice.name)
    assert in_index(root, "a.txt") == committed

    person.call("stage", by=[alice.name, bob.name])
    assert in_index(root, "a.txt") == file.read_text()


def test_work_that_its_author_took_back_and_an_undo_restored_is_staged(file, root, person, alice):
    alice.change("line 5", "alice")
    person.undo(id=alice.change("alice", "line 5"))

    person.call("stage", by=alice.name)

    assert in_index(root, "a.txt") == TEXT.replace("line 5\n", "alice\n")


def test_a_line_that_one_agent_removed_and_another_wrote_again_is_not_staged_twice(file, root, person, alice, bob):
    alice.change("line 5")
    bob.change("line 6", "line 5", "bob")

    with refused("E_UNDO_STALE", alice.name):
        person.call("stage", by=bob.name)
    for agent in (alice, bob):
        person.call("stage", by=agent.name)

    assert in_index(root, "a.txt") == TEXT.replace("line 6\n", "bob\n")


def test_a_line_inside_another_agents_rewriting_rests_on_it(root, file, person, alice, bob):
    alice.change("line 2", "x = 2", "return x")
    bob.change("x = 2", "x = 2", "print(x)")
    with refused("E_UNDO_STALE", alice.name):
        person.call("stage", by=bob.name)
    person.call("stage", by=alice.name), person.call("stage", by=bob.name)
    assert git(root, "show", ":a.txt") == file.read_text()


def test_staging_again_takes_out_a_line_that_has_since_been_removed(root, file, person, alice):
    alice.change("line 2", "one", "DEBUG", "two")
    person.call("stage", by=alice.name)
    file.write_text(file.read_text().replace("DEBUG\n", ""))
    person.call("stage", by=alice.name)
    assert git(root, "show", ":a.txt") == file.read_text()


def test_a_script_that_has_only_undone_is_no_agent(file, person, alice, worker):
    worker("script").undo(id=alice.change("line 2", "alice"))
    listed = person.call("agents").details["agents"]
    assert [(agent["session"], agent["files"]) for agent in listed] == [(alice.name, [])]


def test_staging_again_takes_out_what_the_person_has_undone(root, file, person, alice):
    mistakes = [alice.change("line 2", "two"), alice.write("new.txt", "new\n").details["editId"]]
    alice.change("line 9", "nine")
    person.call("stage", by=alice.name)
    person.call("undo", ids=mistakes)
    person.call("stage", by=alice.name)
    assert in_index(root, "a.txt") == TEXT.replace("line 9", "nine")
    assert git(root, "status", "--short") == "M  a.txt\n"


def test_a_removal_around_another_agents_rewritten_line_leaves_no_line_over(root, file, person, alice, claude):
    alice.change("line 5", "five")
    claude.run("awk 'NR < 4 || NR > 6' a.txt > t; cat t > a.txt; rm t")
    for agents in (claude.session, [claude.session, alice.name]):
        person.call("stage", by=agents)
        assert in_index(root, "a.txt") == TEXT.replace("line 4\nline 5\nline 6\n", "")


def test_a_removal_around_a_persons_rewritten_line_leaves_no_line_over(root, file, person, claude):
    person.read("a.txt")
    file.write_text(TEXT.replace("line 5\n", "five\n"))
    claude.run("awk 'NR < 4 || NR > 6' a.txt > t; cat t > a.txt; rm t")
    person.call("stage", by=claude.session)
    assert in_index(root, "a.txt") == TEXT.replace("line 4\nline 5\nline 6\n", "")


def test_an_edit_after_a_conversion_of_line_endings_is_staged_with_the_new_ones(root, file, person, claude):
    claude.run("awk '{printf \"%s\\r\\n\", $0}' a.txt > t; cat t > a.txt; rm t")
    claude.edit("a.txt", "line 3", "three")
    person.call("stage", by=claude.session)
    assert in_index(root, "a.txt") == TEXT.replace("line 3", "three").replace("\n", "\r\n")


@pytest.mark.parametrize(
    "texts",
    [
        ["one\r\ntwo\r\nthree", "one\r\n2\nthree\n"],
        ["one\r\ntwo\r\n", "one\r\n2\n3\n", "one\r\n2\n3\n4\n"],
        ["one\ntwo\n", "one\n2\r\n3\r\n"],
    ],
)
def test_work_that_tips_a_files_main_line_ending_is_staged_byte_for_byte(root, file, put, person, claude, texts):
    put("a.txt", texts[0]), git(root, "commit", "-am", "two")
    for text in texts[1:]:
        claude.run(f"printf '{text}' > a.txt")
    person.call("stage", by=claude.session)
    assert in_index(root, "a.txt") == texts[-1]


def test_the_diff_of_a_new_file_has_only_its_makers_lines(root, file, person, alice, bob):
    alice.write("new.txt", "one\ntwo\n")
    (root / "new.txt").write_text("one\ntwo\nmine\n")
    bob.change("one", "one", "bob", path="new.txt")
    assert person.call("diff", by=alice.name).details["patch"].endswith("@@ -0,0 +1,2 @@\n+one\n+two\n")


def test_the_persons_undo_of_committed_work_is_not_staged_for_its_author(root, file, person, claude, entries):
    claude.run("echo new > new.txt; git add .; git commit -m two; sleep 0.05; touch new.txt")
    person.undo(id=entries()[0]["id"])
    person.call("stage", by=claude.session)
    assert git(root, "status", "--short") == " D new.txt\n"


@pytest.mark.parametrize("others", [[], ["b.log"]])
def test_a_file_that_goes_in_whole_is_not_named_as_left_out(file, root, put, claude, person, others):
    put(".gitignore", "*.log\n")
    claude.run(f"echo one | tee a.log {' '.join(others)}")
    claude.run("rm a.log")
    put(".gitignore", "b.log\n")
    claude.run("echo two > a.log")
    notes = person.call("stage", by=claude.session).details["notes"]
    assert in_index(root, "a.log") == "two\n"
    assert notes == [f"Left out: a change of {name}, since the history has no copy." for name in others]
