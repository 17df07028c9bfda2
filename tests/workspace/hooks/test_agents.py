"""Each agent behind one bridge has its own session and folder, and its host's rules bind it."""

import json

import pytest

from tests.support.claude import Claude, NamedHost
from tests.support.git import git
from tests.support.hosts import APPLIED


@pytest.fixture
def bridge(daemon, root):
    with NamedHost(daemon, root, "claude-code", CLAUDE_PROJECT_DIR=str(root)) as bridge:
        yield bridge


def test_one_subagent_does_not_overwrite_another(daemon, root, put, bridge):
    put("a.txt", "one\ntwo\n")
    one, other = (Claude(daemon, root, session_id="s", agent_id=name) for name in ("one", "other"))
    for agent in (one, other):
        agent.through(bridge).call("read", path="a.txt")
    other.through(bridge).call("write", path="a.txt", content="one\n2\n")
    assert one.through(bridge).outcome("write", path="a.txt", content="1\ntwo\n") == "E_RANGE_STALE"


@pytest.mark.parametrize("place", ["../elsewhere", ".claude/worktrees/a"])
def test_an_agent_in_a_worktree_edits_that_worktree(daemon, root, put, bridge, place):
    main = put("a.txt", "one\n")
    for words in (["init"], ["add", "."], ["commit", "-m", "one"], ["worktree", "add", "--detach", place]):
        git(root, *words)
    agent = Claude(daemon, root, agent_id="a", cwd=str(root / place))
    agent.through(bridge).call("write", path="a.txt", content="two\n", overwrite=True)
    assert (main.read_text(), (root / place / "a.txt").read_text()) == ("one\n", "two\n")


@pytest.mark.parametrize("pointer", [None, "gitdir: ../work/.git"])
def test_a_folder_that_is_no_worktree_becomes_no_root(daemon, root, put, bridge, pointer):
    git(root, "init")
    put("../other/.git" if pointer else "../other/a.txt", pointer or "")
    agent = Claude(daemon, root, cwd=str(root.parent / "other"))
    assert agent.through(bridge).outcome("write", path="b.txt", content="x\n") == "E_OUTSIDE_ROOT"


def test_plan_mode_writes_nothing(daemon, root, bridge):
    agent = Claude(daemon, root, permission_mode="plan")
    assert agent.through(bridge).outcome("write", path="a.txt", content="x\n") == "E_PROTECTED"
    assert not list(root.iterdir())


@pytest.mark.parametrize(
    ("file", "pattern"),
    [
        (".claude/settings.json", "./private/**"),
        (".claude/settings.local.json", "/private/*.txt"),
        ("../person/.claude/settings.json", "a.txt"),
        ("../person/.claude/settings.json", "/ROOT/private"),
    ],
)
def test_a_file_that_the_host_denies_stays_unread_by_any_route(root, put, bridge, file, pattern):
    rule = f"Read({pattern.replace('ROOT', str(root))})"
    put(file, "// Mine\n" + json.dumps({"permissions": {"deny": [rule, "Edit", "Write"]}}))
    (root / "link.txt").symlink_to(put("private/a.txt", "hidden\n"))
    assert rule in bridge.answer(*bridge.ask(("read", {"path": "private/a.txt"}))).text
    assert bridge.outcome("read", path="link.txt") == "E_PROTECTED"
    assert "│hidden" not in bridge.call("search", pattern="hid").text
    assert bridge.outcome("edit", edits=[{"op": "rename", "path": "private/a.txt", "dest_path": "b"}]) == "E_PROTECTED"
    assert bridge.outcome("write", path="free.txt", content="x\n") == APPLIED


def test_a_file_that_the_host_locks_is_read_and_not_changed(put, bridge):
    put("locked.txt", "one\n")
    bridge.call("write", path="locked.txt", content="two\n", overwrite=True)
    put(".claude/settings.json", json.dumps({"permissions": {"deny": ["Edit(./locked.txt)"]}}))
    bridge.call("read", path="locked.txt")
    assert bridge.outcome("write", path="locked.txt", content="three\n") == "E_PROTECTED"
    assert bridge.outcome("undo", path="locked.txt") == "E_PROTECTED"


def test_codex_says_with_each_call_who_makes_it_and_what_it_may_do(daemon, root, put):
    put("a.txt", "one\n")
    with NamedHost(daemon, root, "codex-mcp-client") as bridge:
        bridge.meta = {"threadId": "one", "sessionId": "root"}
        bridge.call("read", path="a.txt")
        bridge.meta = {"threadId": "other", "sessionId": "root"}
        assert bridge.outcome("write", path="a.txt", content="two\n") == "E_RANGE_STALE"
        bridge.meta["x-codex-turn-metadata"] = {"sandbox_mode": "read-only"}
        assert bridge.outcome("write", path="a.txt", content="two\n") == "E_PROTECTED"


