"""A person's Keep and Undo. Unlike an agent's, such an undo does all that it can, and says what it has left."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from msgspec import structs

from hashline_server.core import messages
from hashline_server.core.authorship.review import Reviewing, text_without
from hashline_server.core.history.undo import Blocked
from hashline_server.core.render.page import printable
from hashline_server.core.weave.model import Act, Aspect, Step
from hashline_server.protocol.codes import Code
from hashline_server.protocol.refusal import Refusal
from hashline_server.workspace.history.authors import Authors
from hashline_server.workspace.history.choices import Choice, paths_of, selection_for
from hashline_server.workspace.history.losses import what_wiped_out
from hashline_server.workspace.history.review import mark_kept
from hashline_server.workspace.history.selections import Selection, id_of
from hashline_server.workspace.history.timeline import role_of
from hashline_server.workspace.history.undo import take_back
from hashline_server.workspace.history.undoing.task import Demand, Task
from hashline_server.workspace.history.unreviewed import reviews_of
from hashline_server.workspace.history.woven import Known, woven
from hashline_server.workspace.replies.edit_report import Style
from hashline_server.workspace.state import Caller
from hashline_server.workspace.workers import work


@dataclass
class Verdict:
    """What a command did. `done` and `left` are sentences for the person."""

    done: str = ""
    left: list[str] = field(default_factory=list)
    entries: list[str] = field(default_factory=list)  # An undo's own, by which it is undone in turn.
    is_redo: bool = False
    kept: list[str] = field(default_factory=list)  # The hunks that a Keep has marked, by which it is taken back.
    kept_too: list[str] = field(default_factory=list)  # The hunks that an undo has left because they were kept.


async def keep(caller: Caller, choice: Choice) -> Verdict:
    """Marks the chosen changes as reviewed."""
    acts = await mark_kept(caller, (await selection_for(caller, choice))[0])
    return Verdict(kept=[id_of(acts)] if acts else [])


async def unkeep(caller: Caller, choice: Choice) -> Verdict:
    await mark_kept(caller, (await selection_for(caller, structs.replace(choice, kept=True)))[0], is_kept=False)
    return Verdict()


async def text_before(caller: Caller, choice: Choice) -> str | None:
    """Gives the chosen file without the chosen changes, or None if it has none."""
    selection, _ = await selection_for(caller, choice)
    for known in selection.files:
        async with woven(caller, known) as file:
            if acts := await selection.acts_in(file):
                return (await work(file.size, text_without, file.weave, acts)).decode(errors="replace")
    return None


async def undo(caller: Caller, choice: Choice) -> Verdict:
    """Takes back as much of the chosen changes as it can, and words what it did and what it left."""
    async with caller.session.undo_turn:
        selection, entries = await selection_for(caller, choice)
        if choice.hunks:  # A commit may have come since they were listed.
            await selection.only_pending(caller)
        verdict = Verdict(is_redo={role_of(caller, entry) for entry in entries} == {"undo"})
        names, acts = await _take_back(caller, selection, verdict)
    verdict.left += [messages.left_for_want_of_a_copy(entry.not_kept) for entry in entries if entry.not_kept]
    if names and verdict.is_redo:
        verdict.done = messages.redid(names)
    elif names:
        authors = Authors(caller).with_turns(act.step.maker for act in acts)
        verdict.done = " ".join(
            [messages.undid(authors, names, len(choice.hunks or []) == 1), *_names_back(caller, acts)]
        )
    if not choice.is_by_id:
        await _tell_of_what_was_kept(caller, choice, verdict)
        await _tell_of_what_is_in_doubt(caller, choice, verdict)
    if not (names or verdict.left):
        verdict.left.append(messages.NOTHING_LEFT_FOR_YOU)
    return verdict


async def bring_back(caller: Caller, choice: Choice) -> Verdict:
    """Undoes whatever has wiped out the chosen work."""
    async with caller.session.undo_turn:
        verdict = Verdict(is_redo=True)
        names, _ = await _take_back(caller, what_wiped_out((await selection_for(caller, choice))[0]), verdict)
    if names:
        verdict.done = messages.brought_back(names)
    elif not verdict.left:
        verdict.left.append(messages.NOTHING_TO_BRING_BACK)
    return verdict


async def _take_back(caller: Caller, selection: Selection, verdict: Verdict) -> tuple[list[str], list[Act]]:
    """Gives the names of the files that it has changed, and the acts that it has taken back.

    It is one change if it can be. But a change goes to the disk or to one buffer, so it may take several.
    """
    batches, done = [selection.files] if selection.files else [], list[Task]()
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
                    messages.left_in(name_of(caller, each.path), reason, verdict.is_redo) for each in files
                ]
                continue
        verdict.left += _reasons_for_blocks(caller, task, verdict.is_redo)
    taken = [each for task in done for each in task.taken]
    return _names_of(caller, (file.known.path for file, _ in taken)), [act for _, act in taken]


def _names_back(caller: Caller, undone: list[Act]) -> list[str]:
    """Gives a sentence on the files that have their old names again, if there are any."""
    changes = [act.hunk.step.change for act in undone if act.hunk.aspect is Aspect.NAME and act.turns_on]
    renames = [(name_of(caller, each.path), name_of(caller, each.renamed_from or "")) for each in changes]
    return [messages.names_are_back(renames)] if renames else []


async def _tell_of_what_was_kept(caller: Caller, choice: Choice, verdict: Verdict) -> None:
    """Names what is left of the chosen agents' work because it was kept, and gives the ids that undo that too."""
    if choice.kept or choice.sessions is None:
        return
    (unreviewed, _), paths, count = await selection_for(caller, choice), [], 0
    everything, _ = await selection_for(caller, structs.replace(choice, kept=True))
    for known in everything.files:
        try:
            async with woven(caller, known) as file:
                acts = await everything.acts_in(file)
                hunks = await work(file.size, Reviewing(file.weave).hunks_of, acts)
                blocked: set[Act] = set(await unreviewed.acts_in(file))
        except Refusal:
            continue  # What cannot be read cannot be undone either.
        if kept := [hunk for hunk in hunks if not blocked.issuperset(hunk.acts)]:
            verdict.kept_too += [id_of(hunk.acts) for hunk in hunks]
            paths.append(known.path)
            count += len(kept)
    if count:
        verdict.left.append(messages.kept_and_left(count, _names_of(caller, paths)))


