"""Real programs change the files while an agent works on them."""

import ctypes
import errno
import fcntl
import itertools
import os
import shutil
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from types import SimpleNamespace

import pytest
from watchdog.events import FileMovedEvent, FileSystemEventHandler
from watchdog.observers import Observer

from hashline_server.system.files.disk import Disk
from hashline_server.workspace.looks.look import MAX_WRITE_SECONDS
from tests.reliability.forms import sized
from tests.reliability.launcher import linux_only
from tests.reliability.trees import plant, tree_of
from tests.support.daemons import wait_for
from tests.support.git import git
from tests.support.wire import TIMEOUT_SECONDS, Refused, refused

MINE = "".join(f"mine_{number} = 0\n" for number in range(5))
BEFORE = f"theirs=[1,2]; more=3\n{MINE}"
AFTER = f"theirs = [1, 2]\nmore = 3\n{MINE}"


def run(folder, *command):
    subprocess.run(command, cwd=folder, check=True, capture_output=True, timeout=TIMEOUT_SECONDS)


def commit_a_branch(file, text):
    git(file.parent, "checkout", "-B", "after" if text == AFTER else "before")
    file.write_text(text)
    git(file.parent, "add", file.name)
    git(file.parent, "commit", "-m", "Change")


# Each of these takes the file from BEFORE to AFTER.


def git_checkout(file):
    git(file.parent, "checkout", "--force", "after")


def git_stash(file):
    git(file.parent, "reset", "after")
    git(file.parent, "stash")


def ruff_format(file):
    run(file.parent, sys.executable, "-m", "ruff", "format", "--isolated", "--no-cache", file.name)


def sed_in_place(file):
    script = "s/^theirs=.*/theirs = [1, 2]\\\nmore = 3/"
    run(file.parent, "sed", "-i.bak", "-e", script, file.name)


def save_by_rename(file):
    file.with_suffix(".swap").write_text(AFTER)
    file.with_suffix(".swap").replace(file)


def save_by_truncation(file):
    file.write_text(AFTER)


def save_by_deletion(file):
    file.unlink()
    file.write_text(AFTER)


every_neighbour = pytest.mark.parametrize(
    "neighbour",
    [
        git_checkout,
        git_stash,
        ruff_format,
        sed_in_place,
        save_by_rename,
        save_by_truncation,
        save_by_deletion,
    ],
)


def interfering_disk(interfere):
    """Seams with which `interfere` runs once, when the first edit is staged and about to lock its folders."""
    pending = [interfere]

    class InterferingDisk(Disk):
        def open_folder(self, path):
            while pending:
                pending.pop()()
            return super().open_folder(path)

    return {"disk": InterferingDisk()}


@pytest.fixture
def file(root):
    """It holds BEFORE, in a repository whose branch `after` has AFTER."""
    git(root, "init")
    commit_a_branch(root / "a.py", AFTER)
    commit_a_branch(root / "a.py", BEFORE)
    return root / "a.py"


@every_neighbour
def test_a_neighbour_costs_only_the_anchors_of_the_lines_it_changed(agent, file, neighbour):
    theirs, mine, *_ = agent.read("a.py").anchors

    neighbour(file)

    with refused("E_STALE_ANCHOR", showing="theirs = [1, 2]"):
        agent.replace("a.py", theirs, theirs, ["theirs = None"])
    agent.replace("a.py", mine, mine, ["mine_0 = 1"])
    assert file.read_text() == AFTER.replace("mine_0 = 0", "mine_0 = 1")
    agent.undo("a.py")
    assert file.read_text() == AFTER


@every_neighbour
def test_a_change_between_the_plan_and_the_write_is_kept(launch, root, file, neighbour):
    agent = launch(partial(interfering_disk, partial(neighbour, file))).connect(root)
    mine = agent.read("a.py").anchor_of("mine_0 = 0")

    agent.replace("a.py", mine, mine, ["mine_0 = 1"])

    assert file.read_text() == AFTER.replace("mine_0 = 0", "mine_0 = 1")


