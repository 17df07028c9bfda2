"""What a person is shown: hints, hovers, code actions and diagnostics."""

import pytest

from tests.support.claude import Claude
from tests.support.daemons import wait_for
from tests.support.editors import Editor
from tests.support.wire import Wire, refused
from tests.workspace.texts import numbered_lines


def test_hints_are_the_anchors_that_an_agent_reads_but_serve_nothing(editor, agent, file):
    editor.open("a.txt")
    hints = editor.hints("a.txt")

    with refused("E_RANGE_STALE"):
        agent.replace("a.txt", hints[1], hints[1], ["2"])
    assert agent.read("a.txt").anchors == hints
    assert editor.hints("a.txt", range(1, 3)) == hints[1:3]


@pytest.mark.parametrize(
    ("name", "content"),
    [("binary", b"a\0b\n"), ("long", b"x\n" * 240_000), ("../outside.txt", b"a\n"), ("missing", None)],
    ids=["binary", "too large", "outside the root", "not on disk"],
)
def test_a_file_that_cannot_be_anchored_shows_nothing(editor, root, name, content):
    if content:
        (root / name).write_bytes(content)
    editor.open(name, (content or b"typed\n").decode())
    assert (editor.hints(name), editor.hover(name, 0), editor.actions(name, 0)) == ([], None, [])


def test_a_hover_says_who_changed_the_line_and_keeps_the_name_as_text(editor, daemon, root, file):
    agent = daemon.connect(root, session="`[x](command:y)")
    editor.open("a.txt")
    first, second, *_ = agent.read("a.txt").anchors
    result = agent.replace("a.txt", second, second, ["2"])
    editor.reload("a.txt")
    editor.type("a.txt", 0, "zero\n")

    assert "changed by you, and not yet saved" in editor.hover("a.txt", 0)
    assert editor.hover("a.txt", 1) == f"Anchor `{first}`"
    assert "changed by `` `[x](command:y) `` at 2" in editor.hover("a.txt", 2)
    assert result.details["editId"] in editor.hover("a.txt", 2)
    assert editor.hover("a.txt", 2).endswith("```diff\n-two\n```")


def test_a_hover_names_the_author_of_any_kind_of_change(editor, daemon, root, put):
    file, claude = put("a.txt", numbered_lines(9)), Claude(daemon, root, is_direct=True)
    claude.shell("git init -b main && git add . && git commit -m one && git checkout -b other")
    claude.shell("sed -i s/line.1/git/ a.txt && git commit -am two && git checkout main")
    claude.read("a.txt")
    claude.shell("git checkout other")
    daemon.connect(root).call("history")
    claude.hook("UserPromptSubmit")
    claude.edit("a.txt", "line 3", "host")
    claude.run("sed -i s/line.5/shell/ a.txt")
    editor.open("a.txt")
    editor.retype("a.txt", "line 7", "mine")
    editor.save("a.txt")
    assert "changed by you at" in editor.hover("a.txt", 6)
    file.write_text(file.read_text().replace("line 9", "other"))
    editor.reload("a.txt")

    assert "changed by git at" in editor.hover("a.txt", 0)
    assert f"changed by `{claude.session}` in turn 1, with its own edit tool, at" in editor.hover("a.txt", 2)
    assert f"changed by `{claude.session}` in turn 1, while it ran `sed`, at" in editor.hover("a.txt", 4)
    assert "changed by another program at" in editor.hover("a.txt", 8)


@pytest.mark.parametrize("rooted", [True, False])
@pytest.mark.parametrize("new", [["2"], []], ids=["replacement", "deletion"])
def test_code_actions_undo_and_redo_a_hunk_and_keep_the_typing(new_editor, daemon, root, file, rooted, new):
    editor, agent = new_editor(rooted=rooted), daemon.connect(root, session="alice")
    editor.open("a.txt")
    second = agent.read("a.txt").anchors[1]
    agent.replace("a.txt", second, second, new)
    editor.reload("a.txt")
    editor.retype("a.txt", "four", "four, typed")
    typed = editor.texts["a.txt"]

    assert editor.titles("a.txt", 1) == ["Keep this change by alice", "Undo this change by alice"]
    editor.choose("a.txt", 1, "Undo")
    assert editor.texts["a.txt"] == "one\ntwo\nthree\nfour, typed\n"
    editor.choose("a.txt", 1, "Redo")
    assert editor.texts["a.txt"] == typed
    assert editor.messages == ["Undid one change by alice in a.txt.", "Redid the changes in a.txt."]


def test_code_actions_keep_a_file_and_still_undo_what_was_kept(editor, agent, file):
    agent.read("a.txt")
    for word in ("one", "three"):
        agent.edit({"path": "a.txt", "old": word, "new": word.upper()})
    editor.open("a.txt")
    assert editor.titles("a.txt", 1) == ["Keep 2 changes in this file", "Undo 2 changes in this file"]
    editor.choose("a.txt", 1, "Keep")
    assert editor.titles("a.txt", 1) == []
    editor.choose("a.txt", 2, "Undo the whole edit")
    assert file.read_text() == "ONE\ntwo\nthree\nfour\n"


