"""No stage leaves a line outside the function that it belongs to."""

import re

import pytest

from tests.support.claude import Claude
from tests.support.git import git, in_index
from tests.support.wire import refused

TOTAL = "def total(items):\n    result = 0\n    for item in items:\n        result += item\n    return result\n\n\n"
TAX = "def tax(amount):\n    value = amount * RATE\n    print(value)\n    return value\n\n\n"
LABEL = "def label(name):\n    return name\n"
CODE, MOVED = TOTAL + TAX + LABEL, TAX + TOTAL + LABEL


@pytest.fixture
def code(file, root, put):
    code = put("c.py", CODE)
    git(root, "add", "."), git(root, "commit", "-m", "two")
    return code


@pytest.fixture(params=["our tool", "a host's tool", "a command"])
def rewrite(request, daemon, root, code, bob):
    """Has an agent give c.py a new text, and gives that agent's name."""

    def rewrite(text):
        claude = Claude(daemon, root, is_direct=True)
        if request.param == "our tool":
            bob.read("c.py"), bob.call("write", path="c.py", content=text)
            return bob.name
        (root.parent / "new").write_text(text), claude.read("c.py")
        claude.run("cp ../new c.py") if request.param == "a command" else claude.write("c.py", text)
        return claude.session

    return rewrite


@pytest.mark.parametrize("line", ["    print(value)", "    return value"], ids=["inside", "at the end"])
def test_a_line_in_a_function_that_another_agent_moved_rests_on_that_move(code, root, alice, person, rewrite, line):
    mover = rewrite(MOVED)
    alice.change(re.escape(line).replace("\\ ", " "), line, "    check(value)", path="c.py")
    with refused("E_UNDO_STALE", mover):
        person.call("stage", by=alice.name)
    with refused("E_UNDO_STALE"):
        person.undo(by=mover, shell=True)

    person.call("stage", by=mover)
    assert in_index(root, "c.py") == MOVED
    person.call("stage", by=alice.name)
    assert in_index(root, "c.py") == code.read_text()


def test_your_move_is_staged_with_a_line_that_is_added_in_the_function(code, root, claude, person):
    claude.read("c.py"), code.write_text(MOVED), person.call("history")
    claude.edit("c.py", "    return value\n", "    check(value)\n    return value\n")
    person.call("stage", by=claude.session)
    assert in_index(root, "c.py") == code.read_text()


@pytest.mark.parametrize("new", ["    check(value)\n    return value\n", "    return round(value)\n"])
@pytest.mark.parametrize("was_in_git", [True, False], ids=["moved", "written"])
def test_a_line_in_a_function_that_is_older_than_the_history_is_refused(code, root, claude, person, was_in_git, new):
    if not was_in_git:
        code.write_text(TOTAL + LABEL), git(root, "commit", "-am", "three")
    code.write_text(MOVED)
    claude.edit("c.py", "    return value\n", new)
    with refused("E_UNDO_STALE", "different in git's index"):
        person.call("stage", by=claude.session)


@pytest.mark.parametrize(
    ("old", "new"),
    [("def tax(amount):", "def tax(amount, rate):"), ("def total", "def yours():\n    pass\n\n\ndef total")],
    ids=["the heading is reworded", "another function is new"],
)
def test_your_older_changes_elsewhere_stay_out(code, root, claude, person, old, new):
    code.write_text(CODE.replace(old, new))
    claude.edit("c.py", "    value = ", "    check(amount)\n    value = ")
    person.call("stage", by=claude.session)
    assert in_index(root, "c.py") == CODE.replace("    value = ", "    check(amount)\n    value = ")


LATER_TEXTS = pytest.mark.parametrize(
    "later",
    [TOTAL + LABEL, MOVED, CODE.replace(TAX, "def vat(x):\n    return x / 5\n\n\n")],
    ids=["removed", "moved", "rewritten"],
)


