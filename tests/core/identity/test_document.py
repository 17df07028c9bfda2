"""The life of anchors, in a file so long that they run out."""

import pytest
from msgspec import msgpack

from hashline_server.core.identity import outside
from hashline_server.core.identity.anchors import NONE, SLOTS
from hashline_server.core.identity.document import MIN_RECYCLED, Document
from hashline_server.core.identity.events import Event, Pruned, Shown
from hashline_server.core.text.text import Text

FREE = 10


def lines(name, count):
    return b"".join(b"%b %d\n" % (name, number) for number in range(count))


@pytest.fixture
def document():
    """All but a few anchors are served. The dead ones are those of `first`, then those of `second`."""
    first, second = lines(b"first", MIN_RECYCLED), lines(b"second", MIN_RECYCLED)
    rest = lines(b"rest", SLOTS - FREE - 2 * MIN_RECYCLED)
    document = Document.meet(Text(second + first + rest), seed=1)
    document.show("agent", 0, document.text.line_count)
    document.close_offer("agent", serial=1, repeats=None)
    document.accept("agent", serial=1)
    document.second, document.first = (
        document.anchors[:MIN_RECYCLED],
        document.anchors[MIN_RECYCLED:][:MIN_RECYCLED],
    )
    outside.follow(document, Text(second + rest))
    outside.follow(document, Text(rest))
    return document


def prepend(document, count):
    outside.follow(document, Text(lines(b"new", count) + document.text.data))
    return document.anchor(0, count)


def test_no_dead_anchor_is_reused_while_free_ones_remain(document):
    assert not set(prepend(document, FREE)) & {*document.first, *document.second, NONE}


def test_then_the_oldest_are_reused_and_leave_every_served_record(document):
    reused = set(prepend(document, FREE + 5)) & {*document.first, *document.second}
    assert len(reused) >= 5
    assert reused <= set(document.first)
    assert not any(map(document.served("agent").may_cite, reused))
    assert len(set(document.anchors)) == document.text.line_count

    replayed = Document(msgpack.decode(msgpack.encode(document.unsaved), type=list[Event]))
    assert replayed.state == document.state


def test_an_anchor_that_nobody_was_served_is_free_at_once():
    document = Document.meet(Text(b"a\nb\n"), seed=1)
    anchors = document.anchor(0, 2)
    outside.follow(document, Text(b"a\n"))
    outside.follow(document, Text(b"b\na\n"))
    assert document.anchor(0, 1) == anchors[1]


def test_a_dead_anchor_is_freed_only_once_it_has_been_dead_from_one_pruning_to_the_next():
    document = Document.meet(Text(b"old\nback\nrecent\nlive\n"), seed=1)
    document.record(Pruned(0))
    old, back, recent, live = document.anchor(0, 4)
    document.record(Shown("agent", 0, 4))
    outside.follow(document, Text(b"back\nrecent\nlive\n"))
    outside.follow(document, Text(b"recent\nlive\n"))
    document.record(Pruned(1))
    assert document.lineage.reaches(0) and document.served("agent").may_cite(old)

    outside.follow(document, Text(b"back\nrecent\nlive\n"))
    outside.follow(document, Text(b"live\n"))
    document.record(Pruned(2))
    assert set(document.state.reserved) == {back, recent, live}
    assert document.lineage.reaches(2) and not document.lineage.reaches(1)
    assert not document.served("agent").may_cite(old) and document.served("agent").has_seen(live)
