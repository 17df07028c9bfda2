"""The folders that one connection may reach, and the names of files in them."""

from hashline_server.system.files.repositories import Repositories, are_one_repository
from hashline_server.system.files.spelling import real_path

# The folder that every path is under. It stands for "no limit" wherever a folder would narrow a choice of files.
EVERYWHERE = "/"


class Roots:
    """The folders that a connection may reach, and its working folder. `path in roots` takes a real path."""

    def __init__(self, folders: list[str], cwd: str | None) -> None:
        self.folders = list(dict.fromkeys(map(real_path, folders)))
        self.cwd = real_path(cwd) if cwd else next(iter(self.folders), "/")
        self._prefixes = tuple(folder.rstrip("/") + "/" for folder in self.folders)

    def __contains__(self, path: str) -> bool:
        return f"{path}/".startswith(self._prefixes)

    def for_agent_in(self, folder: str) -> "Roots":
        """Returns these roots with `folder` as the working folder.

        Another worktree of a root's repository becomes a root too.
        """
        repositories = Repositories()
        worktree = repositories.worktree_of(real_path(folder))
        ours = filter(None, map(repositories.worktree_of, self.folders))
        if worktree and any(worktree != each and are_one_repository(worktree, each) for each in ours):
            return Roots([worktree, *self.folders], folder)
        return Roots(self.folders, folder)

    def name_of(self, real: str) -> str:
        """Returns a real path as replies write it: relative if it is in the working folder, and otherwise absolute."""
        if not is_under(real, self.cwd):
            return real
        name = _relative(real, self.cwd)
        return f"./{name}" if name.startswith(("~/", "file:/")) else name

    def name_in_root(self, real: str) -> str:
        """Returns a real path relative to the first root that holds it, as a patch writes it."""
        return _relative(real, next(folder for folder in [*self.folders, EVERYWHERE] if is_under(real, folder)))


def is_under(path: str, folder: str) -> bool:
    """Tells whether a path is this folder or lies below it."""
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def _relative(path: str, folder: str) -> str:
    return path[len(folder) :].lstrip("/") or "."
