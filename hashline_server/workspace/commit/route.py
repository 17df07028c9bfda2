"""The one route by which files change: lock, look, plan, commit, report."""

import asyncio
import itertools
import time
from collections.abc import Awaitable, Callable, Iterable, Set
from typing import NamedTuple

from hashline_server.core import messages
from hashline_server.core.history.anchored_change import AnchoredChange, with_anchors
from hashline_server.core.planning.file import File
from hashline_server.core.planning.plan import FileChange, Plan
from hashline_server.core.render.unified_diff import unified_diff
from hashline_server.core.weave.change import Change
from hashline_server.protocol.codes import Code
from hashline_server.system.files.durable_write import FileMoved
from hashline_server.workspace.checks import asking
from hashline_server.workspace.commit.commit import Planned, commit
from hashline_server.workspace.looks.look import buffer_conflict
from hashline_server.workspace.replies.edit_report import Report, Reporter, Style
from hashline_server.workspace.replies.opening import opened
from hashline_server.workspace.state import Caller
from hashline_server.workspace.workers import LINE_WORK, paced, work

MIN_ATTEMPTS = 3
PATIENCE_SECONDS = 5
WORK_PER_FURTHER_FILE = 100_000  # Each has its syncs, however small it is.


class EditRequest(NamedTuple):
    """What a method asks of the route: the paths to lock, how to plan the edit, and how to report it.

    `size` is the weight of the new text. `on_noop` is told of a plan that changes nothing, and may refuse it.
    """

    paths: list[str]
    plan: Callable[[dict[str, File]], Plan]
    style: Style
    size: int
    on_noop: Callable[[Plan, dict[str, File]], None] | None = None
    exchanges: Callable[[], list[Change]] = list  # What to record of the last plan's exchanges of names.
    prepare: Callable[[dict[str, File]], Awaitable[None]] | None = None  # Runs before each plan.
    spare_paths: Set[str] = frozenset()  # Those of the `paths` that the plan may leave alone.


async def run(caller: Caller, request: EditRequest) -> Report:
    """Carries out an edit and returns its report. Raises Refusal.

    If a file changes between the look and the write, the edit is planned again, for up to a few seconds.
    """
    deadline = time.monotonic() + PATIENCE_SECONDS
    for attempt in itertools.count(1):
        async with opened(caller, request.paths, request.style.numbered) as files:
            try:
                return await _attempt(caller, request, files)
            except FileMoved:
                if attempt >= MIN_ATTEMPTS and time.monotonic() > deadline:
                    break
        await asyncio.sleep(0)
    in_buffer = any(file.in_buffer for file in files.values())
    raise messages.keeps_changing([file.name for file in files.values()], in_buffer)


async def _attempt(caller: Caller, request: EditRequest, files: dict[str, File]) -> Report:
    """Plans, commits and reports an edit once, on files that are locked. Raises Refusal or FileMoved."""
    await _require_no_conflict(caller, (file for path, file in files.items() if path not in request.spare_paths))
    if request.prepare:
        await request.prepare(files)
    size = request.size + sum(len(file.raw or b"") for file in files.values())
    size += (len(files) - 1) * WORK_PER_FURTHER_FILE
    planned = await work(size * LINE_WORK, _plan, caller, request, files, size)
    changed = {file.path for change in planned.plan.changes for file in (change.file, change.final)}
    await _require_no_conflict(caller, (files[path] for path in sorted(changed & request.spare_paths)))
    reporter = Reporter(caller, request.style, planned.plan, planned.anchored_changes)
    edit_id = None
    changes = {} if request.style.dry_run else asking.changes_planned(planned.anchored_changes)
    asking.look_ahead(caller, changes)
    try:
        await reporter.begin()
        if planned.anchored_changes:
            edit_id = await commit(caller, planned, request.style.dry_run)
        elif request.on_noop and not request.style.dry_run:
            request.on_noop(planned.plan, files)
        report = await reporter.report(edit_id, size, spare_bytes=asking.room_for_answers(caller, changes))
        asking.check(caller, changes, tells_syntax=all(each["code"] != Code.W_SYNTAX for each in report.warnings))
        return report
    finally:
        reporter.stop_checking()


async def _require_no_conflict(caller: Caller, files: Iterable[File]) -> None:
    async for file in paced(files):
        if conflict := buffer_conflict(caller.workspace, file):
            raise conflict


def _plan(caller: Caller, request: EditRequest, files: dict[str, File], size: int) -> Planned:
    """Makes the plan, and hands out the anchors of its new lines."""
    plan = request.plan(files)
    return Planned(
        plan,
        [_with_anchors(caller, change, request.style.dry_run) for change in plan.changes],
        size,
        request.exchanges(),
    )


def _with_anchors(caller: Caller, change: FileChange, dry_run: bool) -> AnchoredChange:
    if change.is_unstored:
        return with_anchors(change, caller.session.name, dry_run, lambda _: "")
    names = [caller.roots.name_in_root(file.path) for file in (change.file, change.final)]
    return with_anchors(change, caller.session.name, dry_run, lambda deltas: unified_diff(change, deltas, *names))
