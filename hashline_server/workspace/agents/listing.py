"""`agents`: who has pending work or is running, in an order in which their work can be committed."""

from collections.abc import Iterator, Mapping, Set

from hashline_server.core import messages
from hashline_server.core.authorship.commit_order import commit_order
from hashline_server.core.history.edit_ids import iso_time
from hashline_server.core.render.page import printable
from hashline_server.protocol import methods, results
from hashline_server.protocol.methods import Result
from hashline_server.workspace.agents.choosing import other_worktrees, standing_in
from hashline_server.workspace.agents.pending import Work, pending_work
from hashline_server.workspace.replies.reply import Reply
from hashline_server.workspace.state import Caller


async def agents(caller: Caller, params: methods.Agents) -> Result[results.AgentsDetails]:
    """Lists the agents of this worktree, and then those of the repository's other worktrees."""
    own = caller.guard.worktree_of(caller.roots.cwd) or caller.roots.cwd
    listed = await agents_in(caller, own)
    for worktree in other_worktrees(caller):
        listed += await agents_in(standing_in(caller, worktree, [worktree]), worktree)
    reply = Reply(caller)
    reply.warn()
    if not all(reply.say(row) for agent in listed for row in _rows(agent, own)):
        reply.close("[There are more. The details have them all.]")
    elif not listed:
        reply.say("No agent is running here, and none has uncommitted work.")
    return Result(reply.text(), {"agents": listed, "warnings": reply.warnings})


async def agents_in(caller: Caller, worktree: str) -> list[results.Agent]:
    """Describes each agent that is running or has pending work in a worktree, in an order for committing."""
    work: dict[str, list[Work]] = {}
    for each in await pending_work(caller, worktree):
        work.setdefault(each.agent, []).append(each)
    for name, presence in caller.workspace.store.agents.running().items():
        if presence.worktree == worktree:
            work.setdefault(name, [])
    rests_on = {name: {other for each in own for other in each.rests_on if other in work} for name, own in work.items()}
    groups = commit_order(rests_on)
    return [_described(caller, name, worktree, work[name], rests_on, group) for group in groups for name in group]


def _described(
    caller: Caller, name: str, worktree: str, work: list[Work], rests_on: Mapping[str, Set[str]], group: list[str]
) -> results.Agent:
    """Returns one agent's details. `group` has the agents that must be committed together with it, and itself."""
    store = caller.workspace.store.agents
    turns, presence = store.turns_of(name) if caller.output.has_prompts else [], store.presence_of(name)
    return {
        "session": name,
        "title": turns[0].prompt if turns else None,
        "turns": [{"turn": turn.number, "prompt": turn.prompt, "time": iso_time(turn.asked_at)} for turn in turns],
        "worktree": worktree,
        "isRunning": bool(presence and presence.is_running),
        "subagents": sorted({session for each in work for session in each.sessions} - {name}),
        "files": sorted({each.file.path for each in work}),
        "added": sum(each.added for each in work),
        "removed": sum(each.removed for each in work),
        "restsOn": sorted(rests_on[name]),
        "commitWith": [other for other in group if other != name],
    }


def _rows(agent: results.Agent, own_worktree: str) -> Iterator[str]:
    """Yields the lines that describe one agent to a person."""
    state = "running" if agent["isRunning"] else "ended"
    yield f"{agent['session']}  {state}  {agent['title'] or ''}".rstrip()
    if agent["worktree"] != own_worktree:
        yield f"  in {printable(agent['worktree'])}"
    names = [printable(path.removeprefix(f"{agent['worktree']}/")) for path in agent["files"]]
    yield f"  {messages.listed(names)}  (+{agent['added']} -{agent['removed']})" if names else "  nothing to commit"
    if agent["commitWith"]:
        yield f"  commit together with {messages.listed(agent['commitWith'])}: each rests on the other's work"
    if earlier := [other for other in agent["restsOn"] if other not in agent["commitWith"]]:
        yield f"  commit after {messages.listed(earlier)}, whose work it rests on"
