"""The weave: every line that a file has had, in order, with the hunk that wrote it and the hunks that removed it.

A line shows if the hunk that wrote it is on, and no hunk that removed it is. Say that alice replaces `b` with `x`, and
bob then deletes `c`:

    run    written by    removed by    now    with alice's hunk off
    a      -             -             a      a
    b      -             alice                b
    x      alice         -             x
    c      -             bob
    d      -             -             d      d

Lines that have gone keep their place, so bringing them back never takes a search. A view *flips* a set of hunks: it
supposes those that are on to be off, and the reverse.
"""

from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from enum import IntEnum
from itertools import accumulate
from typing import NamedTuple

from hashline_server.core.identity.anchors import NONE
from hashline_server.core.weave.change import Change, FileState, HunkId, Splice, bodies_of


class Maker(NamedTuple):
    """What the weave must know of a change's entry. A change that nobody recorded has no `entry`."""

    entry: int = 0
    position: int = 0  # Of the change, among its entry's.
    time: float = 0
    session: str = ""
    kind: str = "outside"
    program: str = ""
    turn: int | None = None
    candidates: tuple[str, ...] = ()
    agent: str = ""  # Empty for a person, git, or another program.
    is_exact: bool = False  # It came through our own tools, so its splices are no diff's guess.
    restores: bool = True  # Text that it brings back has the authors that it had, as with a stash and its pop.
    is_undo: bool = False

    @property
    def is_command(self) -> bool:
        return self.kind == "shell"


class Aspect(IntEnum):
    """What a hunk changes. The value is the hunk's number in its change, but for lines, where the splice's is."""

    LINES = 0
    WHOLE = -1  # The file is made, removed or replaced.
    NAME = -2
    MODE = -3  # Its permissions, or its encoding.


@dataclass(eq=False, slots=True)
class Step:
    """One change, and what it did to the weave."""

    change: Change
    maker: Maker
    first_act: int  # Its place in the weave's acts.
    acts: list["Act"] = field(default_factory=list)


class Act(NamedTuple):
    """A step made a hunk, or switched one on or off. `time` is its place among all the weave's acts."""

    time: int
    step: Step
    hunk: "Hunk"
    turns_on: bool

    @property
    def stands(self) -> bool:
        """Tells whether the hunk is still as this act left it."""
        return self.hunk.is_on == self.turns_on

    @property
    def key(self) -> str:
        """Tells it from its step's other acts, for as long as the history has it."""
        order, number = self.hunk.id
        return str(number) if self.hunk.step is self.step else f"{order:x}_{number}"


@dataclass(eq=False, slots=True)
class Hunk:
    """One place that a step changed, with its ties to other hunks (`ties.py`)."""

    step: Step
    id: HunkId
    time: int
    aspect: Aspect
    splice: Splice
    is_on: bool = True
    acts: list[Act] = field(default_factory=list)
    written: list["LineRun"] = field(default_factory=list)
    removed: list["LineRun"] = field(default_factory=list)
    rests_on: dict["Hunk", None] = field(default_factory=dict)  # The earlier ones that it makes no sense without.
    followers: dict["Hunk", None] = field(default_factory=dict)  # The later ones that are in its way while on.
    heirs: dict["Hunk", None] = field(default_factory=dict)  # The followers that took its lines.
    returners: dict["Hunk", None] = field(default_factory=dict)  # The followers that wrote again what it removed.
    move_partners: Sequence["Hunk"] = ()  # Those of its step that its lines have been moved to, or from.
    laid_out_like: Sequence["Hunk"] = ()  # The layout that gave the lines beside its own their indentation.
    # A rewriting or a move that its lines stand inside of, so that they have no place in the old text.
    amid: "Hunk | None" = None
    strands: Sequence["LineRun"] = ()  # The gone lines of a block of which it has removed all the rest.

    @property
    def agent(self) -> str:
        return self.step.maker.agent

    @property
    def is_layout(self) -> bool:
        return self.splice.is_layout

    @property
    def is_moved(self) -> bool:
        return bool(self.move_partners)

    @property
    def converts_endings(self) -> bool:
        """Tells whether it changes only lines' endings, in a change that gave the file its other ending."""
        before, after = self.step.change.before, self.step.change.after
        return after.ending not in (b"", before.ending) and self.splice.changes_only_endings

    @property
    def changes_encoding(self) -> bool:
        return self.aspect is Aspect.MODE and self.step.change.splices is None

    @property
    def has_content(self) -> bool:
        return self.aspect in (Aspect.LINES, Aspect.WHOLE)

    @property
    def makes_file(self) -> bool:
        return self.aspect is Aspect.WHOLE and not self.step.change.before.exists

    @property
    def removes_file(self) -> bool:
        return self.aspect is Aspect.WHOLE and not self.step.change.after.exists

    def is_on_with(self, flips: Set["Hunk"]) -> bool:
        return self.is_on != (self in flips)


