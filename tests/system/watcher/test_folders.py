"""A watched folder reports its own files' changes. Off a Mac, watchdog's code for it runs over a stand-in stream."""

import asyncio
import importlib
import os
import queue
import sys
from types import SimpleNamespace

import pytest

from hashline_server.system.watcher.watcher import Folders
from tests.reliability.launcher import linux_only
from tests.support.wire import TIMEOUT_SECONDS

ROOT_CHANGED, MOVED_FOLDER, MODIFIED_FILE = 0x20, 0x20800, 0x11000  # As FSEvents has them.
CHANGES = {
    "in place": lambda file: file.write_text("new"),
    "by rename": lambda file: file.with_name("draft").replace(file),
    "removed": lambda file: file.unlink(),
}


def reports_of(kind, root, change, last_name):
    async def watch():
        reports, found = asyncio.Queue(), []
        folders = kind(lambda *report: reports.put_nowait(report))
        folders.add(str(root))
        change()
        try:
            while not found or found[-1][1] != last_name:
                found.append(await asyncio.wait_for(reports.get(), TIMEOUT_SECONDS))
        finally:
            folders.close()
        return found

    return asyncio.run(watch())


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_is_reported_with_its_folder_and_name(root, change):
    for name in ("a.txt", "draft"):
        (root / name).write_text("old")
    assert reports_of(Folders, root, lambda: CHANGES[change](root / "a.txt"), "a.txt")[-1] == (str(root), "a.txt")


@pytest.fixture
def fsevents(monkeypatch):
    """Gives the Mac's `Folders`, and a function that has the system report a path with its flags."""
    events = queue.Queue()

    def run(callback, on_start):
        on_start()
        for path, flags in iter(events.get, None):
            callback([str(path)], [1], [flags], [1])

    native = SimpleNamespace(
        Stream=lambda paths, latency: SimpleNamespace(run=run, stop=lambda: events.put(None)),
        NativeEvent=lambda path, inode, flags, _: SimpleNamespace(path=path, is_root_changed=flags == ROOT_CHANGED),
    )
    monkeypatch.setitem(sys.modules, "_watchdog_fsevents", native)
    module = importlib.import_module("hashline_server.system.watcher.by_fsevents")
    return module.Folders, events.put


@linux_only
def test_on_a_mac_nothing_below_a_watched_folder_is_looked_at(root, fsevents, monkeypatch):
    kind, send = fsevents
    (root / "node_modules/a").mkdir(parents=True)
    looked_at = []

    def change():
        for name in ("stat", "lstat", "scandir", "listdir"):
            real = getattr(os, name)
            monkeypatch.setattr(os, name, lambda path, real=real, **more: looked_at.append(path) or real(path, **more))
        send((root / "node_modules/a/index.js", MODIFIED_FILE))
        send((root / "node_modules/a", MOVED_FOLDER))
        send((root / "a.txt", MODIFIED_FILE))
        send((root, ROOT_CHANGED))

    assert reports_of(kind, root, change, None) == [(str(root), "a.txt"), (str(root), None)]
    assert [path for path in looked_at if "node_modules" in str(path)] == []
