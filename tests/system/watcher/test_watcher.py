"""A watched file's changes give hints. Off a Mac, watchdog's code for that system runs over a stand-in stream."""

import asyncio
import os
import queue
import shutil
import sys
import threading
from contextlib import closing, suppress
from types import SimpleNamespace

import pytest

from hashline_server.system.watcher.watcher import MAX_FOLDERS, Watcher
from tests.reliability.launcher import linux_only
from tests.support.wire import TIMEOUT_SECONDS

ROOT_CHANGED, MOVED_FOLDER, MODIFIED_FILE = 0x20, 0x20800, 0x11000  # As FSEvents has them.
CHANGES = {
    "in place": lambda file: file.write_text("new"),
    "by rename": lambda file: file.with_name("draft").replace(file),
    "by rename from elsewhere": lambda file: (file.parent.parent / "draft").replace(file),
    "removed": lambda file: file.unlink(),
    "renamed": lambda file: file.rename(file.with_name("other")),
    "removed with its folder": lambda file: shutil.rmtree(file.parent),
}


class Rig:
    """A watcher, whose loop runs only while a test waits for hints."""

    def __init__(self):
        self._runner, self._hints = asyncio.Runner(), asyncio.Queue()
        self._watcher = self._runner.run(self._new_watcher())

    async def _new_watcher(self):
        return Watcher(self._hints.put_nowait)

    def watch(self, file):
        """Returns once the watch is set, and forgets the hints so far."""
        self._watcher.watch(str(file))
        self._watcher._scheduler.submit(lambda: None).result()
        self._runner.run(asyncio.sleep(0))
        while not self._hints.empty():
            self._hints.get_nowait()

    def hints_until(self, file):
        found = []
        while str(file) not in found:
            found.append(self._runner.run(asyncio.wait_for(self._hints.get(), TIMEOUT_SECONDS)))
        return found

    def close(self):
        self._watcher.close()
        self._runner.close()


@pytest.fixture
def rig():
    with closing(Rig()) as rig:
        yield rig


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_gives_a_hint(rig, put, change):
    file, _, _ = (put(name, "old") for name in ("src/a.txt", "src/draft", "draft"))
    rig.watch(file)
    CHANGES[change](file)
    assert rig.hints_until(file) == [str(file)]


@linux_only
def test_reads_and_other_files_give_no_hint(rig, put):
    read, last = put("read.txt", "old"), put("last.txt", "old")
    rig.watch(read)
    rig.watch(last)
    read.read_text()
    put("unknown.txt", "new")
    last.write_text("new")
    assert rig.hints_until(last) == [str(last)]


def test_a_folder_that_is_moved_out_of_a_watched_one_gives_hints_for_its_files(rig, put, root):
    rig.watch(put("top.txt", "old"))
    rig.watch(file := put("src/a.txt", "old"))
    file.parent.rename(root / "moved")
    assert rig.hints_until(file)


def test_a_folder_that_was_replaced_is_watched_again_at_its_next_use(rig, put, root):
    rig.watch(file := put("src/a.txt", "old"))
    file.parent.rename(root / "moved")
    rig.watch(put("src/a.txt", "new"))
    file.write_text("newer")
    assert rig.hints_until(file)


@linux_only
def test_many_folders_take_a_bounded_number_of_threads_and_one_inotify_instance(rig, put):
    def instances():
        links = []
        for name in os.listdir("/proc/self/fd"):
            with suppress(FileNotFoundError):
                links.append(os.readlink(f"/proc/self/fd/{name}"))
        return links.count("anon_inode:inotify")

    threads_before, instances_before = threading.active_count(), instances()
    for number in range(MAX_FOLDERS + 50):
        rig.watch(file := put(f"{number}/a.txt", "old"))
    assert threading.active_count() - threads_before <= MAX_FOLDERS + 3
    assert instances() - instances_before == 1
    file.write_text("new")
    assert rig.hints_until(file) == [str(file)]


@pytest.fixture
def mac_reports(monkeypatch):
    """Gives a function that has a stand-in for macOS report a path with its flags."""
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
    monkeypatch.setattr("hashline_server.system.watcher.watcher.sys", SimpleNamespace(platform="darwin"))
    return lambda path, flags: events.put((path, flags))


@linux_only
def test_on_a_mac_nothing_below_a_watched_folder_is_looked_at(root, put, mac_reports, monkeypatch):
    deep, file, looked_at = put("node_modules/a/index.js", ""), put("a.txt", ""), []
    with closing(Rig()) as rig:
        rig.watch(file)
        for name in ("stat", "lstat", "scandir", "listdir"):
            real = getattr(os, name)
            monkeypatch.setattr(os, name, lambda path, real=real, **more: looked_at.append(path) or real(path, **more))
        mac_reports(deep, MODIFIED_FILE)
        mac_reports(deep.parent, MOVED_FOLDER)
        for path, flags in [(file, MODIFIED_FILE), (root, ROOT_CHANGED)]:
            mac_reports(path, flags)
            assert rig.hints_until(file) == [str(file)]
    assert [path for path in looked_at if "node_modules" in str(path)] == []