class Gone(NamedTuple):
    """Lines as they were when they last showed, and the change that hid them."""

    lines: list[bytes]
    anchors: str
    change: Change


@dataclass(eq=False, slots=True)
class LineRun:
    """Lines that one hunk wrote, and the same hunks removed. Those older than the history have no `writer`."""

    size: int
    writer: Hunk | None
    author: Hunk | None  # The hunk that first wrote them, before any move or layout.
    removers: list[Hunk] = field(default_factory=list)
    gone: Gone | None = None  # None while they show.
    superseder: Hunk | None = None  # The remover that git brought when they had gone already (`clashes.py`).

    @property
    def hunks(self) -> list[Hunk]:
        return [self.writer, *self.removers] if self.writer else self.removers

    @property
    def rivals(self) -> list[Hunk]:
        """Gives the removers of which only one can be on at a time."""
        return [remover for remover in self.removers if remover is not self.superseder]

    @property
    def is_carried_over(self) -> bool:
        """Tells whether the writer of these lines has only formatted or moved them."""
        return self.writer is not None and (self.writer.is_layout or self.author is not self.writer)

    @property
    def wording(self) -> Hunk | None:
        """Gives the hunk that wrote these lines' words, looking through layout and moves, or None if they are older."""
        return None if self.author is None or self.author.is_layout else self.author

    @property
    def bringer(self) -> Hunk | None:
        """Gives the hunk that brought these lines to their place: the one that moved them, or else their author."""
        return self.writer if self.writer and self.writer.is_moved and not self.writer.is_layout else self.author

    def shows_with(self, flips: Set[Hunk]) -> bool:
        """Tells whether these lines would show with these hunks flipped."""
        is_written = self.writer is None or self.writer.is_on_with(flips)
        return is_written and not any(remover.is_on_with(flips) for remover in self.removers)


class Difference(NamedTuple):
    """With some hunks flipped, the lines from `start` up to `stop` would go, and the `revealed` would stand there."""

    start: int
    stop: int
    revealed: list[Gone]


