"""An empty home folder with a repository, in which a real host is set up and run."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.daemons import Daemon
from tests.support.git import git

TIMEOUT_SECONDS = 150
# Runs a command that sees a folder laid over /etc. No other process sees that, and it needs no privileges.
WITH_OWN_ETC = ("unshare", "--map-root-user", "--mount", "sh", "-c")
WITH_OWN_ETC += ('mount -t overlay overlay -o "lowerdir=$0:/etc" /etc && exec "$@"',)


class Machine:
    """Hosts get neither hashline's folder on their PATH nor HASHLINE_HOME, so set-up has to tell them of both."""

    def __init__(self, folder: Path, daemon: Daemon, model_url: str) -> None:
        self.folder, self.daemon, self.model_url = folder, daemon, model_url
        self.home, self.project = folder / "person", folder / "project"
        self.program = folder / "my tools" / "hashline"
        for each in (self.home, self.project, self.program.parent):
            each.mkdir()
        shutil.copy(Path(sys.executable).with_name("hashline"), self.program)
        folders = [each for each in os.environ["PATH"].split(os.pathsep) if not Path(each, "hashline").exists()]
        # The scripted model is the proxy too, and forwards nothing: a host cannot call home.
        self.env = dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"), model_url)
        self.env |= {"NO_PROXY": "127.0.0.1", "DO_NOT_TRACK": "1"}
        self.env |= {"HOME": str(self.home), "PATH": os.pathsep.join(folders)}
        self.launcher: list[str] = []  # The words that go before each command.
        self.put("a.txt", "one\ntwo\n")
        for words in (["init"], ["add", "."], ["commit", "-m", "one"]):
            git(self.project, *words)

    def put(self, path: str | Path, content: object) -> Path:
        """A relative path starts at the project."""
        file = self.project / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(content if isinstance(content, str) else json.dumps(content, indent=2) + "\n")
        return file

    def put_in_etc(self, name: str, content: object) -> None:
        """Gives this machine a file of an administrator's. The real /etc stays as it is."""
        self.put(self.folder / "etc" / name, content)
        self.launcher = [*WITH_OWN_ETC, str(self.folder / "etc")]
        if not shutil.which("unshare") or subprocess.run([*self.launcher, "true"]).returncode:
            pytest.skip("this system gives a process no mounts of its own")
        self.daemon.stop()
        self.daemon.start(*self.launcher)

    def run(self, *command: str) -> None:
        subprocess.check_call(
            command, cwd=self.project, env=self.env, stdin=subprocess.DEVNULL, timeout=TIMEOUT_SECONDS
        )

    def hashline(self, *words: str, check: bool = True) -> str:
        env = self.env | {"HASHLINE_HOME": str(self.daemon.home)}
        options = {"cwd": self.project, "env": env, "timeout": TIMEOUT_SECONDS}
        done = subprocess.run([*self.launcher, self.program, *words], capture_output=True, text=True, **options)
        assert not (check and done.returncode), done.stdout + done.stderr
        return done.stdout

    def put_hashline_on_the_path(self) -> None:
        self.env |= {"PATH": f"{self.program.parent}:{self.env['PATH']}", "HASHLINE_HOME": str(self.daemon.home)}

    def replace_hashline(self, script: str) -> None:
        self.program.write_text(f"#!/bin/sh\n{script}\n")

    def record_hooks(self) -> Path:
        """From now on, each hook's event becomes a line of this file."""
        log, real = self.folder / "hooks.jsonl", shlex.quote(str(Path(sys.executable).with_name("hashline")))
        passing_on = f"""printf '%s\\n' "$(cat)" | tee -a {shlex.quote(str(log))} | {real} "$@" """
        self.replace_hashline(f'[ "$1" = hook ] || exec {real} "$@"\n{passing_on}')
        return log
