"""Keeps work on large inputs, and every wait for a parser, off the event loop."""

import asyncio
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, TypeVarTuple, cast

from hashline_server.core.text.structure import Grammars

# Up to here, copying or scanning takes too little time to be worth a thread.
LARGE_BYTES = 2**20
# Comparing lines costs far more than that, so such work counts its bytes several times.
LINE_WORK = 4

Answer = TypeVar("Answer")
Arguments = TypeVarTuple("Arguments")


class _NeedsThread(Exception):
    pass


class _OnlyInThread:
    def __init__(self, grammars: Grammars) -> None:
        self._grammars = grammars

    def __getattr__(self, question: str) -> Any:
        if threading.current_thread() is threading.main_thread():
            raise _NeedsThread
        return getattr(self._grammars, question)


def for_work(grammars: Grammars) -> Grammars:
    """For a job that seldom needs a parser. If it does, `work` begins it again in a thread, so it must allow that."""
    return cast(Grammars, _OnlyInThread(grammars))


async def work(size: int, job: Callable[[*Arguments], Answer], *arguments: *Arguments) -> Answer:
    """Runs a job on `size` bytes. It may use only immutable values, and documents whose lock is held."""
    if size < LARGE_BYTES:
        with suppress(_NeedsThread):
            return job(*arguments)
    running = asyncio.get_running_loop().run_in_executor(None, job, *arguments)
    try:
        return await asyncio.shield(running)
    except asyncio.CancelledError:
        await asyncio.wait([running])  # The locks must be held until the thread is done.
        raise
