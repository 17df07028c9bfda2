"""The rules of hosts other than Claude Code. Each test compares the host's own tool with ours."""

import pytest

from tests.bridges.real_hosts.agents import BOTH, NEITHER, running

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
