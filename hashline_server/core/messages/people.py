"""What the person at an editor is told of the history. Here, "you" is that person."""

import re
from collections.abc import Sequence

from hashline_server.core.messages.words import counted
from hashline_server.protocol.codes import Code
from hashline_server.protocol.refusal import Refusal

PERSON = "the user"  # The session of every editor, as agents read of it.
YOU = "you"
NOTHING_LEFT_FOR_YOU = "Nothing of that is left to undo: its lines have been committed, changed or removed since."
NO_LONGER_LISTED = "That change is no longer in the history."
NOTHING_TO_BRING_BACK = "Nothing of that is missing any more."
FEW_NAMES = 3
TITLE_CHARACTERS = 32


def author_for_person(session: str, kind: str, program: str, title: str | None = None) -> str:
    if session == PERSON or (not session and program == "editor"):
        return YOU
    if kind == "git":
        return kind
    agent, _, subagent = session.partition("/")
    if title:
        agent = f"“{title[: TITLE_CHARACTERS - 1].rstrip()}…”" if title[TITLE_CHARACTERS:] else f"“{title}”"
    return f"subagent {subagent} of {agent}" if subagent else agent or "another program"


def means_for_person(kind: str, program: str) -> str:
    """To follow the name of an agent that made a change, if it did so without hashline."""
    return {"host": ", with its own edit tool,", "shell": f", while it ran {program or 'a command'},"}.get(kind, "")


def in_turns(author: str, turns: Sequence[int]) -> str:
    numbers = _and(list(map(str, turns)), "turn") if turns else ""
    if len(turns) > FEW_NAMES:
        return f"{author} in {numbers}"
    return f"{author} in turn{'s' if turns[1:] else ''} {numbers}" if turns else author


def undid(authors: Sequence[str], names: Sequence[str], is_one_hunk: bool) -> str:
    what = "one change" if is_one_hunk else "the changes"
    whose = "your changes" if list(authors) == [YOU] else f"{what} by {_and(authors, 'author')}"
    return f"Undid {whose} in {_and(names, 'file')}."


def names_are_back(renames: Sequence[tuple[str, str]]) -> str:
    """Each is a file's new name and its old one."""
    if len(renames) > FEW_NAMES:
        return f"{counted(len(renames), 'file')} have their old names again."
    return " ".join(f"{new} is {old} again." for new, old in renames)


def redid(names: Sequence[str]) -> str:
    return f"Redid the changes in {_and(names, 'file')}."


def brought_back(names: Sequence[str]) -> str:
    return f"Brought back the changes in {_and(names, 'file')}."


def wiped_out_by_agent(wiper: str, program: str, authors: Sequence[str], names: Sequence[str]) -> str:
    means = f" ran {program}, and" if program else ""
    return f"{wiper}{means} wiped out uncommitted work by {_and(authors, 'author')} in {_and(names, 'file')}."


def dropped_unsaved(authors: Sequence[str], names: Sequence[str]) -> str:
    return f"The unsaved text of {_and(names, 'file')} that you dropped had changes by {_and(authors, 'author')}."


def kept_and_left(count: int, names: Sequence[str]) -> str:
    verb = "stays" if count == 1 else "stay"
    return f"{counted(count, 'change').capitalize()} that you had kept {verb} in {_and(names, 'file')}."


def left_for_doubt(names: Sequence[str]) -> str:
    return f"Not undone in {_and(names, 'file')}: changes that another agent may have made. Assign them first."


def changed_since(authors: Sequence[str], is_whole_file: bool) -> str:
    return f"{_and(authors, 'author')} changed {'the file' if is_whole_file else 'the same lines'} afterwards"


def builds_on_lost_lines(authors: Sequence[str], was_unsaved: bool) -> str:
    lines = "unsaved lines that were dropped" if was_unsaved else "other lines that are gone"
    return f"a change by {_and(authors, 'author')} builds on {lines}"


def left_in(name: str, reason: str, is_redo: bool) -> str:
    return f"Not {'redone' if is_redo else 'undone'} in {name}: {reason}."


def left_for_want_of_a_copy(what: str) -> str:
    return f"Not undone, since the history has no copy: {what}."


def reason_for_person(refusal: Refusal) -> str:
    """A refusal goes on with advice and rows for a model."""
    reasons = {
        Code.E_BUFFER_CONFLICT: "it has unsaved changes. Save or revert it, and try again",
        Code.E_PROTECTED: "hashline does not change a protected file",
        Code.E_UNDO_STALE: "it has changed in the meantime",
        Code.E_NOTHING_TO_UNDO: "it has changed in the meantime",
        Code.E_ENCODING: "it is not UTF-8. Save it, and try again",
        Code.E_OUTCOME_UNKNOWN: "it may have worked after all, so look at the file",
    }
    return reasons.get(refusal.code) or re.split(r"\.(?:\s|$)", refusal.message)[0]


def _and(names: Sequence[str], noun: str) -> str:
    if len(names) > FEW_NAMES:
        return counted(len(names), noun)
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
