"""One file's text, its anchors, and what each session has seen of it."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, assert_never

from msgspec import structs

from hashline_server.core.identity import events
from hashline_server.core.identity.anchors import NONE, SLOTS, AnchorPool, AnchorSplice, spliced
from hashline_server.core.identity.events import Event, State
from hashline_server.core.identity.lineage import Lineage, LineageStep
from hashline_server.core.identity.offers import Offer
from hashline_server.core.identity.served import BOTTOM, TOP, Doubt, Served, neighbours, with_neighbours
from hashline_server.core.identity.tags import choose_tag
from hashline_server.core.text.text import Text

MAX_SESSIONS = 256
MIN_RECYCLED = 256
MAX_SINGLY_ANCHORED = 200
MAX_OFFERS = 64
MAX_DISK_TEXTS = 64
MAX_EARLIER_TEXTS = 8
MAX_EARLIER_TEXT_BYTES = 4 * 2**20
UNKNOWN_TEXT = Text(b"")


class VersionedText(NamedTuple):
    """A text, and the document's version when it had that text."""

    text: Text
    version: int


class EarlierText(NamedTuple):
    """A text from before someone changed lines that another session had seen. It shows where those lines went."""

    text: Text
    anchors: str


class Document:
    """One file's text, its anchors, and each session's record of what it has seen.

    Every change of `state` is an event, which waits in `unsaved` for the store.

    The rows of the reply that is being written collect in one offer, until `close_offer`.
    """

    state: State

    def __init__(self, history: Iterable[Event]) -> None:
        self.text = UNKNOWN_TEXT
        self.last_whole: VersionedText | None = None  # While `text` may be cut short.
        self.earlier_texts: list[EarlierText] = []
        self.unsaved: list[Event] = []
        self._losses: dict[str, list[str]] = {}  # See `take_losses`.
        self.revision = 0  # Counts the events since it was loaded.
        self._pool: AnchorPool | None = None
        self._offer: Offer | None = None
        for event in history:
            self._apply(event)
        self._losses.clear()

    @classmethod
    def meet(cls, text: Text, seed: int) -> "Document":
        """Makes the document of a file that is new to the daemon. `seed` varies the anchors that its lines get."""
        document = cls([])
        document.text = text
        document.record(events.Met(seed, text.fingerprint, text.line_count))
        return document

    @property
    def anchors(self) -> str:
        return self.state.anchors

    @property
    def lineage(self) -> Lineage:
        return self.state.lineage

    @property
    def generation(self) -> tuple[int, int]:
        """A value that stays the same for as long as no anchor is given to a second line."""
        return self.state.seed, self.state.epoch

    @property
    def has_text(self) -> bool:
        """Whether `text` is the one that the state describes. A document from the store has none at first."""
        return self.text.fingerprint == self.state.fingerprint

    @property
    def is_known(self) -> bool:
        """Whether an agent has read or changed it, and not only an editor opened it."""
        return bool(self.state.records or self.state.reserved)

    def served(self, session: str) -> Served:
        """Returns what a session has seen. For a new session that is an empty record, which is not kept."""
        return self.state.records.get(session) or Served(self.lineage.version, since=self.lineage.version)

    def offers(self, session: str) -> list[Offer]:
        return self.state.offers.get(session, [])

    def record(self, event: Event) -> None:
        """Applies an event, and queues it for the store."""
        self._apply(event)
        self.unsaved.append(event)
        self.revision += 1

    def change(self, change: events.Changed, text: Text, last_whole: VersionedText | None = None) -> None:
        """Records a change, and takes the text that it leaves."""
        self._keep_earlier_text(change)
        self.record(change)
        self.text, self.last_whole = text, last_whole

    def recognise(self, text: Text) -> bool:
        """Takes a text if it is the one that the state describes, and tells whether it is."""
        if text.fingerprint == self.state.fingerprint:
            self.text = text
        return self.text is text

    def take_losses(self) -> dict[str, list[str]]:
        """Returns, by session, the anchors of seen lines that others have changed since the last call."""
        losses, self._losses = self._losses, {}
        return losses

    def lose_all_lines(self, removed_by: str | None) -> None:
        """Notes that the file has gone, as a loss to each other session. The anchors stay, as it may come back."""
        for session, record in self.state.records.items():
            if session != removed_by:
                self._note_loss(session, [anchor for anchor in self.anchors if anchor in record.follows])

    def anchor(self, start: int, stop: int) -> str:
        """Returns the anchors of these lines, and first hands one out to each line that has none."""
        start = max(start, 0)
        if NONE in (anchors := self.anchors[start:stop]):
            anchors = self.allocate(self.text.lines(start, stop), anchors)
            self.record(events.Anchored(start, anchors))
        return anchors

    def anchor_runs(self, runs: list[range]) -> str:
        """Returns the anchors of several runs of lines, and hands out those that are lacking.

        Each handing out copies the file's anchors, so very many runs are anchored as one.
        """
        if len(runs) > MAX_SINGLY_ANCHORED:
            self.anchor(min(run.start for run in runs), max(run.stop for run in runs))
        return "".join([self.anchor(run.start, run.stop) for run in runs])

    def allocate(self, lines: Sequence[bytes], anchors: str) -> str:
        """Returns `anchors` with a new anchor for each line that has none. The lines may be ones that an edit will add.

        If too few anchors are free, those that have been dead longest are recycled first.
        """
        state, wanted = self.state, anchors.count(NONE)
        self._pool = self._pool or AnchorPool(state.seed, {*state.anchors.replace(NONE, ""), *state.reserved})
        may_run_out = len(state.reserved) + len(state.anchors) + wanted > SLOTS
        if may_run_out and (lacking := wanted - self._pool.free_count()) > 0:
            live = {*state.anchors, *anchors}
            if dead := "".join([anchor for anchor in state.reserved if anchor not in live]):
                self.record(events.Recycled(dead[: max(lacking, MIN_RECYCLED)]))
        return self._pool.allocate(lines, anchors)

    def abandon_allocations(self) -> None:
        """Frees the anchors that were allocated for an edit which did not land."""
        self._pool = None

    def show(self, session: str, start: int, stop: int, whole: bool = True) -> None:
        """Adds lines to the offer of the reply that is being written, unless the session already knows them."""
        self.anchor(start - 1, stop + 1)  # The record names the lines on either side too.
        if not self.served(session).would_learn_nothing(self.anchors, range(start, stop)):
            offer = self._open_offer(session)
            (offer.runs if whole else offer.truncated_rows).append(with_neighbours(self.anchors, start, stop))

    def show_numbers(self, session: str, start: int, stop: int) -> None:
        """Notes in the open offer that these lines are shown with their numbers."""
        self._open_offer(session).numbers.append((start, self.anchors[start:stop]))

    def mark_up_to_date(self, session: str) -> None:
        """Notes in the open offer that the session need not be told of the changes so far."""
        if self.served(session).version != self.lineage.version:
            self._open_offer(session).brings_up_to_date = True

    def tag(self, session: str) -> str:
        """Returns the current version's tag, and offers it to the session."""
        version = self.lineage.version
        current = ((tag, digest) for tag, (digest, at) in reversed(self.state.tags.items()) if at == version)
        tag, digest = next(current, None) or choose_tag(self.text, self.state.tags)
        if self.state.tags.get(tag) != (digest, version):
            self.record(events.Tagged(tag, digest))
        if tag not in self.served(session).tags:
            self._open_offer(session).tags.append(tag)
        return tag

    def close_offer(self, session: str, serial: int, repeats: list[str] | None) -> bool:
        """Records the open offer, if the reply shows anything new to the session, and tells whether it does.

        For a refusal, `repeats` has the keys of the refused operations. For a result it is None.
        """
        offer, self._offer = self._offer, None
        if offer:
            offer.serial, offer.repeats = serial, repeats
            self.record(events.Offered(session, offer))
        return offer is not None

    def accept(self, session: str, serial: int) -> None:
        """Lets the rows of an offer count as seen, if the offer is still waiting."""
        if any(offer.serial == serial for offer in self.offers(session)):
            self.record(events.Accepted(session, serial))

    def note_on_disk(self, lf_hash: str, by_edit: bool) -> None:
        """Records the text that the disk now has, unless that is the one recorded last."""
        if not self.state.on_disk or self.state.on_disk[-1][0] != lf_hash:
            self.record(events.OnDisk(lf_hash, by_edit))

    def reserved_anchors(self, start: int, stop: int) -> str:
        """Returns the anchors of these lines, with a blank for each that is not reserved.

        An anchor that is not reserved may go to another line once its own has gone.
        """
        reserved = self.state.reserved
        return "".join([anchor if anchor in reserved else NONE for anchor in self.anchors[start:stop]])

    def _open_offer(self, session: str) -> Offer:
        self._offer = self._offer or Offer(self.lineage.version, self.served(session).disturbed_at)
        return self._offer

    def _keep_earlier_text(self, change: events.Changed) -> None:
        """Keeps the current text if the change removes reserved anchors, and another session knows the file."""
        author = change.author.session if change.author else None
        is_known_to_others = bool(self.state.records.keys() - {author})
        if is_known_to_others and self.has_text and len(self.text.data) <= MAX_EARLIER_TEXT_BYTES:
            leaving = "".join([self.anchors[splice.start : splice.stop] for splice in change.splices])
            if not self.state.reserved.keys().isdisjoint(leaving):
                self.earlier_texts.append(EarlierText(self.text, self.anchors))
                del self.earlier_texts[:-MAX_EARLIER_TEXTS]

    def _apply(self, event: Event) -> None:
        """Changes the state as an event says, whether the event is new or replayed from the store."""
        match event:
            case events.Anchored(start, anchors):
                self.state.anchors = spliced(self.anchors, [AnchorSplice(start, start + len(anchors), anchors)])
            case events.Offered(session, offer):
                self._take_offer(session, offer)
            case events.Accepted(session, serial):
                self._accept(session, serial)
            case events.Changed():
                self._change(event)
            case events.OnDisk(lf_hash, by_edit):
                self.state.on_disk = [*self.state.on_disk[1 - MAX_DISK_TEXTS :], (lf_hash, by_edit)]
            case events.MadeByAgent(before, after):
                self.state.on_disk = _with_agents_work(self.state.on_disk, before, after)
            case events.Accounted(fingerprint, reserved):
                self.state.accounted = fingerprint
                self.state.reserved.update(dict.fromkeys(reserved, True))
            case events.Shown(session, start, stop, whole):
                self._record_of(session).show(with_neighbours(self.anchors, start, stop), whole)
                self.state.reserved.update(dict.fromkeys(self.anchors[start:stop], True))
            case events.Tagged():
                self._tag(event)
            case events.Recycled(anchors):
                self._recycle(anchors)
            case events.Pruned(time):
                self._prune(time)
            case events.EncodingNamed(name):
                self.state.encoding = name
            case events.Met(seed, fingerprint, line_count):
                self.state = State(seed, fingerprint, NONE * line_count, Lineage())
            case State():
                self.state = event
            case _:
                assert_never(event)

    def _record_of(self, session: str) -> Served:
        """Returns the session's record, which is made if need be. Beyond MAX_SESSIONS, the least recent is dropped."""
        records, record = self.state.records, self.served(session)
        records.pop(session, None)
        records[session] = record
        if len(records) > MAX_SESSIONS:
            del records[oldest := next(iter(records))]
            self.state.offers.pop(oldest, None)
        return record

    def _take_offer(self, session: str, offer: Offer) -> None:
        """Keeps an offer until it is accepted, and reserves its anchors."""
        self._record_of(session)
        self.state.reserved.update(dict.fromkeys(offer.anchors, True))
        # A copy, as the event may still wait for the store when this one changes.
        own = structs.replace(offer, doubts={}, relinks={})
        self.state.offers[session] = [*self.offers(session)[1 - MAX_OFFERS :], own]

    def _accept(self, session: str, serial: int) -> None:
        """Enters an offer's rows in the session's record. Those that have died since they were shown are a loss."""
        offers = self.state.offers.pop(session)
        for offer in offers:
            if offer.serial != serial:
                self.state.offers.setdefault(session, []).append(offer)
                continue
            record = self._record_of(session)
            offer.serve(record, self.anchors)
            if record.disturbed_at > offer.version:
                live = set(self.anchors)
                self._note_loss(session, [anchor for anchor in offer.anchors if anchor not in live])

    def _change(self, change: events.Changed) -> None:
        """Applies a change to the anchors, the lineage and each session's record, and frees unreserved anchors."""
        state, old = self.state, self.anchors
        arriving = "".join([splice.anchors for splice in change.splices])
        leaving = "".join([old[splice.start : splice.stop] for splice in change.splices])
        dead = set(leaving).difference(arriving, NONE)
        author = change.author.session if change.author else None
        if author is not None:
            self._take_own_edit(author, change)
        doubts = dict.fromkeys(change.respaced, Doubt.PARTLY_SEEN)
        doubts |= dict.fromkeys(change.rewritten, Doubt.REWRITTEN)
        for session, record in state.records.items():
            if session != author:
                self._disturb(session, doubts)
                if lost := dead & record.follows.keys():
                    self._note_loss(session, [anchor for anchor in leaving if anchor in lost])

        self.lineage.add(self._step_of(change), None if change.is_keystroke else state.fingerprint)
        state.anchors, state.fingerprint = spliced(old, change.splices), change.fingerprint
        for anchor in dead:
            if state.reserved.pop(anchor, None) is not None:
                state.reserved[anchor] = True
            elif self._pool:
                self._pool.release(anchor)

    def _step_of(self, change: events.Changed) -> LineageStep:
        """Returns a change's step for the lineage. It must be called before the change is applied."""
        reversal, growth = [], 0
        for splice in change.splices:
            start = splice.start + growth
            reversal.append(
                AnchorSplice(start, start + len(splice.anchors), self.reserved_anchors(splice.start, splice.stop))
            )
            growth += len(splice.anchors) - (splice.stop - splice.start)
        return LineageStep(reversal, change.author)

    def _take_own_edit(self, session: str, change: events.Changed) -> None:
        """Lets a session's record and waiting offers follow its own edit, and reserves the anchors around that."""
        record = self._record_of(session)
        record.take_own_edit(self.anchors, change.splices, change.unseen)
        record.version = self.lineage.version + 1
        for offer in self.offers(session):
            offer.take_own_edit(self.anchors, change.splices)
        # These keep their anchors when they go, so that an undo can give those back.
        around = [
            splice.anchors + "".join(neighbours(self.anchors, splice.start, splice.stop)) for splice in change.splices
        ]
        reserved = "".join(around)
        self.state.reserved.update({anchor: True for anchor in reserved if anchor not in (NONE, TOP, BOTTOM)})

    def _disturb(self, session: str, doubts: dict[str, Doubt]) -> None:
        """Notes in a session's record and waiting offers that someone else has changed the file."""
        record = self.state.records[session]
        record.disturbed_at = self.lineage.version + 1
        for anchor, doubt in doubts.items():
            record.doubt(anchor, doubt)
            for offer in self.offers(session):
                offer.doubts[anchor] = max(doubt, offer.doubts.get(anchor, doubt))

    def _note_loss(self, session: str, anchors: list[str]) -> None:
        self._losses.setdefault(session, []).extend(anchors)

    def _tag(self, tagged: events.Tagged) -> None:
        """Gives the current version a tag, and drops the tags of versions that the lineage no longer reaches."""
        tags = self.state.tags
        tags.pop(tagged.tag, None)
        tags[tagged.tag] = (tagged.digest, self.lineage.version)
        while not self.lineage.reaches(tags[oldest := next(iter(tags))][1]):
            del tags[oldest]
            for session, record in self.state.records.items():
                record.tags.discard(oldest)
                for offer in self.offers(session):
                    offer.tags = [tag for tag in offer.tags if tag != oldest]

    def _recycle(self, anchors: str) -> None:
        """Frees dead anchors for other lines. The lineage, tags and offers go too, as they have the old meanings."""
        state = self.state
        state.epoch += 1
        state.lineage, state.tags, state.offers = Lineage(self.lineage.version), {}, {}
        for record in state.records.values():
            record.numbers, record.tags, record.sightings = {}, set(), {}
        self._release(set(anchors))

    def _prune(self, time: float) -> None:
        """Drops the steps, offers and dead anchors from before the previous pruning."""
        state = self.state
        if state.last_pruned:
            version, live = state.last_pruned[1], set(self.anchors)
            state.lineage.drop_up_to(version)
            for session, offers in state.offers.items():
                state.offers[session] = [offer for offer in offers if offer.version >= version]
            self._release({anchor for anchor, is_recent in state.reserved.items() if not is_recent} - live)
            state.reserved = {anchor: anchor in live for anchor in state.reserved}
        state.last_pruned = time, state.lineage.version

    def _release(self, anchors: set[str]) -> None:
        """Ends the reservation of these dead anchors, so that they may go to other lines."""
        self.last_whole, self.earlier_texts = None, []
        for record in self.state.records.values():
            record.forget(anchors)
        for anchor in anchors:
            del self.state.reserved[anchor]
            if self._pool:
                self._pool.release(anchor)


def _with_agents_work(on_disk: list[tuple[str, bool]], before: str, after: str) -> list[tuple[str, bool]]:
    """Marks the disk's texts from after `before` up to `after` as an agent's.

    If the disk was never seen with `before`, someone else's change is mixed in, and nothing is marked.
    """
    texts = [text for text, _ in on_disk]
    last = max((at for at, text in enumerate(texts) if text == after), default=0)
    start = max((at for at, text in enumerate(texts[:last]) if text == before), default=last)
    return [(text, by_agent or start < at <= last) for at, (text, by_agent) in enumerate(on_disk)]
