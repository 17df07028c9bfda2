"""Each client's own surroundings apply to its calls, whoever started the daemon."""

import os
import resource
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import hashline_server
from tests.client.rigs import Shell, unstarted_daemon
from tests.reliability.launcher import linux_only
from tests.support.daemons import Daemon, wait_for
from tests.support.git import git
from tests.support.hosts import Host


def modes(root, *names):
    return [(root / name).stat().st_mode & 0o777 for name in names]


@pytest.mark.parametrize(("starters", "own"), [(0o077, 0o002), (0o000, 0o077), (0o022, 0o027)], ids=oct)
def test_a_new_file_and_its_folders_take_their_own_clients_umask(tmp_path, root, starters, own):
    with unstarted_daemon(tmp_path / "home") as daemon:
        hashline = Shell(daemon, root)
        hashline("write", "first.txt", stdin="x\n", umask=starters)
        hashline("write", "a/b/shell.txt", stdin="x\n", umask=own)
        hashline("write", "first.txt", "--overwrite", stdin="y\n", umask=own)
        with Host(daemon, root, umask=own) as host:
            host.call("edit", edits=[{"op": "rename", "path": "first.txt", "dest_path": "c/first.txt"}])
            host.call("write", path="host.txt", content="x\n")

        assert modes(root, "a/b/shell.txt", "host.txt") == [0o666 & ~own] * 2
        assert modes(root, "a", "a/b", "c") == [0o777 & ~own] * 3
        assert modes(root, "c/first.txt") == [0o666 & ~starters]
        assert modes(daemon.home, "store.sqlite3", "daemon.log") == [0o600] * 2


@linux_only
def test_a_client_that_does_not_name_its_umask_has_it_all_the_same(daemon, root):
    before = os.umask(0o007)
    try:
        agent = daemon.connect(root)
    finally:
        os.umask(before)
    agent.write("a.txt", "x\n")
    assert modes(root, "a.txt") == [0o660]


def test_search_uses_its_own_clients_path(tmp_path, root, put):
    put("a.txt", "needle\n")
    with unstarted_daemon(tmp_path / "home") as daemon:
        hashline, bare = Shell(daemon, root), {"PATH": str(root)}
        assert "ripgrep" in hashline("search", "needle", env=bare).text
        assert hashline("search", "needle").lines == ["needle"]
        with Host(daemon, root) as host:
            assert host.call("search", pattern="needle").lines == ["needle"]
        assert "ripgrep" in hashline("search", "needle", env=bare).text


def test_the_starters_limit_of_open_files_does_not_bind_a_batch(tmp_path, root):
    def lower_the_limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (64, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))

    with unstarted_daemon(tmp_path / "home") as daemon:
        Shell(daemon, root)("start", preexec_fn=lower_the_limit)
        daemon.connect(root).edit(*({"op": "create", "path": f"{n}/a.txt", "content": "x\n"} for n in range(100)))
        daemon.disconnect_all()
    assert len(list(root.iterdir())) == 100


@pytest.mark.parametrize("folder", ["scratch", "notes/deep"])
def test_a_repository_of_dotfiles_makes_no_root_of_the_home_folder(daemon, root, put, folder):
    git(root, "init")
    put("diary.txt", "private\n")
    put(f"{folder}/a.txt", "x\n")
    (root.parent / "link").symlink_to(root)
    for home in (root, root.parent / "link"):
        hashline, env = Shell(daemon, root / folder), {"HOME": str(home)}
        assert hashline("read", "a.txt", env=env).lines == ["x"]
        assert "E_OUTSIDE_ROOT" in hashline("read", "~/diary.txt", env=env).text
        with Host(daemon, root / folder, env=daemon.env | env) as host:
            assert host.outcome("read", path="~/diary.txt") == "E_OUTSIDE_ROOT"


@pytest.fixture
def uninstalled(tmp_path):
    """A daemon whose package and libraries have gone since it started."""
    site, daemon = tmp_path / "site", Daemon(tmp_path / "home")
    shutil.copytree(Path(hashline_server.__file__).parent, site / "hashline_server")
    (tmp_path / "libraries").symlink_to(Path(pytest.__file__).parents[1])
    env = daemon.env | {"PYTHONPATH": f"{site}:{tmp_path / 'libraries'}"}
    daemon.process = subprocess.Popen([sys.executable, "-S", "-P", "-m", "hashline_server", "daemon"], env=env)
    wait_for(daemon.is_listening)
    daemon.connect(tmp_path).close()
    shutil.rmtree(site)
    (tmp_path / "libraries").unlink()
    yield daemon
    daemon.stop()


def test_a_daemon_outlives_its_installation_and_says_what_it_did(uninstalled, root, put):
    file, agent = put("a.py", "def f():\n    return 1\n"), uninstalled.connect(root)
    _, body = agent.read("a.py").anchors
    agent.replace("a.py", body, body, ["    return (2"])
    assert file.read_text() == "def f():\n    return (2\n"
    assert agent.call("search", pattern="return").lines == ["    return (2"]
    assert agent.call("diagnostics", path="a.py").text != "No problems in a.py."
    agent.undo("a.py")
    assert file.read_text() == "def f():\n    return 1\n"


def test_a_host_replaces_such_a_daemon_once_it_is_alone_and_until_then_says_what_to_do(uninstalled, root, put):
    put("a.txt", "x\n")
    other = uninstalled.connect(root)
    with Host(uninstalled, root) as host:
        assert "hashline stop" in host.answer(*host.ask(("read", {"path": "a.txt"}))).text

    other.close()
    with unstarted_daemon(uninstalled.home), Host(uninstalled, root) as host:
        assert host.call("read", path="a.txt").lines == ["x"]


def test_a_repository_of_dotfiles_does_not_shift_the_patterns_of_a_project_below_it(tmp_path, root, put):
    git(root, "init")
    put("project/data/a.csv", "private\n")
    with unstarted_daemon(tmp_path / "home") as daemon:
        hashline, env = Shell(daemon, root / "project"), {"HOME": str(root)}
        hashline("config", "protect", '["/data/"]', env=env)
        assert "E_PROTECTED" in hashline("read", "data/a.csv", env=env).text
