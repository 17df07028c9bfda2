"""The plan that takes an edit back, and keeps what has been done since.

An edit of lines is taken back hunk by hunk, wherever `relocation.py` finds each:

    the edit      -return 0   +return sum(items)        at line 2
    since         ten lines were added above
    the undo      -return sum(items)   +return 0        at line 12, and `return 0` has its old anchor again

A file that was made, deleted or replaced as a whole is taken back only if it is still as the edit left it.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from functools import partial
from itertools import pairwise

from msgspec import structs

from hashline_server.core import messages
from hashline_server.core.history.edit_ids import public_id
from hashline_server.core.history.outcome import Delta
from hashline_server.core.history.past import Part, Past
from hashline_server.core.history.relocation import Relocation
from hashline_server.core.history.reversal import Reversal, disk_encoding
from hashline_server.core.identity.anchors import NONE
from hashline_server.core.identity.document import Document
from hashline_server.core.identity.lineage import Step
from hashline_server.core.planning.addresses import nearby
from hashline_server.core.planning.file import File
from hashline_server.core.planning.hunks import Hunk, NewLine, settled
from hashline_server.core.planning.plan import FileChange
from hashline_server.core.text.encoding import Encoding, encode
from hashline_server.core.text.text import Text, body_of, ending_of, fingerprint_of, is_utf8
from hashline_server.protocol.refusal import Refusal

FEW_ANCHORS = 16


class Leniency(IntEnum):
    """Which of a part's changes are passed over, if they cannot be taken back."""

    NONE = 0
    WIPED_OUT = 1
    ALL = 2


@dataclass
class Undoing:
    """One part to take back, or only its `chosen` deltas. Planning fills in the rest."""

    part: Part
    past: Past
    leniency: Leniency = Leniency.NONE
    chosen: Collection[int] | None = None
    places: dict[int, range] = field(default_factory=dict)  # Where each delta stands that is taken back.
    was_blocked: bool = False
    after: Mapping[Part, "Undoing"] = field(default_factory=dict)  # Those that come before it, in the same change.

    @property
    def paths(self) -> list[str]:
        """The file's, and then any that it is to get back. Single deltas are taken back under whatever name it has."""
        if self.chosen is None:
            return self.part.paths
        return self.past.names_since(self.part)

    @property
    def is_whole(self) -> bool:
        """Whether it leaves no delta out but those that are wiped out."""
        reversal = self.part.reversal
        others = (delta for index, delta in enumerate(reversal.deltas) if index not in (self.chosen or ()))
        return self.chosen is None or (not reversal.renamed_from and all(self.past.wiper(self.part, d) for d in others))

    def change_for(self, files: Mapping[str, File]) -> FileChange | None:
        """None if nothing is left to do. Raises Refusal if it would lose later work."""
        try:
            return _change_for(self, files)
        except Refusal:
            if not self.passes_over(None):
                raise
            return None

    def as_today(self, delta: Delta, document: Document) -> Delta:
        """With the anchors that its lines and their neighbours have now."""
        then = delta.above + delta.below + delta.header + delta.new_anchors
        now = self.past.as_today(self.part, then, document.anchors, self.after)
        return structs.replace(delta, above=now[0], below=now[1], header=now[2], new_anchors=now[3:])

    def passes_over(self, delta: Delta | None) -> bool:
        wiper = self.past.wiper(self.part, delta) if self.leniency else None
        if wiper and not (wiper in self.after and self.after[wiper].places):
            return True
        self.was_blocked = True
        return self.leniency is Leniency.ALL

    def in_the_way(self, delta: Delta | None = None) -> list[str]:
        return [part.name for part in self.past.in_the_way(self.part, delta)]


def _change_for(undoing: Undoing, files: Mapping[str, File]) -> FileChange | None:
    reversal, file = undoing.part.reversal, files[undoing.paths[0]]
    if undoing.chosen is not None:  # A later rename may have been taken back just now.
        file = next((files[path] for path in undoing.paths if files[path].exists), file)

    def later() -> list[str]:
        return undoing.in_the_way() or [messages.OUTSIDE_CHANGE]

    if reversal.fingerprint is None:
        if file.exists:
            raise messages.undo_path_taken(file.name, later())
        return FileChange(file, reversal.content, attributes=reversal.attributes)
    if not file.exists:
        raise messages.undo_file_gone(file.name, later())
    destination = files[reversal.renamed_from] if reversal.renamed_from and undoing.chosen is None else None
    if destination and destination.exists:
        takers = [part.name for part in undoing.past.of(destination.path)[::-1] if part.stands]
        raise messages.undo_path_taken(destination.name, takers or [messages.OUTSIDE_CHANGE])
    if not file.is_loaded or (reversal.deltas and file.obstacle):
        raise messages.undo_stale(file.name, later())

    change = partial(FileChange, file, destination=destination, spare_folders=reversal.new_folders)
    if reversal.deltas:
        hunks, moved = _hunks(undoing, file)
        if not hunks:
            return change(file.raw) if destination else None
        text = file.document.text.splice(hunks)
        return change(encode(file.name, text, file.encoding), text, hunks, rewritten=moved)
    if reversal.content is None and reversal.existed:
        return change(file.raw)  # It was only renamed.
    if fingerprint_of(file.raw) != reversal.fingerprint:
        raise messages.undo_stale(file.name, later())
    return change(reversal.content)


