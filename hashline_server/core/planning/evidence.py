"""Whether a call proves that its author has read an earlier refusal, whose rows then count as seen.

A host may send one by one the calls that a model wrote together, so coming later proves nothing. This does:

- it repeats the refused operation, on the same lines;
- it cites an anchor, a tag or a text that only the refusal gave.
"""

from collections.abc import Collection, Iterator
from contextlib import suppress

from xxhash import xxh3_64_hexdigest

from hashline_server.core.identity.anchors import NONE
from hashline_server.core.identity.document import Document
from hashline_server.core.identity.offers import Offer
from hashline_server.core.identity.served import Served
from hashline_server.core.planning.addresses import anchor_in
from hashline_server.core.requests.batch import Between, Indent, Op, Put, Reference, Span, Substitute, Take
from hashline_server.core.text.text import Text, with_lf
from hashline_server.protocol.refusal import Refusal


def op_key_of(op: Op) -> str:
    """Returns a hash that is equal for operations of one kind on the same lines, whatever their new text."""
    op_key: object = None
    if isinstance(op, Substitute):
        op_key = op.pattern.old
    elif place := _place_of(op):
        op_key = sorted({repr(_plain(end)) for end in _ends_of(place)}), place.block, isinstance(place, Between)
    return xxh3_64_hexdigest(repr((type(op).__name__, op_key)).encode())


def accept_what_was_read(
    document: Document, session: str, ops: list[Op], tag: str | None, undelivered: Collection[int]
) -> set[str]:
    """Accepts each offer that a call proves was read, and returns the keys of the refused ops that it repeats.

    `ops` are the call's operations on this document. The `undelivered` offers cannot have been read.
    """
    if not (offers := [offer for offer in document.offers(session) if offer.serial not in undelivered]):
        return set()
    served = document.served(session)
    cited = {_plain(end) for op in ops if (place := _place_of(op)) for end in _ends_of(place)}
    news = {anchor for anchor in cited if isinstance(anchor, str) and anchor not in served.follows}
    texts = {op.pattern.old for op in ops if isinstance(op, Substitute) and not op.pattern.is_regex}
    new_tag = tag if tag not in served.tags else None
    op_keys = set(map(op_key_of, ops))

    proven = []
    for offer in offers:
        # What several offers gave proves only the first of them.
        given = news.intersection(offer.anchors)
        quoted = {text for text in texts if _only_offer_gave(text, offer, document, served)}
        gave_tag = new_tag in offer.tags
        if given or quoted or gave_tag or op_keys.intersection(offer.repeats or ()):
            proven.append(offer)
        news, texts, new_tag = news - given, texts - quoted, None if gave_tag else new_tag
    # Whoever has read a refusal has read those before it too.
    for offer in offers[: offers.index(proven[-1]) + 1] if proven else []:
        if offer in proven or offer.repeats is not None:
            document.accept(session, offer.serial)
    return op_keys.intersection(op_key for offer in proven for op_key in offer.repeats or ())


def _only_offer_gave(text: bytes, offer: Offer, document: Document, served: Served) -> bool:
    """Tells whether the session can know this text only from the offer's rows."""
    holders = list(_holders(text, document.text, document.anchors))
    offered = set(offer.anchors)
    if not any(map(offered.issuperset, holders)):
        return False
    holders += [run for earlier in document.earlier_texts for run in _holders(text, earlier.text, earlier.anchors)]
    if any(served.follows.keys() >= set(run) for run in holders):
        return False
    # A line that it saw and lost may have held the text, unless we still know that line.
    steps = document.lineage.since(served.version)
    lost = {
        anchor for step in steps for splice in step.reversal for anchor in splice.anchors if anchor in served.follows
    }
    return not lost.difference(document.anchors, *(earlier.anchors for earlier in document.earlier_texts))


def _holders(needle: bytes, text: Text, anchors: str) -> Iterator[str]:
    """Yields, for each occurrence of `needle`, the anchors of its lines, if all of those have one."""
    text = Text(with_lf(text.data)) if b"\r" in text.data else text
    at = text.data.find(needle)
    while at >= 0:
        first, last = text.line_at(at), text.line_at(at + len(needle) - 1)
        if NONE not in (run := anchors[first : last + 1]):
            yield run
        at = text.data.find(needle, text.offset(first + 1))


def _place_of(op: Op) -> Span | Between | None:
    if isinstance(op, Put):
        return op.place
    return op.span if isinstance(op, Take | Substitute | Indent) else None


def _ends_of(place: Span | Between) -> list[Reference]:
    ends = [place.first, place.last] if isinstance(place, Span) else [place.line]
    return [end for end in ends if end is not None]


def _plain(reference: Reference) -> Reference:
    """Returns an anchor in the daemon's own form, whether it was sent alone or in its row."""
    with suppress(Refusal):
        return anchor_in(reference) if isinstance(reference, str) else reference
    return NONE
