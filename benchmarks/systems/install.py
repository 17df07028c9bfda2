"""Installs the peers from npm, outside the checkout."""

import fcntl
import os
import subprocess
import sys
from functools import cache
from pathlib import Path

MANIFEST = Path(__file__).with_name("package.json")
NPM_INSTALL = ["npm", "install", "--ignore-scripts", "--no-package-lock", "--no-audit", "--no-fund"]


@cache
def node_modules() -> Path:
    """Installed on first use, and again when the manifest changes."""
    user_cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    folder = Path(os.environ.get("HASHLINE_PEERS_CACHE") or user_cache / "hashline-peers").resolve()
    folder.mkdir(parents=True, exist_ok=True)
    manifest = MANIFEST.read_text()
    stamp = folder / "node_modules" / ".installed"
    with open(folder / ".lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not stamp.exists() or stamp.read_text() != manifest:
            print(f"Installing the peers in {folder}", file=sys.stderr)
            (folder / "package.json").write_text(manifest)
            subprocess.run(NPM_INSTALL, cwd=folder, stdout=sys.stderr, check=True, timeout=600)
            stamp.write_text(manifest)
    return stamp.parent
