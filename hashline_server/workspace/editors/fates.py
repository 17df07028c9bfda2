"""What becomes of edits that went to a buffer: saved, discarded with it, or never shown at all."""

from bisect import insort
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from hashline_server.core.history.names import NameHistory
from hashline_server.core.history.traces import EditTrace, shows
from hashline_server.core.text.editor_hashes import lf_hash
from hashline_server.core.text.text import Text
from hashline_server.system.store.entries import Fate, HistoryEntry
from hashline_server.system.store.store import Store
from hashline_server.workspace.files.activity import Activity

MAX_WATCHED = 100


@dataclass
class _Watched:
    """An edit that went to a buffer. Its `traces` are runs of lines by which a text shows that it has the edit."""

    edit: HistoryEntry
    traces: list[EditTrace]
    fate: Fate
    path: str  # Where its buffer is, or would come back. The file may have been renamed since the edit.
    holders: set[str] = field(default_factory=set)  # The LF hashes of texts that came of it, whatever was typed.


class Fates:
    """Follows each edit that went to a buffer, and keeps its fate in the history up to date.

    An edit is watched until it is on the disk, since a buffer that was closed may come back with it. The fates alone
    say whether the history has an unsaved text of a file. Memory and the weave say only what that text is.
    """

    def __init__(self, store: Store, activity: Activity, on_change: Callable[[list[str]], None]) -> None:
        self._history, self._changes = store.history, store.changes
        self._activity, self._on_change = activity, on_change
        self._watched: dict[str, list[_Watched]] = {}  # Oldest first.
        self._judged: dict[str, tuple[str, bool]] = {}
        if edits := store.history.edits_not_on_disk():
            names = store.changes.names()
            for edit, traces in edits:
                self._add(_Watched(edit, traces, edit.fate, _present_path(names, edit)))

    def paths(self) -> list[str]:
        """Returns the files that have an edit which is not known to be on the disk."""
        return list(self._watched)

    def has_unsaved(self, path: str) -> bool:
        """Tells whether a buffer of this file has an edit that the disk lacks."""
        return any(watched.fate is Fate.UNSAVED for watched in self._watched.get(path, ()))

    def is_holder(self, path: str, text: Text) -> bool:
        """Tells whether this text is known to have come of a buffer with the file's watched edits."""
        return any(lf_hash(text.data) in watched.holders for watched in self._watched.get(path, ()))

    def may_be_in(self, path: str, text: Text) -> bool:
        """Tells whether a text may have come of a buffer with an edit: that is still unsaved, or shows in the text."""
        return path in self._watched and (
            self.has_unsaved(path) or any(is_shown for _, is_shown in self._shown_in(path, text, in_buffer=False))
        )

    def watch(self, entry: HistoryEntry, traces: list[EditTrace]) -> None:
        """Begins to follow an edit. The file's discarded edits are given up, as their buffer will not come back."""
        for earlier in list(self._watched.get(entry.paths[0], ())):
            if earlier.fate is Fate.DISCARDED:  # With another buffer than this one.
                self._settle(earlier, earlier.fate)
        self._add(_Watched(entry, traces, entry.fate, entry.paths[0]))
        if len(watched := self._watched[entry.paths[0]]) > MAX_WATCHED:
            self._settle(watched[0], watched[0].fate)

    def follow_renames(self, paths: Iterable[str]) -> None:
        """Moves these files' edits to the names that the files have now, and has those looked at.

        An editor renames a file by closing its buffer and opening that text under the new name. An edit that is still
        unsaved stays with its buffer until then.
        """
        lost = [each for path in set(paths) for each in self._watched.get(path, ()) if each.fate is not Fate.UNSAVED]
        if not lost:
            return
        names = self._changes.names()
        for watched in lost:
            if (path := _present_path(names, watched.edit)) != watched.path:
                self._remove(watched)
                watched.path = path
                self._add(watched)
                self._activity.suspect(path)

    def judge(self, path: str, text: Text, in_buffer: bool) -> None:
        """Decides the fate of each of a file's watched edits, by whether the file's present text shows that edit.

        An edit that shows is unsaved if the text is a buffer's, and has landed if it is the disk's. If a newer edit
        shows, older ones that had the same fate are taken to be there too, since it may have written over them. Any
        other unsaved edit that the disk's text does not show has been discarded.
        """
        if path not in self._watched or self._judged.get(path) == (text.fingerprint, in_buffer):
            return
        self._judged[path] = text.fingerprint, in_buffer
        had_unsaved = self.has_unsaved(path)
        newer_was = None  # The fate, until now, of the nearest newer edit that shows.
        for watched, is_shown in self._shown_in(path, text, in_buffer)[::-1]:
            if in_buffer and watched.fate is Fate.UNSAVED:
                continue
            was = watched.fate
            if is_shown or (was is newer_was and was is not Fate.ABSENT):
                newer_was = was
                self._change(watched, Fate.UNSAVED if in_buffer else Fate.LANDED)
            elif was is Fate.UNSAVED:
                self._change(watched, Fate.DISCARDED)
        if had_unsaved and not in_buffer:
            self.follow_renames([path])  # The buffer may have closed only after the rename was recorded.

    def note_edit(self, path: str, text: Text) -> None:
        """Takes the text that a new edit has given a file.

        If the new edit has written a lost edit's lines again, the lost one is given up, or it would seem to have come
        back.
        """
        for watched in list(self._watched.get(path, ())):
            if watched.fate is not Fate.UNSAVED and shows(watched.traces, text.data, weak_will_do=True):
                self._settle(watched, watched.fate)
        self.note_holder(path, text)

    def note_save(self, path: str) -> None:
        """Lands the edits of a buffer that has been saved, even those that seemed discarded while it was away."""
        for watched in list(self._watched.get(path, ())):
            if watched.fate is not Fate.ABSENT:
                self._change(watched, Fate.LANDED)

    def note_other_write(self, path: str, text: Text) -> None:
        """Takes a text of the disk that is no save of the buffer, and stops watching the edits that it has made again.

        They would seem to have been saved, and the edits before them too.
        """
        for watched in list(self._watched.get(path, ())):
            if shows(watched.traces, text.data):
                self._settle(watched, Fate.LANDED if watched.fate is Fate.UNSAVED else watched.fate)

    def note_holder(self, path: str, text: Text) -> None:
        """Notes that this text holds all the file's unsaved edits, even if the person has typed over their lines.

        It is the buffer's text after an edit, or at a save.
        """
        if unsaved := [watched for watched in self._watched.get(path, ()) if watched.fate is Fate.UNSAVED]:
            holder = lf_hash(text.data)
            for watched in unsaved:
                watched.holders.add(holder)

    def _shown_in(self, path: str, text: Text, in_buffer: bool) -> list[tuple[_Watched, bool]]:
        """Returns each watched edit of a file, oldest first, with whether the text shows it.

        An edit that has no traces goes with the one before it.
        """
        found, own, is_shown = [], lf_hash(text.data), False
        for watched in self._watched[path]:
            if watched.traces:
                is_shown = shows(watched.traces, text.data, weak_will_do=in_buffer and watched.fate is Fate.ABSENT)
            is_shown |= own in watched.holders
            found.append((watched, is_shown))
        return found

    def _change(self, watched: _Watched, fate: Fate) -> None:
        """Records an edit's new fate. If the edit is an undo, the entries that it took back are marked to match."""
        standing = (Fate.LANDED, Fate.UNSAVED)
        if (fate in standing) != (watched.fate in standing):
            self._history.mark_undone(watched.edit.undoes, fate in standing)
        if fate is not watched.fate:
            self._on_change([watched.path])
        watched.fate = fate
        if fate is Fate.LANDED:
            self._settle(watched, fate)
        else:
            self._history.set_fate(watched.edit.id, fate, is_final=False)

    def _settle(self, watched: _Watched, fate: Fate) -> None:
        """Records an edit's fate as final, and stops watching it."""
        self._history.set_fate(watched.edit.id, fate, is_final=True)
        self._remove(watched)

    def _add(self, watched: _Watched) -> None:
        insort(self._watched.setdefault(watched.path, []), watched, key=lambda each: each.edit.id)
        self._judged.pop(watched.path, None)

    def _remove(self, watched: _Watched) -> None:
        self._watched[watched.path].remove(watched)
        if not self._watched[watched.path]:
            del self._watched[watched.path]
            self._judged.pop(watched.path, None)


def _present_path(names: NameHistory, edit: HistoryEntry) -> str:
    """Returns the name that an edit's file has now, or last had."""
    return names.file_at(edit.paths[0], edit.id).path
