"""Keeps one call from holding up the others: large work goes to a thread, and a long loop takes turns."""

import asyncio
import threading
import time
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import suppress
from typing import Any, TypeVar, TypeVarTuple, cast

from hashline_server.core.text.structure import Grammars

# Up to here, copying or scanning takes too little time to be worth a thread.
LARGE_BYTES = 2**20
# Comparing lines costs far more than that, so such work counts its bytes several times.
LINE_WORK = 4
# A small edit needs the loop several times, and waits this long for each.
TURN_SECONDS = 0.0002

Answer = TypeVar("Answer")
Item = TypeVar("Item")
Arguments = TypeVarTuple("Arguments")


class _NeedsThread(Exception):
    """Raised when a job on the event loop asks a parser, which would block the loop."""

    pass


class _OnlyInThread:
    """Passes questions on to the parsers, but raises `_NeedsThread` on the event loop."""

    def __init__(self, grammars: Grammars) -> None:
        self._grammars = grammars

    def __getattr__(self, question: str) -> Any:
        if threading.current_thread() is threading.main_thread():
            raise _NeedsThread
        return getattr(self._grammars, question)


def for_work(grammars: Grammars) -> Grammars:
    """Returns the parsers, for a job of `work` that seldom needs them.

    If the job does ask one on the event loop, `work` begins it again in a thread, so it must be safe to repeat.
    """
    return cast(Grammars, _OnlyInThread(grammars))


async def work(size: int, job: Callable[[*Arguments], Answer], *arguments: *Arguments) -> Answer:
    """Runs a job at once if `size`, its bytes, is small, and otherwise in a thread.

    The job may use only immutable values, and documents whose lock is held.
    """
    if size < LARGE_BYTES:
        with suppress(_NeedsThread):
            return job(*arguments)
    running = asyncio.get_running_loop().run_in_executor(None, job, *arguments)
    try:
        return await asyncio.shield(running)
    except asyncio.CancelledError:
        await asyncio.wait([running])  # The locks must be held until the thread is done.
        raise


def paced(items: Iterable[Item]) -> AsyncIterator[Item]:
    """Yields the items of a loop that may be long, and lets other calls run between two of them now and then."""
    return _Paced(items)


class _Paced(AsyncIterator[Item]):
    """The iterator behind `paced`. A generator would need a task to close it if the loop is left early."""

    def __init__(self, items: Iterable[Item]) -> None:
        self._items, self._turn_ends = iter(items), 0.0

    async def __anext__(self) -> Item:
        for item in self._items:
            if time.monotonic() > self._turn_ends:
                if self._turn_ends:
                    await asyncio.sleep(0)
                self._turn_ends = time.monotonic() + TURN_SECONDS
            return item
        raise StopAsyncIteration
