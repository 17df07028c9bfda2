"""The `Grammars` of the daemon. Every parser runs in a worker process, so no file can harm the daemon."""

import asyncio
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, ParamSpec, TypeVar

from hashline_server.core.identity.diff import Gap
from hashline_server.core.layout.matching import same_runs
from hashline_server.core.layout.reading import by_words
from hashline_server.core.text.structure import DefinitionsFound, Fault, NoBlock, Symbol
from hashline_server.core.text.text import LineSplice, Text, with_lf
from hashline_server.syntax.change import change_between
from hashline_server.syntax.excerpts import excerpts_of
from hashline_server.syntax.formatting.candidates import lines_to_read, may_hold_layout
from hashline_server.syntax.languages.language import Language, SyntaxAuthority
from hashline_server.syntax.languages.lookup import language_of
from hashline_server.syntax.workers.asking import Asker
from hashline_server.syntax.workers.limits import Limits
from hashline_server.syntax.workers.messages import Failure
from hashline_server.syntax.workers.pool import WorkerPool

# Edits of a larger text are not judged.
CHECKED_BYTES = 1 << 20
# Threads start only as needed, and do little but wait. With few, a quick question would queue behind slow ones.
MAX_THREADS = 64

Result = TypeVar("Result")
Arguments = ParamSpec("Arguments")


class TreeSitterGrammars:
    """Thread-safe. The methods of `Grammars` block until a worker answers, so an event loop calls them `in_thread`."""

    def __init__(self, limits: Limits | None = None, is_shared: Callable[[], bool] = lambda: False) -> None:
        limits = limits or Limits()
        self._pool = WorkerPool(limits, is_shared)
        self._asker = Asker(self._pool, limits)
        self._threads = ThreadPoolExecutor(MAX_THREADS, "grammars")

    def in_thread(
        self, method: Callable[Arguments, Result], *values: Arguments.args, **named: Arguments.kwargs
    ) -> asyncio.Future[Result]:
        """Starts a call of one of the methods below at once. The future may be cancelled, or never awaited."""
        return asyncio.get_running_loop().run_in_executor(self._threads, partial(method, *values, **named))

    def block(self, path: str, text: Text, line: int) -> range | NoBlock:
        found: range | NoBlock | Failure = self._ask(path, text, "block", line)
        return NoBlock(found.value) if isinstance(found, Failure) else found

    def outline(self, path: str, text: Text, around: Iterable[int] | None = None) -> list[Symbol] | None:
        """It may leave out the definitions that hold none of the lines in `around`, which can spare most of a parse."""
        rows = self._ask(path, text, "outline", None if around is None else sorted(around))
        if isinstance(rows, Failure):
            return None
        return [
            Symbol(name, kind, range(row, stop), depth, top, owner) for name, kind, row, stop, depth, top, owner in rows
        ]

    def definitions(self, path: str, text: Text, name: str) -> DefinitionsFound | None:
        """Returns what the text has of a name such as `total` or `Cart.total`, or None if it cannot be parsed."""
        found = self._ask(path, text, "definitions", name)
        return found if isinstance(found, DefinitionsFound) else None

    def faults(self, path: str, text: Text) -> list[Fault] | None:
        found = self._ask(path, text, "faults") if _checked_language(path, text) else None
        return found if isinstance(found, list) else None

    def new_faults(self, path: str, old: Text, new: Text, splices: Sequence[LineSplice] = ()) -> list[Fault] | None:
        language = _checked_language(path, new)
        if language is None or max(len(old.data), len(new.data)) > CHECKED_BYTES:
            return None
        change = change_between(old, new, splices)
        if excerpts := excerpts_of(language, old, change):
            is_harmless = self._asker.about_excerpts(path, language, old, change, new, excerpts)
            if is_harmless is not False:
                return [] if is_harmless is True else None
        found = self._asker.about_change(path, language, old, change, new)
        return found if isinstance(found, list) else None

    def reads_cleanly(self, path: str, text: Text, lines: range) -> bool:
        return self._ask(path, text, "reads_cleanly", lines) is True

    def verbatim_lines(self, path: str, text: Text, lines: range) -> set[int] | None:
        found = self._ask(path, text, "verbatim_lines", lines)
        if found is Failure.NO_GRAMMAR:
            return set()
        return found if isinstance(found, set) else None

    def same_runs(self, path: str, old: Text, new: Text, gaps: Sequence[tuple[range, range]]) -> list[Gap] | None:
        if not gaps or max(len(old.data), len(new.data)) > CHECKED_BYTES:
            return None
        language, lines = language_of(path, new.data), lines_to_read(old, new, gaps)
        if language is None:
            return same_runs(by_words(with_lf(old.data), lines.old), by_words(with_lf(new.data), lines.new))
        if not may_hold_layout(language, old, new, gaps):
            return []
        found = self._asker.about_layout(path, language, old, new, lines)
        return found if isinstance(found, list) else None

    def warm(self, path: str, text: Text | None = None) -> None:
        """Has a worker started and this file's grammar loaded, without waiting. The text tells a script's language."""
        if language := language_of(path, text.data if text else b""):
            self._pool.warm(language)

    def forget(self, path: str) -> None:
        self._pool.drop(path)

    def clear(self) -> None:
        """Ends the workers, each as soon as it is free. The next call starts another."""
        self._pool.clear()

    def close(self) -> None:
        """Ends the workers at once and for good. Calls that are under way return without an answer."""
        self._pool.close()
        self._threads.shutdown()

    def _ask(self, path: str, text: Text, *question: object) -> Any:
        language = language_of(path, text.data)
        if language is None:
            return Failure.NO_GRAMMAR
        return self._asker.about_text(path, language, text, *question)


def _checked_language(path: str, text: Text) -> Language | None:
    language = language_of(path, text.data)
    return language if language and (language.check is not SyntaxAuthority.NOBODY or language.checks_embedded) else None