def test_where_subagents_have_no_names_a_write_over_an_edit_is_refused_once(daemon, root, put):
    put("a.txt", "one\ntwo\n")
    with NamedHost(daemon, root, "gemini-cli-mcp-client") as bridge:
        write, edit = ("write", {"path": "a.txt", "content": "one\ntwo\n"}), {"path": "a.txt", "old": "two", "new": "2"}
        bridge.call("read", path="a.txt")
        bridge.call("edit", edits=[edit])
        refusal = bridge.answer(*bridge.ask(write))
        assert (refusal.outcome, "2" in refusal.lines) == ("E_RANGE_STALE", True)
        assert bridge.answer(*bridge.ask(write)).outcome == APPLIED
        bridge.call("edit", edits=[edit])
        bridge.call("read", path="a.txt")
        assert bridge.answer(*bridge.ask(write)).outcome == APPLIED


@pytest.mark.parametrize(
    ("role", "entry", "may_read", "may_write"),
    [
        ("Explore", None, True, False),
        ("Plan", None, True, False),
        ("general-purpose", None, True, True),
        ("Explore", "tools: '*'", True, True),
        ("mine", "disallowedTools: Write, Edit", True, False),
        ("mine", "description: Use when: asked [\ndisallowedTools:\n- Edit(src/**)", True, False),
        ("mine", "tools: Read Grep", True, False),
        ("mine", "tools: [Read, mcp__hashline__read]", True, False),
        ("mine", "tools: Read, mcp__hashline__write", True, True),
        ("mine", "tools: Read, Edit, Write\ndisallowedTools: Bash", True, True),
        ("mine", "disallowedTools: Read", False, False),
        ("kit:deep:mine", "disallowedTools: Write", True, False),
    ],
)
def test_a_subagent_has_no_right_through_our_tools_that_it_lacks_in_its_own(
    daemon, root, put, bridge, role, entry, may_read, may_write
):
    put("a.txt", "one\n")
    put(".claude/skills/a/.claude-plugin/plugin.json", '{"name": "kit"}')
    if entry:
        holder = ".claude/skills/a" if ":" in role else "../person/.claude"
        put(f"{holder}/agents/deep/file.md", f"---\nname: {role.rpartition(':')[2]}\n{entry}\n---\nHelp.\n")
    agent = Claude(daemon, root, is_direct=True, agent_id="a", agent_type=role)
    assert agent.through(bridge).outcome("read", path="a.txt") == (APPLIED if may_read else "E_PROTECTED")
    agent.through(bridge).outcome("write", path="b.txt", content="x\n")
    assert (root / "b.txt").exists() == may_write


@pytest.fixture
def worktree(root, put):
    put("a.txt", "one\n")
    for words in (["init"], ["add", "."], ["commit", "-m", "one"], ["worktree", "add", ".claude/worktrees/own"]):
        git(root, *words)
    return root / ".claude/worktrees/own"


def test_an_agent_in_a_worktree_reads_the_other_checkouts_and_changes_none(daemon, root, bridge, worktree):
    git(root, "worktree", "add", sibling := worktree.with_name("sibling"))
    (worktree / "link.txt").symlink_to(root / "a.txt")
    agent = Claude(daemon, root, agent_id="a", cwd=str(worktree))
    for path in (root / "a.txt", sibling / "a.txt", worktree / "link.txt"):
        agent.through(bridge).call("read", path=str(path))
        assert agent.through(bridge).outcome("write", path=str(path), content="x\n") == "E_PROTECTED"
    assert Claude(daemon, root).through(bridge).outcome("write", path=f"{worktree}/b.txt", content="x\n") == APPLIED


@pytest.mark.parametrize("has_been_cleared", [False, True])
def test_a_call_whose_announcement_was_lost_in_a_restart_is_refused(own_daemon, root, worktree, has_been_cleared):
    """The daemon restarts between the hook and the call, as while the host asks for approval."""
    agent = Claude(own_daemon, root, session_id="now", agent_id="a", cwd=str(worktree))
    first = "earlier" if has_been_cleared else "now"
    with NamedHost(own_daemon, root, "claude-code", CLAUDE_CODE_SESSION_ID=first) as bridge:
        if has_been_cleared:
            agent.through(bridge).call("read", path="a.txt")
        agent.through(bridge)
        own_daemon.restart(kill=True)
        assert bridge.outcome("read", path="a.txt") == "E_ACCESS"
        assert bridge.outcome("write", path="new.txt", content="x\n") == "E_ACCESS"
        agent.through(bridge).call("write", path="new.txt", content="x\n")
    assert [(each / "new.txt").exists() for each in (root, worktree)] == [False, True]


def test_a_conversation_without_hooks_needs_no_announcement(daemon, root):
    with NamedHost(daemon, root, "claude-code", CLAUDE_CODE_SESSION_ID=root.parent.name) as bridge:
        bridge.meta = {"claudecode/toolUseId": "unannounced"}
        assert bridge.outcome("write", path="a.txt", content="x\n") == APPLIED


def test_a_definition_in_another_case_does_not_lift_a_built_in_agents_limits(daemon, root, put, bridge):
    put(".claude/agents/explore.md", "---\nname: explore\n---\nHelp.\n")
    agent = Claude(daemon, root, is_direct=True, agent_id="a", agent_type="Explore")
    assert agent.through(bridge).outcome("write", path="b.txt", content="x\n") == "E_PROTECTED"
