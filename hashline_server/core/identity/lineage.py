"""A file's recent changes, as far as they concern which line is which."""

from msgspec import Struct

from hashline_server.core.identity.anchors import Shift, shifted

MAX_STEPS = 4096
MAX_WEIGHT = 2_000_000
SHIFT_WEIGHT = 16
MAX_VERSIONS = 8
NEARBY_LINES = 10
MAX_PLACES = 200


class Author(Struct, array_like=True):
    session: str


class Step(Struct, array_like=True):
    """One change, as the shifts that take it back. It has no author if it came from outside."""

    reversal: list[Shift]
    author: Author | None

    def weight(self) -> int:
        return sum(len(shift.anchors) + SHIFT_WEIGHT for shift in self.reversal)

    def is_by(self, session: str) -> bool:
        return self.author is not None and self.author.session == session

    def origin(self, lines: range) -> range:
        """Where lines stood before this step, or whatever they took the place of."""
        start, stop, growth = lines.start, lines.stop, 0
        for shift in self.reversal:
            old_start = shift.start - growth
            growth = shift.stop - old_start - len(shift.anchors)
            if shift.start <= lines.start:
                start = old_start if lines.start < shift.stop else lines.start - growth
            if shift.start < lines.stop:
                stop = max(shift.stop, lines.stop) - growth
        return range(start, max(start, stop))

    def forward(self, lines: range) -> range:
        """Where lines stand after this step, or whatever took their place."""
        start, stop, growth = lines.start, lines.stop, 0
        for shift in self.reversal:
            old_start = shift.start - growth
            old_stop = old_start + len(shift.anchors)
            growth = shift.stop - old_stop
            if old_start <= lines.start:
                start = shift.start if lines.start < old_stop else lines.start + growth
            if old_start < lines.stop:
                stop = max(shift.stop, lines.stop + growth)
        return range(start, max(start, stop))

    def backward(self, line: int) -> int | None:
        """Where a line stood before this step, or None if the step wrote it."""
        earlier = line
        for shift in self.reversal:
            if line < shift.start:
                break
            if line < shift.stop:
                return None
            earlier += len(shift.anchors) - (shift.stop - shift.start)
        return earlier


class Lineage(Struct):
    """`clock` counts every change so far. `versions` has the clock of recent texts, by fingerprint."""

    clock: int = 0
    steps: list[Step] = []
    versions: dict[str, int] = {}
    weight: int = 0

    def add(self, step: Step, departing_version: str | None) -> None:
        if departing_version:
            self.versions.pop(departing_version, None)
            self.versions[departing_version] = self.clock
            if len(self.versions) > MAX_VERSIONS:
                del self.versions[next(iter(self.versions))]
        self.steps.append(step)
        self.clock += 1
        self.weight += step.weight()
        while len(self.steps) > MAX_STEPS or (self.weight > MAX_WEIGHT and len(self.steps) > 1):
            self.weight -= self.steps.pop(0).weight()

    def drop_up_to(self, clock: int) -> None:
        self.steps = self.since(clock)
        self.weight = sum(step.weight() for step in self.steps)

    def reaches(self, clock: int) -> bool:
        return self.clock - clock <= len(self.steps)

    def since(self, clock: int) -> list[Step]:
        return self.steps[max(len(self.steps) - (self.clock - clock), 0) :]

    def anchors_at(self, clock: int, current: str) -> str:
        """The anchors of an earlier version, which the lineage must still reach."""
        for step in reversed(self.since(clock)):
            current = shifted(current, step.reversal)
        return current

    def follow(self, lines: range, clock: int) -> range:
        """Where lines of an earlier version stand now."""
        for step in self.since(clock):
            lines = step.forward(lines)
        return lines

    def successors(self, anchor: str) -> tuple[range, int] | None:
        """The lines that took the place of a dead anchor and its neighbours, and how far into those it stood."""
        for age, step in enumerate(reversed(self.steps)):
            for shift in step.reversal:
                if (offset := shift.anchors.find(anchor)) >= 0:
                    return self.follow(range(shift.start, shift.stop), self.clock - age), offset
        return None

    def place_of_dead(self, anchor: str) -> range | None:
        """A few lines that now stand about where a dead anchor stood."""
        if not (found := self.successors(anchor)):
            return None
        lines, offset = found
        near = min(lines.start + offset, lines.stop)
        return range(max(lines.start, near - NEARBY_LINES), min(lines.stop, near + NEARBY_LINES))

    def changed_by_others(self, lines: range, clock: int, session: str) -> list[range]:
        """Where anyone but the session has written, or left a gap, inside these lines since `clock`."""
        if not self.reaches(clock):
            return [lines]
        places, earlier = [], lines
        for age, step in enumerate(reversed(self.since(clock))):
            if not step.is_by(session):
                inside = [s for s in step.reversal if s.start < earlier.stop and earlier.start < s.stop]
                places += [self.follow(range(shift.start, shift.stop), self.clock - age) for shift in inside]
            if len(places) > MAX_PLACES:
                return [lines]
            earlier = step.origin(earlier)
        return places

    def written_by(self, session: str, since: int) -> list[range]:
        """Where the session's changes after that clock stand now."""
        places: list[range] = []
        for step in self.since(since):
            places = [step.forward(place) for place in places[-MAX_PLACES:]]
            if step.is_by(session):
                places += [range(shift.start, shift.stop) for shift in step.reversal]
        return places

    def recent_changes(self, clock: int, limit: int) -> list[range]:
        """Where the latest few changes after `clock` stand now."""
        places: list[range] = []
        for step in self.since(clock)[-limit:]:
            places = [step.forward(place) for place in places]
            places += [range(shift.start, shift.stop) for shift in step.reversal[:limit]]
        return sorted(set(places[-limit:]), key=lambda place: place.start)

    def last_change(self, line: int) -> Step | None:
        """The step that wrote a line."""
        for step in reversed(self.steps):
            if (earlier := step.backward(line)) is None:
                return step
            line = earlier
        return None
