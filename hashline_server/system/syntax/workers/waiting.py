"""A job is written once, as a generator of what it waits for. It can then be run in a thread or on an event loop."""

import asyncio
import selectors
from collections.abc import Generator
from concurrent import futures
from typing import Any, Generic, NamedTuple, TypeVar

Result = TypeVar("Result")

# `select` cannot take a high descriptor, and the other kinds cost a descriptor of their own.
Selector: type[selectors.BaseSelector] = getattr(selectors, "PollSelector", selectors.DefaultSelector)


class Pipe(NamedTuple):
    """Wait until it can be read, or written, but no longer than `seconds`."""

    descriptor: int
    is_for_writing: bool
    seconds: float


Job = Generator[Pipe | futures.Future[Any], None, Result]
# A thread that waits for a future looks up this often, as what it waits for may need a loop that it is blocking.
LOOK_UP_SECONDS = 0.05


def run(job: Job[Result]) -> Result:
    try:
        while True:
            wait = next(job)
            if isinstance(wait, futures.Future):
                futures.wait([wait], LOOK_UP_SECONDS)
                continue
            with Selector() as selector:
                selector.register(
                    wait.descriptor, selectors.EVENT_WRITE if wait.is_for_writing else selectors.EVENT_READ
                )
                selector.select(wait.seconds)
    except StopIteration as end:
        result: Result = end.value
        return result
    finally:
        job.close()


def start(job: Job[Result]) -> asyncio.Future[Result]:
    """Runs it up to its first wait before returning. It goes on to its end even if the future is cancelled."""
    return _OnLoop(job).future


class _OnLoop(Generic[Result]):
    def __init__(self, job: Job[Result]) -> None:
        self._job, self._loop = job, asyncio.get_running_loop()
        self.future: asyncio.Future[Result] = self._loop.create_future()
        self._step()

    def _step(self) -> None:
        try:
            wait = next(self._job)
        except StopIteration as end:
            if not self.future.done():
                self.future.set_result(end.value)
        except Exception as error:
            if not self.future.done():
                self.future.set_exception(error)
        else:
            if isinstance(wait, futures.Future):
                wait.add_done_callback(lambda _: self._loop.call_soon_threadsafe(self._step))
            else:
                self._watch(wait)

    def _watch(self, pipe: Pipe) -> None:
        loop = self._loop
        add, remove = (
            (loop.add_writer, loop.remove_writer) if pipe.is_for_writing else (loop.add_reader, loop.remove_reader)
        )

        def wake() -> None:
            remove(pipe.descriptor)
            timer.cancel()
            self._step()

        add(pipe.descriptor, wake)
        timer = loop.call_later(pipe.seconds, wake)
