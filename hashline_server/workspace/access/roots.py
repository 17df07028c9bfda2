"""A path as it was sent, to a permitted real path."""

import os
import re

from hashline_server.core import messages

# As any file system would take it: in any case, with code points that HFS+ ignores, or as NTFS shortens it.
GIT_FOLDER = re.compile(r"/(\.git|git~1)[. ]*(/|$)", re.IGNORECASE)
IGNORED_BY_HFS = re.compile("[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]")
UNDECODABLE = re.compile("[\ud800-\udfff]")


class Roots:
    """The folders that one connection may reach. Its methods raise Refusal for any other path."""

    def __init__(self, folders: list[str], cwd: str | None, store: str) -> None:
        self.folders = list(dict.fromkeys(map(os.path.realpath, folders)))
        self.cwd = os.path.realpath(cwd) if cwd else self.folders[0] if folders else "/"
        self._prefixes = tuple(folder.rstrip("/") + "/" for folder in self.folders)
        self._store = store

    def __contains__(self, path: str) -> bool:
        return f"{path}/".startswith(self._prefixes)

    def resolve(self, path: str) -> str:
        try:
            real = os.path.realpath(os.path.join(self.cwd, path), strict=True)
        except RecursionError:
            raise messages.impossible_path(path, "it leads through too many symlinks") from None
        except OSError as error:
            # At a symlink loop, the lenient form gives up and leaves the links that follow unresolved.
            real = os.path.realpath(os.path.join(self.cwd, path))
            if os.path.realpath(real) != real:
                raise messages.impossible_path(path, "it leads through a symlink loop") from error
        return self.permit(real, path)

    def permit(self, real: str, path: str) -> str:
        """For a path that is known to be real, and was sent as `path`."""
        if real not in self:
            raise messages.outside_root(path, self.folders)
        if UNDECODABLE.search(real):
            raise messages.no_access(path, "leads to a name that is not UTF-8")
        # Even closing the store's file would drop SQLite's locks on it.
        if real.startswith(self._store):
            raise messages.no_access(path, "is hashline's own store")
        return real

    def resolve_to_write(self, path: str) -> str:
        real = self.resolve(path)
        for spelling in (real, os.path.normpath(os.path.join(self.cwd, path))):
            if GIT_FOLDER.search(IGNORED_BY_HFS.sub("", spelling)):
                raise messages.no_access(path, "is inside .git, which only git may change")
        return real

    def resolve_to_unlink(self, path: str) -> str:
        """For a name that is deleted, renamed or taken, where going through a symlink would hit another file."""
        real = self.resolve_to_write(path)
        if os.path.islink(os.path.join(self.cwd, path)):
            raise messages.no_access(
                path, f"is a symlink to {self.name_of(real)}, and only files can be moved or deleted"
            )
        return real

    def name_of(self, real: str) -> str:
        """The shortest plain way to write a real path."""
        return _relative(real, self.cwd) if is_under(real, self.cwd) else real

    def name_in_root(self, real: str) -> str:
        return _relative(real, next(folder for folder in [*self.folders, "/"] if is_under(real, folder)))


def is_under(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def _relative(path: str, folder: str) -> str:
    return path[len(folder) :].lstrip("/") or "."
