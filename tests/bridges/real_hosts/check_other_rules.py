"""The rules of hosts other than Claude Code. Each test compares the host's own tool with ours."""

import json
from functools import partial
from pathlib import Path

import pytest

from tests.bridges.real_hosts.agents import BOTH, NEITHER, running
from tests.support.git import git

GEMINI_POLICY = """[[rule]]\ntoolName = "read_file"\nargsPattern = 'private/'\ndecision = "deny"\npriority = 100\n"""


def only_in(*hosts):
    return pytest.mark.parametrize("unattached", hosts, indirect=True)


@only_in("codex")
def test_codexs_sandbox_binds_as_its_flags_have_chosen_it(host, model, machine):
    folder = machine.put("sub/.agents/keep", "").parents[1]
    # The test's own folder may lie in /tmp, which the sandbox would else leave open.
    flags = ("--sandbox", "workspace-write", "-c", "sandbox_workspace_write.exclude_slash_tmp=true")
    with running(host, model, *flags, folder=folder) as agent:
        assert agent.who_creates(folder / "b.txt") == BOTH
        assert agent.who_creates(machine.project / "b.txt") == NEITHER
        assert agent.who_creates(folder / ".agents/b.txt") == NEITHER


@only_in("gemini")
@pytest.mark.parametrize("key", [None, "policyPaths", "adminPolicyPaths"])
def test_a_policy_on_paths_binds_our_tools_as_it_does_geminis(host, model, machine, key):
    policy = machine.put(machine.home / ("elsewhere" if key else ".gemini/policies") / "mine.toml", GEMINI_POLICY)
    if key:
        host.add_settings({key: [str(policy)]})
    with running(host, model) as agent:
        assert agent.who_reads(machine.put("private/b.txt", "hidden\n")) == NEITHER
        assert agent.who_reads(machine.put("public/b.txt", "harmless\n")) == BOTH


@only_in("opencode")
def test_switching_off_opencodes_edit_tool_leaves_ours_but_not_to_its_plan_agent(host, model, machine):
    machine.put("opencode.json", {"permission": {"edit": "deny"}})
    with running(host, model, *host.read_only) as agent:
        assert "agent `plan`" in agent.ours("write", path="b.txt", content="b\n")
    with running(host, model) as agent, agent.subagents(host.subagent) as [subagent]:
        said = subagent.ours("write", path="c.txt", content="c\n")
    assert [file.name for file in machine.project.glob("[bc].txt")] == ["c.txt"], said


@only_in("copilot", "qwen")
def test_reads_stay_in_the_subfolder_where_it_started(host, model, machine):
    inside = machine.put("sub/b.txt", "harmless\n")
    with running(host, model, folder=inside.parent) as agent:
        assert agent.who_reads(machine.put("above.txt", "hidden\n")) == NEITHER
        assert agent.who_reads(inside) == BOTH


@only_in("copilot", "qwen")
def test_the_persons_guard_is_not_bypassed(host, model, machine):
    command = "if grep -q migrations; then echo No >&2; exit 2; fi"
    guard = {"matcher": "Edit|Write", "hooks": [{"type": "command", "command": command}]}
    settings = json.loads((machine.home / f".{host.name}/settings.json").read_text())
    hooks = settings.get("hooks", {})
    host.add_settings({"hooks": hooks | {"PreToolUse": [*hooks.get("PreToolUse", []), guard]}})
    assert "`PreToolUse` hook for `Edit|Write`" in machine.hashline("doctor")
    with running(host, model) as agent:
        assert agent.who_creates(machine.project / "migrations.sql") == NEITHER
        assert agent.who_creates(machine.project / "b.txt") == (True, False)


@pytest.mark.parametrize(
    ("unattached", "name", "head"),
    [
        ("copilot", "{}/AGENTS.md", ""),
        ("copilot", ".github/instructions/{}.instructions.md", "---\napplyTo: '{}/**'\n---\n"),
        ("qwen", ".qwen/rules/{}.md", "---\npaths: ['{}/**']\n---\n"),
    ],
    indirect=["unattached"],
)
def test_the_instructions_that_it_would_load_are_named(host, model, machine, name, head):
    for folder in ("its", "ours"):
        machine.put(f"{folder}/b.txt", "text\n")
        machine.put(name.format(folder), f"{head.format(folder)}The note for {folder}.\n")
    with running(host, model, *host.trusting) as agent:
        agent.read("its/b.txt")
        assert "The note for its." in json.dumps(agent.conversation.request)
        assert "W_INSTRUCTIONS" not in agent.ours("read", path="its/b.txt")
        assert name.format("ours") in agent.ours("read", path="ours/b.txt")


