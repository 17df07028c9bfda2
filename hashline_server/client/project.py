"""Which folder a client's work is confined to."""

import os


def project_root(folder: str) -> str:
    """Returns the nearest folder at or above this absolute one that has a `.git`, or else the folder itself."""
    candidate = folder
    while not is_too_wide(candidate):
        if os.path.exists(os.path.join(candidate, ".git")):
            return candidate
        candidate = os.path.dirname(candidate)
    return folder


def is_too_wide(folder: str) -> bool:
    """Tells whether a folder is `/` or the home folder, which is no project even if it is a repository."""
    return folder in ("/", os.path.realpath(os.path.expanduser("~")))
