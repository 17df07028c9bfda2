"""Turns a substitution by glob into one substitution for each file in which it may match."""

from dataclasses import replace

from hashline_server.core import messages
from hashline_server.core.render.page import printable
from hashline_server.core.requests.batch import Batch, Op, Substitute
from hashline_server.core.text.text import with_lf
from hashline_server.protocol.codes import Code
from hashline_server.protocol.refusal import Refusal
from hashline_server.system.ripgrep import Query
from hashline_server.workspace.search.scope import Scope
from hashline_server.workspace.state import Caller
from hashline_server.workspace.workers import paced

MAX_FILES = 10_000


async def with_globs_expanded(caller: Caller, batch: Batch) -> tuple[Batch, list[str]]:
    """Returns the batch with its paths, and notes on files that match but were left out.

    Raises Refusal for a glob in which nothing matches.
    """
    notes: list[str] = []
    ops: list[Op] = []
    failures = []
    for op in batch.ops:
        try:
            if isinstance(op, Substitute) and op.glob:
                ops += [replace(op, path=path) for path in await _files_for(caller, op, op.glob, notes)]
            else:
                ops.append(op)
        except Refusal as refusal:
            failures.append((op.origin, refusal))
    if failures:
        raise messages.failed_edits(failures)
    return replace(batch, ops=ops), list(dict.fromkeys(notes))


async def _files_for(caller: Caller, op: Substitute, glob: str, notes: list[str]) -> list[str]:
    """Returns the files to edit, and adds to `notes`."""
    scope, pattern = await Scope.of(caller, [], glob), op.pattern
    try:
        paths = set(await scope.files_with(Query(pattern.for_ripgrep(), not pattern.is_regex, multiline=True)))
    except Refusal as refusal:
        if refusal.code != Code.E_BAD_SHAPE:
            raise
        paths = set(await scope.files(may_widen=False))  # ripgrep's patterns are not quite RE2's.
    for path in await scope.not_as_on_disk():
        buffers = caller.workspace.buffers.of(path)
        if not buffers or any(next(pattern.matches(with_lf(buffer.text.data)), None) for buffer in buffers):
            paths.add(path)
    changeable = [path async for path in paced(sorted(paths)) if _may_change(caller, path)]
    if len(changeable) > MAX_FILES:
        raise messages.wide_glob(glob, MAX_FILES)
    # To name a key here would tell what it holds.
    if passed_over := [path for path in sorted(paths.difference(changeable)) if not caller.access.is_key(path)]:
        notes.append(messages.glob_passed_over([printable(caller.roots.name_of(path)) for path in passed_over]))
    if unreachable := scope.unreachable_note():
        notes.append(unreachable)
    if changeable:
        return changeable
    if await scope.files(may_widen=False, most=1):
        nothing = messages.no_match(f"the files of {glob}", pattern.old)
    else:
        nothing = messages.empty_glob(glob)
    raise Refusal(nothing.code, " ".join([nothing.message, *notes]))


def _may_change(caller: Caller, path: str) -> bool:
    try:
        caller.access.to_write(path)
    except Refusal:
        return False
    return True
