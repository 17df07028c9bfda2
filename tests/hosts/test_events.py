"""Each host's own events reach the same guards, and are answered in its own words."""

import json
import secrets
import subprocess

import pytest

from hashline_server.hosts.events import ToolEdit
from hashline_server.hosts.hooked import changes_in_patch
from hashline_server.hosts.known import HOSTS
from tests.support.claude import NamedHost
from tests.support.git import git
from tests.support.hosts import APPLIED

GEMINI_PART = "\nIMPORTANT: Truncated.\nStatus: Showing lines 2-2 of 3.\n\n--- FILE CONTENT (truncated) ---\ntwo"
PATCH = "*** Begin Patch\n*** Add File: a.txt\n+new\n*** End Patch"
# A tool that shows the line `two` of a.txt, with its input and its response.
READS = {
    "claude": ("Read", {}, {"file": {"filePath": "a.txt", "content": "two", "startLine": 2}}),
    "gemini": ("read_file", {"file_path": "a.txt"}, {"llmContent": GEMINI_PART}),
    "qwen": ("read_file", {"file_path": "a.txt"}, {"llmContent": "Showing lines 2-2 of 3 total lines.\n\n---\n\ntwo"}),
    "opencode": ("read", {}, {"type": "file", "path": "a.txt", "text": "two", "lineStart": 2}),
    "pi": ("read", {"path": "a.txt", "offset": 2}, [{"text": "two\n\n[1 more lines. Use offset=3 to continue.]"}]),
}
WRITES = [
    ("claude", "Write", {"file_path": "a.txt", "content": "new\n"}),
    ("codex", "apply_patch", {"command": PATCH}),
    ("gemini", "write_file", {"file_path": "a.txt", "content": "new\n"}),
    ("opencode", "write", {"filePath": "a.txt", "content": "new\n"}),
    ("opencode", "apply_patch", {"patchText": PATCH}),
    ("pi", "write", {"path": "a.txt", "content": "new\n"}),
    ("copilot", "Write", {"path": "a.txt", "file_text": "new\n"}),
    ("qwen", "write_file", {"file_path": "a.txt", "content": "new\n"}),
    ("cursor", "Write", {"file_path": "a.txt", "content": "new\n"}),
]
EDITS = [
    ("claude", "Edit", {"file_path": "a.txt", "old_string": "one", "new_string": "new"}),
    ("codex", "apply_patch", {"command": "*** Begin Patch\n*** Update File: a.txt\n@@\n-one\n+new\n*** End Patch"}),
    ("gemini", "replace", {"file_path": "a.txt", "old_string": "one", "new_string": "new"}),
    ("opencode", "edit", {"filePath": "a.txt", "oldString": "one", "newString": "new"}),
    ("copilot", "Edit", {"path": "a.txt", "old_str": "one", "new_str": "new"}),
    ("qwen", "edit", {"file_path": "a.txt", "old_string": "one", "new_string": "new"}),
    ("pi", "edit", {"path": "a.txt", "edits": [{"oldText": "one", "newText": "new"}]}),
]
SHELLS = {"claude": "Bash", "codex": "Bash", "gemini": "run_shell_command", "opencode": "bash", "pi": "bash"}
SHELLS |= {"cursor": "Shell", "copilot": "Bash", "qwen": "run_shell_command"}
OUR_TOOLS = {"gemini": "mcp_hashline_write", "opencode": "hashline_write", "pi": "mcp__hashline__write"}
OUR_TOOLS |= {"cursor": "MCP:write", "copilot": "hashline-write", "qwen": "mcp__hashline__write"}
EVENT_NAMES = {
    "gemini": {"PreToolUse": "BeforeTool", "PostToolUse": "AfterTool"},
    "cursor": {"PreToolUse": "preToolUse", "PostToolUse": "postToolUse", "SessionStart": "sessionStart"},
}


@pytest.fixture
def send(hook, root):
    """Sends an event of one conversation, by Claude Code's name for it."""
    conversation = secrets.token_hex(8)

    def send(host, event, tool=None, given=None, *flags, **fields):
        about = {"session_id": conversation, "cwd": str(root)}
        if host == "cursor":
            about = {"conversation_id": conversation, "workspace_roots": [str(root)]}
        use = {"tool_name": tool, "tool_input": given} | ({} if host == "gemini" else {"tool_use_id": "call"})
        name = EVENT_NAMES.get(host, {}).get(event, event)
        return hook(host, {"hook_event_name": name, **about, **use, **fields}, *flags)

    return send


