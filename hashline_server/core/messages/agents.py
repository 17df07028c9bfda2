"""What is said of agents and their work. A title is never part of it: prompts are for the person alone."""

import shlex
from typing import NamedTuple

from hashline_server.core.messages.history import DIFFERENT_IN_GIT, NOT_IN_GIT, CannotStage
from hashline_server.core.messages.words import listed, quoted
from hashline_server.protocol.codes import Code
from hashline_server.protocol.refusal import Refusal

MAX_PATHS_IN_ADVICE = 12
NOT_RUN = "The command was not run."
SEND_AGAIN = "If the user has asked for just this, send the same command again, and it will run."
BRINGS_A_SECRET = "it has lines of a secret. If the hook has also staged that file, git commits them"
OTHERS_WORK_IN_THE_WAY = "other work has changed the same lines"


def several_sessions(part: str, names: list[str]) -> Refusal:
    return Refusal(Code.E_BAD_SHAPE, f"{quoted(part)} is part of several names: {listed(names)}. Give more of one.")


def cannot_commit(why: CannotStage) -> Refusal:
    reason = why.reason
    if why.rests_on:
        reason = f"has work that rests on uncommitted work by {listed(why.rests_on)}. Commit that first"
        reason += ", or both together with a second --by"
    elif reason == NOT_IN_GIT:
        reason = "is not in HEAD, and that work did not make it. Add it by hand"
        reason += ", then use `hashline stage --by` for the rest, and `git commit`"
    elif reason == DIFFERENT_IN_GIT:
        reason = "has changes of lines that are different in HEAD. Stage that file by hand"
        reason += ", then use `hashline stage --by` for the rest, and `git commit`"
    return Refusal(why.code, f"Nothing was committed: {why.name} {reason}.")


def staged_text_in_the_way(why: CannotStage) -> Refusal:
    step = "Unstage that file with `git restore --staged`, and run this again."
    return Refusal(why.code, f"Nothing was committed: what is staged of {why.name} clashes with that work. {step}")


def nothing_to_commit(notes: list[str]) -> Refusal:
    return Refusal(Code.E_NOTHING_TO_UNDO, " ".join(["Nothing of that work is left to commit.", *notes]))


def rewrites_merged(merged: list[str], left: dict[str, str]) -> str:
    """Says what became of the files that git's hooks rewrote. `left` has the reason for each that stays as it is."""
    lines = [f"A hook rewrote {listed(merged)}, and that is now in your working files."] if merged else []
    lines += [f"What a hook rewrote in {name} is not in your working file: {why}." for name, why in left.items()]
    return "\n".join(lines) or "Your working files already have what the hooks rewrote."


class OwnWork(NamedTuple):
    """The pending work of the agent that is being stopped."""

    session: str
    files: list[str]
    untracked: list[str]
    shares_files: bool  # With another agent, so that git cannot tell their work apart.


def would_take_work(harm: str, files_by_agent: dict[str, list[str]], own: OwnWork) -> str:
    """`harm` is `commit`, `stash` or `wipe`."""
    what = f"This would {harm} the uncommitted work of {_running_agents(files_by_agent)}."
    return f"{NOT_RUN} {what} {_way_to(harm, own)} {SEND_AGAIN}"


def would_switch_branch(files_by_agent: dict[str, list[str]]) -> str:
    what = f"This would switch the branch under {_running_agents(files_by_agent)}."
    return f"{NOT_RUN} {what} For a branch of your own, use `git worktree add`. {SEND_AGAIN}"


def _running_agents(files_by_agent: dict[str, list[str]]) -> str:
    named = [f"{agent} ({listed(files)})" if files else agent for agent, files in files_by_agent.items()]
    return f"{'other agents that are' if named[1:] else 'another agent that is'} running here: {listed(named)}"


def _way_to(harm: str, own: OwnWork) -> str:
    if not own.files:
        return "You have no uncommitted work of your own here."
    if own.shares_files or len(own.files) > MAX_PATHS_IN_ADVICE:
        agent = shlex.quote(own.session)
        return {
            "commit": f"To commit only your own lines: `hashline commit --by {agent} -m MESSAGE`.",
            "stash": f"To set only your own lines aside: `hashline undo --by {agent} --shell`, and later undo that.",
            "wipe": f"To take back only your own lines: `hashline undo --by {agent} --shell`.",
        }[harm]
    files, tracked = shlex.join(own.files), shlex.join(name for name in own.files if name not in own.untracked)
    new = shlex.join(own.untracked)
    steps = {
        "commit": [new and f"git add -- {new}", f"git commit -m MESSAGE -- {files}"],
        "stash": [f"git stash push -u -- {files}"],
        "wipe": [tracked and f"git restore -SW -- {tracked}", new and f"git clean -f -- {new}"],
    }[harm]
    return f"To {harm} only your own files: `{' && '.join(filter(None, steps))}`."
