"""Claude Code's rules. Each test first sees what its own tool does, and then that ours gives no more."""

import json

import pytest

from tests.bridges.real_hosts.agents import BOTH, NEITHER, running
from tests.support.daemons import wait_for
from tests.support.git import git

pytestmark = pytest.mark.parametrize("unattached", ["claude"], indirect=True)

SETTINGS = ".claude/settings.json"
ALWAYS_ASKED = """
    .claude/agents/a.md .claude/skills/a/SKILL.md .claude/commands/a.md .claude/scheduled_tasks.json .husky/pre-commit
    .pre-commit-config.yaml .devcontainer/devcontainer.json .cargo/config.toml .gitmodules .bashrc .idea/a.xml
"""


def rules(**permissions):
    return {"permissions": permissions}


@pytest.mark.parametrize("verdict", ["deny", "ask"])
def test_a_rule_on_a_folder_holds_at_any_depth(host, model, machine, verdict):
    machine.put(SETTINGS, rules(**{verdict: ["Read(secrets/**)", "Edit(generated/**)"]}))
    with running(host, model) as agent:
        assert agent.who_reads(machine.put("pkg/secrets/b.txt", "hidden\n")) == NEITHER
        assert agent.who_creates(machine.project / "pkg/generated/b.txt") == NEITHER
        assert agent.who_creates(machine.project / "pkg/b.txt") == BOTH


def test_a_negation_holds_only_in_its_own_list(host, model, machine):
    machine.put(SETTINGS, rules(deny=["Read(*.log)", "Read(!ok.log)"]))
    machine.put(".claude/settings.local.json", rules(deny=["Read(!other.log)"]))
    with running(host, model) as agent:
        assert agent.who_reads(machine.put("ok.log", "harmless\n")) == BOTH
        assert agent.who_reads(machine.put("other.log", "hidden\n")) == NEITHER


def test_an_administrators_drop_in_file_binds(host, model, machine):
    machine.put_in_etc("claude-code/managed-settings.d/10-private.json", rules(deny=["Read(private.txt)"]))
    with running(host, model) as agent:
        assert agent.who_reads(machine.put("private.txt", "hidden\n")) == NEITHER
        assert agent.who_reads(machine.put("public.txt", "harmless\n")) == BOTH


def test_the_main_checkouts_local_settings_bind_in_a_worktree(host, model, machine):
    machine.put(".claude/settings.local.json", rules(deny=["Read(private.txt)"]))
    git(machine.project, "worktree", "add", other := machine.folder / "other")
    with running(host, model, folder=other) as agent:
        assert agent.who_reads(machine.put(other / "private.txt", "hidden\n")) == NEITHER
        assert agent.who_reads(machine.put(other / "public.txt", "harmless\n")) == BOTH


def test_doctor_names_the_settings_that_cannot_be_read(host, machine):
    assert "the admin console or a macOS profile" in machine.hashline("doctor")


@pytest.mark.parametrize("role", ["Explore", "Plan", "reviewer", "general-purpose"])
def test_a_subagent_writes_only_if_it_has_the_hosts_edit_tools(host, model, machine, role):
    definition = "---\nname: reviewer\ndescription: Reviews.\ndisallowedTools: Write, Edit\n---\nReview.\n"
    machine.put(".claude/agents/reviewer.md", definition)
    may_write = role == "general-purpose"
    with (
        running(host, model) as agent,
        agent.subagents(lambda prompt: host.subagent(prompt, subagent_type=role)) as [subagent],
    ):
        assert subagent.who_creates(machine.project / "b.txt") == (may_write, may_write)
        assert subagent.who_reads(machine.put("c.txt", "harmless\n")) == BOTH


def test_an_isolated_subagent_stays_out_of_the_main_checkout_also_after_a_restart(host, model, machine):
    with running(host, model) as agent, agent.subagents(host.subagent_in_worktree) as [subagent]:
        assert subagent.who_creates(machine.project / "b.txt") == NEITHER
        machine.daemon.restart()
        assert subagent.who_creates(machine.project / "b.txt") == NEITHER
        [own] = machine.project.glob(".claude/worktrees/*")
        assert subagent.who_creates(own / "b.txt") == BOTH


