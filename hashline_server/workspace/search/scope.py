"""The files that a search, a listing or a glob takes in: those that are neither ignored nor secret.

A file that git tracks is in, though a pattern ignores it. So is all of a folder that was named and is all ignored.
"""

import os
from collections import deque
from collections.abc import Sequence
from contextlib import aclosing
from itertools import islice

from hashline_server.core import messages
from hashline_server.core.render.page import printable
from hashline_server.protocol.refusal import Refusal
from hashline_server.system.files import path_info
from hashline_server.system.files.repositories import VERSION_CONTROL_FOLDERS
from hashline_server.system.files.symlinks import names_through
from hashline_server.system.git import Git
from hashline_server.system.ripgrep import FileWalk, Hit, Query, Ripgrep
from hashline_server.workspace.access.roots import Roots, is_under
from hashline_server.workspace.files.disk_copies import near_names, refusal_for
from hashline_server.workspace.search.globs import Glob, ambiguous_parts, folder_of
from hashline_server.workspace.state import Caller
from hashline_server.workspace.workers import paced

MAX_TRACKED_THOUGH_IGNORED = 5000
MAX_ENTRIES_EXPLAINED = 1000
ANY_NAME = "\x01"  # A file of this name is ignored only if all in its folder are.


class Scope:
    """The files under some paths that match a glob. With no paths it is the working folder, unless the glob leads out.

    Make one with `Scope.of`. Files that no call can open, as their names are not UTF-8, are never among those that it
    gives. It notes the ones that it has met, for `unreachable_note`.
    """

    @classmethod
    async def of(cls, caller: Caller, sent_paths: Sequence[str], glob: str | None = None) -> "Scope":
        """Makes the scope of these paths and this glob.

        Raises Refusal if no path exists, if one may not be read, or if the glob is not valid.
        """
        scope = cls(caller, sent_paths or _starts_of(glob or "", caller.roots))
        if glob:
            await scope._narrow_to(glob)
        return scope

    def __init__(self, caller: Caller, sent_paths: Sequence[str]) -> None:
        self._caller, self.ripgrep = caller, Ripgrep(caller.environment.program("rg"))
        self.missing: list[Refusal] = []
        self._links: dict[str, str] = {}  # Where each path that was sent leads, if that is elsewhere.
        if not (targets := list(dict.fromkeys(filter(None, map(self._existing, sent_paths))))):
            raise self.missing[0]
        self._folders = list(filter(path_info.is_folder, targets))
        self._named_files = [target for target in targets if target not in self._folders]
        self._glob: Glob | None = None
        self._takes_ignored = False
        self._unreachable: set[str] = set()

    async def walked(self, may_widen: bool = True) -> list[str]:
        """Returns the files in no order, secrets included: the caller must check each with `may_show`.

        With `may_widen`, ignored files are taken in if there are no others.
        """
        found = [path for walk in await self._walks() for path in await self.ripgrep.files(walk)]
        if not found and may_widen and await self.widen():
            return await self.walked()
        found += self._named_files
        if self._glob:
            found = [path async for path in paced(found) if path in self._glob]
        return [path for path in found if path.isascii() or self._can_open(path)]

    async def files(self, may_widen: bool = True, most: int | None = None) -> list[str]:
        """Returns the files that may be shown, sorted, and no more than `most`."""
        taken = islice(filter(self.may_show, sorted(set(await self.walked(may_widen)))), most)
        return [path async for path in paced(taken)]

    async def hits(self, query: Query, limit: int) -> dict[str, list[Hit]]:
        """Returns up to `limit` matching lines on the disk, by file.

        Each file of `not_as_on_disk` is there too, with no lines, for the caller to search.
        """
        found: dict[str, dict[Hit, None]] = {}
        ours = await self.not_as_on_disk()

        def takes_hits_of(path: str) -> bool:
            return path not in ours and self._takes(path) and not self._caller.access.is_key(path)

        for walk in await self._walks():
            async with aclosing(self.ripgrep.hits(query, walk, limit)) as hits:
                async for path, hit in hits:
                    if path in found or takes_hits_of(path):
                        found.setdefault(path, {})[hit] = None
                        if (limit := limit - 1) <= 0:
                            break
            if limit <= 0:
                break
        return {path: [] for path in ours} | {path: list(hits) for path, hits in found.items()}

    async def files_with(self, query: Query) -> list[str]:
        """Returns the files that have a match on the disk, sorted."""
        found = {path for walk in await self._walks() for path in await self.ripgrep.files(walk, query)}
        return [path async for path in paced(sorted(found)) if self._takes(path)]

    async def counts(self, query: Query) -> dict[str, int]:
        """Returns the number of matching lines in each file on the disk that has any."""
        found = {
            path: count
            for walk in await self._walks()
            for path, count in (await self.ripgrep.counts(query, walk)).items()
        }
        return {path: found[path] async for path in paced(sorted(found)) if self._takes(path)}

    async def not_as_on_disk(self) -> set[str]:
        """Returns the files that ripgrep cannot be trusted with, and those that were named one by one.

        The first kind may have unsaved typing, lines that end in CR, or an encoding that a caller has named.
        """
        workspace = self._caller.workspace
        typed_in = workspace.buffers.paths_that_may_be_unsaved()
        paths = {*typed_in, *workspace.documents.with_lone_cr, *workspace.store.journals.paths_with_named_encoding()}
        inside = {path for path in paths if self._is_inside(path) and self._takes(path)}
        if ignored := {path for path in inside if not self._takes_ignored and self._is_ignored_below_its_folder(path)}:
            inside -= ignored.difference(await self._tracked_though_ignored())
        return inside.union(self._named_files)

    def may_show(self, path: str) -> bool:
        """Tells whether a file is no secret, under its real path or through a link that the caller sent."""
        return not any(map(self._caller.guard.secret_rule, names_through(self._links, path)))

    def unreachable_note(self) -> str | None:
        """Returns a line that names the files which were left out because no call can open them, if there were any."""
        paths = filter(self.may_show, sorted(self._unreachable))
        names = [os.fsencode(self._caller.roots.name_of(path)).decode(errors="backslashreplace") for path in paths]
        return messages.out_of_reach(list(map(printable, names))) if names else None

    async def widen(self) -> bool:
        """Takes in ignored files too, if there are no others. Tells whether it did."""
        if self._takes_ignored or not self._folders:
            return False
        for folder in self._folders:
            if await self.ripgrep.has_files(FileWalk([folder], self._is_in_repository(folder))):
                return False
        self._takes_ignored = True
        return True

    async def left_out(self) -> list[str]:
        """Returns the names of the ignored and secret files and folders, the nearest to the top first."""
        guard, names, folders, walked = self._caller.guard, [], deque(self._folders), 0
        while folders and walked < MAX_ENTRIES_EXPLAINED:
            entries = sorted(path_info.entries_in(folders.popleft()), key=lambda entry: entry.name)
            async for entry in paced(entries[:MAX_ENTRIES_EXPLAINED]):
                walked += 1
                is_folder = entry.is_dir(follow_symlinks=False)
                is_wanted = is_folder or self._glob is None or entry.path in self._glob
                if entry.name in VERSION_CONTROL_FOLDERS or not is_wanted:
                    continue
                probe = f"{entry.path}/{ANY_NAME}" if is_folder else entry.path
                if guard.secret_rule(entry.path) or (not self._takes_ignored and guard.is_ignored_by_git(probe)):
                    names.append(self._caller.roots.name_of(entry.path) + ("/" if is_folder else ""))
                elif is_folder:
                    folders.append(entry.path)
        return names

    async def _narrow_to(self, glob: str) -> None:
        """Keeps only the files that match the glob from now on."""
        searched = list(dict.fromkeys([*self._folders, *map(os.path.dirname, self._named_files)]))
        other_bases = [self._caller.roots.cwd, *self._caller.roots.folders]
        names = await self._names_like(glob, [*searched, *other_bases])
        self._glob = Glob(glob, searched, other_bases, names)

    async def _names_like(self, glob: str, bases: list[str]) -> set[str]:
        """Returns the existing names that may give a part of the glob its meaning, such as `[slug]`."""
        if not (ambiguous := ambiguous_parts(glob)):
            return set()
        parts = glob.removeprefix("!").split("/")
        # The path that it spells out is looked at first. That finds an ignored folder too, and mostly spares the walk.
        names = set()
        for count, part in enumerate(parts, 1):
            paths = (os.path.join(base, "/".join(parts[:count])) for base in bases)
            if part in ambiguous and any(map(path_info.is_taken, paths)):
                names.add(part)
        if names != ambiguous:
            walked = [path for walk in await self._walks() for path in await self.ripgrep.files(walk)]
            odd_paths = (path for path in walked + self._named_files if "[" in path or "{" in path)
            names.update(name for path in odd_paths for name in path.split("/") if "[" in name or "{" in name)
        return names

    async def _walks(self) -> list[FileWalk]:
        """Returns the runs of ripgrep that cover the scope: one for folders in repositories, one for the rest."""
        names = self._glob.file_names if self._glob else []
        walks = []
        for is_in_repository in (True, False):
            targets = [folder for folder in self._folders if self._is_in_repository(folder) == is_in_repository]
            follows_gitignore = is_in_repository and not self._takes_ignored
            if targets and follows_gitignore:
                tracked = [path for path in await self._tracked_though_ignored() if self._is_inside(path)]
                targets += [path for path in tracked if path_info.is_file(path) and not path_info.is_symlink(path)]
            if targets:
                walks.append(FileWalk(targets, is_in_repository, names, self._takes_ignored))
        return walks

    async def _tracked_though_ignored(self) -> list[str]:
        """Returns the files that git tracks although a pattern ignores them, which ripgrep would pass over."""
        if not (git := self._caller.environment.program("git")):
            return []
        worktrees = set(filter(None, map(self._caller.guard.worktree_of, self._folders)))
        found = [path for worktree in worktrees for path in await Git(git, worktree).tracked_though_ignored()]
        return found[:MAX_TRACKED_THOUGH_IGNORED]

    def _existing(self, sent: str) -> str | None:
        """Returns the real path of one that was sent, or else notes it in `missing`. An open buffer counts too."""
        caller = self._caller
        path = caller.access.to_read(sent)
        if (written := caller.access.as_written(sent)) != path:
            self._links[written] = path
        try:
            if caller.workspace.disk.status(path) is None and not caller.workspace.buffers.of(path):
                self.missing.append(messages.not_found(sent, near_names(caller.workspace.disk, caller.roots, path)))
                return None
        except OSError as error:
            raise refusal_for(error, sent) from error
        return path

    def _takes(self, path: str) -> bool:
        """Tells whether a file that was found belongs in a result."""
        fits_glob = self._glob is None or path in self._glob
        return fits_glob and self.may_show(path) and self._can_open(path)

    def _can_open(self, path: str) -> bool:
        """Tells whether a call could open this file, and notes it for `unreachable_note` if not."""
        try:
            self._caller.access.require_within(path, path)
        except Refusal:
            self._unreachable.add(path)
            return False
        return True

    def _is_inside(self, path: str) -> bool:
        return any(is_under(path, folder) for folder in self._folders)

    def _is_ignored_below_its_folder(self, path: str) -> bool:
        """Tells whether git ignores a file, other than by ignoring all of a folder that the caller named."""
        guard = self._caller.guard
        return guard.is_ignored_by_git(path) and not any(
            is_under(path, f) and guard.is_ignored_by_git(f"{f}/{ANY_NAME}") for f in self._folders
        )

    def _is_in_repository(self, folder: str) -> bool:
        return self._caller.guard.worktree_of(folder) is not None


def _starts_of(glob: str, roots: Roots) -> list[str]:
    """Returns the folders to search for a glob: the working folder, or else the roots that the glob leads into.

    They are whole roots and not the glob's own folder, since an ignored folder is searched if it is named.
    """
    folder = os.path.normpath(os.path.join(roots.cwd, folder_of(glob)))
    if is_under(folder, roots.cwd):
        return ["."]
    return [root for root in roots.folders if is_under(root, folder) or is_under(folder, root)] or ["."]
