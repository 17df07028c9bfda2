"""Both ways to watch a folder report the same changes. Only Linux has the first."""

import asyncio
import importlib
import sys

import pytest

from tests.support.wire import TIMEOUT_SECONDS

WAYS = ["by_inotify", "by_watchdog"] if sys.platform == "linux" else ["by_watchdog"]
CHANGES = {
    "in place": lambda file: file.write_text("new"),
    "by rename": lambda file: file.with_name("draft").replace(file),
    "removed": lambda file: file.unlink(),
}


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("way", WAYS)
def test_a_change_is_reported_with_its_folder_and_name(root, way, change):
    for name in ("a.txt", "draft"):
        (root / name).write_text("old")

    async def watch():
        reports = asyncio.Queue()
        folders = importlib.import_module(f"hashline_server.system.watcher.{way}").Folders(
            lambda *it: reports.put_nowait(it)
        )
        folders.add(str(root))
        CHANGES[change](root / "a.txt")
        try:
            while (report := await asyncio.wait_for(reports.get(), TIMEOUT_SECONDS))[1] != "a.txt":
                pass
        finally:
            folders.close()
        return report

    assert asyncio.run(watch()) == (str(root), "a.txt")