async def _tell_of_what_is_in_doubt(caller: Caller, choice: Choice, verdict: Verdict) -> None:
    """Names the changes that the chosen agents may have made. They are left, since another agent may have."""
    if choice.sessions is None or choice.turn is not None:
        return
    files, _, _ = await reviews_of(
        caller, paths_of(caller, choice), lambda maker: any(map(choice.names, maker.candidates))
    )
    if files:
        verdict.left.append(messages.left_for_doubt(_names_of(caller, (file.path for file in files))))


def _reasons_for_blocks(caller: Caller, task: Task, is_redo: bool) -> list[str]:
    """Gives a sentence for each file in which later work was in the way, and one for work that needs lost lines."""
    reasons = []
    for weave, file in task.files.items():
        name, own = name_of(caller, file.known.path), {act.step for act in task.acts.get(weave, ())}
        in_file = [each for each in task.blocked if each.weave is weave]
        if baseless := [each for each in in_file if _needs_lost_lines(each, own)]:
            losers = Authors(caller).with_turns(act.hunk.step.maker for each in baseless for act in each.acts)
            was_unsaved = not any(step.maker.entry for each in baseless for step in each.by)
            reasons.append(messages.left_in(name, messages.builds_on_lost_lines(losers, was_unsaved), is_redo))
        if blocks := [each for each in in_file if not _needs_lost_lines(each, own)]:
            makers = [step.maker for each in blocks for step in each.by if step not in own and step.maker.entry]
            authors = Authors(caller).with_turns(makers) or [messages.YOU if file.file.in_buffer else "someone"]
            is_whole = any(act.hunk.aspect is not Aspect.LINES for each in blocks for act in each.acts)
            reasons.append(messages.left_in(name, messages.changed_since(authors, is_whole), is_redo))
    return reasons


def _needs_lost_lines(blocked: Blocked, undone: set[Step]) -> bool:
    """Tells whether work cannot come back only because it rests on other lines that went with it, and stay away."""
    bases = (base for act in blocked.acts if not act.turns_on for base in act.hunk.rests_on)
    return any(not base.is_on for base in bases) and bool(blocked.by) and undone.issuperset(blocked.by)


def _split(caller: Caller, files: list[Known]) -> list[list[Known]]:
    """Parts files that could not be undone together: the saved ones stay together, unless they are all there is."""
    saved = [known for known in files if not caller.workspace.buffers.unsaved(known.path)]
    together = saved if len(saved) < len(files) else []
    return [batch for batch in [*([known] for known in files if known not in together), together] if batch]


def _names_of(caller: Caller, paths: Iterable[str]) -> list[str]:
    return sorted({name_of(caller, path) for path in paths})


def name_of(caller: Caller, path: str) -> str:
    """Gives a file's name as a person is told it."""
    name = caller.roots.name_in_root(path)
    return printable(os.path.basename(path) if name == "." else name)
