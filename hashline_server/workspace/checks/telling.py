"""Adds to a session's result the problems that its changes have brought in.

A problem is told only if it stood during the call that tells it. An answer that comes too late for its own call is put
to the server again in the next, since that call or another agent may have mended it.
"""

import asyncio
import time
from typing import Any, NamedTuple

from hashline_server.core import messages
from hashline_server.core.problems.problem import ProblemInFile
from hashline_server.core.render.page import CLOSING_BYTES, MAX_PAGE_LINES, Page
from hashline_server.protocol import methods
from hashline_server.protocol.methods import Method, Result
from hashline_server.protocol.results import WarningDetails
from hashline_server.system.bugs import log_bug
from hashline_server.system.servers.connection import ServerFailed
from hashline_server.workspace.checks.asking import asker_of, warm_up
from hashline_server.workspace.checks.showing import Told, show
from hashline_server.workspace.servers.checker import Checker, CheckResult
from hashline_server.workspace.servers.inbox import Check
from hashline_server.workspace.state import Caller

WAIT_SECONDS = 0.95  # Which leaves time to send the reply within a second.
MAX_BYTES, MIN_BYTES = 3000, 800
MAX_LINES = 30
# The text of the other calls that only read, such as a patch, is for programs.
READING = (methods.Read, methods.Search, methods.Outline, methods.Diagnostics)


class News(NamedTuple):
    """The text and the warnings that the servers' findings add to a result."""

    text: str
    warnings: list[WarningDetails]


async def with_news(caller: Caller, params: Method[Any], result: Result[Any]) -> Result[Any]:
    """Returns the result with the servers' findings added. Findings that do not fit wait for the next result."""
    if not (params.changes_files or isinstance(params, READING)):
        return result
    numbered = isinstance(params, methods.Patch) or getattr(params, "format", None) == "numbered"
    warm_up(caller, caller.call.offered_paths[:1])
    if not caller.session.inbox or result.text.count("\n") > MAX_PAGE_LINES - MAX_LINES:
        return result
    news = await news_for(caller, caller.budget - len(result.text.encode()) - 1, numbered)
    if not news.text:
        return result
    return Result(
        f"{result.text}\n{news.text}", result.details | {"warnings": result.details["warnings"] + news.warnings}
    )


async def news_for(caller: Caller, room: int = MAX_BYTES, numbered: bool = False) -> News:
    """Returns the servers' findings for the session, after waiting up to a second. No file's lock may be held."""
    if room < MIN_BYTES:
        return News("", [])
    inbox, warnings = caller.session.inbox, list[WarningDetails]()
    page = Page(caller.session.name, min(room, MAX_BYTES) + CLOSING_BYTES, numbered)
    try:
        if told := await _answers(caller):
            warnings, moved_on = await show(caller, page, told)
            _put_back(caller, moved_on)
    except Exception as error:  # An edit that has landed must not be reported as failed.
        log_bug(error)
        inbox.note_once(messages.CHECK_FAILED)
    while inbox.notes and len(inbox.notes[0].encode()) < page.room:
        page.say(inbox.notes.pop(0))
    return News(page.text(), warnings)


async def _answers(caller: Caller) -> list[Told]:
    """Waits for the session's checks, and returns the problems that are known to stand when the wait is over."""
    inbox, this_call = caller.session.inbox, caller.call.arrived_at
    deadline, told = time.monotonic() + WAIT_SECONDS, list[Told]()
    while True:
        late: dict[Checker, list[ProblemInFile]] = {}
        for check in [check for check in inbox.checks if check.answer.done()]:
            inbox.checks.remove(check)
            if found := _found_by(caller, check):
                if check.asked_in == this_call:
                    told += [Told(check.checker, each) for each in found]
                else:
                    late.setdefault(check.checker, []).extend(found)
        for checker, found in late.items():
            answer = caller.workspace.servers.in_background(checker.confirm(asker_of(caller), found))
            inbox.add(Check(checker, answer, this_call))
        # A server that is overdue already, as one that hangs, costs no further call its second.
        own = [check for check in inbox.checks if check.asked_in == this_call]
        awaited = [check.answer for check in own if check.checker.runner.busy_seconds < WAIT_SECONDS]
        if not awaited or time.monotonic() >= deadline:
            break
        try:
            await asyncio.wait(awaited, timeout=deadline - time.monotonic())
        except asyncio.CancelledError:
            _put_back(caller, told)
            raise
    for kind in (check.checker.runner.kind for check in own):
        inbox.note_once(messages.not_yet_checked(kind.name, kind.checks))
    # Of one place, ruff's word before a type checker's.
    told.sort(key=lambda each: each.checker.runner.kind.reads_project)
    told = [each for each in told if _may_show(caller, each.found.path)]
    return [each for each in told if inbox.is_news(each.checker.runner.kind.name, each.found)]


def _found_by(caller: Caller, check: Check) -> list[ProblemInFile]:
    """Returns a finished check's problems, and notes in the inbox what the check could not look at."""
    inbox, kind = caller.session.inbox, check.checker.runner.kind
    try:
        verdict = check.answer.result()
    except ServerFailed as failure:
        inbox.note_once(messages.not_checked(kind.name, kind.checks, str(failure)))
        return []
    if verdict.left_out:
        inbox.note_once(messages.users_not_checked(kind.name, verdict.left_out), topic=("users", kind.name))
    return verdict.found


def _may_show(caller: Caller, path: str) -> bool:
    return path in caller.roots and not caller.guard.secret_rule(path)


def _put_back(caller: Caller, told: list[Told]) -> None:
    """Leaves problems for the next call, which will ask whether they still stand."""
    for checker in {each.checker for each in told}:
        answer: asyncio.Future[CheckResult] = asyncio.Future()
        answer.set_result(CheckResult([each.found for each in told if each.checker is checker]))
        caller.session.inbox.add(Check(checker, answer, asked_in=0))
