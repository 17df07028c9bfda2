from contextlib import closing

import pytest

from hashline_server.system.store.database import Database

INSERT = "INSERT INTO named_encodings VALUES (?)"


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
    with closing(Database(str(tmp_path / "store.sqlite3"))) as database:
        database.queue(INSERT, "before")
        database.queue(*statement)
        database.queue(INSERT, "behind")

        database.commit([(INSERT, ["later"])], durable=True)

        assert sorted(database.rows("SELECT path FROM named_encodings")) == [("before",), ("behind",), ("later",)]
    assert [record.levelname for record in caplog.records] == ["ERROR"]
    assert "private" not in caplog.text
