import ast
import random
import sysconfig
from pathlib import Path

import pytest

from hashline_server.core.text.structure import NoBlock
from hashline_server.core.text.text import Text
from hashline_server.system.syntax import blocks

NOT_THE_LIBRARY = {"site-packages", "test", "tests", "idle_test"}
NESTED = b"function f() {\n  if (a) {\n    go();\n\n    // why\n  }\n  a(\n  ); b();\n}\ntop();\n"


@pytest.mark.parametrize(
    ("line", "reason", "enclosing"),
    [
        (2, blocks.SINGLE_LINE, range(1, 6)),
        (3, blocks.BLANK, range(1, 6)),
        (4, blocks.COMMENT, range(1, 6)),
        (5, blocks.CONTINUATION, range(1, 6)),
        (6, blocks.SHARED_LINE, range(9)),
        (9, blocks.SINGLE_LINE, None),
    ],
)
def test_a_refusal_says_why_and_names_the_enclosing_block(grammars, line, reason, enclosing):
    assert grammars.block("a.js", Text(NESTED), line) == NoBlock(reason, enclosing)


def test_prose_is_enclosed_by_its_section(grammars):
    assert grammars.block("a.md", Text(b"# A\n## B\ntext\n## C\n"), 2).enclosing == range(1, 3)


def test_a_blank_line_in_python_is_enclosed_by_its_function(grammars):
    assert grammars.block("a.py", Text(b"def f():\n    a\n\n    b\n"), 2).enclosing == range(4)


@pytest.mark.parametrize(
    ("path", "data"),
    [
        ("a.py", b"def f():\n    x = = 1\n    return x\n"),
        ("a.py", b"def f():\n    a\n        b\n"),
        ("a.py", b"def f():\n    a\n    b\n  c\n"),
        ("a.py", b"def f():\n    a\n    b\n    c = (\n"),
        ("a.js", b"function f() {\n  if (a) {\n}\n"),
        ("a.json", b'{\n  "a": 1,\n}\n'),
    ],
)
def test_a_syntax_error_within_refuses_the_block(grammars, path, data):
    assert grammars.block(path, Text(data), 0) == NoBlock(blocks.BROKEN)


def test_a_syntax_error_elsewhere_does_not(grammars):
    assert grammars.block("a.py", Text(b"def f():\n    a\n\ndef g(:\n    b\n"), 0) == range(2)


@pytest.mark.parametrize(
    ("added", "length"),
    [(b"    b\n", 3), (b"\n# why\n" * 30 + b"    b\n", 63), (b"b\n", 2)],
    ids=["next line", "past comments", "outside"],
)
def test_a_block_takes_in_lines_just_added_at_its_end(grammars, added, length):
    function, rest = b"def f():\n    a\n", b"c\n"
    assert grammars.block("a.py", Text(function + rest), 0) == range(2)
    assert grammars.block("a.py", Text(function + added + rest), 0) == range(length)


def test_python_blocks_agree_with_ast_on_the_standard_library(grammars):
    library = Path(sysconfig.get_path("stdlib"))
    files = [file for file in library.rglob("*.py") if NOT_THE_LIBRARY.isdisjoint(file.relative_to(library).parts)]
    for file in random.Random(0).sample(sorted(files), 200):
        text = Text(file.read_bytes())
        expected = []
        for node in ast.walk(ast.parse(text.data)):
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
                expected.append((node.lineno - 1, node.end_lineno))
                for first in (node, *node.decorator_list):
                    lines = range(first.lineno - 1, node.end_lineno)
                    found = grammars.block(str(file), text, lines.start)
                    assert found == lines if len(lines) > 1 else found.reason == blocks.SINGLE_LINE, file
        outline = grammars.outline(str(file), text)
        assert [(symbol.lines.start, symbol.lines.stop) for symbol in outline] == sorted(expected), file
