"""Finds what an undo must leave in place, since taking it away could lose something that the history lacks."""

from collections.abc import Collection, Container, Iterable
from typing import NamedTuple

from hashline_server.core import messages
from hashline_server.core.planning.file import Form
from hashline_server.core.planning.plan import FileChange
from hashline_server.core.weave.model import Act, Weave


class Losses(NamedTuple):
    """Says what an undo's entries have removed or shortened that does not come back."""

    made_good: Container[int] = ()  # The entries of which the undo puts back even what was not kept.
    entries: Collection[int] = ()  # Those whose loss stays.
    reach: float = 0  # A command whose entry has at most this id may have made the last copy of something lost.


def spared_remains(weave: Weave, acts: Iterable[Act], losses: Losses) -> bool:
    """Tells whether taking these acts back would delete a file such as the `data.gz` of a `data` too large to keep."""

    def may_be_remains(act: Act) -> bool:
        change, maker = act.step.change, act.step.maker
        if change.may_be_remains and maker.entry not in losses.made_good:
            return True
        makes_file = change.after.form is Form.FILE and not change.before.exists
        return makes_file and maker.kind == "shell" and maker.entry <= losses.reach

    return weave.version.exists and any(act.hunk.has_content for act in filter(may_be_remains, acts))


def less_occupied_folders(changes: list[FileChange]) -> tuple[list[FileChange], list[str]]:
    """Gives the changes that remove no folder in which something stays, and the names of such folders.

    Raises Refusal if a file is to take the place of one.
    """
    leaving = {change.file.path for change in changes if change.raw is None or change.destination}
    arrivals = [change.final.path for change in changes if change.raw is not None and not change.final.exists]
    receiving = {path[:at] for path in arrivals for at, sign in enumerate(path) if sign == "/"}
    folders = [change for change in changes if change.file.exists and change.file.form is Form.FOLDER]
    staying: dict[str, str] = {}
    for change in sorted(folders, key=lambda change: change.file.path, reverse=True):  # The innermost first.
        folder = change.file
        others = [name for name in folder.names if f"{folder.path}/{name}" not in leaving]
        if change.raw is None and (others or folder.path in receiving):
            leaving.remove(folder.path)
            staying[folder.path] = folder.name
        elif change.form is not Form.FOLDER and others:
            raise messages.folder_in_the_way(folder.name, others)
    return [change for change in changes if change.file.path not in staying], sorted(staying.values())
