import asyncio
import time
from contextlib import closing
from unittest.mock import patch

import pytest

from hashline_server.protocol.refusal import Refusal
from hashline_server.system.settings import Settings
from hashline_server.system.store.database import MAX_LOG_BYTES, Database
from hashline_server.workspace.access.guard import Guard
from tests.support.daemons import wait_for

INSERT = "INSERT INTO named_encodings VALUES (?)"


def everything_may_be_kept():
    return Guard(Settings(), [])


@pytest.mark.parametrize(
    "statement",
    [
        ("INSERT INTO named_encodings VALUES (?) IN A NEWER DIALECT", "private"),
        (INSERT, "before"),
        (INSERT, "private\udc80"),
        (INSERT, 2**70),
        (INSERT, ["private"]),
    ],
    ids=["syntax", "constraint", "surrogate", "overflow", "type"],
)
def test_a_write_that_can_never_succeed_blocks_no_other(tmp_path, caplog, statement):
    with closing(Database(str(tmp_path / "store.sqlite3"), everything_may_be_kept)) as database:
        database.queue(INSERT, "before")
        database.queue(*statement)
        database.queue(INSERT, "behind")

        database.commit([(INSERT, ["later"])], durable=True)

        assert sorted(database.rows("SELECT path FROM named_encodings")) == [("before",), ("behind",), ("later",)]
    assert [record.levelname for record in caplog.records] == ["ERROR"]
    assert "private" not in caplog.text


def test_a_scrub_keeps_every_commit_that_is_made_meanwhile(tmp_path):
    async def scrub_beside_commits(database):
        scrubbing, names = asyncio.create_task(database.scrub()), []
        while not scrubbing.done():
            names.append(f"meanwhile {len(names):05}")
            database.commit([(INSERT, [names[-1]])], durable=False)
            await asyncio.sleep(0.001)
        await scrubbing
        return names

    path = str(tmp_path / "store.sqlite3")
    with closing(Database(path, everything_may_be_kept)) as database:
        database.commit([(INSERT, [f"{kind} {n}" * 20]) for n in range(2000) for kind in ("private", "kept")], True)
        database.queue("DELETE FROM named_encodings WHERE path LIKE 'private%'")

        names = asyncio.run(scrub_beside_commits(database))

        assert len(names) > 2
        assert not any(b"private" in file.read_bytes() for file in tmp_path.iterdir())
        assert {file.stat().st_mode & 0o777 for file in tmp_path.iterdir()} == {0o600}
        database.queue(INSERT, "meanwhile is over")
    with closing(Database(path, everything_may_be_kept)) as database:
        stored = [name for (name,) in database.rows("SELECT path FROM named_encodings ORDER BY path")]
    assert stored[2000:] == [*names, "meanwhile is over"]


@pytest.mark.parametrize("step", ["hashline_server.system.store.clean_copy.CleanCopy.replay_commits", "os.rename"])
def test_a_scrub_that_fails_leaves_the_store_in_use_and_no_copy(tmp_path, step):
    with closing(Database(str(tmp_path / "store.sqlite3"), everything_may_be_kept)) as database:
        database.queue(INSERT, "before")

        with patch(step, side_effect=OSError("no space")), pytest.raises(Refusal, match="no space"):
            asyncio.run(database.scrub())

        database.queue(INSERT, "behind")
        assert sorted(database.rows("SELECT path FROM named_encodings")) == [("before",), ("behind",)]
    assert [file.name for file in tmp_path.iterdir()] == ["store.sqlite3"]


def test_the_copy_of_a_scrub_that_was_cut_off_is_removed(tmp_path):
    (tmp_path / "store.sqlite3.clean").write_bytes(b"private")

    Database(str(tmp_path / "store.sqlite3"), everything_may_be_kept).close()

    assert [file.name for file in tmp_path.iterdir()] == ["store.sqlite3"]


def test_the_log_is_cut_back_after_large_commits_and_loses_none(tmp_path):
    log = tmp_path / "store.sqlite3-wal"
    with closing(Database(str(tmp_path / "store.sqlite3"), everything_may_be_kept)) as database:

        def is_short_after_a_commit():
            database.commit([("REPLACE INTO facts VALUES ('small', ?)", [time.time()])], durable=False)
            return log.stat().st_size <= MAX_LOG_BYTES

        for number in range(4):
            database.commit([("INSERT INTO facts VALUES (?, zeroblob(?))", [number, MAX_LOG_BYTES])], durable=False)
        wait_for(is_short_after_a_commit)

        assert list(database.rows("PRAGMA integrity_check")) == [("ok",)]
        assert list(database.rows("SELECT count(*) FROM facts WHERE length(value) = ?", MAX_LOG_BYTES)) == [(4,)]
