"""Keeps work on large inputs off the event loop."""

import asyncio
from collections.abc import Callable
from typing import TypeVar, TypeVarTuple

# Below this, the work takes less than handing it to a thread would.
LARGE_BYTES = 256 * 1024

Result = TypeVar("Result")
Arguments = TypeVarTuple("Arguments")


async def work(size: int, job: Callable[[*Arguments], Result], *arguments: *Arguments) -> Result:
    """Runs a job on `size` bytes. It may use only immutable values, and documents whose lock is held."""
    if size < LARGE_BYTES:
        return job(*arguments)
    return await asyncio.get_running_loop().run_in_executor(None, job, *arguments)
