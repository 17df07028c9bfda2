"""One file's text, its anchors, and what each session has seen of it."""

from collections.abc import Iterable, Sequence

from hashline_server.core.identity import events
from hashline_server.core.identity.anchors import NONE, SLOTS, Pool, Shift, shifted
from hashline_server.core.identity.events import Event, State
from hashline_server.core.identity.lineage import Lineage, Step
from hashline_server.core.identity.served import Doubt, Served, neighbours
from hashline_server.core.identity.tags import choose_tag
from hashline_server.core.text.text import Text

MAX_SESSIONS = 256
MIN_RECYCLED = 256
UNKNOWN_TEXT = Text(b"")


class Document:
    """Every change of `state` is an event, which waits in `unsaved` for the store.

    `losses` collects, by session, the lines that it had seen and that someone else then changed.
    """

    state: State

    def __init__(self, history: Iterable[Event]) -> None:
        self.text = UNKNOWN_TEXT
        self.last_whole: tuple[Text, int] | None = None  # With its clock, while `text` may be cut short.
        self.unsaved: list[Event] = []
        self.losses: dict[str, list[str]] = {}
        self.revision = 0
        self._pool: Pool | None = None
        for event in history:
            self._apply(event)
        self.losses.clear()

    @classmethod
    def meet(cls, text: Text, seed: int) -> "Document":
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
        """While this stays the same, an anchor that was ever held names one line."""
        return self.state.seed, self.state.epoch

    def served(self, session: str) -> Served:
        return self.state.records.get(session) or Served(self.lineage.clock)

    def record(self, event: Event) -> None:
        self._apply(event)
        self.unsaved.append(event)
        self.revision += 1

    def anchor(self, start: int, stop: int) -> str:
        """The anchors of these lines, handed out now where they have none."""
        start = max(start, 0)
        if NONE in (anchors := self.anchors[start:stop]):
            anchors = self.claim(self.text.lines(start, stop), anchors)
            self.record(events.Anchored(start, anchors))
        return anchors

    def claim(self, lines: Sequence[bytes], anchors: str) -> str:
        """Fills in anchors for lines that are, or are about to be, in the text."""
        state, wanted = self.state, anchors.count(NONE)
        self._pool = self._pool or Pool(state.seed, {*state.anchors.replace(NONE, ""), *state.held}, wanted)
        may_run_out = len(state.held) + len(state.anchors) + wanted > SLOTS
        if may_run_out and (lacking := wanted - self._pool.free_count()) > 0:
            live = {*state.anchors, *anchors}
            if dead := "".join([anchor for anchor in state.held if anchor not in live]):
                self.record(events.Recycled(dead[: max(lacking, MIN_RECYCLED)]))
        return self._pool.claim(lines, anchors)

    def abandon_claims(self) -> None:
        """Frees the anchors that were claimed for an edit which did not land."""
        self._pool = None

    def show(self, session: str, start: int, stop: int, whole: bool = True) -> None:
        self.anchor(start - 1, stop + 1)  # The record names the lines on either side too.
        if not self.served(session).would_learn_nothing(self.anchors, range(start, stop)):
            self.record(events.Shown(session, start, stop, whole))

    def tag(self, session: str) -> str:
        """The current version's tag, which the session may use from now on."""
        clock = self.lineage.clock
        current = ((tag, digest) for tag, (digest, at) in reversed(self.state.tags.items()) if at == clock)
        tag, digest = next(current, None) or choose_tag(self.text, self.state.tags)
        if self.state.tags.get(tag) != (digest, clock) or tag not in self.served(session).tags:
            self.record(events.Tagged(session, tag, digest))
        return tag

    def _apply(self, event: Event) -> None:
        match event:
            case events.Anchored(start, anchors):
                self.state.anchors = shifted(self.anchors, [Shift(start, start + len(anchors), anchors)])
            case events.Shown(session, start, stop, whole):
                self._record_of(session).show(self.anchors, range(start, stop), whole)
                self.state.held.update(dict.fromkeys(self.anchors[start:stop], True))
            case events.Changed():
                self._change(event)
            case events.Numbered(session, start, stop):
                self._record_of(session).show_numbers(self.anchors, range(start, stop))
            case events.CaughtUp(session):
                self._record_of(session).clock = self.lineage.clock
            case events.Tagged():
                self._tag(event)
            case events.Recycled(anchors):
                self._recycle(anchors)
            case events.EncodingNamed(name):
                self.state.encoding = name
            case events.Met(seed, fingerprint, line_count):
                self.state = State(seed, fingerprint, NONE * line_count, Lineage())
            case State():
                self.state = event

    def _record_of(self, session: str) -> Served:
        records = self.state.records
        records[session] = records.pop(session) if session in records else Served(self.lineage.clock)
        if len(records) > MAX_SESSIONS:
            del records[next(iter(records))]
        return records[session]

    def _change(self, change: events.Changed) -> None:
        state, old = self.state, self.anchors
        arriving = "".join([shift.anchors for shift in change.shifts])
        leaving = "".join([old[shift.start : shift.stop] for shift in change.shifts])
        dead = set(leaving).difference(arriving, NONE)
        author = change.author.session if change.author else None
        if author is not None:
            self._record_of(author).take_own_edit(old, change.shifts, change.unseen)
            state.records[author].clock = self.lineage.clock + 1
            # An undo finds its place by these.
            beside = "".join(["".join(neighbours(old, shift.start, shift.stop)) for shift in change.shifts])
            state.held.update({anchor: True for anchor in arriving + beside if anchor > " "})
        for session, record in state.records.items():
            if session != author:
                rewritten = filter(record.follows.__contains__, change.rewritten)
                record.doubts.update(dict.fromkeys(rewritten, Doubt.REWRITTEN))
                if lost := dead & record.follows.keys():
                    self.losses.setdefault(session, []).extend(filter(lost.__contains__, leaving))

        reversal, growth = [], 0
        for shift in change.shifts:
            start = shift.start + growth
            reversal.append(Shift(start, start + len(shift.anchors), self.held_of(shift.start, shift.stop)))
            growth += len(shift.anchors) - (shift.stop - shift.start)
        self.lineage.add(Step(reversal, change.author), None if change.is_keystroke else state.fingerprint)
        state.anchors, state.fingerprint = shifted(old, change.shifts), change.fingerprint
        for anchor in dead:
            if state.held.pop(anchor, False):
                state.held[anchor] = True
            elif self._pool:
                self._pool.release(anchor)

    def held_of(self, start: int, stop: int) -> str:
        """The anchors of these lines, less those that may go to other lines once these are gone."""
        held = self.state.held
        return "".join([anchor if anchor in held else NONE for anchor in self.anchors[start:stop]])

    def _tag(self, tagged: events.Tagged) -> None:
        tags = self.state.tags
        tags.pop(tagged.tag, None)
        tags[tagged.tag] = (tagged.digest, self.lineage.clock)
        self._record_of(tagged.session).tags.add(tagged.tag)
        while not self.lineage.reaches(tags[oldest := next(iter(tags))][1]):
            del tags[oldest]
            for record in self.state.records.values():
                record.tags.discard(oldest)

    def _recycle(self, anchors: str) -> None:
        """The past goes with them: there, these anchors name other lines."""
        state = self.state
        state.epoch += 1
        state.lineage, state.tags, self.last_whole = Lineage(self.lineage.clock), {}, None
        for record in state.records.values():
            record.forget(set(anchors))
        for anchor in anchors:
            del state.held[anchor]
            if self._pool:
                self._pool.release(anchor)
