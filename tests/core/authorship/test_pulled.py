"""Of a file's change, only what went from one commit's text to another's is git's."""

import pytest

from hashline_server.core.authorship.pulled import as_git_left_it
from hashline_server.core.text.text import Text

CONFLICT = "<<<<<<<_HEAD mine ======= theirs >>>>>>>_side"


def text(words, ending="\n"):
    return Text("".join(word.replace("_", " ") + ending for word in words.split()).encode())


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("before", "base", "theirs", "after", "left"),
    [
        pytest.param("a b c draft", "a b c", "new a b c", "new a b c draft", "new a b c draft", id="stash, pull, pop"),
        pytest.param("a b c d", "a b c d", "A b c d", "A b c sed", "A b c d", id="a pull, then sed elsewhere"),
        pytest.param("a b c d", "a b c d", "A b c d", "A sed c d", "A b c d", id="then sed beside it"),
        pytest.param("a b c", "a b c", "A b c", "sed b c", "A b c", id="then sed over it"),
        pytest.param("a b c draft", "a b c", "b c", "b c", "b c draft", id="a reset that wipes work out"),
        pytest.param("a b c d", "a b c d", "A b c d", "a b c sed", "a b c d", id="a soft reset"),
        pytest.param(
            "mine b c d", "a b c d", "theirs b c D", f"{CONFLICT} b c D", f"{CONFLICT} b c D", id="a conflict"
        ),
        pytest.param("mine b c d", "a b c d", "theirs b c D", "both b c D", "mine b c D", id="a resolved conflict"),
        pytest.param("a b", "a", "a b", "a b sed", "a b", id="lines that were there already"),
    ],
)
def test_the_text_that_git_left(before, base, theirs, after, left, ending):
    found = as_git_left_it(text(before, ending), text(after, ending), [(text(base), text(theirs))])
    assert found.data == text(left, ending).data
