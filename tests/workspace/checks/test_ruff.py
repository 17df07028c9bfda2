"""What the real ruff, which needs no consent, tells of a change."""

import pytest

from tests.support.checks import problems, swap, told
from tests.support.claude import Claude
from tests.support.editors import Editor
from tests.support.git import git

OLD = "def f():\n    return old\n\n\ndef g():\n    return 0\n"


def test_a_new_problem_comes_once_with_a_row_that_mends_it(agent, put):
    file = put("a.py", OLD)
    agent.read("a.py")
    result = told(agent, agent.edit(swap("return 0", "return time.time()")))
    assert "W_NEW_PROBLEMS" in result.warnings
    assert "a.py:6 Undefined name `time` (ruff F821)\n" in result.text and "`old`" not in result.text

    mended = told(agent, agent.replace("a.py", result.anchors[-1], result.anchors[-1], ["    return 1"]))
    assert (mended.warnings, file.read_text()) == ([], OLD.replace("0", "1"))


def test_the_row_of_a_line_that_was_never_read_can_be_edited(agent, put):
    file = put("a.py", "import os\n" + "\n" * 20 + "x = os.sep\n")
    anchor = agent.read("a.py", offset=22).anchors[0]
    result = told(agent, agent.replace("a.py", anchor, anchor, ["x = 1"]))
    agent.replace("a.py", *[result.anchor_of("import os")] * 2, [])
    assert file.read_text() == "\n" * 20 + "x = 1\n"


@pytest.mark.parametrize(
    ("text", "edit", "expected"),
    [
        (OLD, swap("def f", "\n\ndef f"), []),
        (OLD, swap("return old", "return old + 1"), []),
        (OLD, swap("return old", "return older"), ["a.py:2 F821"]),
        (OLD, swap("def f", "def e():\n    return old\n\n\ndef f"), ["a.py:2 F821"]),
        (OLD, swap("def g", "def f"), ["a.py:5 F811"]),
        (OLD.replace("def g", "def f"), swap("def f():\n    return old", "\ndef f():\n    return old"), []),
        ("\ufeffé = '😀'\r\nx = 1", swap("x = 1", "x = [é, y]"), ["a.py:2 F821"]),
        (OLD, swap("return 0", "l = 0; return l"), []),
    ],
    ids=["moved", "rewritten", "another", "look-alike", "shadowed", "cites a line", "odd bytes", "only style"],
)
def test_only_what_the_edit_brought_in_is_new(change, put, text, edit, expected):
    put("a.py", text)
    assert change(edit) == expected


def test_a_problem_that_goes_to_another_file_is_not_new(agent, change, put):
    put("a.py", "import json\n\n\ndef f():\n    return json.loads(old)\n\n\nX = 1\n")
    put("b.py", "Y = 2\n")
    first = agent.read("a.py").anchor_of("def f():")
    move = {"op": "move", "path": "a.py", "first": first, "block": True, "dest_path": "b.py", "after": "$"}
    assert sorted(change(move)) == ["a.py:1 F401", "b.py:3 F821"]
    assert change({"op": "rename", "path": "b.py", "dest_path": "c.py"}) == []


def test_the_projects_settings_count_and_are_followed(change, put):
    put("a.py", "x = 1\n")
    put("pyproject.toml", "[tool.ruff.lint]\nselect = ['E711']\n")
    assert change(swap("x = 1", "x = y == None")) == ["a.py:1 E711"]
    put("pyproject.toml", "[tool.ruff.lint]\nselect = ['E741']\n")
    assert change(swap("x = y", "l = z")) == ["a.py:1 E741"]


def test_settings_that_ruff_cannot_use_are_not_taken_for_a_clean_file(agent, put):
    put("a.py", "x = y\n")
    put("ruff.toml", "no-such-key = 1\n")
    text = agent.call("diagnostics", path="a.py").text
    assert "ruff cannot use the project's settings" in text and "No problems" not in text


def test_what_a_syntax_error_hid_comes_with_its_mend_and_nothing_old(change, put):
    put("a.py", OLD)
    assert change(swap("return 0", "x = new\n    return (x")) == []
    assert change(swap("(x", "x")) == ["a.py:6 F821"]


