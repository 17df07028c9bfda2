"""An edit cannot be recorded or taken back."""

import re
from collections.abc import Mapping, Sequence

from hashline_server.core.messages.words import (
    counted,
    listed,
    quoted,
)
from hashline_server.protocol.codes import Code
from hashline_server.protocol.refusal import Excerpt, Refusal

DIFF_IS_CUT = "[The diff is cut. The result's details have it whole.]"
COMMITTED_LEFT_OUT = "[Work that has been committed is left out. To include it, add --committed.]"
LAYOUT_STAYS = "[Formatting stays where others have since changed the formatted lines.]"
MAX_NAMED = 3
OUTSIDE_CHANGE = "a change by a person or another program"


def edit_named(edit_id: str, session: str) -> str:
    return f"{edit_id} (by {session})"


def author_named(session: str, means: str, reader: str = "") -> str:
    """`means` is an entry's program, or else its kind."""
    if not session:
        return {"editor": "the user", "git": "git"}.get(means, "a person or another program")
    if means == "edit":
        return session
    whose = "your own" if session == reader else f"{session}'s"
    return f"{whose} edit tool" if means == "host" else f"{whose} `{means}`"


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


def unknown_edit(edit_id: str, near: Sequence[str] = ()) -> Refusal:
    step = f"Did you mean {' or '.join(near)}?" if near else "history lists the ids."
    return Refusal(Code.E_NOTHING_TO_UNDO, f"There is no edit {quoted(edit_id)} here. {step}")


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


def not_kept(named: Mapping[str, str], counts: Mapping[str, int]) -> str:
    """Both have the reasons: by the file's name, and as how many more files have each."""
    parts = []
    for reason in dict.fromkeys([*named.values(), *filter(counts.get, counts)]):
        names = [name for name, own in named.items() if own == reason]
        shown, more = ", ".join(names[:MAX_NAMED]), len(names[MAX_NAMED:]) + counts.get(reason, 0)
        files = filter(None, [shown, counted(more, "more file") if more else ""])
        parts.append(f"{' and '.join(files)} ({reason})")
    return ", ".join(parts)


def nothing_kept(edit_id: str, what: str) -> Refusal:
    return Refusal(Code.E_UNDO_UNAVAILABLE, f"The entry {edit_id} cannot be undone. Not kept: {what}.")


def unknown_session(code: Code, name: str, near: list[str]) -> Refusal:
    step = f"Did you mean {' or '.join(near)}?" if near else "history lists the sessions."
    return Refusal(code, f"There is no session {quoted(name)} here. {step}")


def nothing_left(notes: list[str]) -> Refusal:
    return Refusal(Code.E_NOTHING_TO_UNDO, " ".join(["Nothing of that is left to undo.", *notes]))


def some_are_blocked(reasons: list[str], could_do_rest: bool) -> Refusal:
    step = "To take back the rest, add --partial." if could_do_rest else "Undo what is in the way first."
    return Refusal(Code.E_UNDO_STALE, "\n".join([f"Not all of that can be undone. {step}", *reasons]))


def blocked(entry: str, refusal: Refusal) -> str:
    """Without the refusal's advice."""
    cause = re.match(r".*?\.(?: In the way: .*?\.(?= [A-Z]|$))?(?= [A-Z]|$)", refusal.message, re.DOTALL)
    return f"{entry} stays: {cause[0] if cause else refusal.message}"


def shell_entries_left(programs_by_id: Mapping[str, str]) -> str:
    entries = [f"{edit_id} ({program})" if program else edit_id for edit_id, program in programs_by_id.items()]
    reason = "A person may have saved while those commands ran. To include them, add --shell."
    return f"Left out, as changes during shell commands: {listed(entries)}. {reason}"


def were_wiped_out(entries: list[str]) -> str:
    return f"Wiped out already: {listed(entries)}."