@LATER_TEXTS
@pytest.mark.parametrize("line", ["    print(value)\n", "    return value\n"], ids=["inside", "at the end"])
def test_a_change_of_a_whole_function_rests_on_the_removal_of_a_line_in_it(
    code, root, claude, person, rewrite, line, later
):
    claude.edit("c.py", line, "")
    other = rewrite(later.replace(line, ""))
    with refused("E_UNDO_STALE", claude.session):
        person.call("stage", by=other)

    person.call("stage", by=claude.session)
    assert in_index(root, "c.py") == CODE.replace(line, "")
    person.call("stage", by=other)
    assert in_index(root, "c.py") == code.read_text()


@LATER_TEXTS
def test_your_removal_of_a_line_is_staged_with_a_change_of_its_whole_function(code, root, person, rewrite, later):
    person.read("c.py"), code.write_text(CODE.replace("    print(value)\n", "")), person.call("history")
    person.call("stage", by=rewrite(later.replace("    print(value)\n", "")))
    assert in_index(root, "c.py") == code.read_text()


@pytest.mark.parametrize("is_known", [True, False], ids=["in the history", "older than it"])
def test_a_rename_does_not_stage_the_first_line_of_your_block_alone(code, root, claude, person, is_known):
    if is_known:
        person.read("c.py")
    code.write_text(
        CODE.replace("    print(value)\n", "    if RATE > 1:\n        raise ValueError\n    print(value)\n")
    )
    claude.run("sed -i s/RATE/VAT/ c.py")
    with refused("E_UNDO_STALE", "syntax error"):
        person.call("prepareCommit", by=[claude.session])
    assert in_index(root, "c.py") == CODE


def test_a_syntax_error_that_the_file_has_too_is_staged(code, root, claude, person):
    claude.edit("c.py", "print(value)", "print(value")
    code.write_text(code.read_text() + "# yours\n")
    person.call("stage", by=claude.session)
    assert in_index(root, "c.py") == CODE.replace("print(value)", "print(value")


@pytest.mark.parametrize("is_moved", [True, False], ids=["moved", "reworded"])
def test_a_line_of_yours_that_goes_in_with_an_agents_work_is_named(code, person, rewrite, is_moved):
    yours = LABEL.replace("    return", "    debug(RATE, name)\n    return")
    person.read("c.py"), code.write_text(TOTAL + TAX + yours), person.call("history")
    name = rewrite(yours + TOTAL + TAX if is_moved else code.read_text().replace("RATE", "VAT"))
    assert "Changes of yours in c.py went in too" in person.call("stage", by=name).text


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (("def tax", "def new():\n    pass\n\n\ndef tax"), ("def new", "@cache\ndef new")),
        (("def tax", "def new():\n    pass\n\n\ndef tax"), ("def new", "@route(\n    '/',\n)\ndef new")),
        (
            ("    return result", "    if result:\n        log()\n    return result"),
            ("    return result", "    else:\n        stop()\n    return result"),
        ),
    ],
    ids=["a decorator", "one of several lines", "an else"],
)
def test_what_belongs_to_another_agents_statement_rests_on_it(code, daemon, root, claude, person, first, second):
    other = Claude(daemon, root, is_direct=True)
    claude.edit("c.py", *first), other.edit("c.py", *second)
    with refused("E_UNDO_STALE", claude.session):
        person.call("stage", by=other.session)
    with refused("E_UNDO_STALE"):
        person.undo(by=claude.session)


def test_a_line_that_you_put_back_is_not_removed_by_the_agents_work(code, root, claude, person):
    claude.edit("c.py", "    print(value)\n", "    log(value)\n")
    code.write_text(CODE.replace("    print(value)\n", "    print(value)\n    log(value)\n"))
    [shown] = person.call("diff", by=claude.session, texts=True).details["files"]
    assert (shown["before"], shown["after"]) == (CODE, code.read_text())
    person.call("stage", by=claude.session)
    assert in_index(root, "c.py") == code.read_text()