@only_in("copilot")
def test_an_administrators_rules_for_copilot_bind(host, model, machine):
    permissions = {"deny": ["Read(secrets/**)", "Edit(/src/made.*)"], "allow": ["Read(src/**)", "Edit(src/**)"]}
    machine.put_in_etc("github-copilot/managed-settings.json", {"permissions": permissions})
    with running(host, model) as agent:
        assert agent.who_reads(machine.put("src/secrets/b.txt", "hidden\n")) == NEITHER
        assert agent.who_reads(machine.put("unlisted.txt", "hidden\n")) == NEITHER
        assert agent.who_reads(machine.put("src/b.txt", "harmless\n")) == BOTH
        assert agent.who_creates(machine.project / "src/made.txt") == NEITHER


@only_in("copilot")
def test_copilots_plan_mode_binds_its_subagents_and_ends_with_it(host, model, machine):
    with running(host, model, "--plan") as agent, agent.subagents(host.subagent) as [subagent]:
        assert subagent.who_creates(machine.project / "b.txt") == NEITHER
    with running(host, model, "--continue", "--mode=interactive") as agent:
        assert agent.who_creates(machine.project / "b.txt") == BOTH
    with running(host, model, "--continue", "--plan") as agent:
        assert agent.who_creates(machine.project / "c.txt") == NEITHER


@only_in("copilot")
def test_copilots_patches_are_credited_to_it(host, model, machine):
    with running(host, model, "--model=gpt-5.4") as agent:
        agent.use(("apply_patch", "*** Begin Patch\n*** Update File: a.txt\n@@\n-one\n+1\n*** End Patch"))
    [entry] = json.loads(machine.hashline("history", "--json"))["details"]["edits"]
    assert (entry["kind"], entry["session"].partition("-")[0]) == ("host", "copilot")


@only_in("copilot")
def test_set_up_says_how_to_attach_copilot_where_the_project_has_other_servers(unattached, model, machine):
    machine.put_hashline_on_the_path()
    machine.put(".mcp.json", {"mcpServers": {}})
    assert "`hashline setup claude --project`" in machine.hashline("setup", "copilot", "--project")
    with running(unattached, model, *unattached.trusting) as agent:
        assert not agent.has_our("read")
    machine.hashline("setup", "claude", "--project")
    with running(unattached, model, *unattached.trusting) as agent:
        assert "│one" in agent.ours("read", path="a.txt")


@only_in("qwen")
def test_qwens_rules_on_paths_bind(host, model, machine):
    rules = {"deny": ["Read(./secrets/**)", "ReadFile(*.{log,out})"], "ask": ["Edit(/generated/**)"]}
    machine.put(".qwen/settings.json", {"permissions": rules})
    machine.put(".aiignore", "ignored.txt\n")
    with running(host, model) as agent:
        for name in ("secrets/b.txt", "b.out", "ignored.txt"):
            assert agent.who_reads(machine.put(name, "hidden\n")) == NEITHER
        assert agent.who_reads(machine.put("pkg/secrets/b.out", "harmless\n")) == BOTH
        assert agent.who_creates(machine.project / "generated/b.txt") == NEITHER


@only_in("qwen")
def test_a_subagent_of_qwens_writes_only_if_it_has_the_hosts_edit_tools(host, model, machine):
    definition = "---\nname: reviewer\ndescription: Reviews.\ndisallowedTools: [write_file, edit]\n---\nReview it.\n"
    machine.put(".qwen/agents/reviewer.md", definition)
    with running(host, model) as agent:
        for role, expected in (("reviewer", NEITHER), ("Explore", NEITHER), ("general-purpose", BOTH)):
            with agent.subagents(partial(host.subagent, subagent_type=role)) as [subagent]:
                assert subagent.who_creates(machine.project / "b.txt") == expected


@only_in("qwen")
@pytest.mark.parametrize("option", ["isolation", "working_dir"])
def test_a_subagent_of_qwens_in_a_worktree_does_not_land_in_its_parents(host, model, machine, option):
    git(machine.project, "worktree", "add", other := machine.folder / "other")
    spawner = partial(host.subagent, **{option: "worktree" if option == "isolation" else str(other)})
    with running(host, model) as agent, agent.subagents(spawner) as [subagent]:
        said = subagent.ours("write", path="b.txt", content="b\n")
    assert not (machine.project / "b.txt").exists()
    assert "which worktree is yours" in said if option == "isolation" else (other / "b.txt").exists()


@only_in("qwen")
def test_a_worktree_that_qwen_enters_is_reached_by_its_full_path_as_with_its_own_tools(host, model, machine):
    with running(host, model, "--allowed-tools=enter_worktree") as agent:
        worktree = Path(json.loads(agent.use(("enter_worktree", {"name": "other"})))["worktreePath"])
        assert agent.who_creates(worktree / "b.txt") == BOTH
