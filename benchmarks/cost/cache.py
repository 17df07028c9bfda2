"""Keeps what was fetched from the registries, outside the checkout."""

import fcntl
import hashlib
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

TIMEOUT_SECONDS = 900
PIP = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]


def fetched(command: list[str]) -> Path:
    """The folder that the command filled. It is run once, in an empty one."""
    user_cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    cache = (user_cache / "hashline-cost").resolve()
    cache.mkdir(parents=True, exist_ok=True)
    folder = cache / hashlib.sha256(repr(command).encode()).hexdigest()[:12]
    with open(cache / ".lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.exists():
            print(f"Fetching into {folder}", file=sys.stderr)
            with TemporaryDirectory(dir=cache) as scratch:
                unfinished = Path(scratch, "fetched")
                unfinished.mkdir()
                subprocess.run(command, cwd=unfinished, stdout=sys.stderr, check=True, timeout=TIMEOUT_SECONDS)
                unfinished.rename(folder)
    return folder
