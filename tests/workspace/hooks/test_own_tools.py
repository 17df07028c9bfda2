"""A host's own tools are guarded, and what they show or write counts as seen."""

import json

import pytest

from tests.support.claude import Claude, NamedHost
from tests.support.editors import Editor
from tests.support.git import git
from tests.workspace.texts import numbered_lines


@pytest.fixture
def claude(daemon, root):
    return Claude(daemon, root)


def change(agent, old, *new):
    anchor = agent.call("search", pattern=f"^{old}$").anchors[0]
    agent.replace("a.txt", anchor, anchor, list(new))


@pytest.mark.parametrize("theirs", [["theirs"], ["two", "theirs"], []])
@pytest.mark.parametrize("text", ["one\ntwo\nthree\n", "\ufeffone\r\ntwo\r\nthree"])
def test_a_write_over_anothers_edit_is_denied_with_its_rows_and_the_retry_passes(claude, agent, put, text, theirs):
    put("a.txt", text)
    claude.read("a.txt")
    change(agent, "two", *theirs)
    assert f"│{(theirs or ['three'])[-1]}" in claude.write("a.txt", "new\n")
    assert claude.write("a.txt", "new\n") is None


def test_a_denial_licenses_no_write_over_a_later_change(claude, agent, put):
    put("a.txt", "one\ntwo\n")
    assert claude.write("a.txt", "new\n")
    change(agent, "two", "theirs")
    assert "│theirs" in claude.write("a.txt", "new\n")


def test_what_its_own_tools_showed_and_wrote_needs_no_second_look(claude, put):
    put("a.py", "def f():\n    pass\n\ndef g():\n    pass\n")
    claude.read("a.py", stop=2)
    claude.read("a.py", start=3)
    assert claude.edit("a.py", "def g():", "def h():\n    pass\n\ndef i():") is None
    assert claude.edit("a.py", "def f():\n    pass\n\n", "") is None
    assert [claude.write(name, text) for name in ("a.py", "new.py") for text in ("x\n", "y\n")] == [None] * 4


def test_lines_that_its_read_left_out_are_unseen(claude, put):
    put("a.txt", numbered_lines(40))
    claude.read("a.txt", stop=39)
    denial = claude.write("a.txt", "new\n")
    assert ("│line 40" in denial, "│line 20" in denial) == (True, False)


@pytest.mark.parametrize(("old", "new"), [("line 9\n", "theirs\n"), ("line 9\n", "")])
def test_a_persons_change_during_its_edit_does_not_pass_for_its_own(claude, put, old, new):
    file = put("a.txt", numbered_lines(12))
    claude.read("a.txt")
    _, end = claude.begin("Edit", file_path=str(file), old_string="line 2", new_string="mine")
    file.write_text(file.read_text().replace("line 2", "mine").replace(old, new))
    end()
    assert "│line 10" in claude.write("a.txt", "new\n")


def test_our_tools_and_the_hosts_share_one_memory(claude, daemon, root, put):
    put("a.txt", "one\ntwo\n")
    claude.read("a.txt")
    with NamedHost(daemon, root, "claude-code") as bridge:
        claude.through(bridge).call("edit", edits=[{"path": "a.txt", "old": "two", "new": "2"}])
    assert claude.write("a.txt", "new\n") is None


@pytest.mark.parametrize("name", ["a.txt", ".env"])
def test_no_edit_goes_behind_unsaved_text(claude, daemon, root, put, name):
    put(name, "one\n")
    claude.read(name)
    editor = Editor(daemon, root)
    editor.open(name)
    editor.type(name, 0, "typed ")
    denials = [claude.edit(name, "one", "1"), claude.write(name, "new\n")]
    assert all("unsaved" in denial and "typed" not in denial for denial in denials)
    editor.save(name)
    assert claude.edit(name, "one", "1") is None
    editor.quit()


def test_exclusive_turns_away_only_what_our_tools_can_do(daemon, root, put):
    claude = Claude(daemon, root, "--exclusive")
    put(".claude/settings.json", json.dumps({"permissions": {"ask": ["Edit(asked.txt)"]}}))
    beyond_us = [".env", ".mcp.json", "asked.txt", "../outside.txt", "nul.bin", "latin.txt"]
    for name in ["a.txt", *beyond_us]:
        put(name, {"nul.bin": b"one\0", "latin.txt": b"one \xe9"}.get(name, b"one\n"))
    assert [claude.edit(name, "one", "1") for name in beyond_us] == [None] * len(beyond_us)
    assert claude.begin("NotebookEdit", notebook_path=str(root / "a.txt"), new_source="x")[0] is None
    with NamedHost(daemon, root, "claude-code") as bridge:
        claude.through(bridge).call("read", path="a.txt")
        assert all("hashline's `edit`" in claude.edit("a.txt", "one", "1") for _ in range(2))
        assert "hashline's `edit`" in claude.write("new.txt", "x\n")


def test_exclusive_lets_an_agent_through_that_has_no_tools_of_ours(daemon, root, put):
    claude = Claude(daemon, root, "--exclusive", agent_id="narrow")
    put("a.txt", "one\n")
    assert "same call again" in claude.edit("a.txt", "one", "1")
    assert claude.edit("a.txt", "one", "1") is None


def test_the_model_is_told_of_our_tools_once(claude):
    assert len(claude.hook("SessionStart", source="startup")["additionalContext"]) < 400
    assert claude.hook("SessionStart", source="resume") == claude.hook("UserPromptSubmit", prompt="go") == {}


def test_a_known_file_that_is_no_longer_text_comes_back_after_a_command_removes_it(claude, agent, root, put):
    git(root, "init"), claude.write("a.dat", "text\n")
    file = put("a.dat", b"\0\1precious")
    claude.run("rm a.dat")
    agent.undo(id=agent.call("history").details["edits"][0]["id"])
    assert file.read_bytes() == b"\0\1precious"
