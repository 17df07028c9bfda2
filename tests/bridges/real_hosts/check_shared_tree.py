"""Titles, and the guard of a shared tree, in each real host. `scripts/test-agents` runs this."""

import json

from tests.bridges.real_hosts.agents import running
from tests.support.daemons import wait_for
from tests.support.git import git


def agent_of(host, machine):
    agents = json.loads(machine.hashline("agents", "--json"))["details"]["agents"]
    [agent] = [agent for agent in agents if agent["session"].startswith(host.name)]
    return agent


def test_its_prompt_is_its_title_and_it_runs_until_the_host_exits(host, model, machine):
    with running(host, model) as agent:
        agent.write("new.txt", "new\n")
        listed = agent_of(host, machine)
        assert agent.conversation.prompt in listed["title"] and listed["isRunning"]
    if host.name != "qwen":  # It reports no end when it runs headless.
        wait_for(lambda: not agent_of(host, machine)["isRunning"])


def test_its_command_is_stopped_once_if_it_would_wipe_another_agents_work(host, model, machine, own_daemon):
    git(machine.project, "add", ".")
    git(machine.project, "commit", "--allow-empty", "-m", "Start")
    own_daemon.connect(machine.project, session="colleague").call("write", path="theirs.txt", content="theirs\n")
    with running(host, model) as agent:
        assert "colleague (theirs.txt)" in agent.shell("git clean -fd")
        assert (machine.project / "theirs.txt").exists()
        agent.shell("git clean -fd")
        assert not (machine.project / "theirs.txt").exists()
