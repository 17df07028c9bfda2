"""What a client's own process would bring to the work, whoever started the daemon."""

import os
import shutil
import sys
from typing import NamedTuple

# An app that was started from the Dock has none of these on its PATH.
MAC_FOLDERS = ("/opt/homebrew/bin", "/usr/local/bin", "/opt/local/bin")


class Environment(NamedTuple):
    """A client's umask, `PATH` and home folder. The defaults stand in for work that has no client."""

    umask: int = 0o022
    search_path: str = os.environ.get("PATH", os.defpath)
    home: str = os.path.expanduser("~")

    def program(self, name: str) -> str | None:
        """Returns the path of a program on the client's `PATH`, or None."""
        return shutil.which(name, path=self.absolute_search_path())

    def absolute_search_path(self) -> str:
        """Returns the `PATH` without its relative folders, in which a project could plant a program."""
        folders = [folder for folder in self.search_path.split(os.pathsep) if os.path.isabs(folder)]
        if sys.platform == "darwin":
            folders += MAC_FOLDERS
        return os.pathsep.join(folders)
