"""Times every operation on one file, with the systems taking turns, and checks every answer."""

import random
from bisect import bisect
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import accumulate
from typing import Any

from benchmarks.errors import Failed, Refused
from benchmarks.options import Options
from benchmarks.processes import memory_mb
from benchmarks.results import Table
from benchmarks.source import AN_HOUR, Edit, Source, save, verify
from benchmarks.systems.system import OUTPUT_BYTES, Replacement, System

FIRST_READ, REPEAT_READ = "first read", "repeat read"
EDIT, BLOCK_EDIT, OUTSIDE_EDIT = "edit", "block edit", "edit after an outside change"
BATCH, WRITE, UNDO, OUTLINE = "batch of five", "write", "undo", "outline"
MEMORY = "memory (MB)"

PAGE_LINES = 500
PAGE_BYTES = OUTPUT_BYTES - 2_000  # Leaves room for a footer.
ROW_MARKUP_BYTES = 7
EDITS_PER_READ = 5
WARM_UP_LINES, WARM_UP_REPEATS = 100, 15


def side_by_side(kinds: list[type[System]], options: Options, size: int, repeats: int) -> Table:
    """Figures from fresh, warmed-up servers. The first sample of each operation is dropped."""
    source = options.source(size)
    table = Table(
        f"{size:,} lines of `{source.language.suffix}`, median ms of {repeats}",
        size,
        [kind.name for kind in kinds],
    )
    with ExitStack() as stack:
        systems = [stack.enter_context(kind()) for kind in kinds]
        Trial(systems, options.source(WARM_UP_LINES), "warm_up", WARM_UP_REPEATS, Table("the warm-up")).run()
        memory = Trial(systems, source, "timed", repeats + 1, table).run()
    table.drop_first_samples()
    for system, megabytes in memory.items():
        table.add(MEMORY, system.name, megabytes)
    return table


