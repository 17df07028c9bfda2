import ast
import random
import re
import sysconfig
from pathlib import Path

import pytest

from hashline_server.core.text.structure import NoBlock
from hashline_server.core.text.text import Text
from hashline_server.syntax.structure import blocks, constructs

NOT_THE_LIBRARY = {"site-packages", "test", "tests", "idle_test"}
NESTED = b"function f() {\n  if (a) {\n    go();\n\n    // why\n  }\n  a(\n  ); b();\n}\ntop();\n"


@pytest.mark.parametrize(
    ("line", "reason", "enclosing"),
    [
        (2, blocks.SINGLE_LINE, range(1, 6)),
        (3, constructs.BLANK, range(1, 6)),
        (4, constructs.COMMENT, range(1, 6)),
        (5, constructs.CONTINUATION, range(1, 6)),
        (6, constructs.SHARED_LINE, range(9)),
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
        ("a.json", b'{\n  "a": [1,\n}\n'),
        ("a.c", b"void f() {\n  if (a) {\n}\nvoid g() {\n}\n"),
        ("a.rb", b"def f\n  if a\n    b\nend\n\ndef g\nend\n"),
    ],
)
def test_a_syntax_error_within_refuses_the_block(grammars, path, data):
    assert grammars.block(path, Text(data), 0) == NoBlock(constructs.BROKEN)


@pytest.mark.parametrize(
    ("path", "code", "rest"),
    [
        ("a.json", b'{\n  "total": 1e+5\n}\n', b""),
        ("a.c", b"char *total(va_list ap) {\n  return va_arg(ap, char *);\n}\n", b"int b;\n"),
        ("a.c", b"API int CALL\ntotal(int a) NOTHROW\n{\n  each(a, b) {\n  }\n}\n", b"int b;\n"),
        ("a.c", b"void total() {\n#if A\n  if (a) {\n#else\n  if (b) {\n#endif\n  }\n}\n", b"void g() {\n}\n"),
        ("a.cpp", b"class API total : B {\n  Q_OBJECT\npublic slots:\n  void f();\n};\n", b"int b;\n"),
        ("a.tsx", b"function total() {\n  return <p>A & B</p>;\n}\n", b"f();\n"),
        ("a.js", b"function total(a /*: 1 */, b: ?number) {\n  return (b: any);\n}\n", b"// @flow\nf();\n"),
        ("a.kt", b"fun total() {\n    for (i in 0..<3) f(i)\n}\n", b"val a = 1\n"),
        ("a.scss", b"@mixin total($a...) {\n  @extend %b !optional;\n}\n", b"a {\n}\n"),
        ("a.sh", b"total() {\n  a=${@:$OPTIND:1}\n}\n", b"b\n"),
        ("a.py", b"def total():\n    (a.\n  b)\n    c\n", b"d\n"),
        ("a.sql", b"CREATE TRIGGER total AFTER INSERT ON a\nBEGIN\n  SELECT 1;\n  SELECT 2;\nEND;\n", b"SELECT 3;\n"),
    ],
)
def test_a_false_error_costs_neither_the_block_nor_its_entry(grammars, path, code, rest):
    text = Text(code + rest)
    assert grammars.block(path, text, 0) == range(code.count(b"\n"))
    entry = grammars.outline(path, text)[0]
    assert entry.name == "total" and entry.lines == grammars.block(path, text, entry.lines.start)


def test_a_css_rule_that_the_grammar_rejects_is_a_block(grammars):
    assert grammars.block("a.css", Text(b"@media (width >= 40rem) {\n  a { top: 0; }\n}\nb {\n}\n"), 0) == range(3)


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
                    assert found == lines, file
        outline = [symbol for symbol in grammars.outline(str(file), text) if symbol.kind in ("function", "class")]
        assert [(symbol.lines.start, symbol.lines.stop) for symbol in outline] == sorted(expected), file


