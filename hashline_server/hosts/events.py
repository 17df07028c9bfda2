"""What a host's hooks report, in the same words for every host."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple


class Permission(NamedTuple):
    """One of a host's rules, as that host has it."""

    tool: str
    pattern: str
    action: str


class Agent(NamedTuple):
    """Who is calling, as far as the host says."""

    conversation: str
    subagent: str = ""
    folder: str | None = None
    role: str = ""  # The host's name for this kind of agent, if its rules differ by that.
    read_only: str = ""  # The mode in which it may change no file, such as "plan mode".
    response: str = ""  # The same for the calls that the model wrote together.
    permissions: tuple[Permission, ...] | None = None  # If the host says which rules hold for this agent.
    is_in_unnamed_worktree: bool = False  # It may have a worktree of its own, and the host has not said which.


class ToolEdit(NamedTuple):
    """One file of a call of the host's own edit tool. A relative `path` starts at the agent's folder."""

    path: str
    content: str | None = None  # If it writes the file whole.
    replacements: tuple[tuple[str, str], ...] = ()  # Else each old text that it replaces, with the new, in turn.
    is_within_our_means: bool = True  # Not so for a notebook's cell.
    moved_from: str = ""  # The `path` of the call's file that takes this one's place, and gets the replacements.

    @property
    def replaces_file(self) -> bool:
        """Whether all that the file had is to go."""
        return self.content is not None or bool(self.moved_from)

    @property
    def quoted(self) -> str:
        """All the old and new text of its replacements."""
        return "\n".join(text for pair in self.replacements for text in pair)


class Moment(Enum):
    """Whether a hook runs before a tool or after it."""

    BEFORE = auto()
    AFTER = auto()


@dataclass
class Start:
    """The model's context is new, so it may be told of our tools."""


@dataclass
class Prompt:
    """The person has begun a turn."""

    text: str = ""


@dataclass
class Stop:
    """The agent has ended its turn. A call that has not reported its end by now never will."""


@dataclass
class End:
    """The host has closed the conversation."""


@dataclass
class OurCall:
    """One of our tools is about to be called. With no `call_id` that it will carry, the answer has a ticket."""

    call_id: str | None


@dataclass
class LinesShown:
    """The host's own tool has shown these lines, from the index `start`."""

    path: str
    start: int
    lines: list[str]


@dataclass
class Editing:
    """A call of the host's own edit tool. The id may be empty if the host has none."""

    moment: Moment
    call_id: str
    changes: list[ToolEdit]
    has_failed: bool = False


@dataclass
class Running:
    """A call of the host's shell tool. Its end is to be reported whether or not the command failed."""

    moment: Moment
    call_id: str
    command: str
    goes_on: bool = False  # The call has ended, and has left the command running in the background.
    folder: str = "."  # Where it runs, from the agent's own folder.


@dataclass
class Printed:
    """All the calls of one reply have ended. These are its commands, each with its output as the model is given it."""

    outputs: list[tuple[str, str]]


@dataclass
class BackgroundEnd:
    """A command has ended that went on after its call did."""

    call_id: str


Event = Start | Prompt | Stop | End | OurCall | LinesShown | Editing | Running | Printed | BackgroundEnd

TICKET_FIELD = "ticket"


class Answer(NamedTuple):
    """What a hook tells its host. It can deny a call but never allow one, since that is the host's to decide."""

    denial: str = ""
    context: str = ""
    ticket: str = ""  # To add to our tool's arguments, as TICKET_FIELD.
