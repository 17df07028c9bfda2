"""Formatting has no author: an agent's work stays its own, and can be staged and undone, whoever formats it."""

import pytest

from tests.support.git import git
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
    assert file.read_text() == CODE.replace("sys\n", "sys\nimport abc\n")


def test_a_hosts_edit_that_a_hook_formats_first_is_still_the_agents(commit, person, claude, authors):
    file = commit("a.py", CODE.replace("return 0", "return  0"))
    _, end = claude.begin("Edit", file_path=str(file), old_string="None", new_string="f( 'a' )")
    file.write_text(CODE.replace("None", 'f(\n    "a",\n)'))
    end()
    assert authors("a.py")[3:] == [None, *[claude.session] * 3, None, None, None, None]
    person.call("undo", by=claude.session)
    assert file.read_text() == CODE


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
