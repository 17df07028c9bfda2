"""Tells an agent's own work from text that it only set aside, brought back or laid out anew."""

from collections import Counter
from collections.abc import Callable, Iterator

from hashline_server.core.weave.model import Act, Hunk
from hashline_server.core.weave.work import covered_work, is_spent
from hashline_server.system.store.entries import Kind

STASHING = {"git stash", "git merge", "git pull", "git rebase"}  # The last three by `--autostash`.

IsPending = Callable[[Act], bool]


def own_work(acts: list[Act], is_pending: IsPending) -> list[Act]:
    """Leaves out the acts that only brought back another's text, or laid out pending work anew."""
    stashed = {act for hunk in {act.hunk for act in acts if _may_stash(act)} for act in _popped(hunk, is_pending)}
    acts = list(_less_brought_back([act for act in acts if act not in stashed], is_pending))
    restoring = (act for act in acts if act.step.maker.restores and not act.step.maker.is_undo)
    by_git, counts = Counter(act.hunk for act in restoring if is_pending(act)), Counter(act.hunk for act in acts)
    # What git commands have switched there and back comes to nothing.
    acts = [act for act in acts if by_git[act.hunk] != counts[act.hunk] or counts[act.hunk] % 2]
    return [act for act in acts if not (_lays_out_pending_work(act.hunk, is_pending) or is_spent(act.hunk))]


def _popped(hunk: Hunk, is_pending: IsPending) -> Iterator[Act]:
    """Gives each stash of a hunk together with its pop. They come to nothing, even with a commit between them.

    A stash of lines that are older than the history makes the hunk, and its pop switches that off.
    """
    stash: Act | None = None
    for act in hunk.acts:
        # Another agent's command may be wiping out pending work, and not popping it.
        is_by_stasher = stash and stash.step.maker.session == act.step.maker.session
        if stash and _runs_stash(act) and (is_by_stasher or not is_pending(stash)):
            yield from (stash, act)
            stash = None
        else:
            stash = act if _may_stash(act) else None


def _may_stash(act: Act) -> bool:
    return act.step.maker.kind == Kind.SHELL and _runs_stash(act)


def _runs_stash(act: Act) -> bool:
    """Tells whether an act is of a command that may stash or pop, or is git's share of one."""
    return not STASHING.isdisjoint(act.step.maker.program.split(", "))


def _less_brought_back(acts: list[Act], is_pending: IsPending) -> Iterator[Act]:
    """Leaves out the acts that switch on another's hunk, but for those that cancel a pending one among `acts`."""
    switched_off: set[Hunk] = set()
    for act in acts:
        if not act.turns_on and is_pending(act):
            switched_off.add(act.hunk)
        if not act.turns_on or act.hunk in switched_off or act.hunk.step.maker.session == act.step.maker.session:
            yield act


def _lays_out_pending_work(hunk: Hunk, is_pending: IsPending) -> bool:
    return hunk.is_layout and any(each.agent and is_pending(each.acts[0]) for each in covered_work(hunk))
