"""git, without the user's settings."""

import os
import subprocess
from pathlib import Path

# One pack, in place of a loose object for each file, and no repacking in the background.
SETTINGS = ["core.bigFileThreshold=1", "gc.auto=0", "maintenance.auto=false", "user.name=-b-", "user.email=b@b"]


def git(root: Path, *arguments: str) -> bytes:
    command = ["git", *(word for setting in SETTINGS for word in ("-c", setting)), *arguments]
    return subprocess.check_output(command, cwd=root, env=os.environ | {"GIT_CONFIG_GLOBAL": os.devnull})


def start_repository(root: Path) -> None:
    """With every file committed."""
    git(root, "init", "--quiet")
    git(root, "add", ".")
    git(root, "commit", "--quiet", "--message=Start")
