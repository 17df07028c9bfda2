"""Which parts of an observed change are layout, by the real parsers."""

import ast
import inspect
import random
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from hashline_server.core.authorship.layout import judged
from hashline_server.core.authorship.snapshots import Snapshot, gaps_of
from hashline_server.syntax.grammars import CHECKED_BYTES, TreeSitterGrammars

LAYOUT = [
    ("a.py", "x=f( 'a' ,b)\n", 'x = f("a", b)\n'),
    ("a.py", "x = f(a, b)\n", "x = f(\n    a,\n    b,\n)\n"),
    ("a.py", "x = a + \\\n  b\n", "x = (\n    a\n    + b\n)\n"),
    ("a.py", "if (a): b; c  #why\n", "if a:\n    b\n    c  # why\n"),
    ("a.py", "if a: b\n# one\n# two\nc\n", "if a:\n    b\n# one\n# two\nc\n"),
    ("a.py", "if a:\n  b\n  c\n", "if a:\n    b\n    c\n"),
    ("a.py", "for (a, b) in c: (d) = 1\n", "for a, b in c:\n    d = 1\n"),
    ("a.py", "x = U'it\\'s', 0XAB, .5\n", 'x = "it\'s", 0xab, 0.5\n'),
    ("a.py", "x = ('a'\n  f'{b+1}')\n", 'x = f"a{b + 1}"\n'),
    ("a.py", "class A():\n  ''' One\n  two '''\n", 'class A:\n    """One\n    two"""\n'),
    ("a.py", "a\nb\n", "a\n\n\nb\n"),
    ("a.py", "a = 1 \nb = 'é'", 'a = 1\r\nb = "é"\r\n'),
    ("a.py", "import sys\nfrom a import c\nfrom a import b\n", "from a import b, c\n\nimport sys\n"),
    ("a.ts", "const f = x => new A\n", "const f = (x) => new A();\n"),
    ("a.ts", "let o = {'a':1.50}\n", "let o = { a: 1.5 };\n"),
    ("a.ts", "type A = 'a'|'b'\n", 'type A =\n  | "a"\n  | "b";\n'),
    ("a.ts", "interface I {a:1,b:2}\n", "interface I {\n  a: 1;\n  b: 2;\n}\n"),
    ("a.ts", "import {d,c} from 'z'\nimport a from 'a'\n", 'import a from "a";\nimport { c, d } from "z";\n'),
    ("a.tsx", "x = <p>one two <b/></p>\n", 'x = (\n  <p>\n    one\n    two{" "}\n    <b />\n  </p>\n);\n'),
    ("a.go", "package a\nfunc f(){if (a){b();c()}}\n", "package a\n\nfunc f() {\n\tif a {\n\t\tb()\n\t\tc()\n\t}\n}\n"),
    ("a.go", 'package a\nimport (\n"os"\n"fmt"\n)\n', 'package a\nimport (\n\t"fmt"\n\t"os"\n)\n'),
    ("a.rs", "use b::{y,x};\nuse a;\nfn f(){g(1,)}\n", "use a;\nuse b::{x, y};\nfn f() {\n    g(1)\n}\n"),
    ("a.c", "int f(){return 1;}\n", "int f()\n{\n\treturn 1;\n}\n"),
    ("a.sh", "if a; then\nb  c\nfi\n", "if a; then\n  b \\\n    c\nfi\n"),
    ("a.json", '{"a":[1,2]}\n', '{\n  "a": [1, 2]\n}\n'),
    ("a.yaml", "a:\n    b: 'x'\n    c:\n    - 1\n", 'a:\n  b: "x"\n  c:\n    - 1\n'),
    ("a.css", "a{top:.5em}\n", "a {\n  top: 0.5em;\n}\n"),
    ("a.md", "Title\n=====\n* *a* __b__\n* c_\n***\n", "# Title\n\n- _a_ **b**\n- c\\_\n\n---\n"),
    ("a.md", "a|b\n-|:-\n1|2\n", "| a   | b   |\n| --- | :-- |\n| 1   | 2   |\n"),
    ("a.md", "See *v2*, [it](<a> 'b').\n", 'See _v2_, [it](a "b").\n'),
    ("a.md", "x\n\nTitle\n---\nText\n", "x\n\nTitle\n---\n\nText\n"),
    ("a.md", "1. a\n1. b\n", "1. a\n2. b\n"),
    ("a.md", "> one two\n> three\n", "> one\n> two three\n"),
    ("a.md", "~~~js\nf( 'a' )\n~~~\n", '```js\nf("a");\n```\n'),
    ("a.txt", "one  two\nx=1\n", "  one\ntwo\n\nx = 1\n"),
]
REAL = [
    ("a.py", "x = ('a')\n", "x = ('a',)\n"),
    ("a.py", "x[a]\n", "x[a,]\n"),
    ("a.py", "x = (a + b) * c\n", "x = a + b * c\n"),
    ("a.py", "f((a, b), c)\n", "f((a, b, c))\n"),
    ("a.py", "if a:\n    b\nc\n", "if a:\n    b\n    c\n"),
    ("a.py", "a\nb\n", "a\n    b\n"),
    ("a.py", "if a:\n    b\n    c\n", "if a:\n    b\n   c\n"),
    ("a.py", "if a:\n    b(\n  c,\n  d)\n    e\n", "if a:\n   b(\n  c,\n  d)\n    e\n"),
    ("a.py", "for a in b:\n  if c:\n    d\n  else:\n    e\n", "for a in b:\n  if c:\n    d\nelse:\n  e\n"),
    ("a.py", "x = 'a b'\n", "x = 'a  b'\n"),
    ("a.py", "x = '''a\nb'''\n", "x = '''a\n\nb'''\n"),
    ("a.py", "x = '''a\nb'''\n", "x = '''a \nb'''\n"),
    ("a.py", "x = '{a}'\n", "x = f'{a}'\n"),
    ("a.py", "x = 'a'\n", "x = b'a'\n"),
    ("a.py", "x = ['a', 'b']\n", "x = ['a' 'b']\n"),
    ("a.py", "x = 1\n", "x = 1.0\n"),
    ("a.py", "a()\nb()\n", "b()\na()\n"),
    ("a.py", "from a import b\nfrom c import d\n", "from a import d\nfrom c import b\n"),
    ("a.py", "a  # b\n", "a  # c\n"),
    ("a.js", "function f() { return a }\n", "function f() { return\na }\n"),
    ("a.js", "x = {\n};\n(f)()\n", "x = {\n}\n(f)()\n"),
    ("a.js", "x = [a,]\n", "x = [a,,]\n"),
    ("a.js", "for (;a;) b\n", "for (a;;) b\n"),
    ("a.js", "if (a); b\n", "if (a) b\n"),
    ("a.js", "x = `a ${b}`\n", "x = `a  ${b}`\n"),
    ("a.js", "x = {a: 'b'}\n", "x = {a: b}\n"),
    ("a.go", "package a\nvar x = 'a'\n", 'package a\nvar x = "a"\n'),
    ("a.rs", "type A = (B,);\n", "type A = (B);\n"),
    ("a.rs", "fn f() { a }\n", "fn f() { a; }\n"),
    ("a.sh", "echo '$X'\n", 'echo "$X"\n'),
    ("a.sh", "a=b\n", "a = b\n"),
    ("a.sh", "a\nb\n", "a b\n"),
    ("a.yaml", "a:\n  b: 1\n  c: 2\n", "a:\n  b: 1\nc: 2\n"),
    ("a.css", "a .b {}\n", "a.b {}\n"),
    ("a.md", "one\n\ntwo\n", "one\ntwo\n"),
    ("a.md", "- a\n- b\n", "- a\n  - b\n"),
    ("a.md", "# a\n", "## a\n"),
    ("a.md", "*a*\n", "**a**\n"),
    ("a.md", "```\na\n```\n", "```\n  a\n```\n"),
    ("a.txt", "say 'a'\n", 'say "a"\n'),
]


