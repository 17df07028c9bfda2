import ast
import random
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from hashline_server.core.planning.hunks import Hunk, NewLine
from hashline_server.core.text.text import Text

FUNCTION = "def f():\n    if a:\n        b\n    c\n\nd = 1\n"
NEWER_PYTHON = [
    "type Pair[T] = tuple[T, T]\n",
    "def first[T](items: list[T]) -> T:\n    return items[0]\n",
    "class Box[\n    T,\n](Base):\n    pass\n",
    "class Box[T = int]:\n    pass\n",
    'text = f"{row["name"]} {\n    size\n}"\n',
    'text = t"{name}"\n',
    "try:\n    go()\nexcept KeyError, OSError:\n    pass\n",
    "lazy import json\n",
]


def new_fault_lines(grammars, path, old, new):
    faults = grammars.new_faults(path, Text(old.encode()), Text(new.encode()))
    return [line for fault in faults for line in fault.lines]


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("path", "old", "new", "line"),
    [
        ("a.py", "a = 1\nb = 2\n", "a = 1\nb = (2\n", 1),
        ("a.py", FUNCTION, FUNCTION.replace("    c", "  c"), 3),
        ("a.py", FUNCTION, FUNCTION.replace("    c", "            c"), 3),
        ("a.py", FUNCTION, FUNCTION.replace("        b\n", ""), 2),
        ("a.py", FUNCTION, FUNCTION.replace("        b", "    b"), 2),
        ("a.py", FUNCTION, FUNCTION.replace("        b", "        b\nx"), 4),
        ("a.py", FUNCTION, FUNCTION.replace("    c", "\tc"), 3),
        ("a.py", FUNCTION, FUNCTION.replace("d = 1", " d = 1"), 5),
        ("a.js", "a();\nb();\nc();\n", "a();\nb(;\nc();\n", 1),
        ("a.js", "function f() {\n}\n", "function f() {\n}\n}\n", 2),
        ("a.c", "int a;\nint b = MOST;\nint c;\n", "int a;\nint b = MOST\nint c;\n", 1),
        ("a.c", "void f() {\n  CHECK(a);\n}\n", "void f() {\n  CHECK(a;\n}\n", 1),
        ("a.json", '{\n"a": 1\n}\n', '{\n"a": 1,\n}\n', 1),
        ("tsconfig.json", "[\n1\n]\n", "[\n1 2\n]\n", 1),
        ("a.toml", "a = 1\nb = 2\n", "a = 1\nb = = 2\n", 1),
    ],
)
def test_a_new_error_is_found_on_its_line(grammars, path, old, new, line, ending):
    assert new_fault_lines(grammars, path, old.replace("\n", ending), new.replace("\n", ending)) == [line]


@pytest.mark.parametrize(
    ("path", "broken", "valid"),
    [("a.py", "def broken(:\n    pass\n", "a = 1\n"), ("a.js", "let broken = (1;\n", "a();\n")],
)
def test_an_old_error_says_nothing(grammars, path, broken, valid):
    old = valid + broken + valid
    for new in (
        valid + old,
        old + valid,
        broken + valid,
        "\n" + old + "\n",
        old.replace("broken", "renamed"),
    ):
        assert new_fault_lines(grammars, path, old, new) == []
    assert new_fault_lines(grammars, path, old, old + broken) == [old.count("\n")]


def test_an_old_error_does_not_hide_a_new_one_in_the_same_function(grammars):
    old = "def f():\n    a = = 1\n    b\n    c = 2\n"
    assert new_fault_lines(grammars, "a.py", old, old.replace("= 2", "= = 2")) == [3]


def test_mending_one_error_is_not_blamed_for_the_next(grammars):
    old = "def f():\n    a = = 1\n    b\n    c\n      d\n"
    assert new_fault_lines(grammars, "a.py", old, old.replace("= =", "=")) == []


def test_an_error_that_swallows_the_file_is_shown_in_a_few_lines(grammars):
    old = "a:\n" + "  b: 1\n" * 50
    assert 0 < len(new_fault_lines(grammars, "a.yaml", old, old + '  c: "open\n' + "  d: 1\n" * 50)) <= 6


def test_each_broken_python_definition_is_listed(grammars):
    faults = grammars.faults("a.py", Text(b"def f():\n    a\n      b\n\ndef g():\n    if a:\n    b\n"))
    assert faults == [
        (range(2, 3), "unexpected indent"),
        (range(6, 7), "expected an indented block after 'if' statement"),
    ]


