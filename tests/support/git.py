"""git, with none of this user's settings."""

import os
import subprocess

from tests.support.wire import TIMEOUT_SECONDS

GIT_ENV = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "PATH": os.environ["PATH"]}


def git(folder, *arguments):
    command = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com", *arguments]
    done = subprocess.run(command, cwd=folder, env=GIT_ENV, check=True, capture_output=True, timeout=TIMEOUT_SECONDS)
    return os.fsdecode(done.stdout)


def in_index(root, name):
    shown = subprocess.run(["git", "show", f":{name}"], cwd=root, env=GIT_ENV, capture_output=True)
    return None if shown.returncode else shown.stdout.decode()
