import pytest

from hashline_server.core.text.text import Text
from tests.system.syntax.samples import sections_of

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
