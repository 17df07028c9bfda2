"""An editor's unsaved text stands in the way, and what the person is shown."""

from hashline_server.core.messages.words import (
    Caution,
)
from hashline_server.protocol.codes import Code
from hashline_server.protocol.refusal import Refusal

DISK_IS_BEHIND = "It went to the unsaved buffer in the user's editor: the file on disk is behind until they save."
DISK_CHANGED_TOO = "has unsaved changes in an editor, and has changed on disk too"
EDITORS_DISAGREE = "has different unsaved changes in two editors"
EDITOR_DECLINES = "has unsaved changes in an editor that did not take the edit"
CANNOT_FOLLOW = "has unsaved changes in an editor that counts its lines in another way"
UNSAVED_UNDER_ANOTHER_NAME = "has unsaved changes in an editor, under another name"
BUFFER_NOT_ALONE = "has unsaved changes in an editor, so a batch may not delete or rename it, nor touch other files too"
UNSAVED_AND_CHANGED = (
    "This file changed on disk while it had unsaved changes here. Agents cannot edit it until you save or reload it."
)


def unsaved_and_changed(name: str, in_buffer: bool) -> Caution:
    source = "editor's" if in_buffer else "disk's"
    message = f"{name} {DISK_CHANGED_TOO}. These rows are the {source}. To edit it, ask the user to save or reload."
    return Caution(Code.E_BUFFER_CONFLICT, message)


def syntax_blame(problem: str, session: str) -> str:
    return f"An edit by the agent {session} broke the syntax: {problem}."


def stuck(session: str) -> str:
    return f"The agent {session} is stuck here: it keeps sending an edit that changes nothing."


def buffer_conflict(name: str, reason: str) -> Refusal:
    return Refusal(Code.E_BUFFER_CONFLICT, f"{name} {reason}. Ask the user to save or reload it, then try again.")
