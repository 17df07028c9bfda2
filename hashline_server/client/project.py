"""Which folder a client's work is confined to."""

import os


def project_root(folder: str) -> str:
    """The nearest folder at or above this absolute one that has a `.git`, else the folder itself."""
    candidate = folder
    while not is_too_wide(candidate):
        if os.path.exists(os.path.join(candidate, ".git")):
            return candidate
        candidate = os.path.dirname(candidate)
    return folder


def is_too_wide(folder: str) -> bool:
    """The home folder and `/` are no project, though people keep their dotfiles in a repository there."""
    return folder in ("/", os.path.realpath(os.path.expanduser("~")))
