"""Real daemons, forked from a process that has imported everything, so that a restart is quick."""

import multiprocessing
import os
import re
import sys
from pathlib import Path

import pytest
from lsprotocol import types
from pygls.protocol import JsonRPCResponseMessage

from hashline_server.daemon import serving  # noqa: F401 (loaded before the forks)
from hashline_server.daemon.process import run
from hashline_server.rpc.lsp.converter import shared_converter
from tests.support.daemons import Daemon, wait_for
from tests.support.wire import TIMEOUT_SECONDS

FORKS = multiprocessing.get_context("forkserver")
FORKS.set_forkserver_preload([__name__])

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc, prlimit, inotify or xattrs")


class ForkedDaemon(Daemon):
    """`prepare` runs in each new process first, and may give it a `disk` and a `connect`."""

    def __init__(self, home, prepare=None):
        super().__init__(home)
        self._prepare = prepare

    def start(self):
        assert self.try_to_start(), "the daemon did not start"
        return self

    def try_to_start(self):
        self.process = FORKS.Process(target=_serve, args=(self.locations, self.env, self._prepare))
        self.process.start()
        wait_for(lambda: not self.process.is_alive() or self.is_listening())
        return self.process.is_alive()

    def stop(self, kill=False):
        self.process.kill() if kill else self.process.terminate()
        self.wait_for_exit()
        self.disconnect_all()

    def wait_for_exit(self):
        self.process.join(TIMEOUT_SECONDS)
        assert not self.process.is_alive(), "the daemon did not exit"

    @property
    def log(self):
        return Path(self.locations.log).read_text()

    def megabytes(self, peak=False):
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.search(rf"{'VmHWM' if peak else 'VmRSS'}:\s*(\d+)", status)[1]) / 1024

    def open_files(self):
        return len(os.listdir(f"/proc/{self.process.pid}/fd"))


def _serve(locations, env, prepare):
    os.environ.clear()
    os.environ.update(env)
    seams = prepare() if prepare else None
    sys.exit(run(locations, exit_when_idle=False, **seams or {}))


def _warm_up():
    """The converter writes its code on first use, which each daemon would otherwise repeat."""
    shared_converter().structure({"capabilities": {}}, types.InitializeParams)
    shared_converter().unstructure(types.InitializeResult(types.ServerCapabilities()))
    shared_converter().unstructure(JsonRPCResponseMessage(1, "2.0", {}))


_warm_up()
