"""Finds where a path was before a command moved a folder above it."""

from hashline_server.system.files.repositories import folders_above
from hashline_server.system.files.tree import StatDifference


class MovedFolders:
    """The folders below `top` that these differences show to have moved."""

    def __init__(self, top: str, differences: list[StatDifference]) -> None:
        self._top, self._old_paths = top, dict[str, str]()
        old_folders = {was.inode: (path, was) for path, was, _, _ in differences if was and was.is_folder}
        # What comes along with its folder keeps its whole status, which no other kind of move leaves alone.
        old_statuses = {each.before for each in differences if each.before} if old_folders else set()
        carried = (each.path for each in differences if each.after in old_statuses)
        carriers = {folder for path in carried for folder in folders_above(path, top)}
        for path, _, now, _ in differences:
            if now and now.is_folder and now.inode in old_folders:
                old_path, was = old_folders[now.inode]
                # A new folder may only have been given a removed one's inode.
                if old_path != path and (path in carriers or now.modified_at == was.modified_at):
                    self._old_paths[path] = old_path

    def old_path_of(self, path: str) -> str:
        """Gives the path that this one had before its folder moved, or else the path itself."""
        moved = filter(self._old_paths.__contains__, [path, *folders_above(path, self._top)] if self._old_paths else [])
        folder = max(moved, key=len, default="")
        return self._old_paths[folder] + path[len(folder) :] if folder else path
