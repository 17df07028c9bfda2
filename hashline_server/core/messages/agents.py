"""What is said of agents and their work. A title is never part of it: prompts are for the person alone."""

from hashline_server.core.messages.words import listed, quoted
from hashline_server.protocol.codes import Code
from hashline_server.protocol.refusal import Refusal

OTHERS_WORK_IN_THE_WAY = "other work has changed the same lines. Run that hook's tool on the file yourself"


def several_sessions(part: str, names: list[str]) -> Refusal:
    return Refusal(Code.E_BAD_SHAPE, f"{quoted(part)} is part of several names: {listed(names)}. Give more of one.")


def nothing_to_commit(notes: list[str]) -> Refusal:
    return Refusal(Code.E_NOTHING_TO_UNDO, " ".join(["Nothing of that work is left to commit.", *notes]))


def rewrites_merged(merged: list[str], left: dict[str, str]) -> str:
    """Says what became of the files that git's hooks rewrote. `left` has the reason for each that stays as it is."""
    lines = [f"A hook rewrote {listed(merged)}, and that is now in your working files."] if merged else []
    lines += [f"What a hook rewrote in {name} is not in your working file: {why}." for name, why in left.items()]
    return "\n".join(lines) or "Your working files already have what the hooks rewrote."
