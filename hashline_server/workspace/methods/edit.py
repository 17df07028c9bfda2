"""The one route by which files change: lock, look, plan, commit, report."""

import asyncio
import itertools
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from xxhash import xxh3_64_hexdigest

from hashline_server.core import messages
from hashline_server.core.history.outcome import outcome_of
from hashline_server.core.planning.addresses import anchor_in
from hashline_server.core.planning.batch import (
    Batch,
    Delete,
    Paste,
    Put,
    Rename,
    Take,
    Write,
    edit_batch,
    replace_batch,
    write_batch,
)
from hashline_server.core.planning.file import File, Plan
from hashline_server.core.planning.noop_guard import REFUSED_AT
from hashline_server.core.planning.patch_language import parse_patch
from hashline_server.core.planning.planner import Planner
from hashline_server.core.planning.slips import first_rows_in
from hashline_server.core.render.unified_diff import unified_diff
from hashline_server.protocol.refusal import Refusal
from hashline_server.system.files.durable_write import FileMoved
from hashline_server.workspace.commit.commit import commit
from hashline_server.workspace.live_files import buffer_conflict
from hashline_server.workspace.replies import Result, opened
from hashline_server.workspace.reports import Report, Style
from hashline_server.workspace.state import Caller
from hashline_server.workspace.workers import LINE_WORK, work

MIN_ATTEMPTS = 3
PATIENCE_SECONDS = 5
FILES_CHECKED_FOR_ECHO = 50


@dataclass(slots=True)
class Request:
    """`size` is the weight of its new text. `batch` is what the no-op guard compares."""

    paths: list[str]
    plan: Callable[[dict[str, File]], Plan]
    style: Style
    size: int = 0
    batch: Batch | None = None
    undoes: int | None = None
    warnings: list[messages.Caution] = field(default_factory=list)


async def replace(caller: Caller, params: dict[str, Any]) -> Result:
    if "path" in params:
        return await _run_batch(caller, replace_batch(params["path"], params), Style())
    anchors = anchor_in(params["remove_from"]) + anchor_in(params["remove_to"])
    paths = _files_showing(caller, anchors)
    if len(paths) != 1:
        raise messages.path_not_inferred(list(map(caller.roots.name_of, paths)))
    inferred = messages.path_inferred(caller.roots.name_of(paths[0]))
    return await _run_batch(caller, replace_batch(paths[0], params), Style(), [inferred])


async def write(caller: Caller, params: dict[str, Any]) -> Result:
    return await _run_batch(caller, write_batch(params), Style(params.get("format") == "numbered", shows_file=True))


async def edit(caller: Caller, params: dict[str, Any]) -> Result:
    return await _run_batch(caller, edit_batch(params), Style(is_batch=True, dry_run=params.get("dry_run", False)))


async def patch(caller: Caller, params: dict[str, Any]) -> Result:
    batch = await work(len(params["patch"]) * LINE_WORK, parse_patch, params["patch"])
    batch.verbatim = params.get("verbatim", False)
    return await _run_batch(caller, batch, Style(True, is_batch=True, dry_run=params.get("dry_run", False)))


async def run(caller: Caller, request: Request) -> Result:
    """Plans again for as long as a file moves between the look and the write."""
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


async def _attempt(caller: Caller, request: Request, files: dict[str, File]) -> Result:
    workspace, style = caller.workspace, request.style
    for file in files.values():
        if conflict := buffer_conflict(workspace, file):
            raise conflict
    size = request.size + sum(len(file.raw or b"") for file in files.values())
    report = await work(size * LINE_WORK, _prepare, caller, request, files)
    if report.outcomes:
        report.edit_id = await commit(caller, report.plan, report.outcomes, size, request.undoes, style.dry_run)
    elif request.batch and not style.dry_run:
        _count_noop(caller, request.batch, report.plan, files)
        workspace.store.save_registers(caller.session.name, report.plan.registers)
    return await report.result(size)


