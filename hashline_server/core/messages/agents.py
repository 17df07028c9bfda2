"""What is said of agents and their work. A title is never part of it: prompts are for the person alone."""

from hashline_server.core.messages.words import listed, quoted
from hashline_server.protocol.codes import Code
from hashline_server.protocol.refusal import Refusal


def several_sessions(part: str, names: list[str]) -> Refusal:
    return Refusal(Code.E_BAD_SHAPE, f"{quoted(part)} is part of several names: {listed(names)}. Give more of one.")
