"""Real daemons and agents. Tests share one daemon, unless they stop it."""

import secrets
import tempfile
from pathlib import Path

import pytest

from tests.reliability.launcher import ForkedDaemon
from tests.support import case_blind
from tests.support.daemons import Daemon


@pytest.fixture(scope="session")
def case_blind_disk(tmp_path_factory):
    """A folder on a file system that ignores case: the machine's own if it is one, as on a Mac."""
    backing = tmp_path_factory.mktemp("backing")
    if backing.with_name(backing.name.upper()).exists():
        yield backing
    elif case_blind.can_mount() or case_blind.IS_FOR_ALL_TESTS:
        with case_blind.mounted(backing, tmp_path_factory.mktemp("mount")) as folder:
            yield folder
    else:
        pytest.skip("needs FUSE 3")


@pytest.fixture
def case_blind_path(case_blind_disk):
    return Path(tempfile.mkdtemp(dir=case_blind_disk))


@pytest.fixture
def tmp_path(tmp_path, request):
    return request.getfixturevalue("case_blind_path") if case_blind.IS_FOR_ALL_TESTS else tmp_path


@pytest.fixture
def root(tmp_path):
    """An empty workspace."""
    (tmp_path / "work").mkdir()
    return (tmp_path / "work").resolve()


@pytest.fixture
def put(root):
    """Writes a file from outside, and gives its path."""

    def put(name, content):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return root / name

    return put


@pytest.fixture(scope="session")
def shared_daemon(tmp_path_factory):
    daemon = Daemon(tmp_path_factory.mktemp("home")).start()
    yield daemon
    daemon.stop()


@pytest.fixture
def daemon(shared_daemon):
    yield shared_daemon
    shared_daemon.disconnect_all()
    shared_daemon.assert_no_bug_was_logged()


@pytest.fixture
def own_daemon(tmp_path):
    """A daemon that the test may stop, kill or configure. It is forked, which saves a second at each start."""
    daemon = ForkedDaemon(tmp_path / "home").start()
    yield daemon
    daemon.stop()
    daemon.assert_no_bug_was_logged()


@pytest.fixture
def agent(daemon, root):
    return daemon.connect(root, session=f"agent-{secrets.token_hex(4)}")


@pytest.fixture
def other_agent(daemon, root):
    return daemon.connect(root, session=f"other-{secrets.token_hex(4)}")


@pytest.fixture
def launch(tmp_path):
    """Starts a daemon that the test may kill, sabotage or measure."""
    daemons = []

    def launch(prepare=None, home=tmp_path / "home"):
        daemons.append(ForkedDaemon(home, prepare))
        return daemons[-1].start()

    yield launch
    for daemon in daemons:
        daemon.stop(kill=True)
        daemon.assert_no_bug_was_logged()
