"""An agent that makes verified one-line edits, for the suites that time hashline alone."""

from contextlib import AbstractContextManager, nullcontext

from benchmarks.source import AN_HOUR, Source, save, verify
from benchmarks.systems.system import Replacement, System


class Agent:
    def __init__(self, system: System, source: Source) -> None:
        self._system, self._source = system, source
        save(system.root / source.path, source.content(), AN_HOUR)

    def edit(self, timing: AbstractContextManager[None] | None = None) -> None:
        """Only the edit itself runs within `timing`: not the read before it, or the check after."""
        system, source = self._system, self._source
        [edit] = source.plan(1)
        address = system.locate(source.path, source.number(edit), edit.old)
        with timing or nullcontext():
            system.replace(source.path, Replacement(address, edit.new))
        source.apply(edit)
        verify(system.root / source.path, source.content(), "an edit")
