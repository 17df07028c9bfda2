"""An edit cannot be recorded or taken back."""

from collections.abc import Sequence

from hashline_server.core.messages.words import (
    listed,
    quoted,
)
from hashline_server.protocol.codes import Code
from hashline_server.protocol.refusal import Excerpt, Refusal

OUTSIDE_CHANGE = "a change by a person or another program"


def edit_named(edit_id: str, session: str) -> str:
    return f"{edit_id} (by {session})"


def _in_the_way(blockers: Sequence[str]) -> str:
    return f" In the way: {listed(list(dict.fromkeys(blockers)))}." if blockers else ""


def undo_stale(name: str, blockers: Sequence[str], *excerpts: Excerpt) -> Refusal:
    message = f"What that edit wrote in {name} has been changed or moved since, and undoing it would lose that work."
    step = "Undo the later edit first, or edit the lines as they are."
    return Refusal(Code.E_UNDO_STALE, f"{message}{_in_the_way(blockers)} {step}", *excerpts)


def would_mix_encodings_by_undo(name: str) -> Refusal:
    message = f"{name} is not UTF-8, and that edit was made while its editor was in another state, saved or unsaved."
    return Refusal(Code.E_ENCODING, f"{message} Have it saved, read it with its `encoding`, then undo again.")


def undo_file_gone(name: str, blockers: Sequence[str] = ()) -> Refusal:
    message = f"{name} has been removed or renamed since that edit.{_in_the_way(blockers)} Bring it back first."
    return Refusal(Code.E_UNDO_STALE, message)


def undo_path_taken(name: str, blockers: Sequence[str]) -> Refusal:
    message = (
        f"Undoing that edit would overwrite {name}, which exists again.{_in_the_way(blockers)} Move it away first."
    )
    return Refusal(Code.E_UNDO_STALE, message)


def already_undone(edit_id: str) -> Refusal:
    return Refusal(
        Code.E_UNDO_STALE, f"The edit {edit_id} is already undone. To redo it, undo its undo: history has the id."
    )


def discarded(edit_id: str) -> Refusal:
    message = f"The edit {edit_id} went only to unsaved text that has been discarded, so there is nothing to undo."
    return Refusal(Code.E_UNDO_STALE, message)


def nothing_to_undo(name: str, recent: list[str]) -> Refusal:
    others = f" To undo one of these, send its `id`: {listed(recent)}." if recent else ""
    return Refusal(Code.E_NOTHING_TO_UNDO, f"You have no edit of {name} left to undo.{others}")


def unknown_edit(edit_id: str) -> Refusal:
    return Refusal(Code.E_NOTHING_TO_UNDO, f"There is no edit {quoted(edit_id)} here. history lists the ids.")


def undo_unavailable(reason: str) -> Refusal:
    message = f"The undo record could not be stored ({reason}), and no edit goes without one."
    return Refusal(Code.E_UNDO_UNAVAILABLE, f"{message} Ask the user to check the disk that holds hashline's store.")


def no_room_for_undo(size: int, most: int) -> Refusal:
    message = (
        f"Undoing this would take a record of {size / 2**20:,.0f} MB, and the history's {most // 2**20} MB are taken "
        "by the last day's edits. Smaller changes still work. Ask the user to make this one, or to free room with "
        "`hashline forget PATH`."
    )
    return Refusal(Code.E_UNDO_UNAVAILABLE, message)