def denial_in(host, output):
    """Only if it has the form that the host takes for one."""
    match host, output:
        case "claude" | "codex" | "qwen", {"hookSpecificOutput": {"permissionDecision": "deny"} as said}:
            return said["permissionDecisionReason"]
        case "copilot", {"permissionDecision": "deny", "permissionDecisionReason": reason}:
            return reason
        case "gemini", {"decision": "deny", "reason": reason}:
            return reason
        case "cursor", {"permission": "deny", "agent_message": reason}:
            return reason
        case "opencode" | "pi", {"denial": reason}:
            return reason
    assert not output
    return ""


@pytest.mark.parametrize(("host", "tool", "given"), WRITES)
def test_a_write_over_unseen_lines_is_denied_with_them_and_the_retry_passes(send, put, host, tool, given):
    put("a.txt", "one\ntwo\n")
    assert "│two" in denial_in(host, send(host, "PreToolUse", tool, given))
    assert send(host, "PreToolUse", tool, given) == {}


@pytest.mark.parametrize("host", READS)
def test_a_read_and_an_edit_count_for_their_own_lines(send, put, host):
    write, edit = (next(each[1:] for each in uses if each[0] == host) for uses in (WRITES, EDITS))
    tool, given, response = READS[host]
    file = put("a.txt", "one\ntwo\n")
    send(host, "PostToolUse", tool, given, tool_response=response)
    send(host, "PreToolUse", *edit)
    file.write_text("new\ntwo\n")
    send(host, "PostToolUse", *edit)
    assert send(host, "PreToolUse", *write) == {}
    send(host, "PostToolUse", *write)
    file.write_text("new\ntwo\nthree\n")
    assert "│three" in denial_in(host, send(host, "PreToolUse", *write))


def test_what_cursor_reads_counts(send, put):
    file = put("a.txt", "one\n")
    send("cursor", "beforeReadFile", file_path=str(file), content="one\n")
    assert send("cursor", "PreToolUse", *WRITES[-1][1:]) == {}


@pytest.mark.parametrize(("host", "tool", "given"), EDITS)
def test_exclusive_turns_an_edit_away(send, put, host, tool, given):
    put("a.txt", "one\n")
    assert "with hashline's `edit`" in denial_in(host, send(host, "PreToolUse", tool, given, "--exclusive"))


@pytest.mark.parametrize("host", SHELLS)
def test_what_a_shell_command_changes_is_its_agents(send, put, root, agent, host):
    file = put("a.txt", "one\n")
    for words in (["init"], ["add", "."], ["commit", "-m", "one"]):
        git(root, *words)
    send(host, "PreToolUse", SHELLS[host], {"command": "sed -i s/one/1/ a.txt"})
    file.write_text("1\n")
    send(host, "PostToolUse", SHELLS[host], {"command": "sed -i s/one/1/ a.txt"})
    assert HOSTS[host].label in agent.call("history", path="a.txt").text


@pytest.mark.parametrize("host", HOSTS)
def test_only_a_new_context_is_told_of_our_tools(send, host):
    assert "hashline's `read`" in json.dumps(send(host, "SessionStart", source="startup"))
    assert send(host, "SessionStart", source="resume") == {}


@pytest.mark.parametrize("host", OUR_TOOLS)
def test_our_tools_share_a_session_with_the_hosts_own(send, put, daemon, root, host):
    file, ours = put("a.txt", "one\n"), {"path": "a.txt", "content": "ours\n"}
    write = next(each[1:] for each in WRITES if each[0] == host)
    send(host, "PreToolUse", *write)
    file.write_text("new\n")
    send(host, "PostToolUse", *write)
    with NamedHost(daemon, root, HOSTS[host].client_names[0]) as bridge:
        ticket = send(host, "PreToolUse", OUR_TOOLS[host], ours).get("ticket")
        assert bridge.outcome("write", **ours, **({"ticket": ticket} if ticket else {})) == APPLIED


def test_a_change_whose_ticket_is_not_known_is_not_made(daemon, root):
    with NamedHost(daemon, root, "opencode") as bridge:
        assert bridge.outcome("write", path="a.txt", content="x\n", ticket="none") == "E_ACCESS"
    assert not list(root.iterdir())


