"""A file's recent changes, as far as they concern which line is which."""

from msgspec import Struct, field

from hashline_server.core.identity.anchors import AnchorSplice, spliced

MAX_STEPS = 4096
MAX_WEIGHT = 2_000_000
SPLICE_WEIGHT = 16
MAX_VERSIONS = 8
NEARBY_LINES = 10
MAX_PLACES = 200


class Author(Struct, array_like=True):
    """The session that made a change."""

    session: str


class LineageStep(Struct, array_like=True):
    """One change, kept as the splices that take it back. It has no author if it came from outside."""

    reversal: list[AnchorSplice]
    author: Author | None

    def weight(self) -> int:
        """Estimates how much memory the step takes."""
        return sum(len(splice.anchors) + SPLICE_WEIGHT for splice in self.reversal)

    def is_by(self, session: str) -> bool:
        return self.author is not None and self.author.session == session

    def origin(self, lines: range) -> range:
        """Returns where these lines stood before this step, or the lines that they replaced."""
        start, stop, growth = lines.start, lines.stop, 0
        for splice in self.reversal:
            old_start = splice.start - growth
            growth = splice.stop - old_start - len(splice.anchors)
            if splice.start <= lines.start:
                start = old_start if lines.start < splice.stop else lines.start - growth
            if splice.start < lines.stop:
                stop = max(splice.stop, lines.stop) - growth
        return range(start, max(start, stop))

    def forward(self, lines: range) -> range:
        """Returns where these lines stand after this step, or the lines that replaced them."""
        start, stop, growth = lines.start, lines.stop, 0
        for splice in self.reversal:
            old_start = splice.start - growth
            old_stop = old_start + len(splice.anchors)
            growth = splice.stop - old_stop
            if old_start <= lines.start:
                start = splice.start if lines.start < old_stop else lines.start + growth
            if old_start < lines.stop:
                stop = max(splice.stop, lines.stop + growth)
        return range(start, max(start, stop))

    def backward(self, line: int) -> int | None:
        """Returns where a line stood before this step, or None if the step wrote it."""
        earlier = line
        for splice in self.reversal:
            if line < splice.start:
                break
            if line < splice.stop:
                return None
            earlier += len(splice.anchors) - (splice.stop - splice.start)
        return earlier


class Lineage(Struct):
    """The log of a document's latest changes, by which lines and anchors are followed from one version to another.

    `version` counts every change so far. `versions` has the version of each recent text, by its fingerprint.
    """

    version: int = field(default=0, name="clock")  # The name under which it is stored.
    steps: list[LineageStep] = []
    versions: dict[str, int] = {}
    weight: int = 0

    def add(self, step: LineageStep, old_fingerprint: str | None) -> None:
        """Appends a step, and drops the oldest if there are too many.

        `old_fingerprint` is that of the text before it.
        """
        if old_fingerprint:
            self.versions.pop(old_fingerprint, None)
            self.versions[old_fingerprint] = self.version
            if len(self.versions) > MAX_VERSIONS:
                del self.versions[next(iter(self.versions))]
        self.steps.append(step)
        self.version += 1
        self.weight += step.weight()
        while len(self.steps) > MAX_STEPS or (self.weight > MAX_WEIGHT and len(self.steps) > 1):
            self.weight -= self.steps.pop(0).weight()

    def drop_up_to(self, version: int) -> None:
        """Drops the steps that led up to this version."""
        self.steps = self.since(version)
        self.weight = sum(step.weight() for step in self.steps)

    def reaches(self, version: int) -> bool:
        """Tells whether every step since this version is still kept."""
        return self.version - version <= len(self.steps)

    def since(self, version: int) -> list[LineageStep]:
        """Returns the steps after this version, as far as they are kept, oldest first."""
        return self.steps[max(len(self.steps) - (self.version - version), 0) :]

    def anchors_at(self, version: int, current: str) -> str:
        """Returns the anchors of an earlier version, which the lineage must still reach."""
        for step in reversed(self.since(version)):
            current = spliced(current, step.reversal)
        return current

    def follow(self, lines: range, version: int) -> range:
        """Returns where these lines of an earlier version stand now."""
        for step in self.since(version):
            lines = step.forward(lines)
        return lines

    def successors(self, anchor: str) -> tuple[range, int] | None:
        """Returns the lines that replaced a dead anchor's run of lines, and the anchor's offset in that run."""
        for age, step in enumerate(reversed(self.steps)):
            for splice in step.reversal:
                if (offset := splice.anchors.find(anchor)) >= 0:
                    return self.follow(range(splice.start, splice.stop), self.version - age), offset
        return None

    def place_of_dead(self, anchor: str) -> range | None:
        """Returns a few lines that now stand about where a dead anchor's line stood."""
        if not (found := self.successors(anchor)):
            return None
        lines, offset = found
        near = min(lines.start + offset, lines.stop)
        return range(max(lines.start, near - NEARBY_LINES), min(lines.stop, near + NEARBY_LINES))

    def changed_by_others(self, lines: range, version: int, session: str) -> list[range]:
        """Returns the places inside these lines that anyone but the session has changed since `version`.

        If that cannot be known, or there are very many, all of the lines count as changed.
        """
        if not self.reaches(version):
            return [lines]
        places, earlier = [], lines
        for age, step in enumerate(reversed(self.since(version))):
            if not step.is_by(session):
                inside = [s for s in step.reversal if s.start < earlier.stop and earlier.start < s.stop]
                places += [self.follow(range(splice.start, splice.stop), self.version - age) for splice in inside]
            if len(places) > MAX_PLACES:
                return [lines]
            earlier = step.origin(earlier)
        return places

    def written_by(self, session: str, since: int) -> list[range]:
        """Returns where the session's changes after the version `since` stand now."""
        places: list[range] = []
        for step in self.since(since):
            places = [step.forward(place) for place in places[-MAX_PLACES:]]
            if step.is_by(session):
                places += [range(splice.start, splice.stop) for splice in step.reversal]
        return places

    def recent_changes(self, version: int, limit: int) -> list[range]:
        """Returns where the latest `limit` changes after `version` stand now, from top to bottom."""
        places: list[range] = []
        for step in self.since(version)[-limit:]:
            places = [step.forward(place) for place in places]
            places += [range(splice.start, splice.stop) for splice in step.reversal[:limit]]
        return sorted(set(places[-limit:]), key=lambda place: place.start)

    def last_change(self, line: int) -> LineageStep | None:
        """Returns the step that wrote a line, or None if the line is older than the lineage."""
        for step in reversed(self.steps):
            if (earlier := step.backward(line)) is None:
                return step
            line = earlier
        return None
