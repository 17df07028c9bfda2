"""The sum of some entries: each file as it would be without them, and as it is with them."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from hashline_server.core.authorship.snapshots import Snapshot
from hashline_server.core.history.past import Part, Past
from hashline_server.core.history.rewinding import Rewind
from hashline_server.core.history.undo import Leniency, Undoing
from hashline_server.core.planning.file import File


class Net(NamedTuple):
    """`versions` lead from the file without the entries, at `old_path`, to the file with them."""

    old_path: str
    path: str
    versions: list[Snapshot]


def net_changes(
    files: Mapping[str, File], past: Past, parts: list[Part], as_then: bool
) -> tuple[list[Net], list[Part]]:
    """Also gives the parts that could not be told from others' work.

    Where someone has since changed their lines, or with `as_then`, the file is taken as it was after the last of them.
    """
    own = set(parts)
    rewind, blocked = _without(files, past, parts)
    if dated := parts if as_then else blocked:
        lasts = {max([part, *own.intersection(past.after(part))], key=lambda each: each.order) for part in dated}
        rewind, blocked = _without(files, past, {*parts, *(later for last in lasts for later in past.after(last))})
    nets = []
    for track in [*rewind.tracks.values(), *rewind.displaced]:
        if states := [change.file for undoing, change in track.steps if undoing.part in own]:
            versions = [Snapshot.of_file(file) for file in [track.file, *reversed(states)]]
            if track.file.path != states[0].path or versions[0].raw != versions[-1].raw:
                nets.append(Net(track.file.path, states[0].path, versions))
    return sorted(nets, key=lambda net: net.path), [part for part in blocked if part in own]


def _without(files: Mapping[str, File], past: Past, parts: Iterable[Part]) -> tuple[Rewind, list[Part]]:
    rewind = Rewind(files)
    undoings = [Undoing(part, past, Leniency.ALL) for part in sorted(parts, key=lambda part: -part.order)]
    rewind.take_back(undoings)
    return rewind, [undoing.part for undoing in undoings if undoing.was_blocked]