def test_codexs_hooks_and_calls_name_a_subagent_alike(send, put, daemon, root):
    put("a.txt", "one\n")
    with NamedHost(daemon, root, "codex-mcp-client") as bridge:
        bridge.meta = {"sessionId": root.parent.name, "threadId": "child"}
        bridge.call("read", path="a.txt")
    write, parent = WRITES[1][1:], {"session_id": root.parent.name}
    assert send("codex", "PreToolUse", *write, **parent, agent_id="child") == {}
    assert denial_in("codex", send("codex", "PreToolUse", *write, **parent))


def test_a_codex_thread_gets_its_worktree_with_no_hook(put, daemon, root):
    put("sub/a.txt", "one\n")
    for words in (["init"], ["add", "."], ["commit", "-m", "one"], ["worktree", "add", "--detach", "../other"]):
        git(root, *words)
    with NamedHost(daemon, root / "sub", "codex-mcp-client") as bridge:
        for worktree, lands_in in ((root, root / "sub"), (root.parent / "other", root.parent / "other")):
            bridge.meta = {"threadId": "t", "x-codex-turn-metadata": {"workspaces": {str(worktree): {}}}}
            bridge.call("write", path="b.txt", content="b\n")
            assert (lands_in / "b.txt").exists()


def test_exclusive_gives_way_once_codexs_sandbox_has_refused_our_tool(send, put, daemon, root):
    put("a.txt", "one\n")
    thread = {"session_id": root.parent.name}
    with NamedHost(daemon, root, "codex-mcp-client") as bridge:
        for mode, is_turned_away in (("read-only", False), ("workspace-write", True)):
            bridge.meta = {"threadId": root.parent.name, "x-codex-turn-metadata": {"sandbox_mode": mode}}
            assert (bridge.outcome("write", path="b.txt", content="b\n") == APPLIED) == is_turned_away
            assert bool(send("codex", "PreToolUse", *EDITS[1][1:], "--exclusive", **thread)) == is_turned_away


def test_a_patch_names_each_file_that_it_touches():
    rows = ["*** Add File: new é.txt", "+a", "+", "*** Delete File: old.txt", "*** Update File: a.txt"]
    rows += ["*** Move to: b.txt", "@@ def f():", " same", "-x", "+*** Add File: not one"]
    assert changes_in_patch("\r\n".join(["*** Begin Patch", *rows, "*** End Patch"])) == [
        ToolEdit("new é.txt", "a\n\n"),
        ToolEdit("old.txt"),
        ToolEdit("a.txt"),
        ToolEdit("b.txt", replacements=(("same\nx\n", "same\n*** Add File: not one\n"),), moved_from="a.txt"),
    ]


def test_a_patch_that_moves_a_file_onto_another_is_guarded_and_is_all_the_agents(send, put, agent):
    source, target = put("a.txt", "one\ntwo\nthree\n"), put("b.txt", "someone's\n")
    rows = ["*** Begin Patch", "*** Update File: a.txt", "*** Move to: b.txt", "@@", "-one", "+new", "*** End Patch"]
    call = "apply_patch", {"command": "\n".join(rows)}
    assert "│someone's" in denial_in("codex", send("codex", "PreToolUse", *call))
    assert send("codex", "PreToolUse", *call) == {}
    target.write_text("new\ntwo\nthree\n"), source.unlink()
    send("codex", "PostToolUse", *call)
    [entry] = agent.call("history").details["edits"]
    agent.undo(by=entry["session"])
    assert (source.read_text(), target.read_text()) == ("one\ntwo\nthree\n", "someone's\n")


@pytest.mark.parametrize("was_text", [False, True])
@pytest.mark.parametrize(
    ("rows", "shell"),
    [
        ("*** Delete File: b.dat", "rm b.dat"),
        ("*** Add File: b.dat\n+new", "echo new >b.dat"),
        ("*** Update File: a.txt\n*** Move to: b.dat\n@@\n-one\n+new", "echo new >b.dat; rm a.txt"),
        ("*** Update File: b.dat\n@@\n-bin\n+new", r"printf '\0\1\nnew\n' >b.dat"),
    ],
)
def test_what_a_patch_does_to_a_file_that_is_not_text_is_undone(send, put, root, agent, rows, shell, was_text):
    other = put("a.txt", "one\n")
    if was_text:
        put("b.dat", "text\n"), agent.call("read", path="b.dat")
    (file := put("b.dat", "\0\1\nbin\n")).chmod(0o700)
    call = "apply_patch", {"command": f"*** Begin Patch\n{rows}\n*** End Patch"}
    assert send("codex", "PreToolUse", *call) == {}
    agent.call("history")  # Anyone may look at the file meanwhile.
    subprocess.run(["sh", "-c", shell], cwd=root, check=True)
    send("codex", "PostToolUse", *call)
    agent.undo(by=agent.call("history").details["edits"][0]["session"])
    assert (file.read_bytes(), file.stat().st_mode & 0o777, other.read_text()) == (b"\0\1\nbin\n", 0o700, "one\n")


