"""Results and refusals, as the caller gets them."""

from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from typing import Any

from hashline_server.core import messages
from hashline_server.core.identity.document import Document
from hashline_server.core.planning.file import File
from hashline_server.core.render.page import MAX_LINES, Page
from hashline_server.core.text.text import Text
from hashline_server.protocol.refusal import Refusal, opening
from hashline_server.workspace.files.documents import new_document
from hashline_server.workspace.live_files import look
from hashline_server.workspace.state import Caller

REFUSAL_BYTES = 9_000
# For the code before a refusal's message, and the advice after a repeated one.
REFUSAL_FRAME_BYTES = 160

Result = dict[str, Any]


class Reply(Page):
    """A page with warnings. It is the session's next result, so it has the news that waited for one."""

    def __init__(self, caller: Caller, numbered: bool = False) -> None:
        super().__init__(caller.session.name, caller.budget, numbered)
        self.warnings: list[messages.Caution] = []
        self._caller = caller

    def warn(self, cautions: Iterable[messages.Caution] = ()) -> None:
        changed, self._caller.session.changed_paths = self._caller.session.changed_paths, {}
        names = [self._caller.roots.name_of(path) for path in changed if path in self._caller.roots]
        floor = self.room // 3
        for caution in dict.fromkeys([*cautions, *([messages.lines_lost(names)] if names else [])]):
            if self.room > floor:
                self.say(f"[{caution.code}] {caution.message}")
                self.warnings.append(caution)

    def warn_of_encoding(self, file: File) -> None:
        self.warn([] if file.document.text.is_utf8 else [messages.not_utf8(file.name)])

    def result(self, **details: object) -> Result:
        return {"text": self.text(), "details": {**details, "warnings": [w._asdict() for w in self.warnings]}}


@asynccontextmanager
async def opened(
    caller: Caller, paths: Iterable[str], numbered: bool = False, encoding: str | None = None
) -> AsyncIterator[dict[str, File]]:
    """The files, locked and up to date. A refusal that leaves the block gets its rows."""
    paths = list(dict.fromkeys(paths))
    async with caller.workspace.locked(paths, caller.session.name):
        files = {path: await _look_or_explain(caller, path, encoding) for path in paths}
        try:
            yield files
        except Refusal as refusal:
            if not refusal.excerpts:
                raise
            page = Page(caller.session.name, _refusal_budget(caller), numbered)
            page.say(refusal.message, share=0.6)
            if missing := page.excerpts(refusal.excerpts, files):
                page.close(messages.rows_remain(missing))
            elif page.long_lines:
                page.close(messages.LONG_LINE_UNSEEN)
            for excerpt in refusal.excerpts:
                caller.session.changed_paths.pop(excerpt.path, None)
            text = messages.fitted_to_rows(page.text(), numbered, not missing and not page.long_lines)
            raise Refusal(refusal.code, text) from None


def refusal_text(refusal: Refusal, caller: Caller, call: object) -> str:
    """The whole message. The third identical refusal of one call in a row says that it is futile."""
    message = refusal.message.encode(errors="replace")[: _refusal_budget(caller)].decode(errors="ignore")
    text = opening(refusal.code) + "\n".join(message.split("\n")[: MAX_LINES - 1])
    # A refusal that served new rows has another text, so it starts a new count.
    key, (last_key, count) = hash((repr(call), text)), caller.session.last_refusal
    caller.session.last_refusal = key, count + 1 if key == last_key else 1
    return f"{text}\n{messages.REPEATING_CANNOT_WORK}" if key == last_key and count >= 2 else text


def snapshot_id(document: Document) -> str:
    return document.state.fingerprint


async def _look_or_explain(caller: Caller, path: str, encoding: str | None) -> File:
    """A file that cannot be loaded refuses only when used, so that a batch can name all its bad edits."""
    try:
        return await look(caller.workspace, path, caller.roots, encoding)
    except Refusal as obstacle:
        name = caller.roots.name_of(path)
        return File(path, name, new_document(Text(b"")), b"", obstacle=obstacle, is_loaded=False)


def _refusal_budget(caller: Caller) -> int:
    return min(caller.budget, REFUSAL_BYTES) - REFUSAL_FRAME_BYTES
