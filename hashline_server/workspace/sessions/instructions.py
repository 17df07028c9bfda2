"""Which of its host's instruction files a session has had, so that each is named to it once."""

from collections.abc import Callable, Iterable, Sequence

MAX_TOUCHED_PATHS = 10_000


class KnownInstructions:
    """The instruction files, such as `CLAUDE.md`, that one session has been told of, and the paths it has touched."""

    def __init__(self) -> None:
        self._files: set[str] = set()
        self._touched: set[str] = set()  # Looking for a path's files again would find no new ones.

    def has_touched(self, path: str) -> bool:
        return path in self._touched

    def touch(self, paths: Sequence[str], instructions_for: Callable[[str], Iterable[str]] | None) -> list[str]:
        """Notes these paths, and returns their instruction files that the session has neither been given nor opened."""
        if not instructions_for:
            return []
        if len(self._touched) > MAX_TOUCHED_PATHS:
            self._touched.clear()
        untouched = [path for path in paths if path not in self._touched]
        self._touched.update(untouched)
        found = dict.fromkeys(file for path in untouched for file in instructions_for(path))
        new = [file for file in found if file not in self._files and file not in self._touched]
        self._files.update(found)
        return new