@every_neighbour
def test_edits_in_a_race_with_a_neighbour_land_on_their_own_lines(agent, file, neighbour, record_property):
    """The neighbour takes no lock, and may write back a stale copy. So only the place is checked."""
    outcomes = Counter()

    def keep_changing():
        # On a busy machine, every edit of the first rounds may meet a change.
        for number in range(1000):
            if number >= sized(10, 200) and outcomes["landed"]:
                return
            # git gives up on a file that changes under it.
            with suppress(subprocess.CalledProcessError):
                git(file.parent, "checkout", "--force", "before")
                neighbour(file)

    with ThreadPoolExecutor(1) as thread:
        changing = thread.submit(keep_changing)
        for value in itertools.takewhile(lambda _: not changing.done(), itertools.count(1)):
            outcomes[assign(agent, f"mine_{value % 5}", value)] += 1
    changing.result()

    assert outcomes["landed"]
    assert outcomes.keys() <= {"landed", "unseen", "E_STALE_ANCHOR", "E_RANGE_STALE", "E_NOT_FOUND"}
    assert assign(agent, "mine_0", "last") == "landed"
    assert [line.split()[0] for line in file.read_text().splitlines()[-5:]] == MINE.split()[::3]
    assert not list(file.parent.glob(".hashline-*"))
    agent.undo("a.py")  # It first sorts out what git did, of which there may be hundreds of entries.
    assert "last" not in file.read_text()
    for outcome, count in outcomes.items():
        record_property(outcome, count)


def assign(agent, name, value):
    try:
        rows = [row for row in agent.read("a.py").rows if row.text.startswith(f"{name} = ")]
        if not rows:
            return "unseen"
        result = agent.replace("a.py", rows[0].anchor, rows[0].anchor, [f"{name} = {value}"])
    except Refused as refusal:
        return refusal.code
    removed = [line[1:] for line in result.details["patch"].splitlines()[2:] if line.startswith("-")]
    assert removed == [rows[0].text]
    return "landed"


def test_a_switch_of_branch_and_back_keeps_every_anchor(agent, root, file):
    rows = agent.read("a.py").rows
    git(root, "checkout", "after")
    agent.notification("hashline/invalidated")
    git(root, "checkout", "before")

    assert agent.read("a.py").rows == rows


def rename_folder(folder):
    folder.rename(folder.with_name("renamed"))


@pytest.mark.parametrize("take_away", [rename_folder, shutil.rmtree])
def test_a_folder_that_went_away_is_not_made_again_and_may_come_back(agent, root, take_away):
    plant(root, {"lib/a.txt": "one\ntwo\n"})
    one, two = agent.read("lib/a.txt").anchors

    take_away(root / "lib")
    with refused("E_NOT_FOUND"):
        agent.replace("lib/a.txt", one, one, ["ONE"])
    assert not (root / "lib").exists()

    plant(root, {"lib/a.txt": "one\ntwo\n"})
    agent.replace("lib/a.txt", one, one, ["ONE"])
    agent.received.clear()
    plant(root, {"lib/a.txt": "ONE\n2\n"})
    assert two in agent.notification("hashline/invalidated")["anchors"]


@pytest.mark.parametrize("take_away", [rename_folder, shutil.rmtree])
def test_a_folder_that_goes_away_in_mid_edit_fails_the_whole_batch(launch, root, take_away):
    plant(root, {"a.txt": "one\n", "lib/b.txt": "one\n"})
    agent = launch(partial(interfering_disk, partial(take_away, root / "lib"))).connect(root)
    edits = [
        {"op": "insert", "path": path, "after": agent.read(path).anchors[0], "lines": ["two"]}
        for path in ("a.txt", "lib/b.txt")
    ]

    with pytest.raises(Refused) as refusal:
        agent.edit(*edits)

    assert refusal.value.code in ("E_IO", "E_NOT_FOUND")
    assert not (root / "lib").exists()
    assert not list(root.glob(".hashline-*"))
    assert {entry.content for entry in tree_of(root, with_temp_files=False).values()} == {b"one\n"}


def test_two_daemons_lose_none_of_each_others_edits(launch, tmp_path, root):
    plant(root, {"a.txt": "first\nsecond\n"})
    count = sized(40, 500)

    def append_under(heading, agent):
        anchor = agent.read("a.txt").anchor_of(heading)
        number = 0
        while number < count:
            try:
                agent.edit({"op": "insert", "path": "a.txt", "after": anchor, "lines": [f"{heading} {number}"]})
                number += 1
            except Refused as refusal:
                # On a slow machine, the other's edits may follow each other for longer than an edit waits.
                assert "keeps changing" in refusal.text

    headings = ["first", "second"]
    agents = [launch(home=tmp_path / heading).connect(root) for heading in headings]
    with ThreadPoolExecutor(2) as threads:
        list(threads.map(append_under, headings, agents))

    assert (root / "a.txt").read_text().splitlines() == [
        line for heading in headings for line in [heading, *(f"{heading} {n}" for n in reversed(range(count)))]
    ]


