from tests.support.wire import refused
from tests.workspace.texts import numbered_lines

SOURCE = "import os\nclass Cart:\n    def total(self):\n        return 0\n"


def test_each_definition_is_a_row_with_its_lines(agent, put):
    put("a.py", SOURCE)
    result = agent.call("outline", path="a.py")
    cart, total = result.anchors
    assert result.text == f"2-4 {cart}│class Cart:\n3-4 {total}│    def total(self):"
    assert [(s["name"], s["depth"], s["line"], s["endLine"], s["anchor"]) for s in result.details["symbols"]] == [
        ("Cart", 0, 2, 4, cart),
        ("total", 1, 3, 4, total),
    ]


def test_its_rows_count_as_seen_but_the_bodies_do_not(agent, put):
    file = put("a.py", SOURCE)
    _, total = agent.call("outline", path="a.py").anchors
    agent.edit({"op": "insert", "path": "a.py", "after": total, "block": True, "lines": ["x = 1"]})
    assert file.read_text() == SOURCE + "x = 1\n"
    with refused("E_RANGE_STALE", showing="return 0"):
        agent.edit({"op": "replace", "path": "a.py", "first": total, "block": True, "lines": ["    pass"]})


def test_a_long_outline_drops_depth_before_it_drops_the_end_of_the_file(agent, put):
    put("a.py", numbered_lines(100, "class C{}:" + "\n    def method(self):\n        pass" * 5))
    result = agent.call("outline", path="a.py")
    assert result.lines == [f"class C{number}:" for number in range(1, 101)]
    assert "500 nested definitions" in result.text
    assert len(result.details["symbols"]) == 600


def test_a_file_without_an_outline_points_to_read(agent, put):
    for file in (put("a.py", "x = 1\n"), put("a.unknown", "def f(): pass\n")):
        result = agent.call("outline", path=file.name)
        assert (result.details["symbols"], "read" in result.text) == ([], True)
