"""The sum of some entries: each file as it would be without them, and as it is with them."""

from collections.abc import Iterable, Iterator, Mapping
from functools import reduce
from itertools import accumulate, dropwhile
from typing import NamedTuple

from hashline_server.core.authorship.snapshots import Snapshot
from hashline_server.core.history.past import Part, Past
from hashline_server.core.history.rewinding import Rewind, Step
from hashline_server.core.history.undo import Leniency, Undoing
from hashline_server.core.planning.file import File


class Net(NamedTuple):
    """The file without the entries, at `old_path`, and with them. `steps` are the undos between, oldest entry first."""

    old_path: str
    path: str
    before: Snapshot
    after: Snapshot
    steps: list[Step]
    now: Snapshot  # With what others have done since.

    def versions(self) -> Iterator[Snapshot]:
        return accumulate(self.steps, _redone, initial=self.before)

    def written_lines(self) -> set[bytes]:
        """Also those that the entries have since removed again."""
        return {line for step in self.steps for hunk in step.redo or [] for line in hunk.lines}


def net_changes(
    files: Mapping[str, File], past: Past, parts: list[Part], as_then: bool
) -> tuple[list[Net], list[Part]]:
    """Also gives the parts that could not be told from others' work.

    Where someone has since changed their lines, or with `as_then`, the file is taken as it was after the last of them.
    """
    own = set(parts)
    rewind, blocked = _without(files, past, parts)
    if dated := parts if as_then else blocked:
        lasts = set(map(past.last_of_its_file(parts).__getitem__, dated))
        rewind, blocked = _without(files, past, {*parts, *(later for last in lasts for later in past.after(last))})
    nets = []
    for track in [*rewind.tracks.values(), *rewind.displaced]:
        undos = dropwhile(lambda each: each[0].part not in own, track.steps)
        if track.first and (steps := [step for _, step in undos][::-1]):
            before, is_latest = Snapshot.of_file(track.file), len(steps) == len(track.steps)
            after = Snapshot.of_file(track.first.file) if is_latest else reduce(_redone, steps, before)
            nets.append(Net(track.file.path, steps[-1].path, before, after, steps, Snapshot.of_file(track.origin)))
    return sorted(nets, key=lambda net: net.path), [part for part in blocked if part in own]


def _redone(version: Snapshot, step: Step) -> Snapshot:
    if step.redo is None:
        return Snapshot.of_bytes(step.raw)
    if not version.text:
        return version
    text = version.text.splice(step.redo)
    return Snapshot(version.encoding.to_bytes(text.data), text, version.encoding)


def _without(files: Mapping[str, File], past: Past, parts: Iterable[Part]) -> tuple[Rewind, list[Part]]:
    rewind = Rewind(files)
    undoings = [Undoing(part, past, Leniency.ALL) for part in sorted(parts, key=lambda part: -part.order)]
    rewind.take_back(undoings)
    return rewind, [undoing.part for undoing in undoings if undoing.was_blocked]
