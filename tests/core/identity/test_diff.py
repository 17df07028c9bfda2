from random import Random

import pytest

from hashline_server.core.identity.diff import gaps_between, gaps_within, survivors
from hashline_server.core.text.text import Text, identity_of
from tests.core.identity.look_alikes import LookAlikes


def carried(old, new):
    """The new index of each old line that survives."""
    return dict(survivors(gaps_between(Text(old), Text(new)), Text(old).line_count))


def one_a_line(letters):
    return "".join(f"{letter}\n" for letter in letters).encode()


@pytest.mark.parametrize(
    ("old", "new", "survivors_in_place"),
    [
        pytest.param("ABC", "AXC", "A.C", id="an edit costs only its line"),
        pytest.param("AxBx", "AxYBx", "AxBx", id="neighbours tie a repeated line"),
        pytest.param("AxB", "AxxB", "A.B", id="a line added beside its duplicate"),
        pytest.param("AxxB", "AxB", "A..B", id="a line removed beside its duplicate"),
        pytest.param("AxQxB", "AxRB", "A...B", id="a line whose duplicate is in the changed part"),
        pytest.param("xxAB", "xxYAB", "..AB", id="the file's edge ties nothing"),
        pytest.param("ABCD", "BCDA", ".BCD", id="a moved line is a new line"),
    ],
)
def test_only_certain_lines_survive(old, new, survivors_in_place):
    kept = carried(one_a_line(old), one_a_line(new))
    assert "".join(letter if index in kept else "." for index, letter in enumerate(old)) == survivors_in_place


def test_trailing_space_and_endings_change_no_line():
    assert carried(b"x \nx\t\nx", b"x\r\nx\rx\n") == {0: 0, 1: 1, 2: 2}


def test_no_line_is_taken_for_its_look_alike_and_none_far_from_the_change_is_lost():
    for seed in range(1500):
        file = LookAlikes(Random(seed), 8)
        old, old_data = file.lines, file.data
        near = file.change()
        new, kept = file.lines, carried(old_data, file.data)
        assert all(old[was] is new[now] for was, now in kept.items()), seed
        assert all(line in near for index, line in enumerate(old) if index not in kept), seed


def random_pair(random):
    """Two short texts that share most of their lines, with every kind of ending."""

    def lines(most):
        bodies = [b"", b"x", b"x ", b"y", *(b"%d" % number for number in range(20))]
        endings = random.choice([[b"\n"], [b"\n", b"\r\n", b"\r"]])
        return [random.choice(bodies) + random.choice(endings) for _ in range(random.randint(0, most))]

    old = lines(12)
    new = list(old)
    for _ in range(random.randint(1, 2)):
        start = random.randint(0, len(new))
        new[start : start + random.randint(0, 2)] = lines(2)
    return [Text(b"".join(version).removesuffix(random.choice([b"", b"\n"]))) for version in (old, new)]


def test_survivors_keep_their_text_and_order_and_account_for_every_line():
    for seed in range(3000):
        old, new = random_pair(Random(seed))
        gaps = gaps_between(old, new)
        pairs = list(survivors(gaps, old.line_count))
        assert all(identity_of(old.line(was)) == identity_of(new.line(now)) for was, now in pairs), seed
        assert [now for _, now in pairs] == [
            index for index in range(new.line_count) if not any(index in gap.new for gap in gaps)
        ], seed


def test_skipping_the_unchanged_ends_gives_what_comparing_every_line_would():
    for seed in range(500):
        file = LookAlikes(Random(seed), 12)
        old = Text(file.data)
        file.change()
        new = Text(file.data)
        assert gaps_between(old, new) == gaps_within(old.lines(), new.lines(), 0, (False, False)), seed
