"""Uncommitted work that has gone without a person's verdict, and the way to bring it back.

An agent has wiped out someone else's, as with `git checkout .`. Or an agent's edit went to an editor's unsaved text,
and that was then dropped.
"""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice

from hashline_server.core.weave.model import Act, Maker, Step, Weave
from hashline_server.core.weave.work import standing
from hashline_server.protocol.refusal import Refusal
from hashline_server.system.store.agents import conversation_of
from hashline_server.system.store.entries import Fate, Kind
from hashline_server.workspace.history.commits import Commits
from hashline_server.workspace.history.entries import entries_of, refresh_history
from hashline_server.workspace.history.own_work import IsPending
from hashline_server.workspace.history.selections import Selection
from hashline_server.workspace.history.woven import Woven, file_now_at, woven
from hashline_server.workspace.state import Caller
from hashline_server.workspace.workers import paced, work

RECENT_ENTRIES = 100


@dataclass
class Loss:
    """What one entry has wiped out. With no `wiper`, it is what was dropped with one file's unsaved text."""

    wiper: Maker | None
    paths: list[str] = field(default_factory=list)
    acts: list[Act] = field(default_factory=list)


async def losses_in(caller: Caller, paths: Iterable[str] | None) -> list[Loss]:
    """Gives the pending work that is lost in these files or, without `paths`, in those that were changed last."""
    await refresh_history(caller, only=[])  # A buffer that seems dropped may be open under its file's new name.
    store, commits, losses = caller.workspace.store, Commits(caller), dict[int | str, Loss]()
    if paths is None:
        paths = [path for entry in islice(entries_of(caller), RECENT_ENTRIES) for path in entry.paths]

    def was_discarded(act: Act) -> bool:
        entry = store.history.edit(act.step.maker.entry)
        return bool(entry and entry.agent and entry.fate is Fate.DISCARDED)

    async for path in paced(dict.fromkeys(paths)):
        known = file_now_at(caller, path)
        if not store.changes.last_of(known.spans):
            continue
        with suppress(Refusal):  # Nothing can be told of a file that cannot be read.
            async with woven(caller, known) as file:
                gone = await work(file.size, _wiped_out_by_others, file.weave)
                is_pending = await commits.is_pending_in(file) if gone else bool
                for act, wiper in gone.items():
                    if is_pending(act) and (wiper.maker.entry or was_discarded(act)):
                        new = Loss(wiper.maker if wiper.maker.entry else None)
                        loss = losses.setdefault(wiper.maker.entry or path, new)
                        loss.acts.append(act)
                        loss.paths += [path] if loss.paths[-1:] != [path] else []
    return list(losses.values())


def what_wiped_out(lost: Selection) -> Selection:
    """Gives the acts that have wiped out the selected ones. Undoing those brings these back."""

    def choose(file: Woven, is_pending: IsPending) -> list[Act]:
        wiped_out = standing(file.weave, lost.choose(file, is_pending)).wiped_out
        # A hunk that was switched off need only be switched on. One that is on has been written over.
        wipers = (wiper.acts if act.stands else act.hunk.acts[-1:] for act, wiper in wiped_out.items())
        return sorted({act for acts in wipers for act in acts})

    return replace(lost, choose=choose)


def _wiped_out_by_others(weave: Weave) -> dict[Act, Step]:
    """Gives each act that another agent has wiped out, or a change that nobody recorded, with the step that did."""
    by_author: dict[str, list[Act]] = {}
    for act in weave.acts:
        maker = act.step.maker
        if maker.entry and maker.kind != Kind.GIT and not maker.is_undo and act.hunk.step is act.step:
            by_author.setdefault(conversation_of(maker.agent), []).append(act)

    def is_another(wiper: Maker, author: str) -> bool:
        is_an_agent = bool(wiper.agent or wiper.candidates)
        return not wiper.entry or (is_an_agent and not (author and conversation_of(wiper.agent) == author))

    return {
        act: wiper
        for author, acts in by_author.items()
        for act, wiper in standing(weave, acts).wiped_out.items()
        if is_another(wiper.maker, author) and not act.hunk.is_layout
    }
