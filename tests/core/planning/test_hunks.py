"""Line endings, through a real daemon."""

from random import Random

import pytest

from hashline_server.core.text.text import body_of

ENDINGS = [b"\n", b"\r\n", b"\r"]


@pytest.mark.parametrize(
    ("before", "first", "last", "lines", "after"),
    [
        pytest.param(b"a\nb\r\nc\n", 1, 1, ["x", "y"], b"a\nx\r\ny\r\nc\n", id="that of the line replaced"),
        pytest.param(b"a\r\nb\nc\r", 0, 1, ["x", "y"], b"x\r\ny\nc\r", id="line for line"),
        pytest.param(b"a\r\nb\nc\r", 0, 2, ["x", "a", "b"], b"x\r\na\r\nb\n", id="a kept line keeps its own"),
        pytest.param(b"a\r\nb", 1, 1, ["x", "y"], b"a\r\nx\r\ny", id="below an unended line"),
        pytest.param(b"a", 0, 0, ["x", "y"], b"x\ny", id="in a file with no ending"),
        pytest.param(b"a\rb\n\n", 1, 1, [], b"a\r\n\n", id="a deletion fuses no endings"),
    ],
)
def test_the_ending_of_a_new_line(agent, root, before, first, last, lines, after):
    (root / "a").write_bytes(before)
    anchors = agent.read("a").anchors
    agent.replace("a", anchors[first], anchors[last], lines)
    assert (root / "a").read_bytes() == after


def test_random_batches_change_only_their_lines_and_undo_gives_every_byte_back(agent, root):
    for seed in range(250):
        random, file = Random(seed), root / str(seed)
        before = b"".join(random.choice([b"", b"a", b"b ", b"\xff"]) + random.choice(ENDINGS) for _ in range(6))
        before += random.choice([b"", b"end"])
        file.write_bytes(before)
        old, anchors = before.splitlines(keepends=True), agent.read(file.name).anchors

        edits, expected = [], []  # A kept line is expected with its ending, a new one without.
        for line, anchor in zip(old, anchors, strict=True):
            lines = random.choices(["", "x", "y"], k=random.randint(0, 2))
            new = [(text.encode(), None) for text in lines]
            match random.choice(["keep", "keep", "replace", "insert"]):
                case "replace":
                    edits.append({"op": "replace", "path": file.name, "first": anchor, "lines": lines})
                    expected += new
                case "insert" if lines:
                    edits.append({"op": "insert", "path": file.name, "after": anchor, "lines": lines})
                    expected += [(body_of(line), line), *new]
                case _:
                    expected.append((body_of(line), line))
        if not edits or not expected:
            continue
        result = agent.edit(*edits, verbatim=True)

        after = file.read_bytes().splitlines(keepends=True)
        assert list(map(body_of, after)) == [body for body, _ in expected], seed
        for now, below, (_, was) in zip(after, after[1:], expected, strict=False):
            may_gain = was and (was == b"end" or (was.endswith(b"\r") and not body_of(below)))
            assert was in (None, now) or (may_gain and now.startswith(was)), seed
        assert (after[-1] == body_of(after[-1])) == (before.endswith(b"end") and bool(expected[-1][0])), seed
        if result.details["editId"]:
            agent.undo(file.name)
        assert file.read_bytes() == before, seed
        assert agent.read(file.name).anchors == anchors, seed
