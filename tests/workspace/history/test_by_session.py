"""One session's work: listed, summed, blamed, staged and taken back."""

import subprocess

import pytest

from hashline_server.system.store.history import PAGE_ROWS
from tests.client.rigs import Shell
from tests.support.git import git, in_index
from tests.support.wire import refused
from tests.workspace.texts import numbered_lines

TEXT = numbered_lines(20)


def tree(root):
    return {str(path.relative_to(root)): path.read_bytes() for path in root.rglob("*.txt")}


@pytest.fixture
def busy(file, put, root, alice, bob):
    """Both have worked in a.txt, and alice has made, renamed and deleted files. Gives the tree with only bob's work."""
    put("old.txt", "one\ntwo\n"), put("doomed.txt", "doomed\n")
    git(root, "add", "."), git(root, "commit", "-m", "two")
    only_bobs = tree(root) | {"a.txt": TEXT.replace("line 3\n", "bob\n").encode()}
    alice.change("line 2", "alice 1")
    bob.change("line 3", "bob")
    alice.change("alice 1", "alice 2", "alice 3")
    alice.change("line 10")
    alice.write("deep/new.txt", "new\n")
    alice.change("new", "newer", path="deep/new.txt")
    alice.change("one", "1", path="old.txt")
    alice.edit({"op": "rename", "path": "old.txt", "dest_path": "renamed.txt"})
    alice.change("two", "2", path="renamed.txt")
    alice.change("doomed", "more doomed", path="doomed.txt")
    alice.edit({"op": "delete", "path": "doomed.txt"})
    alice.undo(id=alice.change("line 15", "a whim"))
    return only_bobs


def test_undo_leaves_exactly_the_others_work_and_can_itself_be_undone(busy, root, person, alice, entries):
    before = tree(root)
    assert "Dry run" in person.call("undo", by=alice.name, dry_run=True).text
    assert tree(root) == before
    undo = person.call("undo", by=alice.name).details
    assert (tree(root), (root / "deep").exists()) == (busy, False)
    assert entries()[0]["undoesAll"] == undo["undone"]
    assert [entry["undone"] for entry in entries(by=alice.name) if not entry["undoes"]] == [True] * 11
    person.undo(id=undo["editId"])
    assert tree(root) == before
    person.call("undo", by=alice.name)
    assert tree(root) == busy


def test_diff_is_the_patch_from_the_tree_without_that_work(busy, root, person, alice):
    patch = person.call("diff", by=alice.name).details["patch"]
    assert not any(word in patch for word in ("alice 1", "whim", "+bob", "more doomed"))
    subprocess.run(["git", "apply", "--reverse"], cwd=root, input=patch.encode(), check=True)
    assert tree(root) == busy


def test_stage_puts_only_that_work_in_the_index_and_twice_is_once(busy, root, person, alice):
    before = tree(root)
    assert len(person.call("stage", by=alice.name).details["paths"]) == 5
    assert person.call("stage", by=alice.name).details["paths"] == []
    assert in_index(root, "a.txt") == TEXT.replace("line 2\n", "alice 2\nalice 3\n").replace("line 10\n", "")
    names = ["deep/new.txt", "renamed.txt", "old.txt", "doomed.txt"]
    assert [in_index(root, name) for name in names] == ["newer\n", "1\n2\n", None, None]
    assert tree(root) == before


def test_blame_follows_lines_through_renames_and_passes_over_undos(busy, file, person, alice, bob):
    file.write_text(file.read_text().replace("line 20", "by hand"))
    lines = person.call("blame", path="a.txt").details["lines"]
    known = {line["line"]: line["session"] or line["kind"] for line in lines if line["id"]}
    assert known == {2: alice.name, 3: alice.name, 4: bob.name, 20: "outside"}
    for name in ("renamed.txt", "deep/new.txt"):
        assert {line["session"] for line in person.call("blame", path=name).details["lines"]} == {alice.name}


def test_since_and_path_narrow_it(file, put, person, alice):
    alice.change("line 1", "early")
    first = alice.change("line 5", "late")
    alice.write("b.txt", "b\n")
    assert "+early" not in person.call("diff", by=alice.name, since=first).details["patch"]
    person.call("undo", by=alice.name, since=first, path="a.txt")
    assert (file.read_text(), file.with_name("b.txt").exists()) == (TEXT.replace("line 1\n", "early\n"), True)


def test_what_blocks_is_named_and_partial_takes_the_rest(file, person, alice, bob):
    blocked, free = alice.change("line 2", "alice"), alice.change("line 9", "free")
    blocker = bob.change("alice", "alice and bob")
    with refused("E_UNDO_STALE", f"{blocked} (by {alice.name}) stays") as caught:
        person.call("undo", by=alice.name)
    assert (blocker in caught.value.text, "free" in file.read_text()) == (True, True)
    patch = person.call("diff", by=alice.name).details["patch"]
    assert ("+alice\n" in patch, "bob" in patch) == (True, False)
    details = person.call("undo", by=alice.name, partial=True).details
    assert (details["undone"], [each["id"] for each in details["blocked"]]) == ([free], [blocked])
    assert file.read_text() == TEXT.replace("line 2\n", "alice and bob\n")


