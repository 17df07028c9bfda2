"""Keeps work on large inputs off the event loop."""

import asyncio
from collections.abc import Callable
from typing import TypeVar, TypeVarTuple

# Up to here, copying or scanning takes too little time to be worth a thread.
LARGE_BYTES = 2**20
# Parsing or comparing lines costs far more than that, so such work counts its bytes several times.
LINE_WORK = 4

Answer = TypeVar("Answer")
Arguments = TypeVarTuple("Arguments")


async def work(size: int, job: Callable[[*Arguments], Answer], *arguments: *Arguments) -> Answer:
    """Runs a job on `size` bytes. It may use only immutable values, and documents whose lock is held."""
    if size < LARGE_BYTES:
        return job(*arguments)
    running = asyncio.get_running_loop().run_in_executor(None, job, *arguments)
    try:
        return await asyncio.shield(running)
    except asyncio.CancelledError:
        await asyncio.wait([running])  # The locks must be held until the thread is done.
        raise