def _prepare(caller: Caller, request: Request, files: dict[str, File]) -> Report:
    plan = request.plan(files)
    plan.warnings[:0] = request.warnings
    outcomes = [outcome_of(change, caller.session.name, request.style.dry_run) for change in plan.changes]
    for outcome in outcomes:
        names = (caller.roots.name_in_root(file.path) for file in (outcome.change.file, outcome.change.final))
        outcome.patch = unified_diff(outcome, *names)
    return Report(caller, request.style, plan, outcomes, request.undoes)


async def _run_batch(
    caller: Caller, batch: Batch, style: Style, warnings: list[messages.Caution] | None = None
) -> Result:
    workspace, session = caller.workspace, caller.session.name
    paths = _resolve_paths(caller, batch)
    pasted = {op.content.register for op in batch.ops if isinstance(op, Put) and isinstance(op.content, Paste)}
    registers = workspace.store.registers(session, [name for name in pasted if name.startswith("@")])
    # A whole new file may be a page that was read from another.
    rows = {first_rows_in(op.content.encode()) for op in batch.ops if isinstance(op, Write) and "│" in op.content}
    echoes = {anchors for anchors in rows if anchors and _files_showing(caller, anchors, FILES_CHECKED_FOR_ECHO)}

    def plan(files: dict[str, File]) -> Plan:
        return Planner(batch, files, session, registers, workspace.grammars, echoes).plan()

    return await run(caller, Request(paths, plan, style, batch.size(), batch, None, warnings or []))


def _resolve_paths(caller: Caller, batch: Batch) -> list[str]:
    """Makes every path of the batch real, and gives them all."""
    roots, failures = caller.roots, []
    resolved: dict[tuple[str, object], str] = {}

    def real(path: str, resolve: Callable[[str], str]) -> str:
        if (path, resolve) not in resolved:
            resolved[path, resolve] = resolve(path)
        return resolved[path, resolve]

    tags: dict[str, tuple[str, str]] = {}
    for op in batch.ops:
        try:
            sent = op.path
            if isinstance(op, Delete | Rename):
                op.path = real(sent, roots.resolve_to_unlink)
            else:
                op.path = real(
                    sent, roots.resolve if isinstance(op, Take) and op.manner == "copy" else roots.resolve_to_write
                )
            if isinstance(op, Rename):
                op.destination = real(op.destination, roots.resolve_to_unlink)
            if sent in batch.tags and tags.setdefault(op.path, (sent, batch.tags[sent]))[0] != sent:
                raise messages.two_sections(sent)
        except Refusal as refusal:
            failures.append((op.origin, refusal))
    if failures:
        raise messages.failed_edits(failures)
    batch.tags = {path: tag for path, (_, tag) in tags.items()}
    return list(dict.fromkeys(resolved.values()))


def _files_showing(caller: Caller, anchors: str, most_files: int | None = None) -> list[str]:
    """The files in which the session was served all these anchors."""
    workspace, session, found = caller.workspace, caller.session.name, []
    for path in workspace.store.paths_served_to(session)[:most_files]:
        if path in caller.roots and (entry := workspace.documents.peek(path) or workspace.documents.load(path)):
            follows = entry.document.served(session).follows
            found += [path] * all(anchor in follows for anchor in anchors)
    return found


def _count_noop(caller: Caller, batch: Batch, plan: Plan, files: dict[str, File]) -> None:
    payload = xxh3_64_hexdigest(repr(batch.ops).encode())
    count = caller.workspace.sessions.count_noop(caller.session, sorted(files), payload)
    if count < REFUSED_AT:
        return
    for path, lines in plan.addressed.items():
        if entry := caller.workspace.documents.peek(path):
            entry.loops[caller.session.name] = entry.document.anchors[lines.start : lines.stop]
    raise messages.noop_loop([file.name for file in files.values()], count)
