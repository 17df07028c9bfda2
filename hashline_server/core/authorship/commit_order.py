"""The order in which agents' work can be committed."""

from collections.abc import Mapping, Set


def commit_order(rests_on: Mapping[str, Set[str]]) -> list[list[str]]:
    """Gives the agents in groups, each after all that it rests on. Agents that rest on each other are one group."""
    needs = {agent: _all_needed_by(agent, rests_on) for agent in rests_on}
    groups: dict[frozenset[str], list[str]] = {}
    # An agent needs all that those below it need, and itself.
    for agent in sorted(needs, key=lambda agent: (len(needs[agent]), agent)):
        groups.setdefault(needs[agent], []).append(agent)
    return list(groups.values())


def _all_needed_by(agent: str, rests_on: Mapping[str, Set[str]]) -> frozenset[str]:
    """Gives an agent and all those that its work rests on, directly or through others."""
    needed = [agent]
    for each in needed:
        needed.extend(other for other in rests_on[each] if other not in needed)
    return frozenset(needed)
