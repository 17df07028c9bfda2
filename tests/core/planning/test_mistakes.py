"""Whatever rows an agent pastes back, their markup never reaches the file."""

from contextlib import suppress

import pytest

from tests.support.wire import Refused, refused

SOURCE = "x = 0\ndef f():\n    return 1\n"


@pytest.fixture
def file(root):
    (root / "a.py").write_text(SOURCE)
    return root / "a.py"


def rows_of(result):
    return [line for line in result.text.split("\n") if "│" in line]


ROWS_FROM = {
    "search": lambda agent: agent.call("search", pattern="def"),
    "outline": lambda agent: agent.call("outline", path="a.py"),
    "dry run": lambda agent: agent.edit(
        {"op": "insert", "path": "a.py", "after": "$", "lines": ["y = 2"]}, dry_run=True
    ),
}


@pytest.mark.parametrize("source", ROWS_FROM)
def test_rows_sent_as_new_lines_are_stripped_or_refused(agent, file, source):
    rows = rows_of(ROWS_FROM[source](agent))
    anchor = agent.read("a.py").anchors[1]
    with suppress(Refused):
        agent.replace("a.py", anchor, anchor, rows)
    assert "│" not in file.read_text()


@pytest.mark.parametrize("source", ["search", "outline"])
def test_such_a_row_is_an_anchor_with_a_warning(agent, file, source):
    [row] = rows_of(ROWS_FROM[source](agent))
    assert agent.replace("a.py", row, row, ["def g():"]).warnings == ["E_BARE_HASH_PREFIX"]
    assert file.read_text() == SOURCE.replace("f()", "g()")


def test_a_numbered_page_is_not_taken_for_a_files_content(agent, file):
    with refused("E_BARE_HASH_PREFIX"):
        agent.write("a.py", agent.read("a.py", format="numbered").text)
    assert file.read_text() == SOURCE


def test_the_marker_of_a_long_line_is_not_taken_for_the_line(agent, file):
    file.write_text("x" * 20_000 + "\n")
    [(anchor, marker)] = agent.read("a.py").rows
    agent.read("a.py", max_bytes=30_000)
    with refused("E_BARE_HASH_PREFIX"):
        agent.replace("a.py", anchor, anchor, [marker])


def test_a_drawing_of_a_tree_is_content(agent, file):
    tree = ["│   ├── a", "    │   └── b"]
    agent.edit({"op": "insert", "path": "a.py", "after": "$", "lines": tree})
    assert file.read_text().splitlines()[3:] == tree


def test_verbatim_keeps_even_a_tied_prefix(agent, file):
    page = agent.read("a.py", limit=1)
    agent.replace("a.py", page.anchors[0], page.anchors[0], [row := rows_of(page)[0]], verbatim=True)
    assert file.read_text().splitlines()[0] == row


def test_a_repeat_of_a_line_that_the_batch_also_replaces_is_no_mistake(agent, file):
    first, second, _ = agent.read("a.py").anchors
    agent.edit(
        {"op": "replace", "path": "a.py", "first": first, "lines": ["y = 0"]},
        {"op": "insert", "path": "a.py", "before": second, "lines": ["x = 0"]},
    )
    assert file.read_text() == f"y = 0\n{SOURCE}"
