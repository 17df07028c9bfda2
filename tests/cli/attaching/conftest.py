import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.client.rigs import Finished
from tests.support.git import git
from tests.support.wire import TIMEOUT_SECONDS


class Person:
    """With an empty home folder, a repository, and a hashline whose path has a space. Their PATH has no host."""

    def __init__(self, folder, project):
        self.home, self.project, self.tools = folder / "person", project, folder / "my tools"
        self.home.mkdir()
        self.tools.mkdir()
        self.program = Path(shutil.copy(Path(sys.executable).with_name("hashline"), self.tools))
        for name in ("git", "rg", "sh", "grep"):
            (self.tools / name).symlink_to(shutil.which(name))
        self.env = {"HOME": str(self.home), "PATH": str(self.tools), "HASHLINE_HOME": str(folder / "our state")}
        git(project, "init")

    def __call__(self, *words, code=0, **env):
        options = {"cwd": self.project, "env": self.env | env, "timeout": TIMEOUT_SECONDS}
        done = Finished(subprocess.run([self.program, *words], capture_output=True, **options))
        assert done.code == code, done.text + done.stderr
        return done.text + done.stderr

    def put(self, name, content):
        file = self.home / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes((content if isinstance(content, str) else json.dumps(content, indent=2)).encode())
        return file

    def files(self):
        paths = [*self.home.rglob("*"), *(path for path in self.project.rglob("*") if ".git" not in path.parts)]
        return {path: (path.lstat().st_mode, path.is_file() and path.read_bytes()) for path in paths}


@pytest.fixture
def person(tmp_path, root):
    return Person(tmp_path.resolve(), root)
