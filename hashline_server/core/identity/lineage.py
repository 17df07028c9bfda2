"""A file's recent changes, as far as they concern which line is which."""

from msgspec import Struct

from hashline_server.core.identity.anchors import Shift, shifted

MAX_STEPS = 4096
MAX_WEIGHT = 2_000_000
SHIFT_WEIGHT = 16
MAX_VERSIONS = 8
NEARBY_LINES = 10


class Author(Struct, array_like=True):
    session: str
    edit_id: str
    time: float


class Step(Struct, array_like=True):
    """One change, as the shifts that take it back. It has no author if it came from outside."""

    reversal: list[Shift]
    author: Author | None

    def weight(self) -> int:
        return sum(len(shift.anchors) + SHIFT_WEIGHT for shift in self.reversal)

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

    def place_of_dead(self, anchor: str) -> range | None:
        """The lines that now stand where a dead anchor stood."""
        for age, step in enumerate(reversed(self.steps)):
            for shift in step.reversal:
                if (offset := shift.anchors.find(anchor)) >= 0:
                    near = min(shift.start + offset, shift.stop)
                    lines = range(max(shift.start, near - NEARBY_LINES), min(shift.stop, near + NEARBY_LINES))
                    return self.follow(lines, self.clock - age)
        return None

    def recent_changes(self, clock: int, limit: int) -> list[range]:
        """Where the latest few changes after `clock` stand now."""
        places: list[range] = []
        for step in self.since(clock)[-limit:]:
            places = [step.forward(place) for place in places]
            places += [range(shift.start, shift.stop) for shift in step.reversal[:limit]]
        return sorted(set(places[-limit:]), key=lambda place: place.start)

    def changes_at(self, lines: range) -> list[Step]:
        """The steps that wrote these lines, or left a gap at them, latest first."""
        found, pending = [], list(lines)
        for step in reversed(self.steps):
            earlier = [step.backward(line) for line in pending]
            gaps = (shift.start for shift in step.reversal if shift.start == shift.stop)
            if None in earlier or any(gap in pending for gap in gaps):
                found.append(step)
            if not (pending := [line for line in earlier if line is not None]):
                break
        return found

    def last_change(self, line: int) -> Step | None:
        """The step that wrote a line."""
        for step in reversed(self.steps):
            if (earlier := step.backward(line)) is None:
                return step
            line = earlier
        return None
