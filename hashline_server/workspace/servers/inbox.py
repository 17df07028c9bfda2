"""Keeps one session's pending checks and notes, and remembers what the session has been told."""

import asyncio
from dataclasses import dataclass, field
from typing import NamedTuple

from hashline_server.core.problems.problem import ProblemInFile
from hashline_server.workspace.servers.checker import Checker, CheckResult

MAX_CHECKS = 200
MAX_TOLD_PLACES = 200


class Check(NamedTuple):
    """A question to a server, with its future answer.

    The answer is current only for the call that asked, which arrived at the time `asked_in`.
    """

    checker: Checker
    answer: asyncio.Future[CheckResult]
    asked_in: int


@dataclass
class Inbox:
    """The checks and notes that wait for one session's next result."""

    checks: list[Check] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # Of what was not checked, for its next result.
    warmed: set[str] = field(default_factory=set)  # Each a folder and an extension, whose server it has had started.
    _noted: set[object] = field(default_factory=set)
    _told: dict[object, str] = field(default_factory=dict)  # The first server to report each place, oldest first.

    def __bool__(self) -> bool:
        return bool(self.checks or self.notes)

    def add(self, check: Check) -> None:
        self.checks = [*self.checks[-MAX_CHECKS:], check]

    def note_once(self, note: str, topic: object = None) -> None:
        """Adds a note, unless the session has already had that note or another on the same topic."""
        if (topic or note) not in self._noted:
            self._noted.add(topic or note)
            self.notes.append(note)

    def is_news(self, server: str, found: ProblemInFile) -> bool:
        """Tells whether to report a problem, and remembers its place.

        An error is not reported if another server has reported one at the same place, as ruff and ty both may.
        """
        if not found.problem.is_error:
            return True
        place = found.path, found.checked.text.fingerprint, found.problem.line, found.problem.column
        first_teller = self._told.setdefault(place, server)
        if len(self._told) > MAX_TOLD_PLACES:
            del self._told[next(iter(self._told))]
        return first_teller == server
