"""Finds the source files that may use a name although the server was not shown them, so that a reply can say so.

Files that git ignores are not opened in a server, since most of them are a build's output.
"""

from collections.abc import Collection
from typing import NamedTuple

from hashline_server.system.files import path_info
from hashline_server.system.ripgrep import FileWalk, Ripgrep
from hashline_server.workspace.servers.runner import Requester, Runner
from hashline_server.workspace.servers.users import query_for, walk_of
from hashline_server.workspace.workers import paced

PATHS_PER_SEARCH = 200  # They must fit on a command line.


class Unasked(NamedTuple):
    """The files that the server was not shown, as they are ignored, too large or protected.

    `lines` counts each file's lines that have the word. Protected files are not searched, since a count of matches
    would tell what they hold.
    """

    lines: dict[str, int]
    protected: set[str]


async def unasked_files(runner: Runner, asker: Requester, word: str, unsent: Collection[str]) -> Unasked:
    """Searches the project's ignored files, and the `unsent` ones, for the word. Raises Refusal if ripgrep fails."""
    ripgrep, guard = Ripgrep(asker.environment.program("rg")), asker.guard
    sources = runner.source_paths
    protected = {path async for path in paced(sources) if guard.secret_rule(path)}
    unlisted = set(sources).difference(await ripgrep.files(walk_of(runner, asker)))
    # ripgrep lists no symlinks either, and their targets count under their own names.
    ignored = {path async for path in paced(sorted(unlisted)) if not path_info.is_symlink(path)}
    paths, lines = sorted({*ignored, *unsent} - protected), dict[str, int]()
    for start in range(0, len(paths), PATHS_PER_SEARCH):
        walk = FileWalk(paths[start : start + PATHS_PER_SEARCH], is_in_repository=False)
        lines |= await ripgrep.counts(query_for([word]), walk)
    return Unasked({path: count for path, count in lines.items() if not guard.is_key_file(path)}, protected)
