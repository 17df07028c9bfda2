import pytest

from hashline_server.core.text.text import Text
from tests.syntax.samples import sections_of

LITERALS = dict(sections_of("literals.txt"))


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize("path", LITERALS)
def test_only_lines_whose_indentation_is_part_of_a_value_are_verbatim(grammars, path, ending):
    rows = LITERALS[path].split("\n")
    text = Text("".join(row[4:] + ending for row in rows).encode())
    expected = {line for line, row in enumerate(rows) if row.startswith("=")}
    assert grammars.verbatim_lines(path, text, range(len(rows))) == expected


def test_only_the_lines_asked_for_are_given(grammars):
    assert grammars.verbatim_lines("a.py", Text(b"a = '''\nb\nc\nd'''\n"), range(2, 3)) == {2}


@pytest.mark.parametrize(
    ("path", "data", "expected"),
    [
        ("a.sh", b"ssh h <<END &\n a\nEND\nwait\n", {1, 2}),
        ("Dockerfile", b"FROM a\nENV PATH=/a:\\\n/b \\\nB=1\n", {2}),
        ("a.vue", b'<template>\n<a :x="`a\n b`" :y="{\n c}"></a>\n</template>\n', {2}),
        ("a.cpp", b'#define A R"(a\n b\n)"\nint c;\n', {1, 2}),
        ("a.cpp", b'#define A \\\n  f(R"x(a" \\\n b)x")\nint d;\n', {2}),
        ("a.html", b'<a title="a\n b" class="c\n d"></a>\n', {1}),
        ("a.php", b"<p>\n<pre>\n a\n</pre>\n</p><?php\necho 1;\n", {2, 3}),
        ("a.vue", b'<template>\n<a :x="[\n `a`,\n]"></a>\n</template>\n', set()),
        ("a.sh", b'cat <<"A B"\n a\nA B\nb\ncat <<A\nA\n', {1, 2, 5}),
    ],
)
def test_a_value_that_the_grammar_calls_no_string_is_verbatim_too(grammars, path, data, expected):
    assert grammars.verbatim_lines(path, Text(data), range(9)) == expected
