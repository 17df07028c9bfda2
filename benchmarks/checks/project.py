"""A copy of a real project under a private daemon, and what its language's own checker says of it."""

import json
import re
import shutil
import socket
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from benchmarks.systems.daemon import Daemon, private_daemon
from benchmarks.systems.wire import LspClient

ROOT_FILES = {"pyproject.toml": ".py", "tsconfig.json": ".ts", "go.mod": ".go"}
# Each checker's command, and the file, line and message in a line of its output.
CHECKERS = {
    ".py": [
        (
            "ruff check --isolated --no-cache --select F --output-format concise",
            r"(\S+):(\d+):\d+: \S+ (?:\[\*\] )?(.*)",
        ),
        ("ty check --output-format concise", r"(\S+):(\d+):\d+: (?:error|warning)\S* (.*)"),
    ],
    ".ts": [("tsc --pretty false", r"(\S+)\((\d+),\d+\): error \S+ (.*)")],
    ".go": [("gopls check -severity=error $(git ls-files '*.go')", r"(\S+):(\d+):[\d:-]+: (.*)")],
}


class Problem(NamedTuple):
    name: str
    line: int
    message: str


class Project:
    def __init__(self, root: Path, daemon: Daemon) -> None:
        self.root, self.daemon = root, daemon
        self.suffix = next(suffix for name, suffix in ROOT_FILES.items() if (root / name).exists())
        self.names = sorted(str(file.relative_to(root)) for file in root.rglob(f"*{self.suffix}"))
        self.control = self.agent("control")

    def agent(self, session: str) -> LspClient:
        stream = socket.socket(socket.AF_UNIX)
        stream.connect(self.daemon.socket)
        return LspClient(stream, self.root, session=session)

    def servers(self) -> Any:
        return self.control.request("hashline/servers")

    def text(self, name: str) -> str:
        return (self.root / name).read_text("utf-8")

    def problems(self) -> list[Problem]:
        """By checkers that start afresh, and so can hold nothing stale."""
        found = []
        for command, pattern in CHECKERS[self.suffix]:
            output = subprocess.run(command, shell=True, cwd=self.root, capture_output=True, text=True).stdout
            for name, line, message in re.findall(f"(?m)^{pattern}", output.replace(f"{self.root}/", "")):
                found.append(Problem(name, int(line), message))
        return found


@contextmanager
def copy_of(source: Path) -> Iterator[Project]:
    with TemporaryDirectory() as folder:
        root = Path(folder).resolve() / source.name
        shutil.copytree(source, root, symlinks=True, ignore=shutil.ignore_patterns(".git"))
        commit = "git init -q && git add -A && git -c user.name=a -c user.email=a@example.com commit -qm a"
        subprocess.run(commit, shell=True, cwd=root, check=True)
        with private_daemon(root) as daemon:
            Path(daemon.home, "servers.json").write_text(json.dumps({"allowed": [str(root)]}))
            yield Project(root, daemon)
