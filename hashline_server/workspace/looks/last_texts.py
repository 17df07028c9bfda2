"""Finds the text that a change of the disk began from, where that is not simply the one that the disk last had."""

import time

from msgspec import structs

from hashline_server.core.authorship.snapshots import Snapshot, gaps_of_lines, splices_of_lines
from hashline_server.core.history.names import FileId
from hashline_server.core.planning.file import Form
from hashline_server.core.text.line_hashes import hash_lines
from hashline_server.core.text.text import Text, with_lf
from hashline_server.core.weave.change import Change, FileState
from hashline_server.core.weave.texts import text_of
from hashline_server.core.weave.unsaved import editors_text, flips_back_to_unsaved
from hashline_server.system.store.entries import Fate, HistoryEntry, Kind
from hashline_server.workspace.chronicle.chronicle import EDITOR
from hashline_server.workspace.files.documents import Unsaved
from hashline_server.workspace.state import Workspace
from hashline_server.workspace.workers import LINE_WORK, work


async def replayed_from(
    workspace: Workspace, path: str, fingerprint: str, older: Text, after: Snapshot
) -> Snapshot | None:
    """Rebuilds the file's text that has this fingerprint, from an `older` text and the history's changes.

    The store has only an older text after a kill, or under typing. Returns None if the history does not lead there.
    """
    spans = workspace.store.changes.names().spans_of(FileId(path))
    # The store does not say whose text it has. An editor's has LF and no encoding, whatever the file has.
    earlier = [Snapshot(older.data, older), Snapshot(after.encoding.to_bytes(older.data), older, after.encoding)]
    if not (weave := await workspace.weaves.last_text(spans, fingerprint, earlier)) or not weave.version.is_text:
        return None
    version, replayed = weave.version, text_of(weave.lines, weave.version)
    for data in (replayed, with_lf(replayed).replace(b"\n", version.ending or b"\n")):
        found = Snapshot.of_version(version, version.encoding.to_bytes(data))
        if found.version.fingerprint == fingerprint:
            return found
    return None


async def record_shape(workspace: Workspace, path: str, fingerprint: str, line_hashes: Text, after: Snapshot) -> None:
    """Records which lines changed, where the store has only the last text's line hashes, as of an ignored file."""
    if after.text and after.text.data:
        old, new = line_hashes.lines(), hash_lines(after.text).lines()
        splices = await work(len(line_hashes.data) * LINE_WORK, splices_of_lines, old, new)
        before = FileState(Form.FILE, fingerprint, len(old), is_text=True)
        _note_unlisted(workspace, Change(path, before, after.version, splices=splices).shape())


async def unsaved_over(workspace: Workspace, path: str, disk: Snapshot | None) -> Unsaved | None:
    """Rebuilds a buffer's text from the history: the `disk`'s text, with the typing and edits that await a save.

    Memory lacks that text after a restart, and once the disk has changed under the buffer. Returns None if the
    history cannot tell.
    """
    if not (disk and disk.text):
        return None
    spans = workspace.store.changes.names().spans_of(FileId(path))
    weave = await workspace.weaves.last_text(spans, disk.version.fingerprint, [disk])
    if not weave or not (flips := flips_back_to_unsaved(weave)) or not (text := editors_text(weave, flips)):
        return None
    # What was dropped and then typed again belongs to the later typing.
    typing = (
        max((act.step.maker.entry for act in hunk.acts if act.step.maker.program == EDITOR), default=0)
        for hunk in flips
    )
    unsaved = Unsaved(text, sorted(set(filter(None, typing))))
    version, last = Snapshot(text.data, text).version, workspace.store.changes.last_of(spans)
    if last and last.fingerprint == version.fingerprint:
        return unsaved
    lines = disk.version.lines_in(disk.raw), version.lines_in(text.data)
    way_back = Change(path, disk.version, structs.replace(version, is_unsaved=True))
    way_back.splices = await work(len(text.data) * LINE_WORK, splices_of_lines, *lines)
    way_back.switches = sorted(hunk.id for hunk in flips)
    return unsaved._replace(way_back=way_back)


def return_to(workspace: Workspace, unsaved: Unsaved) -> None:
    """Makes a buffer's text the history's last, so that the next change does not take in the work that it has."""
    if unsaved.way_back:
        _note_unlisted(workspace, unsaved.way_back)


def land(workspace: Workspace, path: str, unsaved: Unsaved, saved: Snapshot) -> Snapshot | None:
    """Lists the typing in a buffer's text as landed, and returns that text in the form of the `saved` file.

    The save is to be compared with that, so that an agent's edit is not taken for the person's. It does nothing, and
    returns None, if the file's encoding cannot hold the text.
    """
    as_saved = _in_form_of(saved, unsaved.text)
    if as_saved.raw is None:
        return None
    return_to(workspace, unsaved)
    for entry in unsaved.typing:
        workspace.store.history.set_fate(entry, Fate.LANDED, is_final=True)
    if as_saved.raw != unsaved.text.data:
        typed = Snapshot(unsaved.text.data, unsaved.text)
        _note_unlisted(workspace, Change(path, typed.version, as_saved.version, splices=[]))
    return as_saved


async def is_nearer(unsaved: Unsaved, before: Snapshot | None, after: Snapshot) -> bool:
    """Tells whether `after` differs in fewer lines from a buffer's text than from `before`, or that has no text."""

    def distance(snapshot: Snapshot) -> int:
        lines = (each.version.lines_in(each.raw) for each in (snapshot, after))
        return sum(len(gap.old) + len(gap.new) for gap in gaps_of_lines(*lines))

    if not (before and before.text):
        return True
    size = len(unsaved.text.data) * LINE_WORK
    return await work(size, distance, _in_form_of(after, unsaved.text)) < await work(size, distance, before)


def _in_form_of(file: Snapshot, typed: Text) -> Snapshot:
    """Returns an editor's text with the file's endings and encoding."""
    assert file.text
    text = Text(typed.data.replace(b"\n", file.text.ending or b"\n"))
    return Snapshot(file.encoding.to_bytes(text.data), text, file.encoding, attributes=file.attributes)


def _note_unlisted(workspace: Workspace, change: Change) -> None:
    """Stores a change that no listing shows. It only keeps the file's chain of texts unbroken."""
    history = workspace.store.history
    change.order = history.new_id()
    workspace.chronicle.note_edit([change.path], [])
    history.note(
        HistoryEntry(change.order, time.time(), "", [change.path], 0, 0, fate=Fate.ABSENT, kind=Kind.OUTSIDE), [change]
    )
