"""Finds where a path was before a command moved it, by itself or with a folder above it."""

from hashline_server.core.history.unstored import Identity
from hashline_server.system.files.birth_time import born_at_ns
from hashline_server.system.files.repositories import folders_above
from hashline_server.system.files.tree import Stat, StatDifference


class MovedPaths:
    """The files and folders below `top` that these differences show to have moved.

    A file that takes another's place is not among them, since that is a change of the file that was there.
    """

    def __init__(self, top: str, differences: list[StatDifference]) -> None:
        self._top, self._old_paths = top, _moved_folders(top, differences) | _moved_files(differences)

    def old_path_of(self, path: str) -> str:
        """Gives the path that this one had before it moved, or else the path itself."""
        moved = filter(self._old_paths.__contains__, [path, *folders_above(path, self._top)] if self._old_paths else [])
        nearest = max(moved, key=len, default="")
        return self._old_paths[nearest] + path[len(nearest) :] if nearest else path


def _moved_files(differences: list[StatDifference]) -> dict[str, str]:
    """Gives the old path of each file or link that has moved to a path where no file was."""
    left = {
        identity_of(was): path
        for path, was, now, _ in differences
        if was and not was.is_folder and not (now and now.inode == was.inode)
    }
    arrived = ((path, now) for path, was, now, _ in differences if now and (not was or was.is_folder))
    return {path: old_path for path, now in arrived if (old_path := left.get(identity_of(now)))}


def identity_of(status: Stat) -> Identity:
    """Gives the part of a file's status that a move leaves as it is."""
    return Identity(status.inode, status.size, status.modified_at)


def _moved_folders(top: str, differences: list[StatDifference]) -> dict[str, str]:
    """Gives the old path of each folder that has moved."""
    old_folders = {was.inode: (path, was) for path, was, _, _ in differences if was and was.is_folder}
    # What comes along with its folder keeps its whole status, which no other kind of move leaves alone.
    old_statuses = {each.before for each in differences if each.before} if old_folders else set()
    carried = (each.path for each in differences if each.after in old_statuses)
    carriers = {folder for path in carried for folder in folders_above(path, top)}
    old_paths = {}
    for path, _, now, _ in differences:
        if now and now.is_folder and now.inode in old_folders:
            old_path, was = old_folders[now.inode]
            is_surely_the_same = path in carriers or now.modified_at == was.modified_at
            if old_path != path and (is_surely_the_same or not _was_made_after(path, was)):
                old_paths[path] = old_path
    return old_paths


def _was_made_after(folder: str, removed: Stat) -> bool:
    """Tells whether a folder is known to be a new one, which has only been given a removed one's inode.

    In doubt it is not, since a move that is missed would have ignored files stored and committed.
    """
    return (born_at_ns(folder) or 0) > removed.changed_at_ns
