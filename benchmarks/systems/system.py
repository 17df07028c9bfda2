"""What the suites ask of every system."""

from abc import ABC, abstractmethod
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import ClassVar, NamedTuple, Self

# Above hashline's default, so that every system returns the same 500-line page.
OUTPUT_BYTES = 30_000
CONTEXT_LINES = 10


class Replacement(NamedTuple):
    """New lines for the line, or the block, at an address that `locate` gave."""

    address: str
    lines: list[str]


class System(ABC):
    """A running server. Use it in a `with` block.

    Paths are relative to `root`, by default an empty workspace of its own, and lines count from 1.
    A call that is refused raises `Refused`.
    """

    name: ClassVar[str]
    # The operations, beyond reads and one-line edits, that it has methods for.
    features: ClassVar[frozenset[str]]
    pid: int

    def __init__(self, root: Path | None = None) -> None:
        self._given_root = root

    def __enter__(self) -> Self:
        with ExitStack() as cleanup:
            root = self._given_root or cleanup.enter_context(TemporaryDirectory(prefix="hashline-work-"))
            self.root = Path(root).resolve()
            self._start(cleanup)
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    @abstractmethod
    def _start(self, cleanup: ExitStack) -> None: ...

    @abstractmethod
    def read(self, path: str, offset: int, limit: int) -> str:
        """A page, as the model would get it."""

    @abstractmethod
    def lines(self, page: str) -> list[str]:
        """The file's lines in a page, without this system's markup."""

    @abstractmethod
    def locate(self, path: str, number: int, old: list[str]) -> str:
        """Shows the agent the lines `old`, which start at `number`. Gives the first one's address."""

    @abstractmethod
    def replace(self, path: str, replacement: Replacement) -> object:
        """Replaces one line."""

    @abstractmethod
    def batch(self, path: str, replacements: list[Replacement]) -> object:
        """Replaces several lines in one call."""


def window(number: int, count: int) -> tuple[int, int]:
    """The offset and limit of a page that shows `count` lines from `number`, with context."""
    offset = max(number - CONTEXT_LINES, 1)
    return offset, number - offset + count + CONTEXT_LINES
