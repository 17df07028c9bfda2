"""Which hunks a staged text is to have."""

from hashline_server.core.authorship.holding import Holding, is_deleted
from hashline_server.core.weave.model import Hunk, LineRun
from hashline_server.core.weave.work import sweepers_of


class WantedHunks(dict[Hunk, bool]):
    """Says of some hunks whether the staged text is to have them. It has the rest as `holding` does."""

    def __init__(self, holding: Holding) -> None:
        super().__init__()
        self.holding = holding

    def is_on(self, hunk: Hunk) -> bool:
        return self[hunk] if hunk in self else self.holding.has(hunk)

    def changed(self) -> set[Hunk]:
        """Gives the hunks in which the staged text is to differ from the other text."""
        return {hunk for hunk, is_on in self.items() if is_on != self.holding.has(hunk)}

    def leaves_out(self, run: LineRun) -> bool:
        """Tells whether these are lines of the work that someone has since deleted.

        An older line that the work has only formatted or moved is not, or its deletion would go in with the work.
        """
        writer = run.wording
        return writer is not None and bool(self.get(writer)) and is_deleted(run)

    def sweeps(self, hunk: Hunk) -> bool:
        """Tells whether the staged text is to have a hunk that removed all the lines of this one."""
        return any(map(self.is_on, sweepers_of({hunk}, {hunk})))