BROKEN_ALONE = (
    "would have a syntax error with that work alone, since it needs uncommitted lines of yours or another agent's."
    " Commit those first, or name that agent too with a second --by"
)
NOT_IN_GIT = "is not in git's index, and that work did not make it. Add it first"
DIFFERENT_IN_GIT = "has changes of lines that are different in git's index. Stage it by hand"
ONLY_STAGED = "has staged lines that would be lost with the file. Commit them, or drop them with `git restore --staged`"


class CannotStage(Refusal):
    """Keeps its parts, so that a commit can say the same in its own words."""

    def __init__(self, name: str, reason: str, rests_on: Sequence[str] = ()) -> None:
        super().__init__(Code.E_UNDO_STALE, f"Nothing was staged: {name} {reason}.")
        self.name, self.reason, self.rests_on = name, reason, rests_on


def git_failed(reason: object) -> Refusal:
    return Refusal(Code.E_IO, f"Nothing was staged, since git failed: {reason}")


def remains_spared(names: Sequence[str]) -> str:
    return f"Left in place, as what may be all that remains of something that was not kept: {listed(names)}."


def stay_in_repository(names: Sequence[str]) -> str:
    return f"Left under their new names, as files that moved with their repository: {listed(names)}."


def folders_stay(names: Sequence[str]) -> str:
    return f"Left in place, as folders that hold other files: {listed(names)}."


def folder_in_the_way(name: str, others: Sequence[str]) -> Refusal:
    message = f"Undoing that would put a file in place of the folder {name}, which also holds {listed(others)}."
    return Refusal(Code.E_UNDO_STALE, f"{message} Move that away first.")


NOT_DURING_A_COMMAND = (
    "A file that was not kept is put back only while no agent's shell command is running. Undo it again by its id then."
)


def left_as_it_is(edit_id: str, what: str) -> str:
    return f"Not kept by {edit_id}, and so not taken back: {what}."


def mixed_with_others(name: str, entries: list[str]) -> str:
    return f"[The diff of {name} also has work of {listed(entries)}, on which it builds.]"


def cannot_be_read(names: list[str]) -> str:
    return f"[Left out, as protected or unreadable now: {listed(names)}.]"


def cannot_be_shown(name: str) -> str:
    return f"[{name} is left out, since the history lacks some of its lines.]"


def left_in_doubt(entries: list[str]) -> str:
    step = "To give one to an agent, run `hashline assign ID NAME`."
    return f"Left out, since another agent's command was running too: {listed(entries)}. {step}"


def command_still_runs(session: str) -> str:
    return f"A shell command of {session} is still running. Whatever that has changed is left out until it ends."


def author_is_certain(edit_id: str, session: str) -> Refusal:
    return Refusal(Code.E_BAD_SHAPE, f"{edit_id} came through hashline from {session}, so it cannot be assigned.")


def untracking_left_out(names: list[str]) -> str:
    return f"Left out: the `git rm --cached` of {listed(names)}. It stays staged, so commit it with git itself."


def not_staged(what: str, reason: str) -> str:
    return f"Left out: {what}, since {reason}."


def once_ignored_left_out(names: list[str]) -> str:
    return f"Left out: {listed(names)}, which git ignored until an agent changed that. `git add` takes such a file in."


def staged_as_left(name: str, rewriters: list[str]) -> str:
    return f"Lines of {name} that {listed(rewriters)} changed since went in as their author left them."


def staged_with_yours(name: str) -> str:
    return f"Changes of yours in {name} went in too, since they are in one piece with that work's lines."


def staged_unformatted(name: str) -> str:
    return f"Lines of {name} went in unformatted, since they were formatted in one piece with work that stays out."


def rests_on(authors: list[str]) -> str:
    """Gives a reason for `CannotStage`. With no authors, git's own text of the file has changed those lines."""
    if not authors:
        return DIFFERENT_IN_GIT
    return f"has work that rests on unstaged work by {listed(authors)}. Stage that first, or with it"


def forgot(name: str, is_folder: bool, edits: int) -> str:
    if not is_folder:
        return f"Forgot {name}, and {counted(edits, 'edit')} of it."
    return f"Forgot the files in {'this folder' if name == '.' else name}, and {counted(edits, 'edit')} of them."
