"""What goes along with an agent's line when the person rewords it, and changes other lines beside it."""

import pytest

from tests.support.git import git, in_index

HEAD = "def f(x):\n    y = x + 2\n    return y * 2\n\n\nEND = 1\n"
FUNCTION = '\n\ndef mine():\n    print("wip")\n'


@pytest.fixture
def code(file, root, put):
    code = put("a.py", HEAD)
    git(root, "add", "."), git(root, "commit", "-m", "two")
    return code


def save(code, person, old, new):
    assert old in code.read_text()
    code.write_text(code.read_text().replace(old, new))
    person.read("a.py")


@pytest.mark.parametrize(
    "saves",
    [
        [("END = 2\n", "END = 3\n" + FUNCTION)],
        [("END = 2\n", "END = 2\n" + FUNCTION), ("END = 2", "END = 3")],
        [("END = 2\n", "import mine\nEND = 3\n" + FUNCTION)],
        [("END = 2\n", "END = 3\n" + FUNCTION.rstrip())],
    ],
    ids=["one save", "two saves", "on both sides", "no last ending"],
)
def test_lines_added_beside_a_rewording_stay_the_persons(code, root, alice, person, saves):
    alice.change("END = 1", "END = 2", path="a.py")
    for old, new in saves:
        save(code, person, old, new)
    [hunk] = person.call("review", by=alice.name).details["hunks"]
    assert hunk["added"] == 1
    assert "+mine" not in person.call("diff", by=alice.name).text.replace("def ", "").replace("import ", "")
    assert person.call("stage", by=alice.name).details["notes"] == []
    assert in_index(root, "a.py") == HEAD.replace("END = 1", "END = 3")


@pytest.mark.parametrize(
    "new",
    ['y = x + 201\n    print("DEBUG")\n    return y * 222', "y = x + 201", "y = x + 201\n    raise Stop"],
    ids=["reworded", "removed", "replaced"],
)
def test_an_older_line_that_changed_beside_a_rewording_is_not_staged(code, root, alice, person, new):
    alice.change(r"    y = x \+ 2", "    y = x + 200", path="a.py")
    save(code, person, "y = x + 200\n    return y * 2", new)
    person.call("stage", by=alice.name)
    assert in_index(root, "a.py") == HEAD.replace("x + 2", "x + 201")


@pytest.mark.parametrize(
    "new",
    [
        "y = (x + 200\n        + 1)",
        "y = x + 200 + \\\n        1",
        "if x:\n        y = x + 201",
        "more = compute()\n    y = more + 200",
        "y = x + 201\n    z = x + 202",
        "y = compute()\n    print('wip')",
    ],
    ids=["open bracket", "continued", "new heading", "new name", "two alike", "none alike"],
)
def test_lines_that_cannot_be_told_from_a_rewording_go_in_whole_and_are_named(code, root, alice, person, new):
    alice.change(r"    y = x \+ 2", "    y = x + 200", path="a.py")
    save(code, person, "y = x + 200", new)
    [note] = person.call("prepareCommit", by=[alice.name]).details["notes"]
    assert "Changes of yours in a.py" in note and note in person.call("stage", by=alice.name).text
    assert in_index(root, "a.py") == code.read_text()
