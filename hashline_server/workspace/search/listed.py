"""The files of a folder or glob, gathered for a listing. Only what is shown is checked for being a secret."""

from dataclasses import dataclass
from itertools import islice

from hashline_server.core.render.listing import ListedFolder, listing
from hashline_server.workspace.search.scope import Scope
from hashline_server.workspace.state import Caller
from hashline_server.workspace.workers import paced

MAX_IN_DETAILS = 10_000
BYTES_PER_FILE = 40


@dataclass
class Listed:
    """The files of a listing, by folder. `is_empty` says that there is nothing to show or to note."""

    scope: Scope
    folders: list[ListedFolder]
    is_empty: bool
    files_for_details: list[str]

    def text(self, room: int) -> str:
        """Returns the listing, fitted into `room` bytes."""
        note = self.scope.unreachable_note() or ""
        return "\n".join(filter(None, [listing(self.folders, room - len(note.encode()), self.scope.may_show), note]))

    def likely_size(self) -> int:
        """Estimates the bytes that the whole listing would take."""
        files = sum(len(folder.paths) for folder in self.folders)
        return files * BYTES_PER_FILE + len(self.scope.unreachable_note() or "")


async def listed(caller: Caller, scope: Scope) -> Listed:
    """Walks a scope, and groups its files by folder."""
    by_folder: dict[str, set[str]] = {}
    async for path in paced(await scope.walked()):
        by_folder.setdefault(path.rpartition("/")[0], set()).add(path)
    folders = []
    async for folder in paced(sorted(by_folder)):
        paths = sorted(by_folder[folder])
        folders.append(ListedFolder(caller.roots.name_of(paths[0]).split("/")[:-1], paths))
    paths = [path for folder in folders for path in folder.paths]
    in_details = islice(filter(scope.may_show, paths), MAX_IN_DETAILS if caller.output.has_details else 0)
    files_for_details = sorted([path async for path in paced(in_details)])
    is_empty = not any(map(scope.may_show, paths)) and not scope.unreachable_note()
    return Listed(scope, folders, is_empty, files_for_details)
