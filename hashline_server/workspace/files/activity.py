"""The files that upkeep has yet to attend to."""

import asyncio


class Activity:
    """Collects the paths that calls have used or that may have changed, and wakes `Upkeep` for them.

    `needs_room` is set when the documents in memory weigh too much.
    """

    def __init__(self) -> None:
        self.happened = asyncio.Event()
        self.needs_room = asyncio.Event()
        self._used: dict[str, None] = {}
        self._suspected: dict[str, None] = {}

    def note_use(self, path: str) -> None:
        """Has the file watched from now on, and its text stored at the next pause."""
        self._used[path] = None
        self.happened.set()

    def suspect(self, path: str) -> None:
        """Has the file looked at soon, as it may have changed."""
        self._suspected[path] = None
        self.happened.set()

    def take(self) -> tuple[list[str], list[str]]:
        """Returns the paths that were used and those that are suspected, and empties both lists."""
        taken = list(self._used), list(self._suspected)
        self._used, self._suspected = {}, {}
        self.happened.clear()
        return taken