def test_a_line_that_someone_has_moved_to_another_file_is_not_wiped_out(file, put, person, alice, bob):
    put("b.txt", "b\n")
    alice.change("line 2", "line 2", "alice")
    [anchor] = bob.call("search", pattern="alice").anchors
    bob.edit({"op": "move", "path": "a.txt", "first": anchor, "dest_path": "b.txt", "after": "$"})
    with refused("E_UNDO_STALE", bob.name):
        person.call("undo", by=alice.name)


def test_work_that_a_checkout_wiped_out_is_listed_so_and_passed_over(file, root, person, alice, entries):
    wiped = [alice.change("line 2", "one"), alice.change("one", "two"), alice.change("line 9")]
    git(root, "checkout", "--", "a.txt")
    [checkout] = entries(by="outside")
    standing = alice.change("line 5", "later")
    assert {each["id"]: each["wipedOutBy"] for each in entries(by=alice.name)} == {
        **dict.fromkeys(wiped, checkout["id"]),
        standing: None,
    }
    assert person.call("undo", by=alice.name).details["undone"] == [standing]
    person.undo(id=checkout["id"])
    assert not any(each["wipedOutBy"] for each in entries(by=alice.name))
    person.call("undo", by=alice.name)
    assert file.read_text() == TEXT


def test_work_that_rests_on_anothers_is_not_staged(file, root, person, alice, bob):
    bob.change("line 2", "bob")
    alice.change("bob", "bob and alice")
    with refused("E_UNDO_STALE", "Nothing was staged"):
        person.call("stage", by=alice.name)
    person.call("stage", by=bob.name)
    person.call("stage", by=alice.name)
    assert in_index(root, "a.txt") == file.read_text()


def test_stage_goes_on_from_a_commit_and_through_gits_filters(file, put, root, person, alice, bob):
    put(".gitattributes", "*.txt text eol=crlf\n")
    file.write_bytes(TEXT.replace("\n", "\r\n").encode())
    alice.change("line 2", "first")
    git(root, "commit", "-am", "two")
    alice.change("first", "second"), bob.change("line 3", "bob")
    person.call("stage", by=alice.name)
    assert in_index(root, "a.txt") == TEXT.replace("line 2\n", "second\n")


def test_many_files_are_staged_as_git_would_add_each(file, put, root, person, alice):
    put(".gitattributes", "*.crlf text eol=crlf\n*.raw -text\n*.named filter=named\n")
    git(root, "config", "filter.named.clean", "echo %f; cat")
    names = [f"-{number} é.{kind}" for number in range(3) for kind in ("crlf", "raw", "named")]
    for name in names:
        alice.write(name, f"{name}\r\n")
    person.call("stage", by=alice.name)
    staged = [in_index(root, name) for name in names]
    git(root, "add", "--renormalize", ".")
    assert staged == [in_index(root, name) for name in names]
    assert staged[3:6] == ["-1 é.crlf\n", "-1 é.raw\r\n", "-1 é.named\n-1 é.named\r\n"]


@pytest.mark.parametrize("method", ["history", "diff", "undo", "stage"])
def test_an_unknown_session_or_id_gets_the_near_names(file, person, alice, method):
    edit_id = alice.change("line 2", "alice")
    with refused("E_NOTHING_TO_UNDO" if method == "undo" else "E_NOT_FOUND", f"Did you mean {alice.name}"):
        person.call(method, by=alice.name.replace("alice", "alise"))
    with refused("E_NOTHING_TO_UNDO", f"Did you mean {edit_id}"):
        person.call(method, by=alice.name, since=edit_id[:-1])


def test_commands_say_what_is_missing(daemon, root, file, claude):
    hashline = Shell(daemon, root)
    claude.run("echo more >> a.txt")
    assert hashline("stage").code == 2
    assert "(echo). A person may have saved" in hashline("undo", "--by", claude.session).text
    assert hashline("history", "--by", claude.session, "--turn", "9").text.strip() == "No edits in turn 9."


def test_commands_print_all_of_a_long_result(daemon, root, file, alice):
    hashline, long = Shell(daemon, root), numbered_lines(3000)
    alice.write("long.txt", long)
    assert hashline("diff", "--by", alice.name).text.count("\n+line") == 3000
    rows = hashline("blame", "long.txt").text.splitlines()
    assert [row.partition(") ")[2] for row in rows] == long.splitlines()
    assert alice.name in rows[-1]
    ids = [alice.change("line 2", "one"), alice.change("line 4", "two")]
    assert (hashline("undo", "--ids", ",".join(ids)).code, file.read_text()) == (0, TEXT)


def test_a_session_longer_than_a_page_of_the_store_is_listed_reviewed_and_undone_whole(put, alice, person, entries):
    count = 2 * PAGE_ROWS
    file = put("long.txt", before := numbered_lines(2 * count))
    ids = [alice.replace("long.txt", at, at, ["new"]).details["editId"] for at in alice.read("long.txt").anchors[::2]]
    assert [entry["id"] for entry in entries()] == ids[::-1]
    assert [hunk["entries"] for hunk in person.call("review").details["hunks"]] == [[each] for each in ids]
    person.call("undo", by=alice.name)
    assert (len(ids), file.read_text()) == (count, before)
