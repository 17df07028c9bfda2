import os
import re

import pytest

from hashline_server.protocol.limits import MAX_BYTES, MAX_LINES
from tests.support.wire import refused
from tests.workspace.texts import numbered_lines


def test_a_whole_file_is_rows_and_nothing_else(agent, put):
    file = put("a", "one\n\n")
    page = agent.read("a")
    assert re.fullmatch(r"\w{3}│one\n\w{3}│", page.text)
    assert page.details == {
        "path": str(file),
        "snapshotId": page.details["snapshotId"],
        "totalLines": 2,
        "nextOffset": None,
        "truncation": None,
        "metrics": {"truncated": False, "next_offset": None},
        "source": "disk",
        "warnings": [],
    }


def test_the_snapshot_id_changes_only_with_the_file(agent, other_agent, put):
    put("a", "one\n")
    first = agent.read("a").details["snapshotId"]
    assert other_agent.read("a").details["snapshotId"] == first
    put("a", "two\n")
    assert agent.read("a").details["snapshotId"] != first


def test_following_the_pages_gives_every_line_once(agent, put):
    content = numbered_lines(5000, "línea {}")
    put("a", content)
    rows = agent.read_all("a")
    assert [row.text for row in rows] == content.splitlines()
    assert len({row.anchor for row in rows}) == 5000


@pytest.mark.parametrize(
    ("budget", "limit", "cause"), [(1000, None, "bytes"), (1_000_000, None, "lines"), (1000, 2, "limit")]
)
def test_a_partial_page_says_what_cut_it_and_where_to_go_on(daemon, root, put, budget, limit, cause):
    put("a", numbered_lines(2000))
    page = daemon.connect(root, maxOutputBytes=budget).read("a", limit=limit)
    shown = len(page.rows)
    assert page.details["truncation"] == {"by": cause, "shownLines": shown, "longLines": []}
    assert page.details["metrics"] == {"truncated": True, "next_offset": shown + 1}
    assert page.text.endswith(f"Continue with offset {shown + 1}.]")
    assert page.text.count("\n") < 1900


def test_an_offset_past_the_end_says_how_many_lines_there_are(agent, put):
    put("a", "one\ntwo\n")
    page = agent.read("a", offset=3)
    assert (page.rows, page.details["nextOffset"], page.details["truncation"]) == ([], None, None)
    assert "2 lines" in page.text


@pytest.mark.parametrize(("index", "lines"), [(0, "1 2 3"), (50, "50 51 52"), (99, "99 100")])
def test_around_puts_the_line_in_the_middle(agent, seen, index, lines):
    _, anchors = seen("a", numbered_lines(100, "{}"))
    assert agent.read("a", around=anchors[index], limit=3).lines == lines.split()


@pytest.mark.parametrize("width", [0, 100, 3000, 9000, 20_000])
def test_around_shows_its_line_however_long_the_lines_above(agent, seen, width):
    _, anchors = seen("a", ("x" * width + "\n") * 30 + "mine\n")
    assert "mine" in agent.read("a", around=anchors[-1], limit=1000).lines


def test_around_a_dead_anchor_shows_what_stands_there_and_asks_for_no_edit(agent, seen, put):
    _, anchors = seen("a", "one\ntwo\nthree\n")
    put("a", "one\nTWO\nthree\n")
    with refused("E_STALE_ANCHOR", showing="│TWO") as caught:
        agent.read("a", around=anchors[1])
    assert "your edit" not in caught.value.text


@pytest.mark.parametrize("line", ["é" * 6000, "x" * 249_999], ids=["wide", "longest"])
def test_a_long_line_is_a_marker_whose_advice_shows_it_whole(agent, put, line):
    file = put("a", f"one\n{line}\r\nthree\n")
    page = agent.read("a")
    assert page.details["truncation"]["longLines"] == [2]
    assert page.lines[1].startswith(line[:50])
    assert page.lines[2] == "three"

    offset, size = re.search(r"offset (\d+) and max_bytes (\d+)", page.text).groups()
    assert agent.read("a", offset=int(offset), max_bytes=int(size)).rows[0] == (page.anchors[1], line)
    agent.replace("a", page.anchors[1], page.anchors[1], ["two"])
    assert file.read_bytes() == b"one\ntwo\r\nthree\n"


def test_substitute_changes_a_line_too_long_to_show(agent, seen):
    file, [anchor] = seen("a", "x" * 300_000 + "old\n")
    agent.edit({"op": "substitute", "path": "a", "first": anchor, "old": "old", "new": "new"})
    assert file.read_bytes() == b"x" * 300_000 + b"new\n"


