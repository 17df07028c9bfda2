"""A parse of the items around a line says what a parse of the whole file says, or nothing."""

import pytest

from hashline_server.core.text.text import Text
from hashline_server.syntax.languages.lookup import language_of
from hashline_server.syntax.structure.blocks import block_at
from hashline_server.syntax.structure.nearby import block_nearby, definitions_around, verbatim_nearby
from hashline_server.syntax.structure.outline import Outliner
from hashline_server.syntax.structure.verbatim import verbatim_lines
from hashline_server.syntax.trees.versions import LazyTree

FILLERS = {
    "a.py": "def f{n}():\n    return {n}\n\n\n",
    "a.ts": "/** Sums. */\nexport function f{n}() {{\n  return {n};\n}}\n\n",
    "a.go": "// Sums.\nfunc f{n}() int {{\n\treturn {n}\n}}\n\n",
    "a.rs": "/// Sums.\n#[inline]\nfn f{n}() -> i32 {{\n    {n}\n}}\n\n",
}


def among_others(path, code, ending="\n"):
    """The text, and the lines that `code` has in it."""
    filler = "".join(FILLERS[path].format(n=n) for n in range(400))
    start = filler.count("\n")
    return Text((filler + code + filler).replace("\n", ending).encode()), range(start, start + code.count("\n"))


def answers_checked_against_the_whole(path, text, lines):
    whole, answered = LazyTree(language_of(path), text), 0
    outline = Outliner().outline(whole)
    for line in lines:
        assert block_nearby(LazyTree(whole.language, text), line) in (None, block_at(whole, Outliner(), line))
        near = range(line, min(line + 3, text.line_count))
        assert verbatim_nearby(LazyTree(whole.language, text), near) in (None, verbatim_lines(whole, near))
        if (found := definitions_around(LazyTree(whole.language, text), [line])) is not None:
            assert found == [symbol for symbol in outline if symbol.top <= line < symbol.lines.stop]
            answered += 1
    return answered


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize("path", FILLERS)
def test_an_ordinary_definition_needs_no_parse_of_the_whole_file(path, ending):
    text, lines = among_others(path, FILLERS[path].format(n=9999), ending)
    lines = [0, *lines, text.line_count - 1]
    assert answers_checked_against_the_whole(path, text, lines) == len(lines)
    assert any(block_nearby(LazyTree(language_of(path), text), line) for line in lines)


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("a.py", "a = '''\n\n" + "def quoted():\n    pass\n\n" * 6 + "'''\n\n"),
        ("a.py", "class A:\n" + "    def f(self):\n        pass\n\n# Unindented.\n" * 4 + "    b = 1\n\n"),
        ("a.py", "class A:\n    a = '''\n" + "\nb\n" * 4 + "'''\n    c = 1\n\n"),
        ("a.py", "@a\n\n@b\n\n@c\n\ndef total():\n    pass\n\n"),
        ("a.py", "if a:\n    b\n\nelif c:\n    d\n\n# Else.\nelif e:\n    f\n\nelse:\n    g\n\n"),
        ("a.ts", "/*\n\n" + "function remarked() {\n}\n\n" * 6 + "*/\n\n"),
        ("a.ts", "a = `\n\n" + "function quoted() {\n}\n\n" * 6 + "`;\n\n"),
        ("a.go", "var a = `\n\n" + "func quoted() {\n}\n\n" * 6 + "`\n\n"),
        ("a.rs", 'const A: &str = r#"\n\n' + "fn quoted() {\n}\n\n" * 6 + '"#;\n\n'),
    ],
)
def test_a_line_that_only_looks_like_the_start_of_an_item_misleads_nobody(path, code):
    answers_checked_against_the_whole(path, *among_others(path, code))


def test_the_lines_of_a_string_are_found_without_a_parse_of_the_whole_file():
    text, lines = among_others("a.py", 'def f():\n    """Doc\n    string."""\n    return """\n  kept\n"""\n\n\n')
    assert verbatim_nearby(LazyTree(language_of("a.py"), text), lines) == {lines[4], lines[5]}
