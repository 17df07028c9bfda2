"""Puts an edit into an unsaved buffer. It has landed only when the editor's own changes show it."""

import asyncio

from hashline_server.core import messages
from hashline_server.core.history.outcome import Outcome
from hashline_server.core.text.text import Text, with_lf
from hashline_server.system.files.durable_write import FileMoved
from hashline_server.workspace.editors.buffers import Buffer
from hashline_server.workspace.live_files import unsaved_buffers
from hashline_server.workspace.state import Workspace

SILENCE_SECONDS = 5
# An editor's answer can overtake the changes that it speaks of: Neovim holds those back for 150 ms.
STRAGGLER_SECONDS = 0.4
POLL_SECONDS = 0.002


async def deliver(workspace: Workspace, outcome: Outcome) -> None:
    """Raises Refusal, or FileMoved if the person typed first."""
    file = outcome.change.file
    buffers = unsaved_buffers(workspace, file.path)
    if not buffers or any(buffer.text.data != outcome.old_text.data or buffer.keystrokes for buffer in buffers):
        raise FileMoved
    if not all(buffer.editor.takes_edits(buffer) for buffer in buffers):
        raise messages.buffer_conflict(file.name, messages.EDITOR_DECLINES)
    await _deliver_to(buffers[0], outcome)
    # Left alone, another editor with the same unsaved text would now be in conflict with the first.
    twins = [buffer for buffer in buffers[1:] if buffer.text.data == outcome.old_text.data]
    await asyncio.gather(*(_deliver_to(twin, outcome) for twin in twins), return_exceptions=True)


async def _deliver_to(buffer: Buffer, outcome: Outcome) -> None:
    file, text = outcome.change.file, outcome.change.text
    assert text is not None
    landed = asyncio.get_running_loop().create_future()
    buffer.awaited = Text(with_lf(text.data)) if b"\r" in text.data else text, landed
    answer = asyncio.ensure_future(buffer.editor.apply_edit(buffer, outcome.deltas))
    try:
        async with asyncio.timeout(SILENCE_SECONDS):
            await _wait_for_landing(buffer, outcome, answer, landed)
    except TimeoutError:
        raise messages.outcome_unknown([file.name], "the editor that holds it unsaved has not shown it") from None
    finally:
        buffer.awaited = None
        answer.cancel()
    buffer.in_step_at = file.document.state.seed, file.document.lineage.clock + 1


async def _wait_for_landing(
    buffer: Buffer, outcome: Outcome, answer: asyncio.Future[bool], landed: asyncio.Future[None]
) -> None:
    name, version, loop = outcome.change.file.name, buffer.version, asyncio.get_running_loop()
    answered_at = None
    while not landed.done():
        await asyncio.wait([landed], timeout=POLL_SECONDS)
        if landed.done():
            return
        if not buffer.is_open:
            raise messages.outcome_unknown([name], "the editor closed it meanwhile")
        if not answer.done():
            continue
        answered_at = answered_at or loop.time()
        has_waited, has_typed = loop.time() - answered_at > STRAGGLER_SECONDS, buffer.version != version
        if not answer.result():
            if has_typed:
                raise FileMoved
            if has_waited:
                raise messages.buffer_conflict(name, messages.EDITOR_DECLINES)
        elif has_typed and has_waited:
            # Neovim says "applied" of an edit that it skipped as out of date.
            if _shows_traces(buffer.text, outcome):
                raise messages.outcome_unknown([name], "the editor shows it mixed with other changes")
            raise FileMoved


def _shows_traces(text: Text, outcome: Outcome) -> bool:
    """Whether the edit may have been applied, so that it must be neither sent again nor called refused."""
    old = outcome.old_text
    for delta in outcome.deltas:
        longest = max((line.strip() for line in delta.new_lines), key=len, default=b"")
        if longest and text.data.count(longest) > old.data.count(longest):
            return True
        start, stop = delta.old_start, delta.old_start + len(delta.old_lines)
        with_a_neighbour = old.span(max(start - 1, 0), stop), old.span(start, stop + 1)
        if delta.old_lines and all(text.data.count(run) < old.data.count(run) for run in with_a_neighbour):
            return True
    return False