@pytest.fixture(scope="module")
def grammars():
    grammars = TreeSitterGrammars()
    yield grammars
    grammars.close()


def parts_of(grammars, path, before, after):
    """Each part's old text, its new text, and whether it is layout. Together they must make the change."""
    old, new = Snapshot.of_bytes(before.encode()), Snapshot.of_bytes(after.encode())
    gaps = judged(path, old.text, new.text, gaps_of(old, new), grammars)
    assert with_only(gaps, before, after) == after
    was, now = before.splitlines(keepends=True), after.splitlines(keepends=True)
    return [("".join(was[at] for at in gap.old), "".join(now[at] for at in gap.new), gap.is_layout) for gap in gaps]


def with_only(gaps, before, after):
    was, now = before.splitlines(keepends=True), after.splitlines(keepends=True)
    for gap in reversed(gaps):
        was[gap.old.start : gap.old.stop] = now[gap.new.start : gap.new.stop]
    return "".join(was)


@pytest.mark.parametrize(("path", "before", "after"), LAYOUT)
def test_what_makes_no_difference_is_layout_either_way(grammars, path, before, after):
    for texts in ((before, after), (after, before)):
        assert {is_layout for *_, is_layout in parts_of(grammars, path, *texts)} == {True}


@pytest.mark.parametrize(("path", "before", "after"), REAL)
def test_what_changes_the_code_is_not_layout(grammars, path, before, after):
    for texts in ((before, after), (after, before)):
        assert {is_layout for *_, is_layout in parts_of(grammars, path, *texts)} == {False}


