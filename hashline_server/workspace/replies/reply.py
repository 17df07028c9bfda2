"""Results and refusals, as the caller gets them."""

from collections.abc import Iterable, Sequence

from hashline_server.core import messages
from hashline_server.core.identity.document import Document
from hashline_server.core.planning.file import File
from hashline_server.core.render.page import MAX_PAGE_LINES, Page, printable
from hashline_server.protocol.refusal import Refusal, completed
from hashline_server.protocol.results import WarningDetails
from hashline_server.workspace.editors.buffer import BufferState
from hashline_server.workspace.state import Caller

REFUSAL_BYTES = 9_000
# For the code before a refusal's message, and the advice after a repeated one.
REFUSAL_FRAME_BYTES = 160


class Reply(Page):
    """A page for one call's result, which also collects its warnings."""

    def __init__(self, caller: Caller, numbered: bool = False) -> None:
        super().__init__(caller.session.name, caller.budget, numbered)
        self.warnings: list[WarningDetails] = []
        self._caller = caller

    def warn(self, cautions: Iterable[messages.Caution] = ()) -> None:
        """Adds these warnings, and one for the lines that the session has lost to others since its last result.

        Warnings stop once they have used two thirds of the room.
        """
        changed, self._caller.session.changed_paths = self._caller.session.changed_paths, {}
        roots = self._caller.roots
        names = {
            roots.name_of(path): changers(self._caller, path, version)
            for path, version in changed.items()
            if path in roots
        }
        floor = self.room // 3
        if names:
            cautions = [*cautions, messages.lines_lost(names)]
        for caution in dict.fromkeys(cautions):
            if self.room > floor:
                self.say(f"[{caution.code}] {caution.message}")
                self.warnings.append(caution.details())

    def name_instructions(self, paths: Sequence[str]) -> None:
        """Names the instruction files that the host would have loaded, had its own tools touched these files."""
        caller = self._caller
        if files := caller.session.instructions.touch(paths, caller.guard.host_rules.instructions_for):
            self.warn([messages.instructions_apply([printable(caller.roots.name_of(file)) for file in files])])

    def warn_of(self, file: File) -> None:
        """Adds the warnings for a reader of this file: recovered copies, invalid UTF-8, or a buffer in conflict."""
        workspace = self._caller.workspace
        cautions = workspace.recovery.kept.take_warning(file.path)
        if not file.document.text.is_utf8:
            cautions.append(messages.not_utf8(file.name))
        if any(buffer.state is BufferState.CONFLICT for buffer in workspace.buffers.of(file.path)):
            cautions.append(messages.unsaved_and_changed(file.name, file.in_buffer))
        self.warn(cautions)


def refusal_text(refusal: Refusal, caller: Caller, call: object) -> str:
    """Returns a refusal's whole message, within the budget.

    From the third identical refusal of one call in a row, it adds that repeating the call cannot work.
    """
    message = refusal.message.encode(errors="replace")[: refusal_budget(caller)].decode(errors="ignore")
    text = completed(refusal.code, "\n".join(message.split("\n")[: MAX_PAGE_LINES - 1]), caller.call.changes_files)
    # A refusal that served new rows has another text, so it starts a new count.
    key, (last_key, count) = hash((repr(call), text)), caller.session.last_refusal
    caller.session.last_refusal = key, count + 1 if key == last_key else 1
    return f"{text}\n{messages.REPEATING_CANNOT_WORK}" if key == last_key and count >= 2 else text


def changers(caller: Caller, path: str, since_version: int) -> list[str]:
    """Returns who else has changed a file since that version, the latest first."""
    cached = caller.workspace.documents.peek(path)
    return cached.changers_since(since_version, caller.session.name) if cached else []


def snapshot_id(document: Document) -> str:
    return document.state.fingerprint


def refusal_budget(caller: Caller) -> int:
    return min(caller.budget, REFUSAL_BYTES) - REFUSAL_FRAME_BYTES
