"""What the files, a buffer and the sessions should be. A line is known by its text, which is unique."""

import re
from collections import defaultdict
from dataclasses import dataclass, field, replace

LINE = re.compile(r"(?:    )*(?:# )?line\d+")


@dataclass
class Buffer:
    """`base` is the disk's text when the buffer last equalled it."""

    name: str
    lines: list
    base: list


@dataclass
class Edit:
    """`before` and `after` have each file's lines, or None where there is no file."""

    id: str
    session: str
    before: dict
    after: dict
    moved: set
    undoes: "Edit | None" = None
    undone: bool = False
    is_unsaved: bool = False
    is_discarded: bool = False

    @property
    def stands(self):
        return not self.undone and not self.is_discarded

    @property
    def is_rename(self):
        return len(self.after) == 2 and None in self.after.values()

    def mark(self, undone):
        self.undone = undone
        if self.undoes:
            self.undoes.mark(not undone)


@dataclass
class Memory:
    """One session's, by file name. A line is `sure` while nothing could have cost it its anchor."""

    seen: set = field(default_factory=set)
    anchors: dict = field(default_factory=lambda: defaultdict(dict))
    sure: dict = field(default_factory=lambda: defaultdict(set))
    numbered: dict = field(default_factory=dict)

    def notice(self, text):
        self.seen.update(LINE.findall(text))

    def learn(self, name, rows):
        known = {row.text: row.anchor for row in rows}
        assert all(known[line] == self.anchors[name][line] for line in self.sure[name] & known.keys())
        self.anchors[name].update(known)
        self.sure[name].update(known)


class Model:
    def __init__(self, sessions):
        self.disk, self.buffer, self.edits = {}, None, []
        self.ever_indented = set()
        self.memories = {session: Memory() for session in sessions}

    def is_unsaved(self, name):
        return bool(self.buffer and self.buffer.name == name and self.buffer.lines != self.buffer.base)

    def lines(self, name):
        return self.buffer.lines if self.is_unsaved(name) else self.disk.get(name)

    def conflicts(self, after):
        """Whether an unsaved buffer rules this change out."""
        return any(
            self.is_unsaved(name) and (len(after) > 1 or after[name] is None or self.disk[name] != self.buffer.base)
            for name in after
        )

    def record(self, edit_id, session, after, moved=(), undoes=None):
        before = {name: self.lines(name) for name in after}
        self.edits.append(Edit(edit_id, session, before, after, set(moved), undoes))
        self.edits[-1].mark(undone=False)
        self.edits[-1].is_unsaved = any(map(self.is_unsaved, after))
        for name, lines in after.items():
            if self.is_unsaved(name):
                self.buffer.lines = lines
            else:
                self.disk[name] = lines
        self.doubt(moved)
        if self.edits[-1].is_unsaved and not self.is_unsaved(self.buffer.name):
            self.settle(were_kept=True)

    def settle(self, were_kept):
        """The buffer's edits are on the disk now, or have gone with it."""
        for edit in reversed(self.edits):
            if edit.is_unsaved:
                edit.is_unsaved, edit.is_discarded = False, not were_kept
                if edit.is_discarded and edit.undoes:
                    edit.undoes.mark(undone=False)

    def adopt(self, listed):
        """Which edits have come back with a buffer is the daemon's to judge, but not one whose lines are all there."""
        for edit, entry in zip(self.edits, reversed(listed), strict=True):
            was_lost, edit.is_discarded = edit.is_discarded, entry["fate"] == "discarded"
            edit.is_unsaved, edit.undone = entry["fate"] == "unsaved", entry["undone"] and not edit.is_discarded
            for name, lines in edit.after.items():
                assert not (was_lost and edit.is_discarded and self.is_unsaved(name) and self.lines(name) == lines)

    def doubt(self, lines=()):
        """These lines are no longer sure, nor are those that have left their file."""
        for memory in self.memories.values():
            for name, sure in memory.sure.items():
                sure.intersection_update(self.lines(name) or [])
                sure.difference_update(lines)

    def under_present_names(self, edit):
        """The edit, with each of its files under the name that later renames have given it."""
        names = {name: name for name in edit.after}
        for later in self.edits[self.edits.index(edit) + 1 :]:
            if later.is_rename:
                source, destination = sorted(later.after, key=lambda name: later.after[name] is not None)
                names = {old: destination if name == source else name for old, name in names.items()}
        before, after = ({names[name]: lines for name, lines in side.items()} for side in (edit.before, edit.after))
        return edit if edit.is_rename else replace(edit, before=before, after=after)

    def is_wiped_out(self, edit):
        """None of its lines is left, and what it removed has been back, unless the whole file has gone since.

        A file that it deleted counts as gone once an undo has put an earlier file of that name in its place.
        """
        later, present = self.edits[self.edits.index(edit) + 1 :], self.under_present_names(edit)
        for name, lines in present.after.items():
            old, new = set(present.before[name] or []), set(lines or [])
            texts = [*(each.after[name] for each in later if name in each.after), self.lines(name)]
            is_displaced = lines is None and any(each.undoes and each.after.get(name) for each in later)
            was_back = any(text is None or set(text) >= old - new for text in texts)
            if set(texts[-1] or []) & (new - old) or not (was_back or is_displaced):
                return False
        return True

    def latest_own_edit(self, session, name):
        own = (edit for edit in reversed(self.edits) if edit.session == session and name in edit.after)
        return next((edit for edit in own if edit.stands and not edit.undoes), None)


def assert_takes_back(edit, name, before, after):
    """`before` and `after` stand on either side of the edit's undo, and only its own lines may differ."""
    old, new = set(edit.before[name] or []), set(edit.after[name] or [])
    assert sorted(after or []) == sorted(set(before or []) - (new - old) | (old - new))
    own = (old ^ new) | edit.moved
    assert [line for line in after or [] if line not in own] == [line for line in before or [] if line not in own]
