"""`hashline servers`: only a person at a terminal can give consent."""

import json
import os
import pty

import pytest

from hashline_server.protocol.hosts import SHELL_MARKS
from tests.client.rigs import Shell
from tests.support.claude import Claude
from tests.support.git import git
from tests.support.wire import TIMEOUT_SECONDS


@pytest.fixture
def hashline(own_daemon, root):
    git(root, "init")
    git(root, "commit", "--allow-empty", "-m", "first")
    return Shell(own_daemon, root)


def allow_at_a_terminal(hashline, **env):
    """Gives the exit code."""
    screen, terminal = pty.openpty()
    env = hashline.env | dict.fromkeys(SHELL_MARKS, "") | env
    code = hashline.start("servers", "allow", stdin=terminal, stdout=terminal, stderr=terminal, env=env).wait(
        TIMEOUT_SECONDS
    )
    os.close(terminal)
    os.close(screen)
    return code


def ty(hashline, **options):
    return next(
        each for each in json.loads(hashline("servers", "--json", **options).text)["servers"] if each["name"] == "ty"
    )


def test_consent_needs_a_person_covers_all_worktrees_and_can_be_taken_back(hashline, own_daemon, root, put):
    assert "a person must ask in their own terminal" in hashline("servers", "allow").text
    assert allow_at_a_terminal(hashline, CLAUDECODE="1") == 1
    end = Claude(own_daemon, root, is_direct=True).begin("Bash", command="script -c 'hashline servers allow'")[1]
    assert allow_at_a_terminal(hashline) == 1
    end()
    assert ty(hashline)["state"] == "not allowed" and "hashline servers allow" in hashline("doctor").text

    assert allow_at_a_terminal(hashline) == 0
    git(root, "worktree", "add", "../other")
    assert ty(hashline, cwd=root.parent / "other")["state"] == "allowed"
    put("a.py", "x = 1\n")
    assert hashline("diagnostics", "a.py").text == "No problems in a.py, by ruff and ty.\n"
    assert len(ty(hashline)["pids"]) == 1

    assert hashline("servers", "deny").code == 0
    assert (ty(hashline)["state"], ty(hashline)["pids"]) == ("not allowed", [])


@pytest.mark.parametrize(
    "value",
    [
        "[]",
        '{"x": {"command": "x", "extensions": [".x"]}}',
        '{"x": {"command": ["x"], "extensions": ["x"]}}',
        '{"ruff": {"command": ["x"], "extensions": [".py"]}}',
    ],
)
def test_a_server_that_is_described_wrongly_is_refused(daemon, root, value):
    done = Shell(daemon, root)("config", "servers", value)
    assert done.code == 2 and '"extensions": [".c"]' in done.stderr
