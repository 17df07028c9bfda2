"""The files of a folder or glob, gathered for a listing. Only what is shown is checked for being a secret."""

from dataclasses import dataclass
from itertools import islice

from hashline_server.core.render.listing import Folder, listing
from hashline_server.workspace.finding.scope import Scope
from hashline_server.workspace.state import Caller
from hashline_server.workspace.workers import paced

MAX_IN_DETAILS = 10_000
BYTES_PER_FILE = 40


@dataclass
class Listed:
    """`first_files` is empty only if there is nothing to list."""

    scope: Scope
    folders: list[Folder]
    first_files: list[str]

    def text(self, room: int) -> str:
        return listing(self.folders, room, self.scope.takes)

    def likely_size(self) -> int:
        return sum(len(folder.paths) for folder in self.folders) * BYTES_PER_FILE


async def listed(caller: Caller, scope: Scope) -> Listed:
    by_folder: dict[str, set[str]] = {}
    async for path in paced(await scope.walked()):
        by_folder.setdefault(path.rpartition("/")[0], set()).add(path)
    folders = []
    async for folder in paced(sorted(by_folder)):
        paths = sorted(by_folder[folder])
        folders.append(Folder(caller.roots.name_of(paths[0]).split("/")[:-1], paths))
    taken = filter(scope.takes, (path for folder in folders for path in folder.paths))
    first_files = [path async for path in paced(islice(taken, MAX_IN_DETAILS if caller.output.has_details else 1))]
    return Listed(scope, folders, sorted(first_files))
