"""Formatting has no author: an agent's work stays its own, and can be staged and undone, whoever formats it."""

import pytest

from tests.client.rigs import Shell
from tests.support.git import git, in_index
from tests.support.wire import refused

CODE = "import os\nimport sys\n\nlimit = 20\nname = None\n\n\ndef last():\n    return 0\n"


@pytest.fixture
def commit(root, put, file):
    def commit(name, text):
        path = put(name, text)
        git(root, "add", "."), git(root, "commit", "-m", "more")
        return path

    return commit


@pytest.fixture
def authors(person):
    return lambda path: [line["session"] for line in person.call("blame", path=path).details["lines"]]


def rewrite(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def test_formatted_work_is_reviewed_blamed_staged_and_undone_as_it_stands(root, commit, person, alice, bob, authors):
    file = commit("a.py", CODE)
    alice.change("limit = 20", "limit=max(1,2)", path="a.py")
    bob.change("name = None", "name='b'", path="a.py")
    limit = "limit = max(\n    1,\n    2,\n)"
    rewrite(file, "limit=max(1,2)\nname='b'", f'{limit}\nname = "b"')
    hunks = [(hunk["session"], hunk["ranges"]) for hunk in person.call("review").details["hunks"]]
    assert sorted(hunks) == [(alice.name, [{"first": 4, "last": 7}]), (bob.name, [{"first": 8, "last": 8}])]
    assert authors("a.py")[2:9] == [None, *[alice.name] * 4, bob.name, None]
    person.call("stage", by=alice.name)
    assert git(root, "show", ":a.py") == CODE.replace("limit = 20", limit)
    person.call("undo", by=alice.name)
    assert file.read_text() == CODE.replace("None", '"b"')


def test_sorted_imports_keep_their_authors(commit, person, alice, bob, authors):
    file = commit("a.py", CODE)
    alice.change("import os", "import zlib", "import os", path="a.py")
    bob.change("import sys", "import sys", "import abc", path="a.py")
    rewrite(file, "zlib\nimport os\nimport sys\nimport abc", "abc\nimport os\nimport sys\nimport zlib")
    assert authors("a.py")[:4] == [bob.name, None, None, alice.name]
    person.call("undo", by=alice.name)
    assert file.read_text() == "import abc\n" + CODE


def test_a_hosts_edit_that_a_hook_formats_first_is_still_the_agents(commit, person, claude, authors):
    file = commit("a.py", CODE.replace("return 0", "return  0"))
    _, end = claude.begin("Edit", file_path=str(file), old_string="None", new_string="f( 'a' )")
    file.write_text(CODE.replace("None", 'f(\n    "a",\n)'))
    end()
    assert authors("a.py")[3:] == [None, *[claude.session] * 3, None, None, None, None]
    person.call("undo", by=claude.session)
    assert file.read_text() == CODE


@pytest.mark.parametrize("formatter", ["the person", "a command", "a hook"])
@pytest.mark.parametrize(("old", "new"), [("utf-8-sig", "utf-8"), ("utf-8", "utf-8-sig"), ("utf-16", "utf-8")])
def test_formatting_that_changes_the_bom_takes_nobodys_lines(
    root, commit, person, claude, authors, formatter, old, new
):
    file, formatted = commit("a.py", CODE.encode(old)), CODE.replace("None", '"é"')
    _, end = claude.begin("Edit", file_path=str(file), old_string="None", new_string="'é'")
    file.write_text(CODE.replace("None", "'é'"), old)
    if formatter != "a hook":
        end()
        end = claude.begin("Bash", command="format")[1] if formatter == "a command" else lambda: None
    file.write_text(formatted, new)
    end()
    assert authors("a.py")[3:6] == [None, claude.session, None]
    person.call("undo", by=claude.session)
    assert file.read_bytes() == CODE.encode(new)


def test_formatting_that_drops_the_bom_is_undone_as_one_entry(commit, person, alice, entries):
    file = commit("a.py", CODE.encode("utf-8-sig"))
    alice.change("limit = 20", "limit=30", path="a.py")
    before = file.read_bytes()
    file.write_text(CODE.replace("20", "30"))
    person.undo(id=entries()[0]["id"])
    assert file.read_bytes() == before and entries()[1]["undone"]


def test_what_an_edit_tool_writes_is_never_layout(commit, claude, alice, authors):
    commit("a.py", CODE)
    alice.change("limit = 20", "limit=30 ", path="a.py")
    claude.edit("a.py", "limit=30 ", "limit=30")
    assert authors("a.py")[3] == claude.session


def test_the_removal_of_a_formatted_line_is_staged(root, commit, person, alice):
    file = commit("a.py", CODE.replace("limit = 20", "limit=20"))
    person.call("read", path="a.py")
    file.write_text(CODE)
    alice.change("limit = 20", path="a.py")
    person.call("stage", by=alice.name)
    assert git(root, "show", ":a.py") == CODE.replace("limit = 20\n", "")


def test_a_line_is_staged_with_the_indentation_of_its_block(root, commit, person, alice):
    file = commit("a.py", "def f():\n  a()\n  b()\n")
    person.call("read", path="a.py")
    file.write_text("def f():\n    a()\n    b()\n")
    alice.change(r"    b\(\)", "    b()", "    c()", path="a.py")
    person.call("stage", by=alice.name)
    assert git(root, "show", ":a.py") == "def f():\n    a()\n    b()\n    c()\n"


def test_a_line_among_formatted_ones_is_in_the_way_of_the_work_that_those_cover(commit, person, alice, bob):
    file = commit("a.md", "* one\n* three\n")
    alice.change(r"\* three", "* three", "* four", path="a.md")
    rewrite(file, "*", "-")
    bob.change("- one", "- one", "- two", path="a.md")
    with refused("E_UNDO_STALE"):
        person.call("undo", by=alice.name)
    person.call("undo", by=[alice.name, bob.name])
    assert file.read_text() == "* one\n* three\n"


def test_formatting_that_others_have_built_on_does_not_hold_up_an_undo(commit, person, claude, bob):
    file = commit("a.py", CODE.replace("limit = 20", "limit=20"))
    claude.edit("a.py", "None", "1")
    claude.run("sed -i.old 's/limit=/limit = /' a.py && rm a.py.old")
    bob.change("limit = 20", "limit = 30", path="a.py")
    assert "Formatting stays" in person.call("undo", by=claude.session, shell=True).text
    assert file.read_text() == CODE.replace("20", "30")


SORTED = "import abc\nimport os\nimport sys\n\nfrom pkg import (\n    a,\n    b,\n)\n"


def test_each_sorted_import_is_reviewed_staged_and_undone_by_itself(root, commit, person, alice, bob, worker):
    file, carol, block = commit("a.py", CODE), worker("carol"), SORTED[SORTED.index("from") :]
    alice.change("import os", *block.splitlines(), "import os", path="a.py")
    bob.change("import sys", "import sys", "import abc", path="a.py")
    rewrite(file, f"{block}import os\nimport sys\nimport abc\n", SORTED)
    [hunk] = person.call("review", by=bob.name).details["hunks"]
    assert (hunk["ranges"], hunk["removedLines"]) == ([{"first": 1, "last": 1}], [])
    carol.change("import abc", "import abc", "import csv", path="a.py")
    person.call("stage", by=alice.name)
    assert git(root, "show", ":a.py") == CODE.replace("sys\n", f"sys\n\n{block}")
    person.call("undo", by=alice.name)
    assert file.read_text() == "import abc\nimport csv\n" + CODE


UNSORTED = "import abc\nimport sys\nimport os\n\nfrom pkg import (\n    b,\n    a,\n)\n"


def test_an_import_sorted_in_among_formatted_ones_is_staged_with_that_formatting(root, commit, person, bob):
    file = commit("a.py", UNSORTED)
    bob.call("read", path="a.py")
    file.write_text(SORTED)
    bob.change("import abc", "import re", "import abc", path="a.py")
    file.write_text(SORTED.replace("import sys", "import re\nimport sys"))
    person.call("stage", by=bob.name)
    assert git(root, "show", ":a.py") == file.read_text()


def test_an_import_sorted_in_among_rewritten_ones_lands_inside_no_older_statement(root, commit, person, alice, bob):
    file, rewritten = commit("a.py", UNSORTED), "import abc\nimport csv\nimport zlib\nfrom lib import (\n    c,\n)\n"
    alice.call("read", path="a.py")
    alice.call("write", path="a.py", content=rewritten)
    bob.change("import abc", "import re", "import abc", path="a.py")
    file.write_text(rewritten.replace("import zlib", "import re\nimport zlib"))
    person.call("stage", by=bob.name)
    assert git(root, "show", ":a.py") == "import re\n" + UNSORTED
    person.call("undo", by=alice.name)
    assert file.read_text() == "import re\n" + UNSORTED


def test_imports_that_were_sorted_on_their_way_into_a_commit_are_settled(root, commit, person, alice, bob):
    file = commit("a.py", CODE)
    alice.change("import sys", "import sys", "import abc", path="a.py")
    bob.change("import sys", "import sys", "import csv", path="a.py")
    blob = git(root, "hash-object", "-w", str(put_aside(root, "import abc\n" + CODE))).strip()
    git(root, "update-index", "--cacheinfo", f"100644,{blob},a.py"), git(root, "commit", "-m", "sorted by a hook")
    assert [hunk["session"] for hunk in person.call("review").details["hunks"]] == [bob.name]
    alice.change("import abc", path="a.py")
    person.call("stage", by=[alice.name, bob.name])
    assert git(root, "show", ":a.py") == file.read_text()


def put_aside(root, text):
    (aside := root.parent / "aside").write_text(text)
    return aside


def test_blank_lines_that_a_formatter_adds_to_a_new_file_are_staged_with_it(root, file, person, alice):
    alice.call("write", path="new.py", content="import os\ndef f():\n    return os\n")
    rewrite(root / "new.py", "os\ndef", "os\n\n\ndef")
    person.call("stage", by=alice.name)
    assert git(root, "show", ":new.py") == "import os\n\n\ndef f():\n    return os\n"


def test_work_is_staged_with_the_endings_of_the_index_after_a_person_has_converted_the_file(root, file, person, alice):
    before = file.read_text()
    alice.change("line 2", "alice")
    file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    person.call("stage", by=alice.name)
    assert in_index(root, "a.txt") == before.replace("line 2\n", "alice\n")


@pytest.mark.parametrize(("old", "new"), [("\r\n", "\n"), ("\n", "\r\n")])
@pytest.mark.parametrize("undone", ["the edit", "the conversion", "both"])
def test_an_undo_after_a_conversion_leaves_one_kind_of_line_ending(commit, person, claude, entries, undone, old, new):
    file = commit("a.py", CODE.replace("\n", old))
    claude.edit("a.py", "None", "1")
    file.write_bytes(file.read_bytes().replace(old.encode(), new.encode()))
    conversion, edit = (entry["id"] for entry in entries())
    ids, text, ending = {
        "the edit": ([edit], CODE, new),
        "the conversion": ([conversion], CODE.replace("None", "1"), old),
        "both": ([edit, conversion], CODE, old),
    }[undone]
    before, undo = file.read_bytes(), person.call("undo", ids=ids)
    assert file.read_bytes() == text.replace("\n", ending).encode()
    person.undo(id=undo.details["editId"])
    assert file.read_bytes() == before


@pytest.mark.parametrize("deleter", ["another agent", "the person"])
def test_formatting_does_not_take_along_the_later_deletion_of_a_line(root, commit, person, claude, bob, deleter):
    file = commit("a.py", "a=1\nb=2\nc=3\n")
    claude.run("sed -i.old 's/=/ = /' a.py && rm a.py.old")
    if deleter == "the person":
        rewrite(file, "b = 2\n", "")
    else:
        bob.change("b = 2", path="a.py")
    [shown] = person.call("diff", by=claude.session, texts=True).details["files"]
    assert (shown["before"], shown["after"]) == ("a=1\nb=2\nc=3\n", "a = 1\nb = 2\nc = 3\n")
    for _ in range(2):
        person.call("stage", by=claude.session)
        assert in_index(root, "a.py") == "a = 1\nb = 2\nc = 3\n"


@pytest.mark.parametrize(("old", "new"), [("\r\n", "\n"), ("\n", "\r\n")])
def test_a_conversion_of_line_endings_over_anothers_line_leaves_no_mixed_file(
    file, root, commit, claude, bob, person, old, new
):
    commit("a.txt", CODE.replace("\n", old))
    bob.change("limit = 20", "bob = 20")
    before = file.read_bytes()
    claude.run(r"sed -i 's/\r$//' a.txt" if new == "\n" else r"sed -i 's/$/\r/' a.txt")

    person.call("stage", by=claude.session)
    assert git(root, "ls-files", "--eol", "a.txt").split()[0] == ("i/lf" if new == "\n" else "i/crlf")
    assert "bob" not in git(root, "show", ":a.txt")
    bob.change("name = None", "name = 1", "later = 2")
    converted = file.read_bytes()
    undo = person.call("undo", by=claude.session, shell=True).details["editId"]
    assert file.read_bytes() == before.replace(b"name = None", f"name = 1{old}later = 2".encode())
    person.undo(id=undo)
    assert file.read_bytes() == converted


@pytest.fixture
def converted(file, commit, claude):
    """a.txt has CRLF in HEAD. This gives it a line of yours before or after an agent converts it to LF."""

    def converted(yours):
        commit("a.txt", CODE.replace("\n", "\r\n"))
        for step in ("yours", "convert") if yours == "before" else ("convert", "yours"):
            if step == "convert":
                claude.run(r"sed -i 's/\r$//' a.txt")
            else:
                file.write_bytes(file.read_bytes().replace(b"limit = 20", b"limit = 30"))

    return converted


def endings_of(root):
    return git(root, "ls-files", "--eol", "a.txt").split()[:2]


@pytest.mark.parametrize("yours", ["before", "after"])
def test_a_conversion_that_is_undone_leaves_nothing_to_stage(root, converted, claude, person, yours):
    converted(yours)
    person.call("undo", by=claude.session, shell=True)
    claude.edit("a.txt", "name = None", "name = 1")
    person.call("stage", by=claude.session)
    assert endings_of(root) == ["i/crlf", "w/crlf"] and "limit = 20" in in_index(root, "a.txt")


@pytest.mark.parametrize("yours", ["before", "after"])
def test_a_conversion_is_pending_until_it_is_committed(daemon, root, converted, claude, bob, person, yours):
    git(root, "config", "user.name", "t"), git(root, "config", "user.email", "t@example.com")
    converted(yours), bob.change("import os", "import io")
    for agent, endings in ((bob.name, "i/crlf"), (claude.session, "i/lf")):
        Shell(daemon, root)("commit", "--by", agent, "-m", "Work")
        assert endings_of(root) == [endings, "w/lf"] and "limit = 20" in in_index(root, "a.txt")
    claude.edit("a.txt", "name = None", "name = 1")
    person.call("undo", by=claude.session, shell=True)
    assert endings_of(root) == ["i/lf", "w/lf"]


def test_your_change_of_a_line_that_an_agent_has_only_formatted_is_not_staged(root, commit, claude, person):
    file = commit("a.py", CODE.replace("limit = ", "limit="))
    claude.run("sed -i 's/limit=/limit = /' a.py")
    file.write_text(CODE.replace("20", "30"))
    assert "+limit = 20" in person.call("diff", by=claude.session).text
    person.call("stage", by=claude.session)
    assert in_index(root, "a.py") == CODE
