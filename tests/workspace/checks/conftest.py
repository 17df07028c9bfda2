"""Projects in which servers are allowed. Tests of TypeScript and gopls are skipped unless those are on the PATH."""

import json
import os
import shutil
import signal
from contextlib import suppress

import pytest

from hashline_server.system.servers.consent import Consent
from tests.support.checks import problems, told
from tests.support.git import git


@pytest.fixture
def allow(daemon, root):
    """Makes the workspace a repository, with consent, for as long as the test lasts."""
    consent = Consent(daemon.locations.consent)

    def allow(program, files):
        if not shutil.which(program):
            pytest.skip(f"needs {program}: run scripts/test-servers")
        git(root, "init")
        for name, text in files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_bytes(text.encode())
        consent.set(str(root), is_allowed=True)

    yield allow
    consent.set(str(root), is_allowed=False)
    (daemon.home / "config.json").unlink(missing_ok=True)
    daemon.connect(root).request("hashline/servers")


@pytest.fixture
def configure(daemon, allow):
    return lambda **settings: (daemon.home / "config.json").write_text(json.dumps(settings))


@pytest.fixture
def change(agent):
    """Makes an edit, and gives the places and codes that the agent is then told of."""

    def change(*edits):
        agent.call("read", paths=[edit["path"] for edit in edits])
        return problems(told(agent, agent.edit(*edits)))

    return change


@pytest.fixture
def pid_of(agent, root):
    """Gives the process of a server that runs for the workspace, and lets it go on at the end if it was stopped."""
    found = []

    def pid_of(name):
        running = agent.request("hashline/servers")["running"]
        [pid] = [each["pid"] for each in running if (each["name"], each["project"]) == (name, str(root))]
        found.append(pid)
        return pid

    yield pid_of
    for pid in found:
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGCONT)