def test_no_hunk_is_offered_on_lines_that_the_buffer_does_not_have(editor, agent, file):
    editor.open("a.txt")
    agent.edit({"op": "insert", "path": "a.txt", "before": agent.read("a.txt").anchors[0], "lines": ["zero"]})
    assert editor.titles("a.txt", 0) == []


def test_a_syntax_error_from_an_agent_is_shown_until_it_is_mended(editor, agent, root):
    (root / "a.py").write_bytes(b"low = 1\nhigh = 2\n")
    editor.open("a.py")
    second = agent.read("a.py").anchors[1]
    agent.replace("a.py", second, second, ["high = (2"])
    editor.reload("a.py")

    wait_for(lambda: editor.problems("a.py") == ["W_SYNTAX"])
    editor.retype("a.py", "(2", "(2)")
    wait_for(lambda: editor.problems("a.py") == [])


def test_a_closed_files_syntax_error_outlasts_a_restart_and_follows_a_rename(own_daemon, root, put):
    put("a.py", "low = 1\nhigh = 2\n")
    with Editor(own_daemon, root) as editor:
        editor.open("a.py")
        editor.close("a.py")
        agent = own_daemon.connect(root)
        agent.read("a.py")
        agent.edit({"path": "a.py", "old": "2", "new": "(2"})
        wait_for(lambda: editor.problems("a.py") == ["W_SYNTAX"])
    own_daemon.restart()

    with Editor(own_daemon, root) as editor:
        editor.open(put("other.txt", "").name)
        wait_for(lambda: editor.problems("a.py") == ["W_SYNTAX"])
        own_daemon.connect(root).edit({"op": "rename", "path": "a.py", "dest_path": "b.py"})
        wait_for(lambda: (editor.problems("a.py"), editor.problems("b.py")) == ([], ["W_SYNTAX"]))
        put("b.py", "low = 1\nhigh = (2)\n")
        wait_for(lambda: editor.problems("b.py") == [])


def test_a_syntax_error_from_a_hosts_own_tool_is_shown_too(editor, daemon, root, put, file):
    put("a.py", "low = 1\nhigh = 2\n")
    editor.open("a.txt")
    Claude(daemon, root, is_direct=True).edit("a.py", "2", "(2")
    [problem] = wait_for(lambda: editor.diagnostics.get(editor.uri("a.py")))
    assert (problem.code, problem.range.start.line) == ("W_SYNTAX", 1)


def test_an_agent_in_a_noop_loop_is_shown_at_its_lines_until_it_moves_on(editor, agent, file):
    editor.open("a.txt")
    second = agent.read("a.txt").anchors[1]
    for _ in range(2):
        agent.replace("a.txt", second, second, ["two"])
    with refused("E_NOOP_LOOP"):
        agent.replace("a.txt", second, second, ["two"])

    [loop] = wait_for(lambda: editor.diagnostics.get(editor.uri("a.txt")))
    assert (loop.code, loop.range.start.line) == ("E_NOOP_LOOP", 1)
    agent.replace("a.txt", second, second, ["2"])
    wait_for(lambda: editor.problems("a.txt") == [])


def test_an_agent_gets_other_servers_findings_as_rows_that_it_can_edit(editor, agent, file):
    editor.open("a.txt")
    span = {"start": {"line": 2, "character": 0}, "end": {"line": 2, "character": 5}}
    finding = {"range": span, "message": "Spell it\nas a digit", "severity": 2, "source": "style"}
    editor.notify("hashline/findings", {"uri": editor.uri("a.txt"), "version": 1, "diagnostics": [finding]})

    result = agent.call("diagnostics", path="a.txt")
    assert "warning at line 3 (style): Spell it as a digit" in result.text
    assert result.lines == ["three"]
    agent.replace("a.txt", result.anchors[0], result.anchors[0], ["3"])


def test_one_editors_exit_ends_only_its_own_connection(new_editor, agent, file):
    leaving, staying = new_editor(), new_editor()
    leaving.open("a.txt", "unsaved\n")
    staying.open("a.txt")
    leaving.quit()
    assert staying.hints("a.txt") == agent.read("a.txt").anchors


def test_an_editor_that_has_reloaded_a_file_is_told_to_ask_for_hints_again(daemon, root, file):
    # Neovim reloads by closing and opening, and may ask for hints in between.
    editor = Wire(daemon.socket)
    capabilities = {"workspace": {"inlayHint": {"refreshSupport": True}}}
    editor.request("initialize", {"processId": None, "rootUri": root.as_uri(), "capabilities": capabilities})
    document = {"uri": file.as_uri(), "languageId": "", "version": 0, "text": file.read_text()}
    editor.send(method="textDocument/didOpen", params={"textDocument": document})
    assert editor.receive()["method"] == "workspace/inlayHint/refresh"
    editor.close()
