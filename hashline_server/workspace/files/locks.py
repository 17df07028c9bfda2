"""One lock for each path. Its holder owns the path's document."""

import asyncio
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from weakref import WeakValueDictionary

from hashline_server.workspace.workers import paced


class Locks:
    """The lock of each path. A lock exists only while someone holds it or waits for it."""

    def __init__(self) -> None:
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    def is_held(self, path: str) -> bool:
        return path in self._locks and self._locks[path].locked()

    @asynccontextmanager
    async def holding(self, paths: Iterable[str]) -> AsyncIterator[None]:
        """Holds the locks of these paths. They are taken in sorted order, so two batches cannot wait for each other."""
        held = []
        try:
            async for path in paced(sorted(set(paths))):
                lock = self._locks.get(path) or self._locks.setdefault(path, asyncio.Lock())
                await lock.acquire()
                held.append(lock)
            yield
        finally:
            for lock in held:
                lock.release()
