"""What the real Claude Code's shell has printed counts as seen. `scripts/test-agents` runs this."""

import pytest

from tests.bridges.real_hosts.agents import running

pytestmark = pytest.mark.parametrize("unattached", ["claude"], indirect=True)


def substituting(agent, old):
    return agent.our("edit", edits=[{"path": "a.txt", "old": old, "new": "changed"}])


def test_it_counts_from_the_next_reply_on(host, model, machine):
    machine.put("a.txt", "one\ntwo\nthree\n")
    with running(host, model) as agent:
        assert "E_RANGE_STALE" in agent.together(host.shell("cat a.txt"), substituting(agent, "one"))[1]
        assert "Edited a.txt" in agent.use(substituting(agent, "three"))


def test_what_the_host_cut_from_it_does_not_count(host, model, machine):
    machine.put("a.txt", "".join(f"line {number}.\n" for number in range(9000)))
    with running(host, model) as agent:
        assert "line 2500." not in agent.shell("cat a.txt")
        assert "E_RANGE_STALE" in agent.use(substituting(agent, "line 2500."))
