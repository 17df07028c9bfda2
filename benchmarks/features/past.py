"""A history to ask about: one session's one-line edits, with a colleague's among them."""

import random
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import NamedTuple

from benchmarks.features.git import start_repository
from benchmarks.languages import PYTHON
from benchmarks.source import AN_HOUR, Source, commentable, content_of, save, verify
from benchmarks.systems.hashline import Hashline, OverSocket

AUTHOR, COLLEAGUE = "author", "colleague"
EDITS_PER_COLLEAGUES_EDIT = 10


class Extent(NamedTuple):
    edits: int
    files: int
    lines: int

    def __str__(self) -> str:
        return f"{self.edits:,} edits in {self.files} files of {self.lines:,} lines"


SHORT, LONG = Extent(20, 2, 200), Extent(1_000, 5, 2_000)


class Past:
    """Each edit adds a comment to a line. A line may be edited again, but only by the same session."""

    def __init__(self, sessions: dict[str, OverSocket], extent: Extent, seed: int) -> None:
        self.sessions, self._root, self._rng = sessions, sessions[AUTHOR].root, random.Random(seed)
        self._originals = {f"past_{n}.py": Source(PYTHON, extent.lines, seed + n).lines() for n in range(extent.files)}
        self.lines = {path: list(lines) for path, lines in self._originals.items()}
        # By path and line number.
        self.writers: dict[tuple[str, int], str] = {}
        self.authors_ids: list[str] = []
        for path, lines in self.lines.items():
            save(self._root / path, content_of(lines), AN_HOUR)
        start_repository(self._root)
        for number in range(extent.edits):
            self.edit(AUTHOR)
            if number % EDITS_PER_COLLEAGUES_EDIT == 0:
                self.edit(COLLEAGUE)
        self.verify("an edit")

    def edit(self, name: str = AUTHOR, timing: Callable[[], AbstractContextManager[None]] = nullcontext) -> None:
        path = self._rng.choice(list(self.lines))
        session, lines = self.sessions[name], self.lines[path]
        free = [at for at in commentable(self._originals[path]) if self.writers.get((path, at + 1), name) == name]
        at = self._rng.choice(free)
        anchor = session.locate(path, at + 1, [lines[at]])
        lines[at] = f"{self._originals[path][at]}  # {name} {len(self.authors_ids)}"
        edit = {"op": "replace", "path": path, "first": anchor, "lines": [lines[at]]}
        with timing():
            details = session.client.request("hashline/edit", edits=[edit])["details"]
        self.writers[path, at + 1] = name
        if name == AUTHOR:
            self.authors_ids.append(details["editId"])

    def authors_lines(self) -> dict[tuple[str, int], str]:
        places = [place for place, name in self.writers.items() if name == AUTHOR]
        return {(path, number): self.lines[path][number - 1] for path, number in places}

    def content(self, path: str, without: str | None = None) -> bytes:
        """What the file would hold without one session's edits."""
        expected = list(self.lines[path])
        for at, original in enumerate(self._originals[path]):
            if self.writers.get((path, at + 1)) == without:
                expected[at] = original
        return content_of(expected)

    def verify(self, cause: str, without: str | None = None) -> None:
        for path in self.lines:
            verify(self._root / path, self.content(path, without), cause)


@contextmanager
def past_in(hashline: Hashline, extent: Extent, seed: int) -> Iterator[Past]:
    root, daemon = hashline.root, hashline.daemon
    with OverSocket(root, daemon, AUTHOR) as author, OverSocket(root, daemon, COLLEAGUE) as colleague:
        yield Past({AUTHOR: author, COLLEAGUE: colleague}, extent, seed)