def _hunks(undoing: Undoing, file: File) -> tuple[list[Hunk], str]:
    """The hunks, and the anchors of the lines that they move back."""
    reversal, document, text = undoing.part.reversal, file.document, file.document.text
    relocation = Relocation(document, public_id(undoing.part.entry), reversal.clock)
    ending = _converted_ending(reversal, text)
    is_untouched = text.fingerprint == reversal.fingerprint and not relocation.finds_elsewhere(reversal.deltas)
    hunks = []
    for index, whole in enumerate(reversal.deltas):
        if undoing.chosen is not None and index not in undoing.chosen:
            continue
        delta = whole
        start: int | None = whole.new_start
        if not is_untouched:
            delta = undoing.as_today(whole.without_line_above(), document)
            if not delta.new_lines and undoing.past.has_lost_a_neighbour(undoing.part, delta, document.anchors):
                start = None
            elif _can_be_found(delta, reversal, document):
                start = relocation.start_of(delta, index)
            else:
                start = relocation.start_by_version(delta, reversal.fingerprint or "")
        current = [] if start is None else text.lines(start, start + len(delta.new_lines))
        written = _in_todays_form(delta.new_lines, reversal, file, ending)
        if start is None or list(map(body_of, current)) != list(map(body_of, written)):
            if undoing.passes_over(whole):
                continue
            raise _stale(delta, file, relocation.blockers(delta, index), undoing.in_the_way(whole))
        restored = _in_todays_form(delta.old_lines, reversal, file, ending)
        hunks.append(Hunk(start, start + len(current), list(map(NewLine, restored, delta.old_anchors))))
        undoing.places[index] = range(start, start + len(current))

    hunks.sort(key=lambda hunk: (hunk.start, hunk.stop))
    if any(one.stop > other.start for one, other in pairwise(hunks)):
        raise messages.undo_stale(file.name, [])
    unavailable = _anchors_in_use(hunks, document)
    if reversal.generation != document.generation:
        unavailable = {line.anchor for hunk in hunks for line in hunk.new}
    elif unavailable and not is_untouched:
        raise messages.undo_stale(file.name, undoing.in_the_way())  # The lines are back already.
    for hunk in hunks:
        hunk.new = [NewLine(text, NONE if anchor in unavailable else anchor, False) for text, anchor, _ in hunk.new]
    keep_unended = not is_untouched and not _changed_final_ending(reversal.deltas[-1])
    return settled(document, hunks, keep_unended), moved_anchors(hunks, document)


def _can_be_found(delta: Delta, reversal: Reversal, document: Document) -> bool:
    """Once anchors have been recycled, a gap's neighbours may be any lines. Lines that it wrote are checked."""
    if not (delta.new_anchors or delta.above + delta.below).strip(NONE):
        return False
    if delta.new_anchors:
        return reversal.generation[0] == document.generation[0]
    return reversal.generation == document.generation


def _changed_final_ending(last: Delta) -> bool:
    old_is_unended, new_is_unended = (
        bool(lines) and not ending_of(lines[-1]) for lines in (last.old_lines, last.new_lines)
    )
    return old_is_unended != new_is_unended


def moved_anchors(hunks: list[Hunk], document: Document) -> str:
    arriving = {line.anchor: hunk for hunk in hunks for line in hunk.new if line.anchor != NONE}
    leaving = ((anchor, hunk) for hunk in hunks for anchor in document.anchors[hunk.start : hunk.stop])
    return "".join([anchor for anchor, hunk in leaving if arriving.get(anchor, hunk) is not hunk])


def _in_todays_form(lines: list[bytes], reversal: Reversal, file: File, ending: bytes | None) -> list[bytes]:
    """Recorded lines, allowing for an encoding that was named or endings that were converted since."""
    then, now = reversal.encoding, disk_encoding(file)
    if then and now and then != now:
        try:
            lines = [Encoding(now).to_utf8(Encoding(then).from_utf8(line)) for line in lines]
        except UnicodeError:
            raise messages.undo_stale(file.name, []) from None
    elif then != now and not (data := b"".join(lines)).isascii() and not (is_utf8(data) and file.document.text.is_utf8):
        # Between an editor's text and bytes in an unknown encoding, there is no telling what they mean.
        raise messages.would_mix_encodings_by_undo(file.name)
    if ending:
        lines = [body_of(line) + ending if ending_of(line) else line for line in lines]
    return lines


def _converted_ending(reversal: Reversal, text: Text) -> bytes | None:
    """The ending that every line has now, if the file had another at the time of the edit."""
    data, ending = text.data, text.ending
    if not ending or not reversal.ending or ending == reversal.ending:
        return None
    return ending if data.count(b"\r") + data.count(b"\n") == data.count(ending) * len(ending) else None


def _anchors_in_use(hunks: list[Hunk], document: Document) -> set[str]:
    """The anchors of restored lines that other lines of the document have."""
    wanted = {line.anchor for hunk in hunks for line in hunk.new}
    wanted.difference_update(NONE, *(document.anchors[hunk.start : hunk.stop] for hunk in hunks))
    if len(wanted) <= FEW_ANCHORS:
        return {anchor for anchor in wanted if anchor in document.anchors}
    return wanted.intersection(document.anchors)


def _stale(delta: Delta, file: File, blockers: list[Step], by_history: list[str]) -> Refusal:
    """The lineage knows best which edits are in the way, and only the history has names for other changes."""
    document = file.document
    names = [messages.edit_named(step.author.edit_id, step.author.session) for step in blockers if step.author]
    if len(names) < len(blockers) or not names:
        names += by_history or [messages.OUTSIDE_CHANGE]
    for anchor in (delta.new_anchors[:1] + delta.above + delta.below).replace(NONE, ""):
        index = document.anchors.find(anchor)
        place = range(index, index + 1) if index >= 0 else document.lineage.place_of_dead(anchor)
        if place is not None:
            return messages.undo_stale(file.name, names, nearby(file, place))
    return messages.undo_stale(file.name, names)
