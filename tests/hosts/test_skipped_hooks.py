"""A hook of the person's that may guard a host's own tools is not bypassed through ours."""

import json

import pytest

from hashline_server.hosts.known import HOSTS
from tests.support.claude import Claude, NamedHost
from tests.support.hosts import APPLIED
from tests.support.stores import configure

FREE, NO_CHANGES, NOTHING = (APPLIED, APPLIED), (APPLIED, "E_PROTECTED"), ("E_PROTECTED", "E_PROTECTED")
CLAUDE, GEMINI, CURSOR = ".claude/settings.json", ".gemini/settings.json", ".cursor/hooks.json"
CODEX_HOOK = '[[hooks.PreToolUse]]\nmatcher = "^apply_patch$"\nhooks = [{type = "command", command = "./guard"}]'


def hooks(matcher, event="PreToolUse", command="TOKEN=hidden ./guard", **more):
    return {"hooks": {event: [{"matcher": matcher, "hooks": [{"type": "command", "command": command, **more}]}]}}


def access(bridge):
    return bridge.outcome("read", path="a.txt"), bridge.outcome("write", path="a.txt", content="x\n", overwrite=True)


@pytest.fixture(autouse=True)
def file(put):
    return put("a.txt", "one\n")


@pytest.mark.parametrize(
    ("host", "name", "settings", "expected"),
    [
        ("claude", CLAUDE, hooks("Edit|Write"), NO_CHANGES),
        ("claude", "../person/.claude/settings.json", hooks("^(Wr|Ed)it"), NO_CHANGES),
        ("claude", CLAUDE, hooks("Edit|Write|mcp__hashline__edit"), NO_CHANGES),
        ("claude", CLAUDE, hooks("Edit|mcp__hashline"), NO_CHANGES),
        ("claude", CLAUDE, hooks("*", **{"if": "Edit(*.sql)"}), NO_CHANGES),
        ("claude", CLAUDE, hooks("Read|Grep"), NOTHING),
        ("claude", ".claude/skills/a/.claude-plugin/plugin.json", hooks("Write"), NO_CHANGES),
        ("claude", CLAUDE, hooks("Read|Edit|Write|mcp__hashline__.*"), FREE),
        ("claude", CLAUDE, hooks("*"), FREE),
        ("claude", CLAUDE, hooks(""), FREE),
        ("claude", CLAUDE, hooks("Bash|TodoWrite"), FREE),
        ("claude", CLAUDE, hooks("Edit|Bash", **{"if": "Bash(git *)"}), FREE),
        ("claude", CLAUDE, hooks("(Edit"), FREE),
        ("claude", CLAUDE, hooks("Edit|Write", "PostToolUse"), FREE),
        ("claude", CLAUDE, hooks("Edit|Write", command="hashline hook claude"), FREE),
        ("claude", CLAUDE, hooks("Edit|Write") | {"disableAllHooks": True}, FREE),
        ("claude", CLAUDE, {"hooks": {"PreToolUse": {"matcher": 3}}}, FREE),
        ("codex", ".codex/hooks.json", hooks("Edit|Write"), NO_CHANGES),
        ("codex", "../person/.codex/config.toml", CODEX_HOOK, NO_CHANGES),
        ("gemini", GEMINI, hooks("write_file|replace", "BeforeTool"), NO_CHANGES),
        ("gemini", "../person/.gemini/extensions/a/hooks/hooks.json", hooks("read_.*", "BeforeTool"), NOTHING),
        ("gemini", GEMINI, hooks("write_file|mcp_hashline_.*", "BeforeTool"), FREE),
        ("copilot", ".github/hooks/a.json", {"hooks": {"preToolUse": [{"bash": "a", "matcher": "edit"}]}}, NO_CHANGES),
        ("copilot", ".github/hooks/a.json", {"hooks": {"preToolUse": [{"bash": "a"}]}}, FREE),
        ("copilot", CLAUDE, hooks("Edit|Write|mcp__hashline__.*"), NO_CHANGES),
        ("copilot", "../person/.copilot/settings.json", hooks("Read"), NOTHING),
        ("qwen", ".qwen/settings.json", hooks("WriteFile"), NO_CHANGES),
        ("qwen", ".qwen/settings.json", hooks("write_file|mcp__hashline__.*"), FREE),
        ("cursor", CURSOR, {"hooks": {"preToolUse": [{"command": "./guard", "matcher": "Write"}]}}, NO_CHANGES),
        ("cursor", CURSOR, {"hooks": {"beforeReadFile": [{"command": "./guard"}]}}, NOTHING),
        ("cursor", CURSOR, {"hooks": {"preToolUse": [{"command": "./a"}], "afterFileEdit": [{"command": "b"}]}}, FREE),
    ],
)
def test_a_hook_that_runs_before_the_hosts_tool_and_not_ours_leaves_the_job_to_that_tool(
    daemon, root, put, host, name, settings, expected
):
    put(name, settings)
    with NamedHost(daemon, root, HOSTS[host].client_names[0]) as bridge:
        assert access(bridge) == expected


@pytest.mark.parametrize(("is_enabled", "expected"), [(True, NO_CHANGES), (False, FREE)])
def test_the_guard_of_a_plugin_counts_while_that_is_on(daemon, root, put, is_enabled, expected):
    folder = put("../plugin/hooks/hooks.json", hooks("Edit|Write")).parents[1]
    put("../person/.claude/plugins/installed_plugins.json", {"plugins": {"g@mk": [{"installPath": str(folder)}]}})
    put("../person/.claude/settings.json", {"enabledPlugins": {"g@mk": True}})
    put(".claude/settings.local.json", {"enabledPlugins": {"g@mk": is_enabled}})
    with NamedHost(daemon, root, "claude-code") as bridge:
        assert access(bridge) == expected


def test_a_subagents_own_guard_binds_only_that_subagent(daemon, root, put):
    put(".claude/agents/a.md", f"---\nname: careful\nhooks: {json.dumps(hooks('Write')['hooks'])}\n---\n")
    with NamedHost(daemon, root, "claude-code") as bridge:
        assert access(Claude(daemon, root, agent_id="a", agent_type="careful").through(bridge)) == NO_CHANGES
        assert access(Claude(daemon, root).through(bridge)) == FREE


def test_the_hosts_tools_stay_open_despite_exclusive_until_the_person_lets_hooks_be_skipped(own_daemon, root, put):
    put(CLAUDE, hooks("Edit|Write"))
    claude = Claude(own_daemon, root, "--exclusive")
    with NamedHost(own_daemon, root, "claude-code") as bridge:
        refusal = claude.through(bridge).answer(*bridge.ask(("write", {"path": "b.txt", "content": "x\n"}))).text
        assert ("`Edit|Write`" in refusal, "your own tools" in refusal, "hidden" in refusal) == (True, True, False)
        assert claude.edit("a.txt", "one", "1") is None
        assert "edit tools are refused" in claude.hook("SessionStart", source="startup")["additionalContext"]
        configure(own_daemon, skipHostHooks=True)
        assert access(claude.through(bridge)) == FREE
        assert "hashline's `edit`" in claude.edit("a.txt", "x", "2")
