"""Shares a few workers among callers, and knows which text of which file each one holds."""

import math
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from threading import Lock

from hashline_server.core.text.text import Text
from hashline_server.syntax.change import Splices
from hashline_server.syntax.languages.language import Language
from hashline_server.syntax.workers.limits import Limits
from hashline_server.syntax.workers.messages import Failure, ParserRequest
from hashline_server.syntax.workers.worker import PATIENCE_SECONDS, Worker

# More than the usual number start only while all the others are slow.
USUAL_WORKERS, MAX_WORKERS = 2, 6
HELD_FILES = 32
# Of source. Its trees take about twenty times as much.
HELD_BYTES = 10 << 20
RESTART_SECONDS = 1
MAX_WAIT_SECONDS = 60


@dataclass
class WorkerFile:
    """A file in a worker. Once the worker has been sent `changes`, it has `text`."""

    worker: Worker
    language: Language
    text: Text
    changes: list[Splices] = field(default_factory=list)


@dataclass
class Lease:
    """The sole use of a worker, and of a path's holding, which may be in another worker."""

    path: str
    worker: Worker
    holding: WorkerFile | None
    slow_at: float
    # For the worker, when it is free again.
    notes: list[ParserRequest] = field(default_factory=list)
    is_last: bool = False


class WorkerPool:
    """Thread-safe. Requests on one path take turns, so a bad file occupies one worker at most.

    While it `is_shared` among agents, a second worker stands by, so that one's long parse makes no other wait.
    """

    def __init__(self, limits: Limits, is_shared: Callable[[], bool]) -> None:
        self._limits, self._is_shared = limits, is_shared
        self._lock = Lock()
        self._idle: list[Worker] = []
        self._leases: dict[Worker, Lease] = {}
        # Each with its path, and whether it is worth waiting a moment for the worker that holds that.
        self._waiting: dict[Future[Lease | Failure], tuple[str, bool]] = {}
        # Least recently used first.
        self._holdings: dict[str, WorkerFile] = {}
        self._warmed: dict[str, None] = {}
        self._no_start_until = -math.inf
        self._is_closed = False

    def lease(self, path: str, wants_holder: bool) -> Lease | Failure:
        """Waits until a worker is free and the path is not in use. The lease must be given to `release`."""
        ticket: Future[Lease | Failure] = Future()
        deadline = time.monotonic() + MAX_WAIT_SECONDS
        with self._lock:
            self._waiting[ticket] = path, wants_holder
            self._dispatch()
        while True:
            with suppress(TimeoutError):
                return ticket.result(PATIENCE_SECONDS)
            # The busy workers may count as slow by now, which lets another start.
            with self._lock:
                self._dispatch()
                if time.monotonic() > deadline and ticket in self._waiting:
                    del self._waiting[ticket]
                    return Failure.BUSY

    def release(self, lease: Lease, failure: Failure | None) -> None:
        """Takes a worker back, and ends it if it has failed."""
        with self._lock:
            del self._leases[lease.worker]
            if lease.holding and lease.holding.worker in (lease.worker, *self._idle, *self._leases):
                self._hold(lease.path, lease.holding)
            if failure or lease.is_last:
                self._end(lease.worker)
            else:
                self._idle.append(lease.worker)
                for note in lease.notes:
                    lease.worker.tell(note)
            if failure is Failure.UNAVAILABLE:
                self._no_start_until = time.monotonic() + RESTART_SECONDS
            self._dispatch()
            if len(self._idle) + len(self._leases) == 1 and not lease.is_last and self._is_shared():
                self._start()

    def make_way(self) -> None:
        """A request has turned out slow, so others need another worker."""
        with self._lock:
            self._dispatch()
            if not self._idle and len(self._leases) < USUAL_WORKERS:
                self._start()

    def warm(self, language: Language) -> None:
        with self._lock:
            is_new = language.name not in self._warmed
            self._warmed[language.name] = None
            if not self._idle and not self._leases:
                self._start()
            elif is_new:
                for worker in [*self._idle, *self._leases]:
                    self._note(worker, ParserRequest("warm", (language.name,)))

    def drop(self, path: str, holding: WorkerFile | None = None) -> None:
        """Has a file let go of. A holding that is leased must be given."""
        with self._lock:
            if holding := holding or self._holdings.pop(path, None):
                self._note(holding.worker, ParserRequest("drop", (path,)))

    def clear(self) -> None:
        """Ends the idle workers now, and each of the others once it has answered."""
        with self._lock:
            self._holdings.clear()
            self._warmed.clear()
            while self._idle:
                self._idle.pop().close()
            for lease in self._leases.values():
                lease.is_last = True

    def close(self) -> None:
        """Ends all workers now and starts no more, so that every waiting caller soon has a `Failure`."""
        with self._lock:
            self._is_closed = True
        self.clear()
        with self._lock:
            for worker in self._leases:
                worker.kill()

    def _dispatch(self) -> None:
        """Gives workers to those who wait. The newest go first, so that a batch does not hold up a later small edit."""
        for worker in [worker for worker in self._idle if not worker.is_alive]:
            self._idle.remove(worker)
            self._end(worker)
        served: dict[Future[Lease | Failure], Lease | Failure] = {}
        for ticket, (path, wants_holder) in reversed(self._waiting.items()):
            if not self._idle and not self._may_grow():
                break
            if not self._must_wait(path, wants_holder):
                if self._idle or self._start():
                    served[ticket] = self._leased(path)
                elif not self._leases:
                    served[ticket] = Failure.UNAVAILABLE
        for ticket, outcome in served.items():
            del self._waiting[ticket]
            ticket.set_result(outcome)

    def _must_wait(self, path: str, wants_holder: bool) -> bool:
        holding = self._holdings.get(path) if wants_holder else None
        holder = self._leases.get(holding.worker) if holding else None
        is_free_soon = holder is not None and time.monotonic() < holder.slow_at
        return is_free_soon or any(lease.path == path for lease in self._leases.values())

    def _leased(self, path: str) -> Lease:
        holding = self._holdings.pop(path, None)
        worker = holding.worker if holding and holding.worker in self._idle else self._idle[-1]
        self._idle.remove(worker)
        self._leases[worker] = Lease(path, worker, holding, worker.slow_from())
        return self._leases[worker]

    def _may_grow(self) -> bool:
        count, now = len(self._leases), time.monotonic()
        return count < USUAL_WORKERS or (
            count < MAX_WORKERS and all(now >= each.slow_at for each in self._leases.values())
        )

    def _start(self) -> bool:
        if self._is_closed or time.monotonic() < self._no_start_until:
            return False
        try:
            worker = Worker(self._limits)
        except OSError:
            self._no_start_until = time.monotonic() + RESTART_SECONDS
            return False
        for name in self._warmed:
            worker.tell(ParserRequest("warm", (name,)))
        self._idle.append(worker)
        return True

    def _hold(self, path: str, holding: WorkerFile) -> None:
        holdings, room = self._holdings, HELD_BYTES - len(holding.text.data)
        while holdings and (
            len(holdings) >= HELD_FILES or sum(len(each.text.data) for each in holdings.values()) > room
        ):
            oldest = next(iter(holdings))
            self._note(holdings.pop(oldest).worker, ParserRequest("drop", (oldest,)))
        holdings[path] = holding

    def _note(self, worker: Worker, note: ParserRequest) -> None:
        if worker in self._leases:
            self._leases[worker].notes.append(note)
        elif worker in self._idle:
            worker.tell(note)

    def _end(self, worker: Worker) -> None:
        worker.close()
        self._holdings = {path: holding for path, holding in self._holdings.items() if holding.worker is not worker}
