"""What a model is told about its host's own tools."""

from collections.abc import Sequence

from hashline_server.core.messages.words import Caution
from hashline_server.protocol.codes import Code
from hashline_server.protocol.refusal import Excerpt, Refusal

INTRODUCTION = (
    "hashline's `read` and `edit` tools cost fewer tokens than your own for finding code, and for a change in several "
    "places, a rename, a move or a re-indent. They also work on text that is unsaved in the user's editor. "
)
EITHER_WILL_DO = "For one small edit, your own tools will do."
ONLY_OURS = "Change files with hashline's `edit` and `write`: your own tools are refused where those can do the job."
ONLY_FOR_READING = (
    "hashline's `read` tool costs fewer tokens than your own for finding code. Its edit tools are refused."
)
NOT_AT_ALL = "hashline's tools are refused here."


def agent_may_not(verb: str, role: str) -> Refusal:
    return Refusal(
        Code.E_PROTECTED, f"The agent `{role}` lacks the host's tools to {verb} files, and so hashline's too."
    )


def guarded_by_hook(verb: str, hook: str) -> Refusal:
    return Refusal(
        Code.E_PROTECTED, f"The user's {hook} does not run for hashline. Use your own tools to {verb} files."
    )


def unnamed_worktree() -> Refusal:
    return Refusal(Code.E_PROTECTED, "The host has not told hashline which worktree is yours. Use your own tools.")


def unknown_caller() -> Refusal:
    step = "Send it again. If that fails too, tell the user to run `hashline doctor`, or to begin a new conversation."
    return Refusal(Code.E_ACCESS, f"The host's hook has not told hashline who makes this call. {step}")


def instructions_apply(names: Sequence[str]) -> Caution:
    return Caution(Code.W_INSTRUCTIONS, f"Read and follow the instructions for these files: {', '.join(names)}")


def unsaved_in_editor(name: str) -> Refusal:
    message = f"{name} has unsaved text in the user's editor, and this tool would go behind it."
    step = "Use hashline's `read` and `edit`, which work on that text, or ask the user to save."
    return Refusal(Code.E_BUFFER_CONFLICT, f"{message} {step}")


def moves_ignored_file(name: str, new_name: str) -> Refusal:
    message = f"git ignores {name} but not {new_name}, so this move would let its text be stored and committed."
    return Refusal(Code.E_PROTECTED, f"{message} Choose a name that git ignores too, or ask the user to move it.")


def overwrites_unseen(name: str, excerpt: Excerpt, op_key: str) -> Refusal:
    message = f"This would overwrite lines of {name} that you have not seen as they are now, such as someone's edit."
    step = (
        "They are below, each after an anchor and │, which are not in the file. Keep what should stay, and write again."
    )
    return Refusal(Code.E_RANGE_STALE, f"{message} {step}", excerpt, op_keys={excerpt.path: [op_key]})


def siblings_edit(name: str, excerpt: Excerpt) -> Refusal:
    message = f"{name} has been edited since it was last read whole, perhaps by another of this host's agents."
    return Refusal(Code.E_RANGE_STALE, f"{message} Keep what should stay of the rows below, and write again.", excerpt)


def use_our_tools(name: str, may_lack_them: bool) -> Refusal:
    way_out = " If you have no such tools, send this same call again." if may_lack_them else ""
    return Refusal(Code.E_ACCESS, f"Change {name} with hashline's `edit` or `write`, as the user has chosen.{way_out}")
