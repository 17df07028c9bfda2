from itertools import accumulate
from random import Random

import pytest

from hashline_server.core.planning.hunks import NewLine, PlannedHunk
from hashline_server.core.text import text as text_module
from hashline_server.core.text.text import Text, common_prefix, common_suffix

BODIES = [b"a", b"long enough to cross a chunk", "é\f\u2028\x85".encode(), b"\xff", b"\x0b\x1c"]
ENDINGS = [b"\n", b"\r\n", b"\r"]


@pytest.fixture(autouse=True)
def tiny_chunks(monkeypatch):
    monkeypatch.setattr(text_module, "CHUNK_BYTES", 8)


def random_lines(random, most):
    endings = random.choice([ENDINGS, ENDINGS[:1]])
    lines = [random.choice(BODIES) + random.choice(endings) for _ in range(random.randint(0, most))]
    return [random.choice([line, line, line, b"\r\n"]) for line in lines]


def assert_has_lines(text, lines):
    lines = lines or [b""]
    assert text.data == b"".join(lines)
    assert text.line_count == len(lines)
    assert text.lines() == lines
    assert [text.lines(start, start + 3) for start in range(len(lines))] == [
        lines[start : start + 3] for start in range(len(lines))
    ]
    assert list(map(text.offset, range(len(lines) + 1))) == [0, *accumulate(map(len, lines))]
    assert list(map(text.line_at, range(len(text.data)))) == [index for index, line in enumerate(lines) for _ in line]
    assert text.is_utf8 == (b"\xff" not in text.data)


def test_an_empty_text_has_one_empty_line():
    assert Text(b"").lines() == [b""]


def test_a_text_is_addressed_as_its_list_of_lines_is():
    for seed in range(300):
        random = Random(seed)
        lines = random_lines(random, 20) + random.choice([[], [b"unended"]])
        assert_has_lines(Text(b"".join(lines)), lines)


def test_splicing_again_and_again_gives_what_slicing_a_list_does():
    for seed in range(100):
        random = Random(seed)
        lines = random_lines(random, 20)
        text = Text(b"".join(lines))
        for _ in range(8):
            edges = sorted(random.choices(range(len(lines) + 1), k=2 * random.randint(1, 3)))
            hunks = [
                PlannedHunk(start, stop, list(map(NewLine, random_lines(random, 5))))
                for start, stop in zip(edges[::2], edges[1::2], strict=True)
            ]
            for hunk in reversed(hunks):
                lines[hunk.start : hunk.stop] = hunk.lines
            text = text.splice(hunks)
            assert_has_lines(text, lines)


@pytest.mark.parametrize(
    ("data", "ending"), [(b"a\r\nb\nc\r\n", b"\r\n"), (b"a\rb", b"\r"), (b"a\n", b"\n"), (b"a", b"")]
)
def test_the_ending_of_a_text_is_that_of_most_lines(data, ending):
    assert Text(data).ending == ending


@pytest.mark.parametrize("shared", [0, 1, 3, 4, 5, 65_535, 65_536, 65_537, 200_001])
def test_common_ends_are_measured_exactly(shared):
    same = Random(shared).randbytes(shared)
    assert common_prefix(same + b"a" + same, same + b"b" + same) == shared
    assert common_prefix(same, same + b"b") == shared
    assert common_suffix(same + b"a" + same, b"b" + same, shared + 1) == shared
    assert common_suffix(same, same, shared // 2) == shared // 2