@linux_only
def test_the_last_that_a_watcher_hears_of_an_edited_file_is_that_it_has_come(agent, root):
    (root / "a.txt").write_text("one\n")
    [anchor] = agent.read("a.txt").anchors
    moves, handler, observer = [], FileSystemEventHandler(), Observer()
    handler.on_moved = moves.append
    observer.schedule(handler, str(root), event_filter=[FileMovedEvent])
    observer.start()
    try:
        agent.replace("a.txt", anchor, anchor, ["ONE"])
        wait_for(lambda: len(moves) == 2)
    finally:
        observer.stop()

    assert moves[-1].dest_path == str(root / "a.txt")


def test_an_edit_waits_for_a_lock_on_its_folder(agent, other_agent, root):
    plant(root, {"lib/a.txt": "one\n"})
    [one] = agent.read("lib/a.txt").anchors
    folder = os.open(root / "lib", os.O_RDONLY)
    fcntl.flock(folder, fcntl.LOCK_EX)

    with ThreadPoolExecutor(1) as thread:
        edit = thread.submit(agent.replace, "lib/a.txt", one, one, ["ONE"])
        wait_for(lambda: list(root.glob("lib/.hashline-*")))
        other_agent.write("elsewhere.txt", "is not held up\n")
        assert (root / "lib/a.txt").read_text() == "one\n"
        os.close(folder)

    edit.result()
    assert (root / "lib/a.txt").read_text() == "ONE\n"


def test_every_one_of_many_files_changed_at_once_is_followed(launch, root, record_property):
    paths = [f"{number % 50}/{number}.txt" for number in range(sized(150, 10_000))]
    plant(root, dict.fromkeys(paths, "changes\nstays\n"))
    agent = launch().connect(root)
    anchors = {path: agent.read(path).anchors for path in paths}

    plant(root, dict.fromkeys(paths, "added\nchanged\nstays\n"))

    for path, (changes, stays) in anchors.items():
        with refused("E_STALE_ANCHOR"):
            agent.replace(path, changes, changes, ["wrong"])
        agent.replace(path, stays, stays, ["edited"])
        assert (root / path).read_text() == "added\nchanged\nedited\n"
    record_property("files", len(paths))


def exhaust_inotify(call, number):
    from watchdog.observers import inotify_c

    def fail(*_):
        ctypes.set_errno(number)
        return -1

    setattr(inotify_c, call, fail)


@linux_only
@pytest.mark.parametrize(("call", "number"), [("inotify_add_watch", errno.ENOSPC), ("inotify_init", errno.EMFILE)])
def test_no_outcome_depends_on_inotify(launch, root, call, number):
    daemon = launch(partial(exhaust_inotify, call, number))
    agent = daemon.connect(root)
    plant(root, {"a.txt": "one\ntwo\n"})
    one, two = agent.read("a.txt").anchors
    wait_for(lambda: "Cannot watch" in daemon.log)

    plant(root, {"a.txt": "ONE\ntwo\n"})

    with refused("E_STALE_ANCHOR", showing="ONE"):
        agent.replace("a.txt", one, one, ["wrong"])
    agent.replace("a.txt", two, two, ["TWO"])
    assert (root / "a.txt").read_text() == "ONE\nTWO\n"
    daemon.stop()
    assert daemon.process.exitcode == 0


def disk_that_meets_a_save(file, saving):
    """Seams with which `file` is found empty with its old timestamp, once `saving` exists. That then replaces it."""

    class SavedOnDisk(Disk):
        old = None

        def status(self, path):
            status = super().status(path)
            if path != str(file):
                return status
            if not saving.exists():
                self.old = status
                return status
            wait_for(lambda: time.time() - self.old.st_ctime > MAX_WRITE_SECONDS)
            fields = {name: getattr(self.old, name) for name in dir(self.old) if name.startswith("st_")}
            return SimpleNamespace(**fields | {"st_size": 0})

        def read(self, path):
            if path != str(file) or not saving.exists():
                return super().read(path)
            saving.replace(file)
            return b""

    return {"disk": SavedOnDisk()}


def test_a_file_that_is_empty_before_its_timestamp_changes_is_read_again(launch, root, file):
    saving, draft = root.parent / "saving", root.parent / "draft"
    agent = launch(partial(disk_that_meets_a_save, file, saving)).connect(root)
    agent.read("a.py")
    draft.write_text(AFTER), draft.replace(saving)

    assert "more = 3" in agent.read("a.py").text
