"""What passes between the daemon and a worker, and how a worker's exit is to be read."""

from enum import Enum
from typing import Any, NamedTuple

# Exit codes.
OTHER_INSTALLATION, OUT_OF_MEMORY = 70, 71


class ParserRequest(NamedTuple):
    """A call to a method of `Answers`."""

    method: str
    arguments: tuple[Any, ...]
    # Of processor time. With none it is a note, which gets no reply.
    seconds: float = 0


class Failure(Enum):
    """Why there is no answer. Each value completes "Line 7 starts no block: ..."."""

    NO_GRAMMAR = "there is no grammar for this kind of file"
    CRASHED = "the parser crashes on this file"
    TOO_SLOW = "the parser takes too long over this file"
    TOO_HUNGRY = "the parser needs too much memory for this file"
    INTERRUPTED = "the parser was stopped from outside"
    BUSY = "all the parsers are busy"
    UNAVAILABLE = "the parsers cannot be started. If hashline was upgraded or removed, run `hashline stop`"

    @property
    def is_due_to_the_text(self) -> bool:
        return self in (Failure.CRASHED, Failure.TOO_SLOW, Failure.TOO_HUNGRY)


class Bug(NamedTuple):
    """An exception in a worker, without its message, which could quote a file."""

    name: str
    traceback: str
