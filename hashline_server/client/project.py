"""Which folder a client's work is confined to."""

import os


def project_root(folder: str) -> str:
    """The nearest folder at or above this absolute one that has a `.git`, else the folder itself."""
    candidate = folder
    while not os.path.exists(os.path.join(candidate, ".git")):
        if candidate == (candidate := os.path.dirname(candidate)):
            return folder
    return candidate