@pytest.mark.parametrize("code", NEWER_PYTHON)
def test_newer_python_is_not_blamed_and_hides_no_error(grammars, code):
    old = "def f():\n    a\n"
    new = old + textwrap.indent(code, "    ")
    assert new_fault_lines(grammars, "a.py", old, new) == []
    assert new_fault_lines(grammars, "a.py", new, new + "    b\n      c\n") == [new.count("\n") + 1]


@pytest.mark.parametrize(
    ("path", "data"),
    [
        ("a.py", b"# coding: nonsense\nname = '\xe9'\n"),
        ("a.py", b"def f():\n    (a.\n  b)\n"),
        ("a.py", b"a\n\\\ndef f():\n    pass\n"),
        ("a.json", b"// why\n{}\n"),
        ("/repo/.vscode/settings.json", b'{"a": 1,}'),
        ("a.h", b"template <class T> class A : public B<T> {};\n"),
        ("a.h", b"__BEGIN_DECLS\nAPI_EXPORT int f(void) NO_THROW;\n__END_DECLS\n"),
    ],
)
def test_valid_files_raise_no_alarm(grammars, path, data):
    assert grammars.new_faults(path, Text(b""), Text(data)) == []


def test_python_warnings_are_not_printed():
    script = r"""
from hashline_server.core.planning.hunks import Hunk
from hashline_server.core.planning.hunks import NewLine
from hashline_server.core.text.text import Text
from hashline_server.system.syntax.grammars import TreeSitterGrammars
assert TreeSitterGrammars().faults("a.py", Text(b"a = '\\d' if 1else 2\n")) == []
"""
    assert subprocess.run([sys.executable, "-Walways", "-c", script], capture_output=True, check=True).stderr == b""


def test_some_files_cannot_be_judged(grammars):
    small, large = Text(b"a = 1\n"), Text(b"a = '%b'\n(\n" % (b"x" * (1 << 20)))
    assert grammars.new_faults("a.py", small, large) is None
    assert grammars.faults("a.py", large) == [(range(1, 2), "'(' was never closed")]
    assert grammars.new_faults("a.md", small, small) is None
    assert grammars.faults("a.yaml", Text(b"a: 1\n" * 33_000)) is None


@pytest.mark.filterwarnings("ignore:invalid escape sequence")
@pytest.mark.parametrize("seed", range(4))
def test_a_run_of_python_edits_is_judged_as_cpython_judges_it(grammars, seed):
    rng = random.Random(seed)
    text = Text(Path(textwrap.__file__).read_bytes())
    for _ in range(150):
        lines = text.lines()
        at = rng.randrange(len(lines))
        line = lines[at]
        cut = rng.randrange(len(line))
        stray = rng.choice([b"(", b'"""', b"#", b"\n", b":"])
        choices = [b"", b"  " + line, line.removeprefix(b"    "), line * 2, line[:cut] + stray + line[cut:]]
        lines[at] = rng.choice([*choices, line + rng.choice(lines)])
        new = Text(b"".join(lines))
        faults = grammars.new_faults("a.py", text, new)
        try:
            ast.parse(new.data)
        except SyntaxError:
            assert faults
        else:
            assert faults == []
            text = new


@pytest.mark.parametrize("seed", range(3))
def test_a_change_in_several_places_is_judged_as_cpython_judges_it(grammars, seed):
    chance, verdicts = random.Random(seed), set()
    old = Text(Path(textwrap.__file__).read_bytes())
    for _ in range(80):
        hunks = []
        for start in sorted(chance.sample(range(0, old.line_count - 2, 2), 3)):
            line = old.line(start)
            indent = line[: len(line) - len(line.lstrip(b" "))]
            new = chance.choice([[line, indent + b"x = 1\n"], [b"# note\n", line], [b"\n", line], [], [b" " + line]])
            hunks.append(Hunk(start, start + 1, list(map(NewLine, new))))
        new = old.splice(hunks)
        try:
            is_valid = bool(ast.parse(new.data))
        except SyntaxError:
            is_valid = False
        assert (grammars.new_faults("a.py", old, new, hunks) == []) == is_valid, hunks
        verdicts.add(is_valid)
        old = new if is_valid else old
    assert verdicts == {True, False}
