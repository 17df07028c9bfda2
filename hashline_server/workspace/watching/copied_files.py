"""Makes one move of a file that an agent has first copied, and removed later.

    cp -r src lib    makes `lib/c.py`, all of whose lines are the agent's
    rm -r src        is recorded as the end of that copy, and the move of `src/c.py` to its name

So the lines keep their authors, and an undo of only the removal gives both files back.
"""

import logging
import math
import os
from collections.abc import Iterable, Sequence

from hashline_server.core.authorship.snapshots import Snapshot
from hashline_server.core.history.names import NamePeriod
from hashline_server.core.planning.file import Form
from hashline_server.core.text.text import fingerprint_of
from hashline_server.core.weave.change import Change
from hashline_server.protocol.refusal import Refusal
from hashline_server.system.git import GIT_ERRORS, Git, head_arrived_at
from hashline_server.system.store.changes import Changes, Last
from hashline_server.system.store.entries import HistoryEntry
from hashline_server.workspace.access.other_names import originals_of
from hashline_server.workspace.chronicle.judging import judge_layout
from hashline_server.workspace.chronicle.lives import is_a_draft, life_of, made_at
from hashline_server.workspace.chronicle.observed import Observed
from hashline_server.workspace.chronicle.renames import as_a_rename, most_alike_among
from hashline_server.workspace.chronicle.states import Regular
from hashline_server.workspace.chronicle.survey import Reader
from hashline_server.workspace.state import Caller
from hashline_server.workspace.workers import LINE_WORK, paced, work

NOTHING = Snapshot(None)

log = logging.getLogger(__name__)


async def follow_copies(caller: Caller, removed: Sequence[str]) -> None:
    """Records each of these files, if an agent has just removed it, as moved onto that agent's copy of it."""
    try:
        if removed:
            await _follow_all(caller, removed)
    except Refusal as refusal:  # The removal has landed, so its call must not fail.
        log.warning("No removed file is followed to its copy: %s", refusal)


async def _follow_all(caller: Caller, removed: Sequence[str]) -> None:
    store = caller.workspace.store
    caller.workspace.chronicle.flush()
    lasts = [_last_at(store.changes, path) async for path in paced(removed)]
    for entry in map(store.history.edit, {last.entry for last in lasts if last and not last.fingerprint}):
        if entry and entry.agent:
            by_top: dict[str, list[Change]] = {}
            async for change in paced(store.changes.of_entry(entry.id)):
                is_removal = change.before.form is Form.FILE and change.content and not change.after.exists
                if is_removal and not is_a_draft(change.path, change.order, entry.session, store.changes):
                    by_top.setdefault(_top_of(caller, change.path), []).append(change)
            for top, removals in by_top.items():
                await _follow(caller, entry, top, removals)


async def _follow(caller: Caller, entry: HistoryEntry, top: str, removals: list[Change]) -> None:
    """Rewrites those of an entry's removals in one project that leave a copy there."""
    workspace, past = caller.workspace, caller.workspace.store.changes
    if not (drafts := await _drafts_of(caller, entry.session, top, removals)):
        return
    size = sum(len(each.content or b"") for each in removals) + sum(each.size for each in drafts)
    moves = await work(size * LINE_WORK, _moves_among, top, removals, drafts)
    if not (moves := {pair: made async for pair, made in paced(moves.items()) if _is_a_copy(*pair, top, past)}):
        return
    await judge_layout(workspace.chronicle, workspace.grammars, entry.paths)
    workspace.chronicle.close(lambda each: each.id == entry.id)  # Or it would be written again as it was observed.
    # They come after all that has happened to either file, such as an edit of the copy by this very entry.
    going, renamed = (workspace.store.history.new_id() for _ in range(2))
    old, new = [], []
    for (gone, copy), (end, move) in moves.items():
        if _is_last(gone, past) and _is_last(copy, past):
            end.order, move.order = going, renamed
            old.append((gone.path, gone.order))
            new += [end, move]
    workspace.store.history.exchange(entry.id, old, new)
    workspace.note_entry([*entry.paths, *(change.path for change in new)])


async def _drafts_of(caller: Caller, session: str, top: str, removals: list[Change]) -> list[Observed]:
    """Gives the uncommitted files that only this session has worked on, as if each had just been made, oldest first."""
    store, reader, found = caller.workspace.store, Reader(caller.workspace.disk, caller.guard), []
    paths = {path async for entry in paced(store.history.edits(top, session)) for path in entry.paths}
    own = [path async for path in paced(paths) if is_a_draft(path, math.inf, session, store.changes)]
    own = [path for path in own if _top_of(caller, path) == top]
    # HEAD has the name that a file had before it was set aside, though it does not have the copy that is there now.
    lives = [life_of(each.path, each.order, store.changes) for each in (removals if own else [])]
    old_names = {change.renamed_from async for life in paced(lives) for _, change in life}
    async for path in paced(set(own) - (await _in_head(caller, top, own) - old_names)):
        file, last = reader.read(path), next((change for _, change in store.changes.before(path, math.inf)), None)
        if last and isinstance(file, Regular) and fingerprint_of(file.raw) == last.after.fingerprint:
            now = Snapshot.of_version(last.after, file.raw)
            found.append(Observed(path, os.path.relpath(path, top), NOTHING, now, 0, last.order))
    return sorted(found, key=lambda each: each.order)


async def _in_head(caller: Caller, top: str, paths: list[str]) -> set[str]:
    """Gives those of the paths that HEAD has, or all of them if git fails."""
    program = caller.environment.program("git")
    if not (paths and program and caller.guard.worktree_of(top) == top and head_arrived_at(top)):
        return set()
    try:
        return set(await Git(program, top).blobs_in("HEAD", paths))
    except GIT_ERRORS as error:
        log.warning("git failed in %s, so no removed file is followed to its copy: %s", top, error)
        return set(paths)


def _moves_among(
    top: str, removals: Iterable[Change], drafts: list[Observed]
) -> dict[tuple[Observed, Observed], tuple[Change, Change]]:
    """Gives each removed file with the draft that is most like it, and for each pair the draft's end and the move."""
    by_observed, moves = {}, {}
    for each in removals:
        text, name = Snapshot.of_version(each.before, each.content), os.path.relpath(each.path, top)
        by_observed[Observed(each.path, name, text, NOTHING, each.time, each.order)] = each
    for gone, copy in most_alike_among(list(by_observed), drafts):
        end, move, removal = copy.between(copy.after, NOTHING).recorded, as_a_rename(gone, copy), by_observed[gone]
        assert end
        for change in (end, move):
            change.time, change.last_commit = removal.time, removal.last_commit
        move.attributes = removal.attributes
        moves[gone, copy] = end, move
    return moves


def _is_a_copy(gone: Observed, draft: Observed, top: str, past: Changes) -> bool:
    """Tells whether a draft that is like a file came after it, and is not named as its backup, as `a.py.bak` is."""
    is_later = made_at(draft.path, math.inf, past) > made_at(gone.path, gone.order, past)
    return is_later and gone.path not in originals_of(draft.path, top)


def _is_last(observed: Observed, past: Changes) -> bool:
    return next((change.order for _, change in past.before(observed.path, math.inf)), 0) == observed.order


def _last_at(past: Changes, path: str) -> Last | None:
    return past.last_of([NamePeriod(path, 0, math.inf)])


def _top_of(caller: Caller, path: str) -> str:
    return caller.guard.worktree_of(os.path.dirname(path)) or caller.workspace.chronicle.root_of(path)
