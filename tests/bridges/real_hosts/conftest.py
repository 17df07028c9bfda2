"""A test that takes `host` or `unattached` runs once in each real host."""

import os

import pytest

from tests.bridges.real_hosts.hosts import REAL_HOSTS
from tests.bridges.real_hosts.machine import Machine
from tests.bridges.real_hosts.scripted_model import ScriptedModel
from tests.support.daemons import Daemon


def pytest_collection_modifyitems(items):
    """`scripts/test-agents` names the hosts that it has installed."""
    unwanted = REAL_HOSTS.keys() - os.environ.get("REAL_HOSTS", " ".join(REAL_HOSTS)).split()
    items[:] = [item for item in items if not hasattr(item, "callspec") or _host_of(item) not in unwanted]


def _host_of(item):
    return item.callspec.params.get("unattached")


@pytest.fixture
def model():
    with ScriptedModel() as model:
        yield model


@pytest.fixture
def own_daemon(tmp_path):
    """Is not forked, since a test may start it again in a mount namespace of its own."""
    daemon = Daemon(tmp_path / "home").start()
    yield daemon
    daemon.stop()
    daemon.assert_no_bug_was_logged()


@pytest.fixture
def machine(tmp_path, own_daemon, model):
    return Machine(tmp_path.resolve(), own_daemon, model.url)


@pytest.fixture(params=REAL_HOSTS)
def unattached(request, machine):
    host = REAL_HOSTS[request.param](machine)
    host.prepare()
    return host


@pytest.fixture
def host(unattached, machine):
    machine.hashline("setup", unattached.name)
    unattached.approve_hooks()
    return unattached