def test_max_bytes_lets_only_the_first_line_through(agent, put):
    put("a", "x" * 20_000 + "\n" + "y" * 20_000 + "\n")
    page = agent.read("a", max_bytes=250_000)
    assert (page.lines[0], "y" * 1000 in page.text) == ("x" * 20_000, False)


def test_other_images_fifos_and_late_nuls_are_not_text(agent, put, root):
    put("a.tiff", b"II*\0\x08\0\0\0")
    put("late", b"text\n" * 100_000 + b"\0")
    put("odd", b"\xff\xfea\0b")
    os.mkfifo(root / "fifo")
    for name in ("a.tiff", "late", "odd", "fifo"):
        with refused("E_NOT_TEXT"):
            agent.read(name)


def test_the_limit_on_lines_is_exact(agent, put):
    put("a", "\n" * MAX_LINES)
    [last] = agent.read("a", offset=MAX_LINES).anchors
    with refused("E_FILE_TOO_LARGE"):
        agent.replace("a", last, last, ["one", "more"])
    put("a", "\n" * MAX_LINES + "x")
    with refused("E_FILE_TOO_LARGE", showing="238,328 lines"):
        agent.read("a")


def test_a_file_over_100_mb_is_refused(agent, put):
    os.truncate(put("a", ""), MAX_BYTES + 1)
    with refused("E_FILE_TOO_LARGE", showing="100 MB"):
        agent.read("a")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_a_bom_names_the_encoding_and_is_written_back(agent, seen, encoding):
    file, [first, _] = seen("a", "\ufeffé\r\n😀\r\n".encode(encoding))
    assert agent.read("a").lines == ["é", "😀"]
    agent.replace("a", first, first, ["中"])
    assert file.read_bytes() == "\ufeff中\r\n😀\r\n".encode(encoding)


@pytest.mark.parametrize(("encoding", "word"), [("cp1252", "€"), ("shift_jis", "表"), ("utf-16-le", "é")])
def test_a_named_encoding_serves_every_session(agent, other_agent, put, encoding, word):
    file = put("a", f"{word}\nx\n".encode(encoding))
    agent.read("a", encoding=encoding)
    page = other_agent.read("a")
    assert (page.lines, page.warnings) == ([word, "x"], [])
    other_agent.replace("a", page.anchors[1], page.anchors[1], [word * 2])
    assert file.read_bytes() == f"{word}\n{word * 2}\n".encode(encoding)


@pytest.mark.parametrize("encoding", ["ascii", "cp1252", "klingon", "rot13", "hex", "idna", "undefined", ""])
def test_an_encoding_that_does_not_fit_is_refused_and_not_remembered(agent, put, encoding):
    put("a", b"\x81\n")
    with refused("E_ENCODING"):
        agent.read("a", encoding=encoding)
    assert agent.read("a").warnings == ["W_NOT_UTF8"]


def test_text_that_the_named_encoding_cannot_hold_is_refused(agent, put):
    file = put("a", b"\xe9\n")
    [anchor] = agent.read("a", encoding="cp1252").anchors
    with refused("E_ENCODING", showing="cp1252"):
        agent.replace("a", anchor, anchor, ["中"], verbatim=True)
    assert file.read_bytes() == b"\xe9\n"


def test_naming_utf8_takes_a_wrong_encoding_back(agent, put):
    put("a", "é\n")
    assert agent.read("a", encoding="cp1252").lines == ["Ã©"]
    agent.read("a", encoding="utf-8")
    assert agent.read("a").lines == ["é"]


@pytest.mark.parametrize("path", ["a/below", "missing/below", "x" * 300])
def test_a_path_that_can_name_no_file_is_not_found(agent, put, path):
    put("a", "")
    with refused("E_NOT_FOUND"):
        agent.read(path)


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_stray_nul_is_named_with_its_line(agent, put, ending, encoding):
    put("a", ending.join(["é", "two", "thr\0ee", ""]).encode(encoding))
    with refused("E_NOT_TEXT", "a NUL byte in line 3"):
        agent.read("a")


def test_only_a_file_that_is_otherwise_text_has_its_nuls_named(agent, put):
    put("log", b"line\n" * 20_000 + bytes(4096))
    with refused("E_NOT_TEXT", "4,096 NUL bytes, the first in line 20001"):
        agent.read("log")
    for content in (b"\x7fELF\x02\x01\x01" + bytes(9), bytes(100), "some text".encode("utf-16-le")):
        put("a", content)
        with refused("E_NOT_TEXT", "is binary"):
            agent.read("a")
