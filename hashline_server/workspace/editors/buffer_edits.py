"""Puts a change into an unsaved buffer. It has landed only when the editor's own changes show it."""

import asyncio
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from hashline_server.core import messages
from hashline_server.core.text.text import LineSplice, Text, body_of, with_lf
from hashline_server.system.files.durable_write import FileMoved
from hashline_server.workspace.editors.buffer import Buffer, BufferState

SILENCE_SECONDS = 5
# An editor's answer can overtake the changes that it speaks of: Neovim holds those back for 150 ms.
STRAGGLER_SECONDS = 0.4
POLL_SECONDS = 0.002


class BufferChange(NamedTuple):
    """An edit for a buffer: the `splices` turn the `old` text into the `new`. `name` is the file's, for a refusal."""

    name: str
    old: Text
    new: Text
    splices: Sequence[LineSplice]


async def apply_to_buffers(buffers: list[Buffer], change: BufferChange) -> list[Buffer]:
    """Applies a change to the first buffer, then to the others that have the same text. Returns those that took it.

    Only the first one must take it. Raises FileMoved if the person typed first, and Refusal if the editor declines or
    the outcome is unknown.
    """
    if not buffers or any(buffer.text.data != change.old.data or buffer.keystrokes for buffer in buffers):
        raise FileMoved
    if not all(buffer.editor.takes_edits(buffer) for buffer in buffers):
        raise messages.buffer_conflict(change.name, messages.EDITOR_DECLINES)
    await _apply_to(buffers[0], change)
    # Left alone, another editor with the same unsaved text would now be in conflict with the first.
    duplicates = [buffer for buffer in buffers[1:] if buffer.text.data == change.old.data]
    failures = await asyncio.gather(*(_apply_to(duplicate, change) for duplicate in duplicates), return_exceptions=True)
    return [buffers[0], *(duplicate for duplicate, failure in zip(duplicates, failures, strict=True) if not failure)]


async def _apply_to(buffer: Buffer, change: BufferChange) -> None:
    """Sends the change to one buffer's editor, and waits until the buffer shows it. Raises Refusal or FileMoved."""
    expected = Text(with_lf(change.new.data)) if b"\r" in change.new.data else change.new
    with buffer.expecting(expected) as landed:
        answer = asyncio.ensure_future(buffer.editor.apply_edit(buffer, change.splices))
        try:
            async with asyncio.timeout(SILENCE_SECONDS):
                await _wait_for_landing(buffer, change, answer, landed)
        except TimeoutError:
            raise messages.outcome_unknown([change.name], "the editor that holds it unsaved has not shown it") from None
        finally:
            answer.cancel()


async def _wait_for_landing(
    buffer: Buffer, change: BufferChange, answer: asyncio.Future[bool], landed: asyncio.Future[None]
) -> None:
    """Returns once the buffer has the edit's text. `answer` is the editor's own word on whether it applied the edit.

    Raises FileMoved if typing got there first, so that the edit can be planned again. Raises Refusal if the editor has
    declined, or if nobody can tell whether the edit was applied.
    """
    name, version, loop = change.name, buffer.version, asyncio.get_running_loop()
    answered_at = None
    while not landed.done():
        await asyncio.wait([landed], timeout=POLL_SECONDS)
        if landed.done():
            return
        if buffer.state is BufferState.CLOSED:
            raise messages.outcome_unknown([name], "the editor closed it meanwhile")
        if not answer.done():
            continue
        answered_at = answered_at or loop.time()
        has_waited = loop.time() - answered_at > STRAGGLER_SECONDS
        has_typed = buffer.version != version
        if not answer.result():
            if has_typed:
                raise FileMoved
            if has_waited:
                raise messages.buffer_conflict(name, messages.EDITOR_DECLINES)
        elif has_typed and has_waited:
            # Neovim says "applied" of an edit that it skipped as out of date.
            if _may_hold_part_of(buffer.text, change):
                raise messages.outcome_unknown([name], "the editor shows it mixed with other changes")
            raise FileMoved


def _may_hold_part_of(text: Text, change: BufferChange) -> bool:
    """Tells whether a text shows any sign of a change, though the person has typed in it too.

    Such an edit may have been applied, so it must be neither sent again nor called refused.
    """
    for splice in change.splices:
        longest = max((line.strip() for line in splice.lines), key=len, default=b"")
        if longest and text.data.count(longest) > change.old.data.count(longest):
            return True
    # Pairs of lines also show a change that brings no new words, such as a deletion, a move or an indent.
    before, intended, now = _pairs_of_lines(change.old), _pairs_of_lines(change.new), _pairs_of_lines(text)
    if (intended - before) & (now - before):
        return True
    removes_lines = any(splice.start < splice.stop for splice in change.splices)
    return removes_lines and before - intended <= before - now


def _pairs_of_lines(text: Text) -> Counter[tuple[bytes | None, bytes | None]]:
    """Counts each pair of neighbouring lines. None stands for the text's start or end."""
    return Counter(pairwise([None, *map(body_of, text.lines()), None]))
