import pytest

from hashline_server.protocol.limits import MAX_LINES
from tests.support.wire import refused
from tests.workspace.texts import numbered_lines


@pytest.mark.parametrize("content", ["", "\n", "a", "a\r\nb\nc\r", "\ufeffa\n"])
def test_a_new_file_has_exactly_the_content(agent, root, content):
    agent.write("a", content)
    assert (root / "a").read_bytes() == content.encode()


@pytest.mark.parametrize(
    ("before", "content", "after"),
    [
        ("a\r\n".encode("utf-16"), "é\nb\n", "é\r\nb\r\n".encode("utf-16")),
        (b"a\n", "b\r\n", b"b\n"),
        (b"a\r\nb\nc\r\n", "a\nb\nx\n", b"a\r\nb\nx\r\n"),
        (b"a\n", "a", b"a"),
        (b"a", "a\n", b"a\n"),
        (b"a\n", "", b""),
        (b"\xef\xbb\xbfa\n", "\ufeffb\n", b"\xef\xbb\xbfb\n"),
    ],
)
def test_a_file_keeps_its_encoding_and_endings(agent, seen, before, content, after):
    file, _ = seen("a", before)
    agent.write("a", content)
    assert file.read_bytes() == after
    agent.undo("a")
    assert file.read_bytes() == before


def test_unchanged_lines_keep_their_anchors_for_everyone(agent, other_agent, seen):
    file, (a, b, c) = seen("a", "a\nb\nc\n")
    new = other_agent.write("a", "a\nx\nc\n", overwrite=True).anchors
    assert (new[::2], b in new) == ([a, c], False)
    agent.replace("a", c, c, ["y"])
    assert file.read_bytes() == b"a\nx\ny\n"


@pytest.mark.parametrize("changed", ["b\nc\n", "a\nc\n", "a\nb\n", "a\nb\nc\nd\n"])
def test_lines_added_or_removed_unseen_refuse_it_once(agent, seen, put, changed):
    file, _ = seen("a", "a\nb\nc\n")
    put("a", changed)
    with refused("E_RANGE_STALE", showing="overwrite"):
        agent.write("a", "x\n")
    agent.write("a", "x\n")
    assert file.read_bytes() == b"x\n"


def test_written_lines_count_as_seen_though_the_result_was_cut(agent, root):
    assert len(agent.write("a", numbered_lines(3000)).rows) < 3000
    agent.write("a", "x\n")
    assert (root / "a").read_bytes() == b"x\n"


def test_a_page_of_another_file_or_its_footer_is_refused_unless_verbatim(agent, put, root):
    put("a", "a\nb\nc\n")
    *rows, footer = agent.read("a", limit=2).text.split("\n")
    for content in ("\n".join(rows), f"a\nb\n{footer}\n"):
        with refused("E_BARE_HASH_PREFIX", showing="verbatim"):
            agent.write("b", content)
    agent.write("b", footer, verbatim=True)
    assert (root / "b").read_text() == footer


def test_the_limit_on_lines_does_not_hold_but_no_rows_are_shown(agent, root):
    content = "\n" * (MAX_LINES + 1)
    assert agent.write("a", content).rows == []
    agent.write("a", "short\n", overwrite=True)
    assert agent.read("a").lines == ["short"]
    agent.undo("a")
    assert (root / "a").read_text() == content


def test_bytes_that_are_not_utf8_are_not_overwritten_with_their_stand_in(agent, seen):
    file, _ = seen("a", b"caf\xe9\nb\n")
    with refused("E_ENCODING"):
        agent.write("a", "caf\ufffd\nx\n", verbatim=True)
    assert file.read_bytes() == b"caf\xe9\nb\n"


def test_a_new_file_owes_nothing_to_a_deleted_one_of_its_name(agent, put):
    file = put("a", b"\xe9\r\n")
    agent.read("a", encoding="cp1252")
    file.unlink()
    agent.write("a", "é\n")
    assert (file.read_bytes(), agent.read("a").lines) == ("é\n".encode(), ["é"])
