"""Makes the repository that the model works in."""

import hashlib
import os
import shutil
import subprocess
import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.cost.cache import fetched
from benchmarks.cost.projects import Fault, Project
from benchmarks.errors import Failed

GIT = ["git", "-c", "user.name=Maintainer", "-c", "user.email=maintainer@example.com"]
# The user's hooks, signing and line endings would make each machine's repository different.
NO_GIT_SETTINGS = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}


def make_repo(project: Project, repo: Path) -> None:
    _unpack(project, repo)
    for generated in project.leave_out:
        shutil.rmtree(repo / generated)
    for task in project.tasks:
        if task.fault:
            _plant(task.fault, repo)
    for arguments in (["init", "--quiet"], ["add", "--all"], ["commit", "--quiet", "--message", project.title]):
        subprocess.run([*GIT, *arguments], cwd=repo, env=os.environ | NO_GIT_SETTINGS, check=True)


def _unpack(project: Project, repo: Path) -> None:
    [archive] = fetched(project.language.download(project.release)).iterdir()
    if hashlib.sha256(archive.read_bytes()).hexdigest() != project.sha256:
        raise Failed(f"{archive} is not the archive that the tasks were written for")
    with tarfile.open(archive) as files, TemporaryDirectory(dir=repo.parent) as scratch:
        files.extractall(scratch, filter="data")
        [top] = Path(scratch).iterdir()
        top.rename(repo)


def _plant(fault: Fault, repo: Path) -> None:
    file = repo / fault.path
    content = file.read_bytes()
    if content.count(fault.old.encode()) != 1:
        raise Failed(f"{fault.path} must hold {fault.old!r} exactly once")
    file.write_bytes(content.replace(fault.old.encode(), fault.new.encode()))
