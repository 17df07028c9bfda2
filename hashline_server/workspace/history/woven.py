"""Opens a file together with its weave."""

from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from typing import NamedTuple

from hashline_server.core import messages
from hashline_server.core.authorship.owners import owners_of
from hashline_server.core.history.names import FileId, NameHistory, NamePeriod
from hashline_server.core.planning.file import File, Form
from hashline_server.core.weave.change import FileState
from hashline_server.core.weave.model import Weave
from hashline_server.protocol.refusal import Refusal
from hashline_server.workspace.chronicle.judging import judge_layout
from hashline_server.workspace.history.entries import is_readable
from hashline_server.workspace.looks.noticing import snapshot_of
from hashline_server.workspace.replies.opening import opened
from hashline_server.workspace.state import Caller
from hashline_server.workspace.weaves.views import Views
from hashline_server.workspace.workers import paced

WORK_PER_ACT = 5000


class Known(NamedTuple):
    """A file of the history, with the names that it has had, latest first."""

    id: FileId
    spans: tuple[NamePeriod, ...]
    namesakes: tuple["Known", ...] = ()  # The other files that may have had those names.

    @classmethod
    def of(cls, names: NameHistory, file: FileId) -> "Known":
        namesakes = tuple(cls(other, tuple(names.spans_of(other))) for other in names.namesakes_of(file))
        return cls(file, tuple(names.spans_of(file)), namesakes)

    @property
    def path(self) -> str:
        return self.id.path

    @property
    def paths(self) -> list[str]:
        return list(dict.fromkeys(span.path for span in self.spans))

    @property
    def paths_in_git(self) -> list[str]:
        """Gives the names that must be looked up in a commit or the index, to tell under which it has the file."""
        return list(dict.fromkeys(path for each in (self, *self.namesakes) for path in each.paths))


class Woven(NamedTuple):
    """An open file with its weave."""

    known: Known
    file: File
    views: Views
    namesakes: Mapping[Weave, Sequence[NamePeriod]]

    @property
    def weave(self) -> Weave:
        return self.views.weave

    @property
    def size(self) -> int:
        """Gives the weight of a view of it, for `work`."""
        return len(self.file.raw or b"") + WORK_PER_ACT * len(self.weave.acts)

    def owners_in(self, texts: Mapping[str, bytes]) -> dict[str, Weave]:
        """Gives the file under each name. `texts` are what a commit or the index has of `known.paths_in_git`."""
        # In one order, whichever of the files asks, so that all get the same answer.
        files = sorted([(self.weave, self.known.spans), *self.namesakes.items()], key=lambda file: file[1][0])
        return owners_of(texts, dict(files))

    def name_in(self, texts: Mapping[str, bytes]) -> str | None:
        """Gives the name under which a commit or the index has this file. `texts` are as for `owners_in`."""
        return next((name for name, weave in self.owners_in(texts).items() if weave is self.weave), None)


def file_now_at(caller: Caller, path: str) -> Known:
    """Gives the file that has this name now, with its earlier names."""
    return Known.of(caller.workspace.store.changes.names(), FileId(path))


@asynccontextmanager
async def woven(caller: Caller, known: Known) -> AsyncIterator[Woven]:
    """Gives the file, locked and up to date. Raises Refusal if it may not be read, or nobody knows what it holds."""
    for path in known.paths:
        if not is_readable(caller, path):
            raise messages.no_access(caller.roots.name_of(path), "may not be read")
    others = [other.path for other in known.namesakes if is_readable(caller, other.path)]
    async with opened(caller, [known.path, *others]) as files:
        [result] = await woven_of(caller, [known], files)
        yield result


async def woven_of(caller: Caller, wanted: Sequence[Known], files: Mapping[str, File]) -> list[Woven]:
    """Gives these open files with their weaves. Raises Refusal if nobody knows what one holds."""
    workspace, found = caller.workspace, []
    await judge_layout(workspace.chronicle, workspace.grammars, {path for known in wanted for path in known.paths})
    async for known in paced(wanted):
        namesakes = {}
        for other in known.namesakes:
            if other.path in files:
                with suppress(Refusal):
                    namesakes[(await _views_of(caller, other, files[other.path])).weave] = other.spans
        found.append(Woven(known, files[known.path], await _views_of(caller, known, files[known.path]), namesakes))
    return found


async def _views_of(caller: Caller, known: Known, file: File) -> Views:
    """Gives the weave of an open file, brought up to its present text, with the views that are cached for it."""
    cached = caller.workspace.documents.peek(known.path)
    file.require_known()
    now, raw = (FileState.of_file(file), file.raw) if known.id.is_current else (FileState(), None)
    if known.id.is_current and not file.is_loaded and file.form is Form.FILE:
        now, raw = FileState(Form.FILE, "too large to load", line_count=1), None
    earlier = [snapshot_of(cached.copy)] if cached and file.in_buffer else []
    return await caller.workspace.weaves.of(known.spans, now, raw, earlier)
