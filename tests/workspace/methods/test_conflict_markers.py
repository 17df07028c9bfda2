"""Reads by name, outlines and blocks in a file that a merge has left unfinished."""

import pytest

from tests.support.wire import refused

FUNCTIONS = {
    "a.py": ("def f(v):\n    if v:\n", "        return {}\n", "    return 0\n", "def g():\n    pass\n"),
    "a.js": ("function f(v) {\n", "  if (v > {}) {{\n", "    go();\n  }\n}\n", "function g() {\n}\n"),
    "a.c": ("int f(int v) {\n", "  if (v > {}) {{\n", "    go();\n  }\n}\n", "int g() {\n}\n"),
    "a.rb": ("def f(v)\n", "  if v > {}\n", "    go\n  end\nend\n", "def g\nend\n"),
    "a.sh": ("f() {\n", "  if a {}; then\n", "    go\n  fi\n}\n", "g() {\n  :\n}\n"),
    "a.yml": ("f:\n", "  a: {}\n", "  b: 0\n", "g:\n  c: 1\n"),
    "a.md": ("# f\n", "Text {}\n", "More.\n", "# g\nEnd.\n"),
    "a.sql": ("CREATE TABLE f (\n", "  a char({},\n", "  0)\n);\n", "CREATE TABLE g (\n);\n"),
}


def conflict(ours, theirs, base=None):
    ancestor = "" if base is None else f"||||||| base\n{base}"
    return f"<<<<<<< HEAD\n{ours}{ancestor}=======\n{theirs}>>>>>>> side\n"


@pytest.mark.parametrize(("ending", "has_base"), [("\n", False), ("\r\n", True)])
@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_definition_holds_all_of_a_conflict_inside_it(agent, put, name, ending, has_base):
    head, middle, tail, rest = FUNCTIONS[name]
    function = head + conflict(middle.format(1), middle.format(2), middle.format(3) if has_base else None) + tail
    file, length = put(name, (function + rest).replace("\n", ending)), function.count("\n")

    result = agent.read(f"{name}#f")
    assert (result.lines, "merge conflict" in result.text) == (function.splitlines(), True)
    outline = agent.call("outline", path=name)
    entries = [
        (each["name"], each["line"], each["endLine"]) for each in outline.details["symbols"] if not each["depth"]
    ]
    assert entries == [("f", 1, length), ("g", length + 1, length + rest.count("\n"))]
    assert "merge conflict" in outline.text
    agent.edit({"path": name, "first": result.anchors[0], "block": True, "lines": []})
    assert file.read_bytes() == rest.replace("\n", ending).encode()


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("def f():\n    a\n" + conflict("    b\n", "    c\n"), "def f():"),
        ("def f():\n    a\n" + conflict("", "    c\n"), "def f():"),
        (conflict("def f(a):\n", "def f(b):\n") + "    pass\n", "def f(b):"),
    ],
    ids=["at its end", "on one side only", "at its start"],
)
def test_a_definition_that_a_conflict_cuts_is_read_with_all_of_that_but_is_no_block(agent, put, text, line):
    file = put("a.py", text + "last = 1\n")
    result = agent.read("a.py#f")
    assert result.lines == text.splitlines()
    with refused("E_NO_BLOCK", "merge conflict"):
        agent.edit({"path": "a.py", "first": result.anchor_of(line), "block": True, "lines": []})
    assert file.read_text() == text + "last = 1\n"


def test_each_side_has_definitions_and_blocks_of_its_own(agent, put):
    ours, theirs = "def f():\n    return 1\n", "def f():\n    return 2\n"
    file = put("a.py", conflict(ours, theirs))
    result = agent.read("#f")
    assert result.lines == (ours + theirs).splitlines()
    agent.edit({"path": "a.py", "first": result.anchors[2], "block": True, "lines": []})
    assert file.read_text() == conflict(ours, "")


@pytest.mark.parametrize("left", ["<<<<<<< HEAD\n", ">>>>>>> side\n", "=======\n    b\n>>>>>>> side\n"])
def test_a_marker_that_was_left_behind_cuts_nothing_short(agent, put, left):
    put("a.py", text := f"def f():\n    a\n{left}    return 0\n")
    assert agent.read("a.py#f").lines == text.splitlines()


def test_an_indent_leaves_the_markers_where_git_looks_for_them(agent, seen):
    file, anchors = seen("a.txt", "a\n" + conflict("b\n", "c\n") + "d\n")
    agent.edit({"op": "indent", "path": "a.txt", "first": anchors[0], "last": anchors[-1], "by": 1})
    assert file.read_text() == "    a\n" + conflict("    b\n", "    c\n") + "    d\n"
