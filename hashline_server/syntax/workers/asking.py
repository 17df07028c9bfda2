"""Puts a question to a worker: sends it no more than it lacks, and remembers the texts that no worker survives."""

import logging
import time
from collections.abc import Callable
from threading import Lock
from typing import Any

from hashline_server.core.identity.diff import Gap
from hashline_server.core.text.text import Text
from hashline_server.syntax.change import Splices, change_between
from hashline_server.syntax.excerpts import SourceExcerpt
from hashline_server.syntax.languages.language import Language
from hashline_server.syntax.workers.limits import Limits
from hashline_server.syntax.workers.messages import Bug, Failure, ParserRequest
from hashline_server.syntax.workers.pool import Lease, WorkerFile, WorkerPool

REMEMBERED_FAILURES = 1024
# To catch up with more changes than this would cost a worker about as much as to start afresh.
MAX_UNSENT_CHANGES = 32
# Any worker parses this much in less time than it may take to wait for the one that holds it.
SOON_PARSED_BYTES = 32_000
# To read each token of a text takes several times as long as to parse it.
READING_COST = 4

log = logging.getLogger(__name__)


class Asker:
    """Each method waits for a worker's answer, and returns that or a `Failure`."""

    def __init__(self, pool: WorkerPool, limits: Limits) -> None:
        self._pool, self._limits = pool, limits
        self._lock = Lock()
        # By the language's name and the fingerprints of the texts, oldest first.
        self._failures: dict[tuple[str, ...], Failure] = {}

    def about_text(self, path: str, language: Language, text: Text, *question: object) -> Any:
        def request(lease: Lease) -> ParserRequest:
            return self._about(lease, language, text, text, question)

        return self._ask(path, language, [text], request)

    def about_change(self, path: str, language: Language, old: Text, change: Splices, new: Text) -> Any:
        def request(lease: Lease) -> ParserRequest:
            return self._about(lease, language, old, new, ("new_faults", change))

        return self._ask(path, language, [new, old] if old.data else [new], request)

    def about_excerpts(
        self, path: str, language: Language, old: Text, change: Splices, new: Text, excerpts: list[SourceExcerpt]
    ) -> Any:
        """A worker that holds the file hears of the change only when it is next asked about that."""

        def request(_: Lease) -> ParserRequest:
            size = sum(len(data) for excerpt in excerpts for data in excerpt)
            return ParserRequest("are_harmless", (language.name, excerpts), self._limits.seconds_for(size))

        def note_change(lease: Lease, is_harmless: object) -> None:
            if is_harmless is True and (holding := lease.holding):
                holding.changes += filter(None, [_change_between(holding.text, old), change])
                holding.text = new
                if len(holding.changes) > MAX_UNSENT_CHANGES:
                    self._let_go(lease)

        return self._ask(path, language, [new, old], request, note_change)

    def about_layout(self, path: str, language: Language, old: Text, new: Text, lines: Gap) -> Any:
        """The worker keeps neither text, and goes on holding what it held of the file."""

        def request(_: Lease) -> ParserRequest:
            seconds = self._limits.seconds_for(READING_COST * (len(old.data) + len(new.data)))
            return ParserRequest("same_runs", (language.name, old.data, new.data, lines), seconds)

        return self._ask(path, language, [new, old], request, lambda *_: None)

    def _about(
        self, lease: Lease, language: Language, text: Text, left: Text, question: tuple[object, ...]
    ) -> ParserRequest:
        """A question about `text`, after which the worker has `left`."""
        holding = lease.holding
        if holding and holding.worker is lease.worker and holding.language is language and text.data:
            data, changes = None, [*holding.changes, _change_between(holding.text, text)]
        else:
            self._let_go(lease, is_replaced=True)
            data, changes = text.data, []
        lease.holding = WorkerFile(lease.worker, language, left)
        seconds = self._limits.seconds_for(max(len(text.data), len(left.data)))
        return ParserRequest("about", (lease.path, language.name, data, changes, *question), seconds)

    def _let_go(self, lease: Lease, is_replaced: bool = False) -> None:
        if lease.holding and not (is_replaced and lease.holding.worker is lease.worker):
            self._pool.drop(lease.path, lease.holding)
        lease.holding = None

    def _ask(
        self,
        path: str,
        language: Language,
        texts: list[Text],
        request: Callable[[Lease], ParserRequest],
        then: Callable[[Lease, object], None] | None = None,
    ) -> Any:
        may_retry, asked_at = True, time.monotonic()
        wants_holder = then is None and len(texts[0].data) > SOON_PARSED_BYTES
        while not (known := self._known_failure(language, texts)):
            lease = self._pool.lease(path, wants_holder)
            if isinstance(lease, Failure):
                return lease
            was_used = lease.worker.has_answered
            # After an exception, the worker may owe a reply and must go.
            failure: Failure | None = Failure.INTERRUPTED
            try:
                # The request before this one on the same path may just have failed.
                if known := self._known_failure(language, texts):
                    failure = None
                    break
                answer = lease.worker.ask(request(lease), self._pool.make_way)
                if isinstance(answer, Bug):
                    log.error("%s in a parser's process, at:\n%s", answer.name, answer.traceback)
                    answer, may_retry = Failure.CRASHED, False
                failure = answer if isinstance(answer, Failure) else None
                # What an earlier text left in the worker may be to blame.
                is_in_doubt = was_used and failure in (Failure.CRASHED, Failure.TOO_HUNGRY)
                if may_retry and is_in_doubt:
                    may_retry = False
                    continue
                # Whoever killed this one may have killed all that there were.
                if failure is Failure.INTERRUPTED and lease.worker.started_at < asked_at:
                    continue
                if failure:
                    self._remember(language, texts, failure)
                elif then:
                    then(lease, answer)
                return answer
            finally:
                self._pool.release(lease, failure)
        return known

    def _known_failure(self, language: Language, texts: list[Text]) -> Failure | None:
        if not self._failures:
            return None
        key = _key(language, texts)
        return self._failures.get(key[:2]) or self._failures.get(key)

    def _remember(self, language: Language, texts: list[Text], failure: Failure) -> None:
        log.warning("No answer about a file in %s: %s.", language.name, failure.value)
        if failure.is_due_to_the_text:
            with self._lock:
                self._failures[_key(language, texts)] = failure
                if len(self._failures) > REMEMBERED_FAILURES:
                    del self._failures[next(iter(self._failures))]


def _key(language: Language, texts: list[Text]) -> tuple[str, ...]:
    return language.name, *(text.fingerprint for text in texts)


def _change_between(held: Text, wanted: Text) -> Splices:
    return [] if held is wanted else change_between(held, wanted)