def test_layout_is_cut_from_the_real_changes_beside_it(grammars):
    parts = parts_of(
        grammars, "a.py", "a=1\nb=f(x,y)\nc=1\nf( a )\n", "a = 1\nb = f(\n    x, y\n)\nc = 2\nf(b)\nf(a)\n"
    )
    assert parts == [
        ("a=1\n", "a = 1\n", True),
        ("b=f(x,y)\n", "b = f(\n    x, y\n)\n", True),
        ("c=1\n", "c = 2\nf(b)\n", False),
        ("f( a )\n", "f(a)\n", True),
    ]


def test_blank_lines_that_come_with_new_code_are_part_of_it(grammars):
    parts = parts_of(grammars, "a.py", "a=1\nb = 2\n", "a = 1\n\n\ndef f():\n    pass\n\n\nb = 2\n")
    assert parts == [("a=1\n", "a = 1\n", True), ("", "\n\ndef f():\n    pass\n\n\n", False)]


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        ("a.py", "x = (a +\n  b +\n  c)\n", "x = a + \\\n  b + \\\n  c\n"),
        ("a.py", "if a:\n  b\n  c\n", "if a:\n    b\n    c\n"),
        ("a.js", "a = b\n;(c)()\n", "a = b;\n(c)();\n"),
        ("a.py", "import c\nimport b\nimport a\n", "import a\nimport b\nimport c\n"),
    ],
)
def test_lines_whose_layout_depends_on_each_other_stay_together(grammars, path, before, after):
    assert [is_layout for *_, is_layout in parts_of(grammars, path, before, after)] == [True]


def test_imports_that_keep_their_order_are_cut_like_other_lines(grammars):
    assert (
        len(
            parts_of(
                grammars, "a.ts", "import a from 'a'\nimport b from 'b'\n", 'import a from "a"\nimport b from "b"\n'
            )
        )
        == 2
    )


def test_one_rewording_of_two_lines_is_two_changes(grammars):
    parts = parts_of(grammars, "a.py", "load(path)\nsave(path)\n", "load(paths)\nsave(paths)\n")
    assert parts == [("load(path)\n", "load(paths)\n", False), ("save(path)\n", "save(paths)\n", False)]
    assert len(parts_of(grammars, "a.py", "load(path)\nsave(path)\n", "x = 1\nreturn None\n")) == 1


def test_a_change_with_no_candidate_for_layout_needs_no_parser(monkeypatch):
    grammars = TreeSitterGrammars()
    monkeypatch.setattr(subprocess, "Popen", lambda *_, **__: pytest.fail("A parser was started."))
    before = "import a\nx = f(a)\ny = 1\n"
    for after in (before + "\nz = 2\n", before.replace("f(a)", "f(a) + 1"), before.replace("a", "b"), "y = 1\n"):
        assert not any(is_layout for *_, is_layout in parts_of(grammars, "a.py", before, after))
    grammars.close()


def test_in_a_file_too_large_to_parse_only_the_ends_of_lines_are_layout(grammars):
    rest = "# filler\n" * (CHECKED_BYTES // 8)
    parts = parts_of(grammars, "a.py", "a = 1 \nbb=2\n" + rest, "a = 1\nbb = 2\n" + rest)
    assert parts == [("a = 1 \n", "a = 1\n", True), ("bb=2\n", "bb = 2\n", False)]


def meaning_of(code):
    """Python's own tree, with the white space of docstrings left out."""
    tree = ast.parse(code)
    for node in ast.walk(tree):
        if isinstance(node, ast.Expr) and isinstance(getattr(node.value, "value", None), str):
            node.value.value = node.value.value.split()
    return ast.dump(tree)


@pytest.mark.parametrize("module", [textwrap, random])
def test_any_part_of_what_ruff_does_can_be_taken_alone(grammars, module):
    before, rng = inspect.getsource(module), random.Random(0)
    command = [Path(sys.executable).with_name("ruff"), "format", "--isolated", "--config", "indent-width=2", "-"]
    after = subprocess.run(command, input=before, capture_output=True, text=True, check=True).stdout
    old, new = Snapshot.of_bytes(before.encode()), Snapshot.of_bytes(after.encode())
    gaps = judged("a.py", old.text, new.text, gaps_of(old, new), grammars)
    assert len(gaps) > 10 and all(gap.is_layout for gap in gaps)
    for _ in range(10):
        some = [gap for gap in gaps if rng.random() < 0.5]
        assert meaning_of(with_only(some, before, after)) == meaning_of(before)
