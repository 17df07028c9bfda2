"""Opens files for a call, and turns the rows that its reply shows of them into offers."""

import stat
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, suppress

from hashline_server.core import messages
from hashline_server.core.planning.file import File, Form
from hashline_server.core.render.page import Page
from hashline_server.core.text.text import Text
from hashline_server.protocol.codes import Code
from hashline_server.protocol.refusal import Refusal
from hashline_server.system.files.disk import Disk
from hashline_server.workspace.files.documents import new_document
from hashline_server.workspace.looks.look import look
from hashline_server.workspace.replies.reply import refusal_budget
from hashline_server.workspace.state import Caller
from hashline_server.workspace.workers import paced


@asynccontextmanager
async def opened(
    caller: Caller, paths: Iterable[str], numbered: bool = False, encoding: str | None = None
) -> AsyncIterator[dict[str, File]]:
    """Locks the files and brings them up to date, for the length of a block.

    A refusal that leaves the block gets its rows. At the end, whatever rows were shown become an offer.
    """
    workspace, paths = caller.workspace, list(dict.fromkeys(paths))
    await workspace.buffers.check_presence(paths)
    async with workspace.locked(paths, caller.session.name):
        files = {path: await _look_or_explain(caller, path, encoding) async for path in paced(paths)}
        refusal = None
        try:
            yield files
        except Refusal as raised:
            refusal = raised
            if raised.excerpts:
                raise _with_rows(caller, raised, files, numbered) from None
            raise
        finally:
            _close_offers(caller, files, refusal)


async def _look_or_explain(caller: Caller, path: str, encoding: str | None) -> File:
    """Looks at a file. One that cannot be loaded is returned with the reason as its obstacle.

    It then refuses only when it is used, so that a batch can name all its bad edits.
    """
    try:
        return await look(caller.workspace, path, caller.guard, caller.roots, encoding)
    except Refusal as obstacle:
        name = caller.roots.name_of(path)
        file = File(path, name, new_document(Text(b"")), b"", obstacle=obstacle, is_loaded=False)
        if obstacle.code == Code.E_NOT_TEXT:
            _note_form(caller.workspace.disk, file)
        return file


def _note_form(disk: Disk, file: File) -> None:
    """Fills in what an undo needs to know of a link or a folder."""
    with suppress(OSError):
        if (status := disk.status(file.path)) and stat.S_ISLNK(status.st_mode):
            file.form, file.raw = Form.LINK, disk.read_link(file.path)
        elif status and stat.S_ISDIR(status.st_mode):
            file.form, file.mode = Form.FOLDER, stat.S_IMODE(status.st_mode)
            file.names = disk.names_in(file.path)


def _with_rows(caller: Caller, refusal: Refusal, files: dict[str, File], numbered: bool) -> Refusal:
    """Returns the refusal with the rows for a retry below its message."""
    page = Page(caller.session.name, refusal_budget(caller), numbered)
    page.say(refusal.message, share=0.6)
    if missing := page.excerpts(refusal.excerpts, files):
        page.close(messages.rows_remain(missing))
    elif page.long_lines:
        page.close(messages.LONG_LINE_UNSEEN)
    for excerpt in refusal.excerpts:
        caller.session.changed_paths.pop(excerpt.path, None)
    return Refusal(refusal.code, messages.fitted_to_rows(page.text(), numbered, not missing and not page.long_lines))


def _close_offers(caller: Caller, files: dict[str, File], refusal: Refusal | None) -> None:
    """Records the rows that this call has shown of each file as an offer, which waits for the reply's delivery."""
    for path in files:
        repeats = list(refusal.op_keys.get(path, ())) if refusal else None
        cached = caller.workspace.documents.peek(path)
        if cached and cached.document.close_offer(caller.session.name, caller.call.arrived_at, repeats):
            caller.session.deliveries.note_offer(caller.call, path)
