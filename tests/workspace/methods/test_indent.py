"""`indent`, and `by` on a move or copy."""

import pytest

from tests.support.wire import refused


def indent(name, first, last, by):
    return {"op": "indent", "path": name, "first": first, "last": last, "by": by}


@pytest.mark.parametrize(
    ("name", "before", "by", "after"),
    [
        ("a.py", "if a:\n    b\n\n    c\n", 1, "if a:\n        b\n\n        c\n"),
        ("a.js", "if (a) {\r\n  b;\r\n  c;", 2, "if (a) {\r\n      b;\r\n      c;"),
        ("a.go", "func f() {\n\tb()\n\tc()\n", 1, "func f() {\n\t\tb()\n\t\tc()\n"),
        ("a.txt", "a\n    b\n  \n        c\n", -1, "a\nb\n  \n    c\n"),
        ("a.py", 'if a:\n    b = """x\n  y"""\n', 1, 'if a:\n        b = """x\n  y"""\n'),
        ("a.py", 'def f():\n    """x\n    y"""\n', 1, 'def f():\n        """x\n        y"""\n'),
        ("a.js", "if (a) {\n  b(`x\ny`);\n}\n", 1, "if (a) {\n    b(`x\ny`);\n  }\n"),
        ("a.yml", "a:\n  b: |\n    x\n", 1, "a:\n    b: |\n      x\n"),
        ("a.sh", "if a; then\n  cat <<E\nx\nE\nfi\n", 1, "if a; then\n    cat <<E\nx\nE\n  fi\n"),
    ],
)
def test_lines_shift_by_the_files_own_unit_and_no_value_changes(agent, seen, name, before, by, after):
    file, anchors = seen(name, before)
    agent.edit(indent(name, anchors[1], anchors[-1], by))
    assert file.read_bytes() == after.encode()
    agent.undo(name)
    assert file.read_bytes() == before.encode()


def test_a_dedent_that_cannot_be_made_names_the_line(agent, seen):
    file, (_, first, last) = seen("a.py", "if a:\n    b\nc\n")
    with refused("E_NO_DEDENT", "│c"):
        agent.edit(indent("a.py", first, last, -1))
    assert file.read_text() == "if a:\n    b\nc\n"


def test_inserts_at_its_edges_wrap_a_body_that_was_not_read(agent, put):
    body = [f"    step_{n}()\n" for n in range(40)]
    file = put("a.py", "def f():\n" + "".join(body))
    first, last = agent.call("search", pattern=r"_(0|39)\(").anchors
    result = agent.edit(
        {"op": "insert", "path": "a.py", "before": first, "lines": ["    try:"]},
        indent("a.py", first, last, 1),
        {"op": "insert", "path": "a.py", "after": last, "lines": ["    finally:", "        close()"]},
    )
    shifted = "".join(f"    {line}" for line in body)
    assert file.read_text() == f"def f():\n    try:\n{shifted}    finally:\n        close()\n"
    assert "step_20" not in result.text
    with refused("E_RANGE_STALE", "│        step_20()"):
        agent.edit({"op": "substitute", "path": "a.py", "old": "step_20", "new": "gone"})


def test_an_inside_that_someone_has_changed_is_not_indented(agent, seen, put):
    file, (_, first, _, last) = seen("a.py", "if a:\n    b\n    c\n    d\n")
    put("a.py", "if a:\n    b\n    theirs\n    d\n")
    with refused("E_RANGE_STALE", "│    theirs"):
        agent.edit(indent("a.py", first, last, 1))
    assert file.read_text() == "if a:\n    b\n    theirs\n    d\n"


def test_one_batch_moves_dedents_and_substitutes(agent, seen):
    source, anchors = seen("a.py", "class A:\n    x = 1\n    def f(self):\n        return self.x\n")
    span = {"path": "a.py", "first": anchors[2], "block": True}
    agent.edit(
        {"op": "create", "path": "b.py", "content": "import a\n"},
        {"op": "move", **span, "dest_path": "b.py", "after": "$", "by": -1},
        {"op": "substitute", **span, "old": "self", "new": "a", "all": True},
    )
    assert source.read_text() == "class A:\n    x = 1\n"
    assert source.with_name("b.py").read_text() == "import a\ndef f(a):\n    return a.x\n"


def test_a_copy_shifts_and_its_source_stays(agent, seen):
    file, (first, _, last) = seen("a.py", "x = 1\nif a:\n    y = 2\n")
    agent.edit({"op": "copy", "path": "a.py", "first": first, "after": last, "by": 1})
    assert file.read_text() == "x = 1\nif a:\n    y = 2\n    x = 1\n"


def test_the_result_says_when_moved_lines_end_up_inside_a_function(agent, seen):
    _, anchors = seen("a.py", "class A:\n    x = 1\n    def f(self):\n        pass\ndef outer():\n    pass\n")
    result = agent.edit({"op": "move", "path": "a.py", "first": anchors[2], "block": True, "after": "$"})
    assert "inside" in result.text.split("\n")[0]
    assert "outer" in result.text.split("\n")[0]


def test_nothing_is_shifted_where_the_parser_fails(agent, seen):
    too_deep = "".join(" " * depth + "if 'a':\n" for depth in range(700))
    file, (first, _, last, *_) = seen("a.py", text := f"a = '''\nb\n'''\n{too_deep}")
    move = {"op": "move", "path": "a.py", "first": first, "last": last, "after": "$", "by": 1}
    for edit in (indent("a.py", first, last, 1), move):
        with refused("E_NO_BLOCK", "inside of a string"):
            agent.edit(edit)
    assert file.read_text() == text


def test_a_file_of_no_known_language_is_shifted(agent, seen):
    file, (first, last) = seen("a.unknown", "a\n  b\n")
    agent.edit(indent("a.unknown", first, last, 1))
    assert file.read_text() == "  a\n    b\n"


@pytest.mark.parametrize(
    ("name", "above", "unit"),
    [
        ("a.py", "shutil.copytree(source,\n                target)\n", "    "),
        ("a.py", "f(a,\n  b)\n", "    "),
        ("a.py", "total = a + \\\n        b\n", "    "),
        ("a.py", "run(\n        a)\n" * 12 + "if a:\n    b\n", "    "),
        ("a.py", 'def f():\n    """Args:\n      a:\n        b\n    """\n', "    "),
        ("a.py", "def f(a,\n      b):\n  pass\n", "  "),
        ("a.py", "if a:\n b\n", " "),
        ("a.c", "int f(int a,\n      int b,\n      int c)\n{\n\tg();\n}\n", "\t"),
        ("a.c", "/* Use:\n     f()\n */\nvoid f(\n    int a) {\n  g();\n}\n", "  "),
        ("a.cpp", "class A {\n public:\n  int a;\n};\n", "  "),
        ("a.rb", "def f(a)\n  g(a,\n      b)\nend\n", "  "),
        ("a.yml", "- a:\n    b: 1\n", "  "),
        ("rules.mk", "A = a \\\n    b\n", "\t"),
    ],
)
def test_the_unit_is_that_of_a_body_and_never_an_alignment(agent, seen, name, above, unit):
    file, anchors = seen(name, f"{above}last\n")
    agent.edit(indent(name, anchors[-1], anchors[-1], 1))
    assert file.read_text() == f"{above}{unit}last\n"
