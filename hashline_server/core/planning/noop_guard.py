"""Notices an agent that keeps sending an edit which changes nothing."""

from collections.abc import Collection

from msgspec import Struct

REFUSED_AT = 3
MAX_RUNS = 64


class NoopStreak(Struct, array_like=True):
    """How many times in a row one request, known by its `payload`, has changed nothing in these files."""

    paths: list[str]
    payload: str
    count: int


class NoopGuard(Struct):
    """One session's current streaks of identical no-ops, one for each set of files."""

    runs: list[NoopStreak] = []

    def count(self, paths: list[str], payload: str) -> int:
        """Counts a no-op, and returns how many times in a row it has now been sent."""
        earlier = sum(run.count for run in self.runs if (run.paths, run.payload) == (paths, payload))
        self.clear(paths)
        self.runs = [*self.runs[1 - MAX_RUNS :], NoopStreak(paths, payload, earlier + 1)]
        return earlier + 1

    def clear(self, paths: Collection[str]) -> None:
        """Ends the streaks that concern any of these files."""
        self.runs = [run for run in self.runs if not any(path in paths for path in run.paths)]

    def is_stuck(self, path: str) -> bool:
        return any(path in run.paths and run.count >= REFUSED_AT for run in self.runs)