class Trial:
    """Takes `count` samples of each operation. Every system has its own copy of the files."""

    def __init__(self, systems: list[System], source: Source, name: str, count: int, table: Table) -> None:
        self._systems, self._source, self._count, self._table = systems, source, count, table
        self._path = f"{name}{source.language.suffix}"
        self._order = random.Random(0)

    def run(self) -> dict[System, float]:
        """Gives each server's memory with one edited file open."""
        unread = self._share_new_files()  # Written now, so that no first read competes with a file watcher.
        page = self._share(self._path)
        for _ in range(self._count):
            self._read(REPEAT_READ, self._path, page)
        self._edits(EDIT, self._systems)
        if self._source.language.block_places:
            with self._only_those_with(BLOCK_EDIT) as systems:
                self._edits(BLOCK_EDIT, systems)
        self._repeat(self._edit_after_outside_change, self._systems)
        memory = {system: memory_mb(system.pid) for system in self._systems}
        self._repeat(self._batch, self._systems)
        operations = {WRITE: self._write, UNDO: self._undo}
        if self._source.language.block_places:
            operations[OUTLINE] = self._outline
        for feature, operation in operations.items():
            with self._only_those_with(feature) as systems:
                self._repeat(operation, systems)
        for path, page in unread.items():
            self._read(FIRST_READ, path, page)
        return memory

    def _read(self, operation: str, path: str, expected: list[str]) -> None:
        for system in self._turns(self._systems):
            with self._table.timing(operation, system.name):
                page = system.read(path, 1, len(expected))
            if system.lines(page) != expected:
                raise Failed(f"{system.name} gave the wrong lines in a {operation} of {path}")

    def _edits(self, operation: str, systems: list[Any]) -> None:
        """Several edits follow each untimed read, so that work put off to the next call is timed too."""
        is_block, remaining = operation == BLOCK_EDIT, self._count
        while remaining:
            edits = self._source.plan(min(remaining, EDITS_PER_READ), is_block)
            remaining -= len(edits)
            for edit, located in [(edit, self._locate(edit, systems)) for edit in edits]:
                self._source.apply(edit)
                for system in self._changing(operation, systems):
                    replace = system.replace_block if is_block else system.replace
                    with self._table.timing(operation, system.name):
                        replace(self._path, located[system])

    def _edit_after_outside_change(self, systems: list[System]) -> None:
        """After the read, another program adds a line above the target. Any retry counts."""
        source = self._source
        [edit] = source.plan(1)
        located = self._locate(edit, systems)
        above = source.rng.randint(0, edit.definition)
        source.apply(Edit(above, 0, [], [f"{source.language.comment} Outside change {source.rng.random()}"]))
        edit.start += above == edit.definition
        changed, number = source.content(), source.number(edit)
        source.apply(edit)
        for system in self._changing(OUTSIDE_EDIT, systems):
            save(system.root / self._path, changed)
            with self._table.timing(OUTSIDE_EDIT, system.name):
                try:
                    system.replace(self._path, located[system])
                except Refused:
                    system.replace(self._path, Replacement(system.locate(self._path, number, edit.old), edit.new))

    def _batch(self, systems: list[System]) -> None:
        edits = self._source.plan(EDITS_PER_READ)
        located = [self._locate(edit, systems) for edit in edits]
        for edit in edits:
            self._source.apply(edit)
        for system in self._changing(BATCH, systems):
            with self._table.timing(BATCH, system.name):
                system.batch(self._path, [replacements[system] for replacements in located])

    def _write(self, systems: list[Any]) -> None:
        """The whole file, with one line changed."""
        self._source.apply(*self._source.plan(1))
        content = self._source.content().decode()
        for system in self._changing(WRITE, systems):
            with self._table.timing(WRITE, system.name):
                system.write(self._path, content)

    def _undo(self, systems: list[Any]) -> None:
        [edit] = self._source.plan(1)
        located = self._locate(edit, systems)
        for system in self._changing(UNDO, systems):
            system.replace(self._path, located[system])
            with self._table.timing(UNDO, system.name):
                system.call("undo", path=self._path)

    def _outline(self, systems: list[Any]) -> None:
        """After an edit, so that no outline can be served again."""
        [edit] = self._source.plan(1)
        located = self._locate(edit, systems)
        self._source.apply(edit)
        lines = set(self._source.lines())
        for system in self._changing(OUTLINE, systems):
            system.replace(self._path, located[system])
            with self._table.timing(OUTLINE, system.name):
                outline = system.call("outline", path=self._path)
            if not system.lines(outline) or not lines.issuperset(system.lines(outline)):
                raise Failed(f"{system.name} gave a wrong outline of {self._path}: {outline[:200]}")

    def _repeat(self, operation: Callable[[list[Any]], None], systems: list[System]) -> None:
        for _ in range(self._count):
            operation(systems)

    def _turns(self, systems: list[Any]) -> list[Any]:
        return self._order.sample(systems, len(systems))

    def _changing(self, operation: str, systems: list[Any]) -> Iterator[Any]:
        """Each system in turn. When its turn ends, its file must equal the source."""
        expected = self._source.content()
        for system in self._turns(systems):
            yield system
            verify(system.root / self._path, expected, f"{system.name}'s {operation}")

    @contextmanager
    def _only_those_with(self, feature: str) -> Iterator[list[System]]:
        """Afterwards the others' files catch up."""
        able = [system for system in self._systems if feature in system.features]
        yield able
        for system in set(self._systems) - set(able):
            save(system.root / self._path, self._source.content())

    def _locate(self, edit: Edit, systems: list[System]) -> dict[System, Replacement]:
        number = self._source.number(edit)
        return {system: Replacement(system.locate(self._path, number, edit.old), edit.new) for system in systems}

    def _share_new_files(self) -> dict[str, list[str]]:
        """Each has another text, in case of a cache by content. Gives their first pages."""
        pages = {}
        for path in (f"new_{index}_{self._path}" for index in range(self._count)):
            pages[path] = self._share(path)
            self._source.rng.shuffle(self._source.definitions)
        return pages

    def _share(self, path: str) -> list[str]:
        """Gives every system the source as an old file, and returns its first page."""
        content = self._source.content()
        for system in self._systems:
            save(system.root / path, content, AN_HOUR)
        head = self._source.lines()[:PAGE_LINES]
        sizes = accumulate(len(line.encode()) + ROW_MARKUP_BYTES for line in head)
        return head[: bisect(list(sizes), PAGE_BYTES)]
