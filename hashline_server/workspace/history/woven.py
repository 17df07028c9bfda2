"""Opens a file together with its weave."""

from collections.abc import AsyncIterator, Container, Mapping, Sequence
from contextlib import asynccontextmanager
from typing import NamedTuple

from hashline_server.core import messages
from hashline_server.core.history.names import FileId, NameHistory, NamePeriod
from hashline_server.core.planning.file import File, Form
from hashline_server.core.text.text import fingerprint_of
from hashline_server.core.weave.change import FileState
from hashline_server.core.weave.model import Weave
from hashline_server.workspace.chronicle.judging import judge_layout
from hashline_server.workspace.chronicle.renames import similarity_of
from hashline_server.workspace.history.entries import is_readable
from hashline_server.workspace.looks.noticing import snapshot_of
from hashline_server.workspace.replies.opening import opened
from hashline_server.workspace.state import Caller
from hashline_server.workspace.weaves.views import Views

WORK_PER_ACT = 5000


class Known(NamedTuple):
    """A file of the history, with the names that it has had, latest first."""

    id: FileId
    spans: tuple[NamePeriod, ...]
    earlier_holders: tuple[str | None, ...]  # For each name, what the file that had it before is called now.
    displacer: str | None  # The old name of a file that has taken this one's.

    @classmethod
    def of(cls, names: NameHistory, file: FileId) -> "Known":
        spans = tuple(names.spans_of(file))
        holders = tuple(holder and holder.path for holder in map(names.earlier_holder, spans))
        return cls(file, spans, holders, names.displacer_of(file))

    @property
    def path(self) -> str:
        return self.id.path

    @property
    def paths(self) -> list[str]:
        return list(dict.fromkeys(span.path for span in self.spans))

    @property
    def paths_in_git(self) -> list[str]:
        """Gives those that `names_in` and `Woven.name_in` ask about."""
        return [*self.paths, *filter(None, (*self.earlier_holders, self.displacer))]

    def names_in(self, tree: Container[str]) -> list[str]:
        """Gives those under which a commit or the index may have it. A name is its earlier holder's until that goes."""
        names = zip(self.spans, self.earlier_holders, strict=True)
        return [span.path for span, holder in names if span.path in tree and (not holder or holder in tree)]


class Woven(NamedTuple):
    """An open file with its weave."""

    known: Known
    file: File
    views: Views

    @property
    def weave(self) -> Weave:
        return self.views.weave

    @property
    def size(self) -> int:
        """Gives the weight of a view of it, for `work`."""
        return len(self.file.raw or b"") + WORK_PER_ACT * len(self.weave.acts)

    def name_in(self, tree: Container[str], texts: Mapping[str, bytes]) -> str | None:
        """Gives the name under which a commit or the index has it. `texts` are those of `known.names_in(tree)`.

        Where files have taken each other's names, only the text tells whose a name is.
        """
        known, names = self.known, self.known.names_in(tree)
        is_displaced = known.displacer is not None and known.displacer not in tree
        if (len(names) > 1 or is_displaced) and names and not self._has_had(texts[names[0]]):
            names = [name for name in names if not (is_displaced and name == known.path)]
            own = b"".join(self.weave.lines)
            names.sort(key=lambda name: -similarity_of(texts[name], own))
        return next(iter(names), None)

    def _has_had(self, raw: bytes) -> bool:
        return fingerprint_of(raw) in self.weave.versions


def file_now_at(caller: Caller, path: str) -> Known:
    return Known.of(caller.workspace.store.changes.names(), FileId(path))


@asynccontextmanager
async def woven(caller: Caller, known: Known) -> AsyncIterator[Woven]:
    """Gives the file, locked and up to date. Raises Refusal if it may not be read, or nobody knows what it holds."""
    for path in known.paths:
        if not is_readable(caller, path):
            raise messages.no_access(caller.roots.name_of(path), "may not be read")
    async with opened(caller, [known.path]) as files:
        [result] = await woven_of(caller, [known], files)
        yield result


async def woven_of(caller: Caller, wanted: Sequence[Known], files: Mapping[str, File]) -> list[Woven]:
    """The files must be open. Raises Refusal if nobody knows what one holds."""
    workspace, found = caller.workspace, []
    await judge_layout(workspace.chronicle, workspace.grammars, {path for known in wanted for path in known.paths})
    for known in wanted:
        file, cached = files[known.path], workspace.documents.peek(known.path)
        file.require_known()
        now, raw = (FileState.of_file(file), file.raw) if known.id.is_current else (FileState(), None)
        if known.id.is_current and not file.is_loaded and file.form is Form.FILE:
            now, raw = FileState(Form.FILE, "too large to load", line_count=1), None
        earlier = [snapshot_of(cached.copy)] if cached and file.in_buffer else []
        found.append(Woven(known, file, await workspace.weaves.of(known.spans, now, raw, earlier)))
    return found