@pytest.mark.parametrize("ending", [b"\n", b"\r\n"])
@pytest.mark.parametrize(
    ("path", "above", "code", "below"),
    [
        ("a.sh", b"", b"cat a \\\n  | sort \\\n  | uniq\n", b"echo done >&2\n"),
        ("a.sh", b"f() {\n", b"  cat a |\n  sort |\n  uniq\n", b"\n  # Next\n  make 2>log\n}\n"),
        ("a.html", b"<p>\n", b'<input\n  type="checkbox">\n', b"I agree\n</p>\n"),
        ("a.vue", b"<template><p>\n", b'<img\n  src="a">\n', b"{{ label }}\n</p></template>\n"),
        ("a.vue", b"<template><p>\n", b'<Link\n  to="a">\n  b\n</Link>\n', b"c\n</p></template>\n"),
        ("a.cpp", b"", b'void f() {\n  a(R"(\n#ifdef A\n)");\n  /*\n#if 0 */\n}\n', b"int b;\n"),
        ("a.dart", b"var a = Row(children: [\n", b"  Text(\n    'a',\n  ),\n", b"  Text('b'),\n]);\n"),
    ],
)
def test_a_block_ends_where_its_construct_does_wherever_the_tree_does(grammars, path, above, code, below, ending):
    start, text = above.count(b"\n"), Text((above + code + below).replace(b"\n", ending))
    assert grammars.block(path, text, start) == range(start, start + code.count(b"\n"))


@pytest.mark.parametrize("guarded", [b"else {\n  }", b"else if (b) {\n  }\n  else {\n  }"])
def test_an_if_whose_else_a_directive_guards_is_no_block(grammars, guarded):
    text = Text(b"void f() {\n  if (a) {\n  }\n#ifdef B\n  %b\n#endif\n  w();\n}\n" % guarded)
    assert isinstance(grammars.block("a.c", text, 1), NoBlock)
    assert grammars.block("a.c", text, 0) == range(text.line_count)


@pytest.mark.parametrize(
    ("path", "above", "code", "below"),
    [
        ("a.rs", "", "fn f<T>(a: T)\nwhere\n    T: A,\n{\n    g(@@!);\n}\n", "fn h() {}\n"),
        ("a.rs", "fn f() {\n", "    if a {\n        g(@@!);\n    }\n", "    &b\n}\n"),
        ("a.ts", "", "function f<\n  T,\n>(a: T) {\n  g(@@!);\n}\n", "h();\n"),
        ("a.js", "", "(function () {\n  g(@@!);\n})\n(1);\n", "h();\n"),
        ("a.js", "", "function f() {\n  g(@@!);\n}\n", "done();\n"),
        ("a.php", "<?php\n", "$a\n    ->b(@@! ,,)\n;\n", "h();\n"),
        ("a.m", "@implementation A\n", "- (void)f {\n  g(@@!);\n}\n", "\n@end\n"),
        ("a.kt", "val a = when (b) {\n", "  1 -> {\n    g(@@!)\n  }\n", "  else -> 2\n}\n"),
        ("a.kt", "fun f() {\n", "  run {\n    g(@@!)\n  }\n", "  when (a) {\n  }\n}\n"),
        ("a.toml", "", "[a]\nb = @@!\nc = 1\n", "[d]\n"),
        ("a.cpp", "", '#define A R"(one\n  two {\n)"\n', "int b = @@!;\n"),
    ],
)
def test_a_block_that_the_grammar_cannot_read_ends_where_the_language_ends_it(grammars, path, above, code, below):
    start = above.count("\n")
    assert grammars.block(path, Text((above + code + below).encode()), start) == range(start, start + code.count("\n"))


def test_no_block_moves_its_end_for_a_word_that_the_grammar_cannot_read(grammars, sample):
    text = sample.text()
    blocks = {line: lines for line, lines in sample.blocks.items() if lines}
    for argument in re.finditer(rb"(?<=\w\()(?=\w)", text.data):
        damaged = Text(text.data[: argument.start()] + b"x y: :z " + text.data[argument.start() :])
        for line, lines in blocks.items():
            found = grammars.block(sample.path, damaged, line)
            assert found == lines or isinstance(found, NoBlock), (line, text.line_at(argument.start()))


def test_a_definition_of_one_line_within_a_function_is_a_block(grammars):
    assert grammars.block("a.py", Text(b"def f():\n    def g():\n        class A: pass\n"), 2) == range(2, 3)
