"""Attaching and detaching each real host, and how it fares when hashline does not work."""

import json
import signal

import pytest

from hashline_server.core.messages.hosts import INTRODUCTION
from hashline_server.hosts.setup.recipes import RECIPES
from tests.bridges.real_hosts.agents import running

LARGE = "A line, of which more than a pipe holds go to a hook that may not read them.\n" * 1000


def files_in(folder):
    return {path: path.read_bytes() if path.is_file() else None for path in folder.rglob("*")}


def our_reads(agent):
    return [tool for tool in agent.conversation.tools if "hashline" in tool and tool.endswith("read")]


def test_remove_leaves_the_settings_as_they_were(unattached, model, machine):
    before = files_in(machine.home)
    assert "attached" in machine.hashline("setup")
    machine.hashline("setup", "--exclusive")
    machine.hashline("setup", "--remove")
    assert files_in(machine.home) == before

    machine.hashline("setup", unattached.name)
    with running(unattached, model) as agent:
        assert our_reads(agent)
    machine.hashline("setup", "--remove")
    assert {path: content for path, content in files_in(machine.home).items() if path in before} == before
    with running(unattached, model, is_approving=False) as agent:
        assert not our_reads(agent)


def test_setup_approves_our_reads_and_no_change_that_the_host_would_ask_about(host, model, machine):
    if host.name == "opencode":  # It asks only if told to, and pi never.
        machine.put("opencode.json", {"permission": {"edit": "ask"}})
    with running(host, model, is_approving=False) as agent:
        assert "│one" in agent.ours("read", path="a.txt")
        agent.conversation.send(agent.our("write", path="b.txt", content="b\n"))
    assert (machine.project / "b.txt").exists() == (host.name == "pi")


def test_doctor_finds_nothing_wrong_but_a_hook_that_awaits_approval(unattached, machine):
    machine.hashline("setup", unattached.name)
    assert ("await your approval" in machine.hashline("doctor", check=False)) == (unattached.name == "codex")
    unattached.approve_hooks()
    assert "Attached." in machine.hashline("doctor")


@pytest.mark.parametrize("also_for_the_user", [False, True])
def test_a_project_is_attached_by_its_own_files(unattached, model, machine, also_for_the_user):
    machine.put_hashline_on_the_path()
    machine.hashline("setup", unattached.name, "--project")
    if also_for_the_user:
        machine.hashline("setup", unattached.name)
    unattached.trust_project()
    unattached.approve_hooks()
    with running(unattached, model, *unattached.trusting) as agent:
        twice = also_for_the_user and RECIPES[unattached.name].runs_hooks_twice
        assert json.dumps(agent.conversation.request).count(INTRODUCTION[:60]) == 1 + twice
        assert len(our_reads(agent)) == 1
        machine.put("a.txt", "one\nunseen\n")
        agent.read("a.txt", line=1)
        assert "│unseen" in agent.write("a.txt", "1\n")
        agent.ours("write", path="b.txt", content="b\n")
    assert (machine.project / "b.txt").exists()


def test_a_server_that_was_added_by_hand_stays_the_only_one(unattached, model, machine):
    machine.put_hashline_on_the_path()
    unattached.add_by_hand("hashline", "mcp", "--dialect", "patch")
    machine.hashline("setup", unattached.name)
    with running(unattached, model) as agent:
        assert (len(our_reads(agent)), agent.has_our("patch")) == (1, True)


@pytest.mark.parametrize("state", ["dead", "hung", "uninstalled", "old"])
def test_its_own_tools_work_when_hashline_does_not(unattached, model, machine, state):
    machine.hashline("setup", unattached.name, "--exclusive")
    unattached.approve_hooks()
    daemon = machine.daemon
    if state == "dead":  # And no other can start.
        daemon.stop(kill=True)
        (daemon.home / "daemon.lock").unlink()
        (daemon.home / "daemon.lock").mkdir()
    elif state == "hung":
        daemon.process.send_signal(signal.SIGSTOP)
    elif state == "uninstalled":
        machine.program.unlink()
    else:
        machine.replace_hashline('echo "hashline: There is no command \\`$1\\`." >&2; exit 2')
    try:
        with running(unattached, model) as agent:
            assert "two" in agent.read("a.txt")
            agent.edit("a.txt", "one", "1")
            agent.write("b.txt", LARGE)
            agent.shell("touch c.txt")
    finally:
        daemon.process.send_signal(signal.SIGCONT)
    assert [(machine.project / name).read_text() for name in ("a.txt", "b.txt", "c.txt")] == ["1\ntwo\n", LARGE, ""]
    if state in ("dead", "hung"):
        assert "went on unguarded" in machine.hashline("doctor", check=False)