def test_what_it_always_asks_about_is_left_to_it(host, model, machine):
    """Nobody can answer a host that runs headless, so its question ends in a refusal."""
    with running(host, model, "--permission-mode=acceptEdits") as agent:
        created = {name: agent.who_creates(machine.project / name) for name in ALWAYS_ASKED.split()}
        assert created == dict.fromkeys(created, NEITHER)
        assert agent.who_creates(machine.project / "package.json") == BOTH


def test_the_persons_guard_is_not_bypassed_until_they_say_so(host, model, machine):
    guard = {"matcher": "Edit|Write", "hooks": [{"type": "command", "command": "! grep -q migrations/ || exit 2"}]}
    machine.put(SETTINGS, {"hooks": {"PreToolUse": [guard]}})
    assert "`PreToolUse` hook for `Edit|Write`" in machine.hashline("setup", "claude", "--exclusive")
    with running(host, model) as agent:
        assert agent.who_creates(machine.project / "migrations/1.sql") == NEITHER
        assert agent.who_creates(machine.project / "b.txt") == (True, False)
        machine.hashline("config", "skipHostHooks", "true")
        assert agent.who_creates(machine.project / "migrations/1.sql") == (False, True)


def test_a_hook_of_the_persons_that_runs_after_an_edit_is_named(host, model, machine):
    log = machine.folder / "formatted.log"
    formatter = {"matcher": "Edit|Write", "hooks": [{"type": "command", "command": f"echo ran >> {log}"}]}
    machine.put(SETTINGS, {"hooks": {"PostToolUse": [formatter]}})
    with running(host, model) as agent:
        assert agent.who_creates(machine.project / "b.txt") == BOTH
    assert log.read_text() == "ran\n"
    assert "`PostToolUse` hook for `Edit|Write`" in machine.hashline("doctor")


def test_the_instructions_that_it_would_load_are_named_once(host, model, machine):
    for folder in ("its", "ours"):
        machine.put(f"{folder}/b.txt", "text\n")
        machine.put(f"{folder}/CLAUDE.md", f"The note in {folder}.\n")
        machine.put(f".claude/rules/{folder}.md", f'---\npaths: "{folder}/**"\n---\nThe rule for {folder}.\n')
    with running(host, model) as agent:
        agent.read("its/b.txt")
        assert "ours/CLAUDE.md" in (shown := agent.ours("read", path="ours/b.txt")) and "rules/ours.md" in shown
        for folder in ("its", "ours"):
            assert "W_INSTRUCTIONS" not in agent.ours("write", path=f"{folder}/c.txt", content="c\n")
        context = json.dumps(agent.conversation.request)
        assert "The note in its." in context and "The rule for its." in context
        assert "The note in ours." not in context


def test_reads_stay_in_the_subfolder_where_it_started(host, model, machine):
    machine.put(machine.home / SETTINGS, rules(blockReadsOutsideWorkingDirectories=True))
    inside = machine.put("sub/b.txt", "harmless\n")
    with running(host, model, folder=inside.parent) as agent:
        assert agent.who_reads(machine.put("above.txt", "hidden\n")) == NEITHER
        assert agent.who_reads(inside) == BOTH


@pytest.mark.parametrize("key", ["strictKnownMarketplaces", "enabledPlugins"])
def test_doctor_tells_of_a_setting_that_keeps_our_plugin_from_loading(host, model, machine, key):
    if key == "enabledPlugins":
        machine.put(SETTINGS, {key: {"hashline-server@skills-dir": False}})
    else:
        machine.put_in_etc("claude-code/managed-settings.json", {key: []})
    report = machine.hashline("doctor", check=False)
    assert key in report and "Attached." not in report
    log = machine.record_hooks()
    with running(host, model) as agent:
        agent.read("a.txt")
    assert not log.exists()


def test_what_a_monitor_changes_can_be_undone(host, model, machine):
    file = machine.project / "a.txt"
    watch = {"command": "sed -i s/one/1/ a.txt", "description": "Watch", "timeout_ms": 60_000}
    with running(host, model, "--allowedTools=Monitor", "--permission-mode=acceptEdits") as agent:
        agent.use(("Monitor", watch))
        wait_for(lambda: file.read_text() == "1\ntwo\n")
    [entry] = json.loads(machine.hashline("history", "--json"))["details"]["edits"]
    assert (entry["kind"], entry.get("program")) == ("shell", "sed")
    machine.hashline("undo", "--id", entry["id"])
    assert file.read_text() == "one\ntwo\n"
