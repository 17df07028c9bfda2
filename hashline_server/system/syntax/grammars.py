"""The `Grammars` of the daemon. Every parser runs in a worker process, so no file can harm the daemon."""

import asyncio
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

from hashline_server.core.text.structure import Fault, NoBlock, Symbol
from hashline_server.core.text.text import Splice, Text
from hashline_server.system.syntax.change import change_between
from hashline_server.system.syntax.excerpts import excerpts_of
from hashline_server.system.syntax.languages.language import Check, Language
from hashline_server.system.syntax.languages.lookup import language_of
from hashline_server.system.syntax.workers.asking import Asker
from hashline_server.system.syntax.workers.limits import Limits
from hashline_server.system.syntax.workers.messages import Failure
from hashline_server.system.syntax.workers.pool import Pool
from hashline_server.system.syntax.workers.waiting import Job, run, start

# Edits of a larger text are not judged. To ask anything else about one takes a thread, for the copying.
CHECKED_BYTES = 1 << 20

Result = TypeVar("Result")


class TreeSitterGrammars:
    """Thread-safe. The methods of `Grammars` block, so an event loop must use their other forms."""

    def __init__(self, limits: Limits | None = None, is_shared: Callable[[], bool] = lambda: False) -> None:
        limits = limits or Limits()
        self._pool = Pool(limits, is_shared)
        self._asker = Asker(self._pool, limits)

    def block(self, path: str, text: Text, line: int) -> range | NoBlock:
        return run(self._block(path, text, line))

    def outline(self, path: str, text: Text) -> list[Symbol] | None:
        return run(self._outline(path, text, None))

    def faults(self, path: str, text: Text) -> list[Fault] | None:
        return run(self._faults(path, text))

    def new_faults(self, path: str, old: Text, new: Text, splices: Sequence[Splice] = ()) -> list[Fault] | None:
        return run(self._new_faults(path, old, new, splices))

    def reads_cleanly(self, path: str, text: Text, lines: range) -> bool:
        return run(self._ask(path, text, "reads_cleanly", lines)) is True

    def verbatim_lines(self, path: str, text: Text, lines: range) -> set[int] | None:
        return run(self._verbatim_lines(path, text, lines))

    def start_new_faults(
        self, path: str, old: Text, new: Text, splices: Sequence[Splice] = ()
    ) -> asyncio.Future[list[Fault] | None]:
        """A worker is at it when this returns, if one is free. The future may be cancelled, or never awaited."""
        return start(self._new_faults(path, old, new, splices))

    async def block_async(self, path: str, text: Text, line: int) -> range | NoBlock:
        return await _awaited(text, self._block(path, text, line))

    async def outline_async(self, path: str, text: Text, around: Iterable[int] | None = None) -> list[Symbol] | None:
        """It may leave out the definitions that hold none of the lines in `around`, which can spare most of a parse."""
        return await _awaited(text, self._outline(path, text, None if around is None else sorted(around)))

    async def faults_async(self, path: str, text: Text) -> list[Fault] | None:
        return await _awaited(text, self._faults(path, text))

    async def reads_cleanly_async(self, path: str, text: Text, lines: range) -> bool:
        return await _awaited(text, self._ask(path, text, "reads_cleanly", lines)) is True

    async def verbatim_lines_async(self, path: str, text: Text, lines: range) -> set[int] | None:
        return await _awaited(text, self._verbatim_lines(path, text, lines))

    def warm(self, path: str, text: Text | None = None) -> None:
        """Has a worker started and this file's grammar loaded, without waiting. The text tells a script's language."""
        if language := language_of(path, text.data if text else b""):
            self._pool.warm(language)

    def forget(self, path: str) -> None:
        self._pool.drop(path)

    def clear(self) -> None:
        """Ends the workers, each as soon as it is free. The next call starts another."""
        self._pool.clear()

    def _ask(self, path: str, text: Text, *question: object) -> Job[Any]:
        language = language_of(path, text.data)
        if language is None:
            return Failure.NO_GRAMMAR
        return (yield from self._asker.about_text(path, language, text, *question))

    def _block(self, path: str, text: Text, line: int) -> Job[range | NoBlock]:
        found: range | NoBlock | Failure = yield from self._ask(path, text, "block", line)
        return NoBlock(found.value) if isinstance(found, Failure) else found

    def _outline(self, path: str, text: Text, around: list[int] | None) -> Job[list[Symbol] | None]:
        rows = yield from self._ask(path, text, "outline", around)
        if isinstance(rows, Failure):
            return None
        return [
            Symbol(name, kind, range(row, stop), depth, top, owner) for name, kind, row, stop, depth, top, owner in rows
        ]

    def _faults(self, path: str, text: Text) -> Job[list[Fault] | None]:
        found = (yield from self._ask(path, text, "faults")) if _checked_language(path, text) else None
        return found if isinstance(found, list) else None

    def _verbatim_lines(self, path: str, text: Text, lines: range) -> Job[set[int] | None]:
        found = yield from self._ask(path, text, "verbatim_lines", lines)
        if found is Failure.NO_GRAMMAR:
            return set()
        return found if isinstance(found, set) else None

    def _new_faults(self, path: str, old: Text, new: Text, splices: Sequence[Splice]) -> Job[list[Fault] | None]:
        language = _checked_language(path, new)
        if language is None or max(len(old.data), len(new.data)) > CHECKED_BYTES:
            return None
        change = change_between(old, new, splices)
        if excerpts := excerpts_of(language, old, change):
            is_harmless = yield from self._asker.about_excerpts(path, language, old, change, new, excerpts)
            if is_harmless is not False:
                return [] if is_harmless is True else None
        found = yield from self._asker.about_change(path, language, old, change, new)
        return found if isinstance(found, list) else None


def _checked_language(path: str, text: Text) -> Language | None:
    language = language_of(path, text.data)
    return language if language and (language.check is not Check.NOBODY or language.checks_embedded) else None


async def _awaited(text: Text, job: Job[Result]) -> Result:
    return await (start(job) if len(text.data) <= CHECKED_BYTES else asyncio.to_thread(run, job))
