"""Which acts a call is about: those of some entries, of some hunks, or all that are left to review."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from functools import cache

from hashline_server.core import messages
from hashline_server.core.history.edit_ids import public_id
from hashline_server.core.history.names import FileId
from hashline_server.core.weave.model import Act, Maker
from hashline_server.system.store.changes import Located
from hashline_server.workspace.access.roots import EVERYWHERE, is_under
from hashline_server.workspace.history.commits import Commits
from hashline_server.workspace.history.entries import entry_by_id, refresh_history
from hashline_server.workspace.history.own_work import IsPending, own_work
from hashline_server.workspace.history.round_trips import round_trips
from hashline_server.workspace.history.wipes import with_gits_acts
from hashline_server.workspace.history.woven import Known, Woven
from hashline_server.workspace.state import Caller


@dataclass
class Selection:
    """Some files, oldest first, and a rule that chooses acts in each.

    With `commits`, only pending acts are taken, and `has_settled` tells whether others were passed over.
    """

    files: list[Known]
    choose: Callable[[Woven, IsPending], list[Act]]
    commits: Commits | None = None
    has_settled: bool = False
    entries_by_file: dict[Known, set[int]] = field(default_factory=dict)

    async def acts_in(self, woven: Woven, with_folders: bool = False) -> list[Act]:
        """Gives the selected acts of one open file."""
        is_pending = await self.commits.is_pending_in(woven) if self.commits else _always
        chosen = [act for act in self.choose(woven, is_pending) if with_folders or not act.step.change.is_of_a_folder]
        pending = list(filter(is_pending, chosen))
        if passed_over := set(chosen).difference(pending):
            void = (act for trip in round_trips(woven.weave) if not any(map(is_pending, trip)) for act in trip)
            self.has_settled |= bool(passed_over.difference(void))
        return with_gits_acts(woven.weave, pending)

    async def only_pending(self, caller: Caller) -> "Selection":
        """Narrows this selection to work that no commit has settled, and gives it back."""
        self.commits = Commits(caller)
        settled = await self.commits.wholly_settled(self.files)
        self.files, self.has_settled = [known for known in self.files if known not in settled], bool(settled)
        return self


def of_entries(caller: Caller, ids: Collection[int], folder: str = EVERYWHERE) -> Selection:
    """Gives all that these entries did to the files that are, or were, at or below a path."""
    by_file = _by_file(caller, caller.workspace.store.changes.located(ids))
    files = [known for known in by_file if any(is_under(path, folder) for path in known.paths)]

    def choose(woven: Woven, _: IsPending) -> list[Act]:
        return [act for step in woven.weave.steps if step.maker.entry in ids for act in step.acts]

    return Selection(files, choose, entries_by_file=by_file)


def of_authors(caller: Caller, ids: Collection[int], folder: str = EVERYWHERE) -> Selection:
    """Gives what `of_entries` does, less another's work: text that the entries only brought back, or laid out anew."""
    selection = of_entries(caller, ids, folder)
    everything = selection.choose
    selection.choose = lambda woven, is_pending: own_work(everything(woven, is_pending), is_pending)
    return selection


def id_of(acts: Iterable[Act]) -> str:
    """Gives a hunk's id, such as `e1a2d4649f0b.0.2+e1a2d4649f3c.1.0`: each act's entry, change and key."""
    return "+".join(f"{public_id(act.step.maker.entry)}.{act.step.maker.position}.{act.key}" for act in acts)


def of_hunks(caller: Caller, hunk_ids: list[str]) -> Selection:
    """Gives the acts that these hunk ids name.

    Raises Refusal for an id that names no hunk, at the latest when its file's acts are asked for.
    """
    act_ids = list(dict.fromkeys(act_id for hunk_id in hunk_ids for act_id in hunk_id.split("+")))
    ids = {entry_by_id(caller, each).id for each in dict.fromkeys(act_id.partition(".")[0] for act_id in act_ids)}
    changes = {f"{public_id(each.entry)}.{each.position}": each for each in caller.workspace.store.changes.located(ids)}
    by_change: dict[Located, list[str]] = {}
    for act_id in act_ids:
        if not (change := changes.get(act_id.rpartition(".")[0])):
            raise messages.unknown_edit(act_id)
        by_change.setdefault(change, []).append(act_id)
    by_place = {(change.entry, change.position): wanted for change, wanted in by_change.items()}

    def choose(woven: Woven, _: IsPending) -> list[Act]:
        found: list[Act] = []
        for step in woven.weave.steps:
            if wanted := by_place.get((step.maker.entry, step.maker.position)):
                acts = {id_of([act]): act for act in step.acts}
                if unknown := [act_id for act_id in wanted if act_id not in acts]:
                    raise messages.unknown_edit(unknown[0])
                found += map(acts.__getitem__, wanted)
        return found

    by_file = _by_file(caller, by_change)
    return Selection(list(by_file), choose, entries_by_file=by_file)