class Weave:
    """One file's runs of lines, and the hunks that wrote and removed them. `weaving.py` adds each change to it.

    `lines` are those that show, which is the file as it is.
    """

    def __init__(self, path: str, version: FileState, lines: list[bytes]) -> None:
        self.first_path, self.first_version = path, version
        self.version, self.lines = version, lines
        self.runs = [LineRun(len(lines), None, None)] if lines else []
        self.sizes = [len(lines)] if lines else []  # For each run, how many of its lines show.
        self.steps: list[Step] = []
        self.acts: list[Act] = []
        self.hunks: dict[Aspect, list[Hunk]] = {aspect: [] for aspect in Aspect}
        self.by_id: dict[HunkId, Hunk] = {}
        self.versions = {version.fingerprint: 0}  # For each text that it has had, the number of acts by its last time.
        self.ever_gone: set[bytes] = set()  # The bodies of all lines that have been hidden.

    def latest(self, aspect: Aspect, flips: Set[Hunk] = frozenset()) -> Hunk | None:
        """Gives the newest hunk of this aspect that is on."""
        return next((hunk for hunk in reversed(self.hunks[aspect]) if hunk.is_on_with(flips)), None)

    def path_with(self, flips: Set[Hunk] = frozenset()) -> str:
        rename = self.latest(Aspect.NAME, flips)
        return rename.step.change.path if rename else self.first_path

    def flips_back_to_name(self, path: str) -> set[Hunk] | None:
        """Gives the flips of renames that make its name as it last was at this path, or None if it never was there."""
        flips: set[Hunk] = set()
        steps = dict.fromkeys(act.step for act in sorted(act for each in self.hunks[Aspect.NAME] for act in each.acts))
        while self.path_with(flips) != path:
            if not steps:
                return None
            flips ^= {act.hunk for act in steps.popitem()[0].acts if act.hunk.aspect is Aspect.NAME}
        return flips

    def flips_back_to(self, time: int) -> set[Hunk]:
        """Gives the flips that make it as it was when it had this many acts."""
        flips: set[Hunk] = set()
        for act in self.acts[time:]:
            flips ^= {act.hunk}
        return flips

    def starts(self) -> list[int]:
        """Gives the line at which each run stands or would stand, and then the number of lines."""
        return list(accumulate(self.sizes, initial=0))

    def lines_of(self, run: LineRun, start: int) -> list[bytes]:
        return run.gone.lines if run.gone else self.lines[start : start + run.size]

    def differences(self, flips: Set[Hunk]) -> list[Difference]:
        """Gives the places, from the top, where the lines would differ from today's with these hunks flipped."""
        found: list[Difference] = []
        for _, start, run in self._turned_by(flips):
            last = found.pop() if found and found[-1].stop == start else Difference(start, start, [])
            if run.gone:
                last.revealed.append(run.gone)
            found.append(last._replace(stop=start if run.gone else start + run.size))
        return found

    def lines_with(self, flips: Set[Hunk]) -> list[bytes]:
        """Gives the file's lines as they would be with these hunks flipped."""
        lines: list[bytes] = []
        position = 0
        for start, stop, revealed in self.differences(flips):
            lines += self.lines[position:start]
            for gone in revealed:
                lines += gone.lines
            position = stop
        return lines + self.lines[position:]

    def switch(self, flips: Set[Hunk], step: Step, anchors: Mapping[int, str]) -> None:
        """Flips hunks for good, as acts of this step. `anchors` has those of the lines that go, by their number."""
        lines = self.lines_with(flips)
        for index, start, run in self._turned_by(flips):
            if run.gone:
                run.gone, self.sizes[index] = None, run.size
            else:
                own = "".join([anchors.get(line, NONE) for line in range(start, start + run.size)] if anchors else [])
                self.hide(index, Gone(self.lines_of(run, start), own, step.change))
        self.lines = lines
        for hunk in sorted(flips, key=lambda hunk: hunk.time):
            hunk.is_on = not hunk.is_on
            self.note_act(step, hunk)

    def hide(self, index: int, gone: Gone) -> None:
        """Marks the run with this index as gone, and keeps its lines for their return."""
        self.runs[index].gone, self.sizes[index] = gone, 0
        self.ever_gone.update(bodies_of(gone.lines))

    def note_act(self, step: Step, hunk: Hunk) -> None:
        """Records that a step has just made or switched a hunk."""
        act = Act(len(self.acts), step, hunk, hunk.is_on)
        for acts in (self.acts, step.acts, hunk.acts):
            acts.append(act)

    def cut(self, lines: Iterable[int]) -> dict[int, int]:
        """Makes a run begin at each of these showing lines, and gives its index. Past the last line, it gives the end.

        No view can tell that a run has been cut.
        """
        starts, indexes, added = self.starts(), {}, 0
        last_cut = 0
        for line in sorted(set(lines)):
            old_index = bisect_right(starts, line) - 1
            if offset := line - max(starts[old_index], last_cut):
                self.split(old_index + added, offset)
                added += 1
            indexes[line], last_cut = old_index + added, line
        return indexes

    def split(self, index: int, size: int) -> None:
        """Cuts a run in two, after `size` of its lines."""
        upper = self.runs[index]
        lower = replace(upper, size=upper.size - size, removers=list(upper.removers))
        upper.size = size
        if gone := upper.gone:
            upper.gone = Gone(gone.lines[:size], gone.anchors[:size], gone.change)
            lower.gone = Gone(gone.lines[size:], gone.anchors[size:], gone.change)
        self.runs.insert(index + 1, lower)
        self.sizes[index : index + 1] = [0, 0] if gone else [upper.size, lower.size]
        if lower.writer:
            lower.writer.written.append(lower)
        for remover in lower.removers:
            remover.removed.append(lower)

    def _turned_by(self, flips: Set[Hunk]) -> list[tuple[int, int, LineRun]]:
        """Gives the runs that would come or go, each after its index and its line."""
        touched = {run for hunk in flips for run in (*hunk.written, *hunk.removed)}
        turned = {run for run in touched if run.shows_with(flips) != (run.gone is None)}
        starts = self.starts() if turned else []
        return [(index, starts[index], run) for index, run in enumerate(self.runs) if run in turned] if turned else []
