import shutil
from contextlib import contextmanager

import pytest

from tests.support.claude import Claude
from tests.support.daemons import Daemon, wait_for
from tests.support.git import GIT_ENV, git
from tests.support.reviewer import Reviewer
from tests.workspace.texts import numbered_lines


@pytest.fixture
def file(root, put):
    """a.txt, with twenty lines, in a repository's only commit."""
    file = put("a.txt", numbered_lines(20))
    put(".gitignore", "built/\n")
    for words in (["init", "-b", "main"], ["add", "."], ["commit", "-m", "one"]):
        git(root, *words)
    return file


@pytest.fixture
def held_git(tmp_path, monkeypatch):
    """A daemon, and a context in which its git holds back the answers of one subcommand."""
    program, gate, held = tmp_path / "bin" / "git", tmp_path / "gate", tmp_path / "held"
    program.parent.mkdir()
    program.write_text(f"""#!/bin/sh
        "{shutil.which("git")}" "$@" || exit
        while [ -s "{gate}" ] && echo "$*" | grep -qf "{gate}"; do touch "{held}"; sleep 0.01; done""")
    program.chmod(0o755)
    search_path = f"{program.parent}:{GIT_ENV['PATH']}"
    monkeypatch.setenv("PATH", search_path), monkeypatch.setitem(GIT_ENV, "PATH", search_path)

    @contextmanager
    def hold(subcommand):
        gate.write_text(subcommand)
        try:
            yield lambda: wait_for(held.exists)
        finally:
            gate.unlink()

    daemon = Daemon(tmp_path / "home").start()
    yield daemon, hold
    daemon.stop()
    daemon.assert_no_bug_was_logged()


@pytest.fixture
def person(daemon, root):
    return daemon.connect(root)


@pytest.fixture
def entries(person):
    """Newest first."""
    return lambda **params: person.call("history", limit=1000, **params).details["edits"]


@pytest.fixture
def claude(daemon, root):
    return Claude(daemon, root, is_direct=True)


@pytest.fixture
def worker(daemon, root):
    """Makes a session whose `change` replaces one line with others, and gives the edit's id."""

    def worker(name):
        agent = daemon.connect(root, session=(name := f"{name}-{root.parent.name}"))

        def change(old, *new, path="a.txt"):
            [anchor] = agent.call("search", pattern=f"^{old}$", path=path).anchors
            return agent.replace(path, anchor, anchor, list(new)).details["editId"]

        agent.name, agent.change = name, change
        return agent

    return worker


@pytest.fixture
def alice(worker):
    return worker("alice")


@pytest.fixture
def bob(worker):
    return worker("bob")


@pytest.fixture
def you(daemon, root):
    return Reviewer(daemon, root)