async def unreviewed(
    caller: Caller, paths: list[str], is_meant: Callable[[Maker], bool] = lambda _: True, by: list[str] | None = None
) -> Selection:
    """Gives the agents' pending acts, in these files or folders, that a person has not kept.

    With `by`, it opens only the files that these sessions have or may have changed.
    """
    store = caller.workspace.store
    changes = store.changes

    @cache
    def is_an_agent(session: str) -> bool:
        """Tells whether a session is an agent's. One that has had no prompt, and has only undone, is a script."""
        return bool(store.sessions.turn_of(session)) or store.history.has_done_more_than_undo(session)

    def choose(woven: Woven, is_pending: IsPending) -> list[Act]:
        unkept = changes.unkept(woven.known.spans)

        def awaits_review(act: Act) -> bool:
            kept = unkept.get((act.step.maker.entry, act.step.maker.position))
            return kept is not None and act.key not in kept

        def is_work(act: Act) -> bool:
            """Tells whether an act needs a review. An undo does only if an agent took back reviewed work."""
            if not act.step.maker.is_undo:
                return True
            earlier = act.hunk.acts[: act.hunk.acts.index(act)]
            is_reviewed = bool(earlier) and not (awaits_review(earlier[-1]) and is_pending(earlier[-1]))
            return is_reviewed and is_an_agent(act.step.maker.session)

        acts = [act for act in woven.weave.acts if awaits_review(act) and is_meant(act.step.maker) and is_work(act)]
        return own_work(acts, is_pending)

    orders = await _files_to_review(caller, paths, by)
    selection = await Selection(list(orders), choose).only_pending(caller)
    for known in orders.keys() - selection.files:
        if known.id.is_current and selection.commits:
            selection.commits.note_settled(known, orders[known])
    return selection


async def _files_to_review(caller: Caller, paths: list[str], by: list[str] | None) -> dict[Known, int]:
    """Gives the files that may have changes to review, each with the order of the last such change.

    Files that were found settled before are passed over.
    """
    for path in paths:
        await refresh_history(caller, path)
    changes = caller.workspace.store.changes
    names, folders = changes.names(), caller.roots.folders if paths == [EVERYWHERE] else paths
    settled = caller.workspace.heads.settled_in(caller.roots.__contains__)
    lasts = [
        each for folder in folders for each in changes.paths_to_review(folder, by) if settled.get(each[0]) != each[1]
    ]
    orders = {names.file_at(path, order): order for path, order in sorted(lasts, key=lambda each: each[1])}
    # A file that was renamed may have changes to review only under a name that is elsewhere.
    renamed = dict.fromkeys((each.file for each in names.arrivals() if each.file not in orders), 0)
    # A deleted file's changes are not the last at its name, once another has been renamed to that.
    renamed |= dict.fromkeys(names.displaced(), 0)
    files = [
        Known.of(names, file) for file in renamed | orders if _is_among(file, folders) and file.path in caller.roots
    ]
    return {known: orders.get(known.id, 0) for known in files if known.id in orders or changes.unkept(known.spans)}


def _is_among(file: FileId, folders: Iterable[str]) -> bool:
    return any(is_under(file.path, folder) for folder in folders)


def _by_file(caller: Caller, changes: Iterable[Located]) -> dict[Known, set[int]]:
    """Groups changes by their file, across renames, and gives the entries that have changed each."""
    names, entries = caller.workspace.store.changes.names(), dict[FileId, set[int]]()
    for change in changes:
        entries.setdefault(names.file_at(change.path, change.order), set()).add(change.entry)
    return {Known.of(names, file): ids for file, ids in entries.items()}


def _always(_: Act) -> bool:
    return True
