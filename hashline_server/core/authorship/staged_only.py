"""Finds lines that only git's index has, and that would be lost when staged work removes or replaces their file."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from hashline_server.core import messages
from hashline_server.core.authorship.holding import Holding
from hashline_server.core.authorship.snapshots import Snapshot
from hashline_server.core.render.page import printable
from hashline_server.core.weave.change import bodies_of
from hashline_server.core.weave.model import Act, Aspect
from hashline_server.core.weave.work import as_it_stands


class IndexedFile(Protocol):
    @property
    def raw(self) -> bytes: ...

    @property
    def is_link(self) -> bool: ...


def lost_with_file(
    acts: Sequence[Act], path: str | None, old: Mapping[str, IndexedFile], new: Mapping[str, IndexedFile | None]
) -> set[bytes]:
    """Gives the lines that the index loses with a whole file, and that these acts have neither written nor removed.

    The index has the file at `path`. `new` is what changes in it.
    """
    wholes = [act.hunk.step.change for act in acts if act.hunk.aspect is Aspect.WHOLE]
    if not (wholes and path and path in new):
        return set()
    encoding = wholes[0].before.encoding

    def snapshot_of(file: IndexedFile | None) -> Snapshot:
        named = None if encoding.bom else encoding.name
        return Snapshot.of_blob(file.raw, file.is_link, named) if file else Snapshot(None)

    staged = snapshot_of(old[path])
    if any(staged.version.fingerprint in (each.before.fingerprint, each.after.fingerprint) for each in wholes):
        return set()
    lost = _bodies_in(staged)
    for name in {path, *(act.step.change.path for act in acts)}:
        lost -= _bodies_in(snapshot_of(new.get(name)))
    for hunk in as_it_stands(act.hunk for act in acts):
        lost.difference_update(*(bodies_of(run.gone.lines) for run in (*hunk.written, *hunk.removed) if run.gone))
    return lost


def require_in_head(lines: set[bytes], in_head: Holding | None, name: str) -> None:
    """Raises Refusal unless HEAD's text of the file has all of these lines."""
    if lines.difference(bodies_of(in_head.lines if in_head else [])):
        raise messages.CannotStage(printable(name), messages.ONLY_STAGED)


def _bodies_in(file: Snapshot) -> set[bytes]:
    return set(bodies_of(file.version.lines_in(file.raw)))
