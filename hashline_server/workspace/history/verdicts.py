"""A person's Keep and Undo. Unlike an agent's, such an undo does all that it can, and says what it has left."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from msgspec import Struct

from hashline_server.core import messages
from hashline_server.core.authorship.review import text_without
from hashline_server.core.render.page import printable
from hashline_server.core.weave.model import Aspect, Maker
from hashline_server.protocol.codes import Code
from hashline_server.protocol.refusal import Refusal
from hashline_server.system.store.entries import Edit, Kind
from hashline_server.workspace.history import selections
from hashline_server.workspace.history.entries import catch_up, entries_of, entry_by_id
from hashline_server.workspace.history.review import mark_kept
from hashline_server.workspace.history.selections import Selection
from hashline_server.workspace.history.timeline import role_of
from hashline_server.workspace.history.undo import Demand, Task, take_back
from hashline_server.workspace.history.woven import Known, woven
from hashline_server.workspace.replies.edit_report import Style
from hashline_server.workspace.state import Caller
from hashline_server.workspace.workers import work

NO_TURN = 0


class Choice(Struct, forbid_unknown_fields=True):
    """Some `hunks`, or some `entries`; or else all that is not yet reviewed, as far as the other fields allow."""

    hunks: list[str] | None = None
    entries: list[str] | None = None
    sessions: list[str] | None = None
    turn: int | None = None
    paths: list[str] | None = None
    kept: bool = False  # What has been kept, too.

    def takes_in(self, entry: Edit | Maker) -> bool:
        is_theirs = self.sessions is None or entry.session in self.sessions
        return is_theirs and self.turn in (None, entry.turn or NO_TURN)


@dataclass
class Verdict:
    """`entries` are the undo's own, by which it is undone in turn."""

    done: str = ""
    left: list[str] = field(default_factory=list)
    entries: list[str] = field(default_factory=list)
    is_redo: bool = False


async def keep(caller: Caller, choice: Choice) -> None:
    await mark_kept(caller, (await _selection_for(caller, choice))[0])


async def text_before(caller: Caller, choice: Choice) -> str | None:
    """Gives the chosen file without the chosen changes, or None if it has none."""
    selection, _ = await _selection_for(caller, choice)
    for known in selection.files:
        async with woven(caller, known) as file:
            if acts := await selection.acts_in(file):
                return (await work(file.size, text_without, file.weave, acts)).decode(errors="replace")
    return None


async def undo(caller: Caller, choice: Choice) -> Verdict:
    """As one change if it can be. But a change goes to the disk or to one buffer, so it may take several."""
    async with caller.session.undo_turn:
        selection, entries = await _selection_for(caller, choice)
        verdict, done = Verdict(is_redo={role_of(caller, entry) for entry in entries} == {"undo"}), list[Task]()
        batches = [selection.files] if selection.files else []
        while batches:
            task = Task(replace(selection, files=batches.pop()), Demand.SOME_HUNKS)
            try:
                verdict.entries += filter(None, [(await take_back(caller, task, Style())).edit_id])
                done.append(task)
            except Refusal as refusal:
                files = task.selection.files
                is_only_blocked = (
                    not task.taken and refusal.code in (Code.E_UNDO_STALE, Code.E_NOTHING_TO_UNDO) and bool(task.acts)
                )
                if not is_only_blocked and len(files) > 1 and refusal.code != Code.E_OUTCOME_UNKNOWN:
                    batches += _split(caller, files)
                    continue
                if not is_only_blocked:
                    reason = messages.reason_for_person(refusal)
                    verdict.left += [
                        messages.left_in(_name(caller, each.path), reason, verdict.is_redo) for each in files
                    ]
                    continue
            verdict.left += _reasons_for_blocks(caller, task, verdict.is_redo)
    verdict.left += [messages.left_for_want_of_a_copy(entry.not_kept) for entry in entries if entry.not_kept]
    if taken := [each for task in done for each in task.taken]:
        names = sorted({_name(caller, file.known.path) for file, _ in taken})
        authors = _authors_of(act.step.maker for _, act in taken)
        is_one_hunk = len(choice.hunks or []) == 1
        verdict.done = messages.redid(names) if verdict.is_redo else messages.undid(authors, names, is_one_hunk)
    elif not verdict.left:
        verdict.left.append(messages.NOTHING_LEFT_FOR_YOU)
    return verdict


async def _selection_for(caller: Caller, choice: Choice) -> tuple[Selection, list[Edit]]:
    """Also gives the entries, where whole ones are chosen."""
    paths = ["/"] if choice.paths is None else list(map(caller.access.to_name, choice.paths))
    if choice.hunks is None and choice.entries is None and not choice.kept:
        return await selections.unreviewed(caller, paths, choice.takes_in), []
    await catch_up(caller)
    if choice.hunks is not None:
        return selections.of_hunks(caller, choice.hunks), []
    if choice.entries is not None:
        entries = [entry_by_id(caller, each) for each in choice.entries]
        return selections.of_entries(caller, {entry.id for entry in entries}), entries
    found = {entry.id: entry for path in paths for entry in entries_of(caller, path) if choice.takes_in(entry)}
    entries = [entry for entry in found.values() if entry.kind is not Kind.GIT]
    selection = await selections.of_authors(caller, {entry.id for entry in entries}).only_pending(caller)
    return selection, [entry for entry in entries if entry.stands and not entry.is_undo]


def _reasons_for_blocks(caller: Caller, task: Task, is_redo: bool) -> list[str]:
    reasons = []
    for weave, file in task.files.items():
        if blocks := [each for each in task.blocked if each.weave is weave]:
            own = {act.step for act in task.acts[weave]}
            makers = [step.maker for each in blocks for step in each.by if step not in own and step.maker.entry]
            authors = _authors_of(makers) or [messages.YOU if file.file.in_buffer else "someone"]
            is_whole = any(act.hunk.aspect is not Aspect.LINES for each in blocks for act in each.acts)
            reasons.append(
                messages.left_in(_name(caller, file.known.path), messages.changed_since(authors, is_whole), is_redo)
            )
    return reasons


def _authors_of(makers: Iterable[Maker]) -> list[str]:
    turns: dict[str, set[int]] = {}
    for maker in sorted(makers, key=lambda maker: maker.entry):
        author = messages.author_for_person(maker.session, maker.kind, maker.program)
        turns.setdefault(author, set()).update([maker.turn] if maker.turn and maker.kind != Kind.GIT else [])
    return [messages.in_turns(author, sorted(numbers)) for author, numbers in turns.items()]


def _split(caller: Caller, files: list[Known]) -> list[list[Known]]:
    """The saved files stay together, unless they are all that there is."""
    saved = [known for known in files if not caller.workspace.buffers.unsaved(known.path)]
    together = saved if len(saved) < len(files) else []
    return [batch for batch in [*([known] for known in files if known not in together), together] if batch]


def _name(caller: Caller, path: str) -> str:
    name = caller.roots.name_in_root(path)
    return printable(os.path.basename(path) if name == "." else name)
