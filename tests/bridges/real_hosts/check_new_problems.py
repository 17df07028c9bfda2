"""What a real host shows its model of the problems that its own tools brought in. `scripts/test-agents` runs this."""

import json

from tests.bridges.real_hosts.agents import running
from tests.support.git import git


def test_its_own_edit_and_its_command_are_told_what_they_broke(host, model, machine):
    machine.put("a.py", "x = 1\ny = 2\n")
    git(machine.project, "add", ".")
    git(machine.project, "commit", "-m", "Start")
    with running(host, model) as agent:
        agent.read("a.py")
        agent.edit("a.py", "x = 1", "x = by_the_edit")
        agent.shell("sed -i s/2/by_the_command/ a.py")
        agent.read("a.txt")
        sent = json.dumps(agent.conversation.request)
    assert [sent.count(f"Undefined name `by_the_{means}`") for means in ("edit", "command")] == [1, 1]