def test_mending_another_authors_syntax_error_tells_only_of_the_mend(change, put):
    put("a.py", OLD.replace("0", "(0"))
    assert change(swap("(0", "zero")) == ["a.py:6 F821"]


def test_many_problems_are_counted(agent):
    result = told(agent, agent.write("a.py", "".join(f"x{n} = y{n}\n" for n in range(400))))
    assert "400 problems" in result.text and "395 more, which `diagnostics` shows: a.py (395)" in result.text
    assert len(result.text.encode()) <= 11_000


def test_a_dry_run_and_another_agents_change_are_not_told(agent, other_agent, change, put):
    put("a.py", OLD)
    agent.read("a.py")
    assert problems(told(agent, agent.edit(swap("return 0", "return dry"), dry_run=True))) == []
    other_agent.write("a.py", OLD + "theirs\n", overwrite=True)
    assert change(swap("return 0", "return 1")) == []


def test_a_hosts_edit_and_command_are_told_but_not_what_git_brings(daemon, root, put):
    file = put("a.py", "x = 1\n")
    git(root, "init", "-b", "main")
    git(root, "add", ".")
    git(root, "commit", "-m", "first")
    claude = Claude(daemon, root, is_direct=True)

    def said(tool, act, **given):
        end = claude.begin(tool, **given)[1]
        act()
        return problems(told(claude, end()))

    edit = {"file_path": str(file), "old_string": "1", "new_string": "one"}
    assert said("Edit", lambda: file.write_text("x = one\n"), **edit) == ["a.py:1 F821"]
    for command, expected in [
        ("echo 'import os' > b.py", ["b.py:1 F401"]),
        ("echo 'y = (' > c.py", ["c.py:1 invalid-syntax"]),
        ("git switch -c side && git add . && git commit -m second && git switch main", []),
        ("git switch side", []),
    ]:
        assert said("Bash", lambda command=command: claude.shell(command), command=command) == expected, command


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("typed", "written", "expected"),
    [
        (("import os", "import os, sys"), "sys.argv", []),
        (("import os", "import os\nw = typo"), "missing", ["a.py:6 F821"]),
        (("y = 1", "w = 1"), "y", ["a.py:5 F821"]),
        (("z = 2", "z = 3"), "missing", ["a.py:5 F821"]),
    ],
    ids=["a typed import", "a typed problem", "a name that was typed away", "a clash"],
)
def test_a_command_is_checked_with_the_unsaved_typing(daemon, root, put, ending, typed, written, expected):
    put("a.py", "import os\n\nx = os.sep\ny = 1\nz = 2\n".replace("\n", ending))
    git(root, "init")
    claude, command = Claude(daemon, root, is_direct=True), f"perl -pi -e 's/z = 2/z = {written}/' a.py"
    with Editor(daemon, root) as editor:
        editor.open("a.py")
        editor.retype("a.py", typed[0], typed[1].replace("\n", ending))
        end = claude.begin("Bash", command=command)[1]
        claude.shell(command)
        assert problems(told(claude, end())) == expected


def test_a_hook_does_not_show_what_the_host_denies(daemon, root, put):
    put(".claude/settings.json", '{"permissions": {"deny": ["Read(./private.py)"]}}')
    git(root, "init")
    claude, command = Claude(daemon, root, is_direct=True), "echo 'a = b' > private.py; echo 'x = y' > open.py"
    end = claude.begin("Bash", command=command)[1]
    claude.shell(command)
    assert problems(told(claude, end())) == ["open.py:1 F821"]


def test_an_absent_server_is_named_once_and_not_as_a_warning(agent, put):
    put("package.json", "{}")
    first, second = agent.write("a.ts", "let x = y;\n"), agent.write("b.ts", "let z = y;\n")
    assert "Not checked: names and types, as typescript runs only once" in first.text and not first.warnings
    assert "Not checked" not in second.text
    assert "Not checked" in agent.call("diagnostics", path="a.ts").text


def test_the_setting_turns_it_off(own_daemon, root):
    (own_daemon.home / "config.json").write_text('{"checks": false}')
    agent = own_daemon.connect(root)
    assert agent.write("a.py", "x = y\n").warnings == []
    assert agent.call("diagnostics", path="a.py").text == "Nothing was found in a.py by the syntax check."
    assert agent.request("hashline/servers")["running"] == []
