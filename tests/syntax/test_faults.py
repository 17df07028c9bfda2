import ast
import random
import re
import textwrap
from pathlib import Path

import pytest

from hashline_server.core.planning.hunks import NewLine, PlannedHunk
from hashline_server.core.text.text import Text
from tests.syntax.samples import SAMPLES, sections_of

VALID = [(path, code + "\n") for path, section in sections_of("valid.txt") for code in section.split("\n----\n")]
LAST_CLOSER = re.compile(rb"(?s).*([)\]}]|(?<!@)\b(?:end|fi)\b|</project>)")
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
        ("a.py", "class A:\n    b: list[int] = []\n", "class A:\n    b: list[int = []\n", 1),
        ("a.ts", "f({\n  a: 1,\n});\n", "f({\n  a: = 1,\n});\n", 1),
        ("a.vue", "<script>\nf(a);\n</script>\n", "<script>\nf(a;\n</script>\n", 1),
        ("a.c", "void f() {\n  if (a) {\n  }\n}\n", "void f() {\n  if (a) {\n}\n", 1),
        ("a.c", "void f() {\n}\n", "void f() {\n}\n}\n", 2),
        ("a.c", 'int a;\nchar *b = "c";\n', 'int a;\nchar *b = "c;\n', 1),
        ("a.h", "int a;\n#define B (1 << 2)\n", "int a;\n#define B (1 << 2\n", 1),
        ("a.sh", "a\nif b; then\n  c\nfi\n", "a\nif b; then\n  c\n", 1),
        ("a.sh", 'a\necho "b"\n', 'a\necho "b\n', 1),
        ("a.xml", "<a>\n<b>c</b>\n</a>\n", "<a>\n<b>c & d</b>\n</a>\n", 1),
        ("a.jsonl", "[1]\n[2]\n", "[1]\n[2\n", 1),
        ("a.toml", "a = 1\nb = 2\n", "a = 1\na = 2\n", 1),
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


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize(("path", "code"), VALID, ids=[path for path, _ in VALID])
def test_valid_files_raise_no_alarm(grammars, path, code, ending):
    assert grammars.new_faults(path, Text(b""), Text(code.replace("\n", ending).encode())) == []


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample.path)
def test_a_dropped_closer_is_caught_wherever_syntax_is_checked(grammars, sample):
    text = sample.text()
    closer = LAST_CLOSER.match(text.data.partition(b"</script>")[0].partition(b"<main>")[0])
    if sample.path == "a.yaml":
        text = Text(b"a: [1]\n")
        closer = LAST_CLOSER.match(text.data)
    if grammars.faults(sample.path, text) is None:
        assert grammars.new_faults(sample.path, text, Text(text.data + b"(")) is None
    else:
        assert grammars.new_faults(sample.path, text, Text(text.data[: closer.start(1)] + text.data[closer.end(1) :]))


def test_an_old_unpaired_bracket_says_nothing_but_hides_no_other(grammars):
    old = "void f() {\n  if (a) {\n}\n"
    assert new_fault_lines(grammars, "a.c", old, "int b;\n" + old.replace("  if", "if")) == []
    assert new_fault_lines(grammars, "a.c", old, old + "void g() {\n")


@pytest.mark.parametrize(
    ("path", "code", "clean_lines"),
    [
        ("a.c", "int f() {\n}\nint b;\nint g() {\n  va_arg(a, char *);\n}\n", [0, 1, 2]),
        ("a.c", "int f() {\n}\nint b;\nint c;\n}\n", []),
        ("a.tsx", "f();\ng();\nh(<p>A & B</p>);\n", [0, 1]),
        ("a.py", "def f():\n    a\n    b\ndef g():\n    a\n      b\n", [0, 1]),
        ("a.json", "[\n1e+5]\n", [0, 1]),
        ("a.json", "[\n1,]\n", []),
        ("tsconfig.json", "[\n1,]\n", [0, 1]),
        ("a.vue", "<script>\nf();\n</script>\n", [1]),
        ("a.md", "# A\n", []),
        ("a.html", "<p>\n</p>\n", []),
    ],
)
def test_only_a_construct_with_no_error_of_any_kind_reads_cleanly(grammars, path, code, clean_lines):
    text = Text(code.encode())
    assert [n for n in range(text.line_count) if grammars.reads_cleanly(path, text, range(n, n + 1))] == clean_lines


def test_some_files_cannot_be_judged(grammars):
    small, large = Text(b"a = 1\n"), Text(b"a = '%b'\n(\n" % (b"x" * (1 << 20)))
    assert grammars.new_faults("a.py", small, large) is None
    assert grammars.faults("a.py", large) == [(range(1, 2), "'(' was never closed")]
    assert grammars.new_faults("a.md", small, small) is None
    assert grammars.faults("a.yaml", Text(b"a: 1\n" * 33_000)) is None
    assert grammars.faults("a.yaml", Text(b"{{- if .a }}\nb: 1\n{{- end }}\n")) is None
    assert grammars.faults("a.json", Text(b"[" * 100_000)) is None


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
            hunks.append(PlannedHunk(start, start + 1, list(map(NewLine, new))))
        new = old.splice(hunks)
        try:
            is_valid = bool(ast.parse(new.data))
        except SyntaxError:
            is_valid = False
        assert (grammars.new_faults("a.py", old, new, hunks) == []) == is_valid, hunks
        verdicts.add(is_valid)
        old = new if is_valid else old
    assert verdicts == {True, False}