def test_a_link_that_a_patch_deletes_comes_back_and_a_secret_is_named(send, put, daemon, root, agent):
    put("a.txt", "one\n"), (link := root / "link").symlink_to("a.txt")
    secret = put(".env", "API_KEY=sk_51Hx9Qz7\n")
    call = "apply_patch", {"command": "*** Begin Patch\n*** Delete File: link\n*** Delete File: .env\n*** End Patch"}
    assert send("codex", "PreToolUse", *call) == {}
    link.unlink(), secret.unlink()
    send("codex", "PostToolUse", *call)
    [entry] = agent.call("history").details["edits"]
    assert "not taken back: .env (protected)" in agent.undo(by=entry["session"]).text
    assert str(link.readlink()) == "a.txt"
    assert not [file for file in daemon.home.rglob("*") if file.is_file() and b"sk_51Hx9Qz7" in file.read_bytes()]


def test_a_patch_that_comes_back_to_a_file_is_all_the_agents(send, put, agent):
    file = put("a.txt", "one\ntwo\nthree\n")
    rows = ["*** Update File: a.txt", "@@", "-one", "+first", "*** Update File: ./a.txt", "@@", "-three", "+last"]
    call = "apply_patch", {"command": "\n".join(["*** Begin Patch", *rows, "*** End Patch"])}
    send("codex", "PreToolUse", *call)
    file.write_text("first\ntwo\nlast\n")
    send("codex", "PostToolUse", *call)
    [entry] = agent.call("history").details["edits"]
    agent.undo(by=entry["session"])
    assert file.read_text() == "one\ntwo\nthree\n"


@pytest.mark.parametrize(("host", "tool", "given"), [each for each in WRITES if each[0] != "codex"])
def test_a_call_that_failed_does_not_take_the_persons_change(send, put, agent, host, tool, given):
    """The person saves while the host asks for approval, so the host's tool fails."""
    file = put("a.txt", "one\ntwo\n")
    send(host, "PreToolUse", tool, given)
    assert send(host, "PreToolUse", tool, given) == {}
    file.write_text("one\n")
    if host == "gemini":
        send(host, "PostToolUse", tool, given, tool_response={"error": {"message": "changed"}})
    else:
        send(host, "postToolUseFailure" if host == "cursor" else "PostToolUseFailure", tool, given)
    [entry] = agent.call("history", path="a.txt").details["edits"]
    assert (entry["kind"], entry["session"]) == ("outside", None)


@pytest.mark.parametrize(("tool", "task"), [("Monitor", {"taskId": "b1"}), ("Bash", {"backgroundTaskId": "b1"})])
def test_what_a_command_changes_in_the_background_is_kept_and_takes_no_other_commands_work(
    send, put, root, agent, tool, task
):
    early, late, other = (put(name, "one\n") for name in ("early.txt", "late.txt", "other.txt"))
    for words in (["init"], ["add", "."], ["commit", "-m", "one"]):
        git(root, *words)
    send("claude", "PreToolUse", tool, {"command": "make"})
    early.write_text("early\n")
    send("claude", "PostToolUse", tool, {"command": "make"}, tool_response=task)
    send("claude", "PreToolUse", "Bash", {"command": "sed"}, agent_id="sub")
    other.write_text("other\n")
    send("claude", "PostToolUse", "Bash", {"command": "sed"}, agent_id="sub")
    late.write_text("late\n")
    news = "<task-notification>\n<tool-use-id>call</tool-use-id>\n<output-file>x</output-file>\n<status>completed"
    send("claude", "UserPromptSubmit", prompt=news)
    entries = agent.call("history").details["edits"]
    assert [(entry["kind"], entry["paths"]) for entry in entries] == [
        ("outside", [str(late)]),
        ("shell", [str(other)]),
        ("shell", [str(early)]),
    ]
    agent.undo(id=entries[0]["id"])
    assert late.read_text() == "one\n"
