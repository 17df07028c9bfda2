"""What a person is shown: hints, hovers, code actions and diagnostics."""

import pytest

from tests.support.daemons import wait_for
from tests.support.wire import Wire, refused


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

    assert "by hand" in editor.hover("a.txt", 0)
    assert editor.hover("a.txt", 1) == f"Anchor `{first}`"
    assert "changed by `` `[x](command:y) `` at 2" in editor.hover("a.txt", 2)
    assert result.details["editId"] in editor.hover("a.txt", 2)


@pytest.mark.parametrize("rooted", [True, False])
@pytest.mark.parametrize("new", [["2"], []], ids=["replacement", "deletion"])
def test_the_code_action_undoes_the_agents_edit_and_keeps_the_typing(new_editor, agent, file, rooted, new):
    editor = new_editor(rooted=rooted)
    editor.open("a.txt")
    second = agent.read("a.txt").anchors[1]
    agent.replace("a.txt", second, second, new)
    editor.reload("a.txt")
    editor.retype("a.txt", "four", "four, typed")

    assert editor.actions("a.txt", 0) == []
    [undo] = editor.actions("a.txt", 1)
    editor.run(undo)
    assert editor.texts["a.txt"] == "one\ntwo\nthree\nfour, typed\n"
    assert editor.actions("a.txt", 1) == []


def test_a_syntax_error_from_an_agent_is_shown_until_it_is_mended(editor, agent, root):
    (root / "a.py").write_bytes(b"low = 1\nhigh = 2\n")
    editor.open("a.py")
    second = agent.read("a.py").anchors[1]
    agent.replace("a.py", second, second, ["high = (2"])
    editor.reload("a.py")

    wait_for(lambda: editor.problems("a.py") == ["W_SYNTAX"])
    editor.retype("a.py", "(2", "(2)")
    wait_for(lambda: editor.problems("a.py") == [])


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
