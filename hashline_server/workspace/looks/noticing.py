"""Puts a change of the disk that hashline did not make into the history, as a look comes upon it."""

import os
import time
from dataclasses import replace

from hashline_server.core.authorship.snapshots import Snapshot, loses_work
from hashline_server.core.identity.anchors import ANCHORED, NONE
from hashline_server.core.identity.document import Document, VersionedText
from hashline_server.core.identity.events import MISSING, Accounted
from hashline_server.core.planning.file import Attributes
from hashline_server.core.text.editor_hashes import lf_hash
from hashline_server.core.text.encoding import Encoding
from hashline_server.core.text.text import Text, fingerprint_of
from hashline_server.system.git import has_worked_since, head_moved_at
from hashline_server.system.store.entries import Kind
from hashline_server.workspace.access.guard import Guard
from hashline_server.workspace.chronicle import states
from hashline_server.workspace.chronicle.chronicle import EDITOR, Circumstances
from hashline_server.workspace.chronicle.observed import Observed, TimedSnapshot
from hashline_server.workspace.files.disk_copies import DiskCopy
from hashline_server.workspace.files.documents import CachedDocument, Unsaved
from hashline_server.workspace.looks import last_texts
from hashline_server.workspace.state import Workspace
from hashline_server.workspace.workers import LINE_WORK, work

MAX_CREDITS = 16


class Notice:
    """Records the change, if there is one, between the file as the history last had it and the disk's `copy`.

    It works in two steps. It is made before a look updates the document, while the old text and anchors are at hand.
    `take` is called afterwards, and writes the change into the history.
    """

    def __init__(self, workspace: Workspace, guard: Guard, path: str, copy: DiskCopy | None) -> None:
        self._workspace, self._guard, self._path, self._copy = workspace, guard, path, copy
        self._fingerprint = copy.fingerprint if copy else MISSING
        self._before: Snapshot | None = None
        self._stored: tuple[VersionedText, bool] | None = None
        self._last_lf_hash = ""
        self._disk_version = 0
        self._is_followed = False  # An agent knows the file, or its earlier bytes are in memory.
        self._has_changed = False  # The disk is not as the history last had it.
        if cached := workspace.documents.peek(path):
            document, known = cached.document, cached.copy
            if known and document.text is known.text:
                known.anchored = document.anchors, document.lineage.version
            self._is_followed = document.is_known or known is not None
            self._has_changed = document.state.accounted != self._fingerprint
            if self._has_changed and self._is_followed:
                self._disk_version = known.anchored[1] if known and known.anchored else document.lineage.version
                self._before = self._last_accounted(cached)
                self._last_lf_hash = document.state.on_disk[-1][0] if document.state.on_disk else ""

    async def take(self) -> None:
        """Puts the change into the history if an agent knows the file, or if a running tool may have made the change.

        Of a file that is new to us, a running tool gets only a first snapshot, with which the tool's end is compared.
        """
        chronicle, path, cached = self._workspace.chronicle, self._path, self._workspace.documents.peek(self._path)
        if self._is_followed and not self._has_changed:
            on_disk = self._copy.lf_hash if self._copy and self._copy.text else None
            if cached and (unsaved := cached.unsaved) and lf_hash(unsaved.text.data) == on_disk:
                # An agent has taken back the typing, so no save will come.
                cached.unsaved = None
                last_texts.land(self._workspace, path, unsaved, snapshot_of(self._copy))
            return
        is_claimed = self._is_claimed()
        is_wanted = is_claimed or (cached is not None and cached.document.is_known)
        if cached and self._is_followed and is_wanted:
            await self._record(cached)
        elif is_claimed:
            timed = self._timed_snapshot_of(cached)
            chronicle.first_snapshots.setdefault(path, timed._replace(order=self._workspace.store.history.new_id()))
        if cached and cached.document.state.accounted != self._fingerprint:
            cached.document.record(Accounted(self._fingerprint))

    def _is_claimed(self) -> bool:
        """Tells whether a host's tool or a shell command is running that may have changed the file."""
        claims = self._workspace.chronicle.claims
        return bool(claims and claims.covering(self._path, self._guard.worktree_of(os.path.dirname(self._path))))

    async def _record(self, cached: CachedDocument) -> None:
        """Finds the text that the change began from, and hands the change to the chronicle."""
        document, before, timed = cached.document, self._before, self._timed_snapshot_of(cached)
        after, fingerprint = timed.snapshot, document.state.accounted
        if not fingerprint:
            return  # The history has never had a text of it.
        before = before or await self._recovered(fingerprint, after)
        before = await self._unsaved_text_saved_by(timed, before) or before
        cached.unsaved = None  # It rested on the disk's last text.
        if before and before.raw == after.raw:
            return
        change = await observe(self._workspace, self._guard, self._path, before, timed)
        cached.credits[range(self._disk_version + 1, document.lineage.version + 1)] = change.credit
        if len(cached.credits) > MAX_CREDITS:
            del cached.credits[next(iter(cached.credits))]

    async def _unsaved_text_saved_by(self, timed: TimedSnapshot, before: Snapshot | None) -> Snapshot | None:
        """Lands the history's unsaved text and returns it, if the change of the disk is a save of that text's buffer.

        It is if the editor has saved a buffer that we have followed all along. It is not if an agent's tool may have
        made the change. Otherwise the new text must be nearer to the unsaved one than to the disk's last.
        """
        workspace, path, after, fates = self._workspace, self._path, timed.snapshot, self._workspace.fates
        if not (after.text and fates.may_be_in(path, after.text)):
            return None
        is_by_editor = workspace.buffers.has_saved(path, after.text, timed.time)
        if is_by_editor or not self._is_claimed():
            if not (unsaved := await last_unsaved(workspace, self._guard, path, before)):
                return None
            is_certain = is_by_editor and fates.is_holder(path, after.text)
            if is_certain or await last_texts.is_nearer(unsaved, before, after):
                fates.note_save(path)
                return last_texts.land(workspace, path, unsaved, after)
        fates.note_other_write(path, after.text)
        return None

    async def _recovered(self, fingerprint: str, after: Snapshot) -> Snapshot | None:
        """Rebuilds the disk's last text, which has this fingerprint, where the store has no copy of it.

        If only line hashes are left of that text, it records which lines have changed, and returns None.
        """
        workspace, path = self._workspace, self._path
        hashed_texts = [
            Text(base.line_hashes)
            for base in workspace.store.journals.bases(path)
            if base.lf_hash == self._last_lf_hash
        ]
        if self._stored:
            (stored, _), is_hashed = self._stored
            if is_hashed:
                hashed_texts.append(stored)
            elif before := await last_texts.replayed_from(workspace, path, fingerprint, stored, after):
                return before
        if hashed_texts:
            await last_texts.record_shape(workspace, path, fingerprint, hashed_texts[0], after)
        return None

    def _timed_snapshot_of(self, cached: CachedDocument | None) -> TimedSnapshot:
        """Returns the disk's present content, with the time at which it changed."""
        copy, now = self._copy, time.time()
        timed = TimedSnapshot(snapshot_of(copy), min(copy.changed_at, now) if copy else now)
        if cached and copy and cached.document.text is copy.text:
            return timed._replace(generation=cached.document.generation)
        return timed

    def _last_accounted(self, cached: CachedDocument) -> Snapshot | None:
        """Returns the file as the history last had it, from memory or the store, or None if neither has those bytes."""
        document, known = cached.document, cached.copy
        if document.state.accounted == MISSING:
            return Snapshot(None)
        if known and known.fingerprint == document.state.accounted:
            return snapshot_of(known)._replace(
                anchors=_only_reserved(document, known.anchored[0] if known.anchored else "")
            )
        self._stored = stored = self._workspace.documents.stored_version(self._path, document)
        if stored is None:
            return None
        (text, _), is_hashed = stored
        if is_hashed:
            return None
        status = self._workspace.store.journals.statuses(self._path)[self._path]
        anchors = _only_reserved(document, document.anchors) if text.fingerprint == document.state.fingerprint else ""
        # The store has the text, and the fingerprint tells which bytes that was.
        for encoding in (self._copy.encoding if self._copy else Encoding(), *Encoding.all_for(document.state.encoding)):
            raw = encoding.to_bytes(text.data)
            if raw is not None and fingerprint_of(raw) == document.state.accounted:
                return Snapshot(raw, text, encoding, anchors, attributes_with(status.mode))
        return None


async def observe(
    workspace: Workspace, guard: Guard, path: str, before: Snapshot | None, timed: TimedSnapshot
) -> Observed:
    """Adds a change from outside to the chronicle, joined with the changes that it continues, and returns it.

    The path's lock must be held. `before` is None if the earlier content is not known.
    """
    chronicle, cached, after, when = workspace.chronicle, workspace.documents.peek(path), timed.snapshot, timed.time
    document = cached.document if cached and cached.document.has_text else None
    private = why_private(guard if after.raw is not None else _guard_before_commands(workspace, guard, path), path)
    if cached and cached.was_ignored and before and before.raw is not None:
        private = states.IGNORED
    circumstances = circumstances_of(workspace, guard, path, bool(private))
    if workspace.buffers.has_saved(path, after.text, when):
        circumstances = circumstances._replace(suspects=frozenset(), program=EDITOR)
    name = path[len(circumstances.top) :].lstrip("/")
    not_kept = private or ("" if before else states.UNKNOWN_BEFORE)
    order = timed.order or workspace.store.history.new_id()
    alone = Observed(
        path, name, before or Snapshot(None), after, when, order, not_kept, timed.generation, before is not None
    )
    alone.is_followed = document is not None

    joined, absorbed = alone, list[Observed]()
    # The one before too, in case the last was only the first step of this save.
    for earlier in chronicle.continued_by(circumstances, path, when)[:2]:
        if not await work(joined.size * LINE_WORK, _may_join, earlier, joined, circumstances):
            break
        joined = replace(alone, before=earlier.before, credit=earlier.credit)
        absorbed.append(earlier)
    await work(joined.size * LINE_WORK, _describe, joined, document)
    if chronicle.continued_by(circumstances, path, when)[: len(absorbed)] != absorbed:  # A claim took them meanwhile.
        joined, absorbed = alone, []
        await work(alone.size * LINE_WORK, _describe, alone, document)
    chronicle.add(circumstances, joined, absorbed)
    return joined


async def last_unsaved(workspace: Workspace, guard: Guard, path: str, disk: Snapshot | None) -> Unsaved | None:
    """Returns the file's last unsaved text as the history has it. `disk` is the disk's last recorded text.

    That text may since have been discarded, which only the fates can tell.
    """
    if (cached := workspace.documents.peek(path)) and cached.unsaved:
        return cached.unsaved
    return None if why_private(guard, path) else await last_texts.unsaved_over(workspace, path, disk)


def circumstances_of(workspace: Workspace, guard: Guard, path: str, is_private: bool = False) -> Circumstances:
    """Returns what may tell who has just changed a file: the tools that are running, and when HEAD last moved.

    A shell command is no suspect for a private file. Only a host's tool that names the file is.
    """
    worktree = guard.worktree_of(os.path.dirname(path))
    suspects = workspace.chronicle.claims.covering(path, worktree)
    if is_private:
        suspects = frozenset(claim for claim in suspects if claim.kind is Kind.HOST)
    moved_at = head_moved_at(worktree) if worktree and not suspects else 0
    return Circumstances(worktree or workspace.chronicle.root_of(path), suspects, "", moved_at, is_private)


def attributes_with(mode: int | None) -> Attributes | None:
    """Returns the attributes of a file of this mode that belongs to the daemon's user, or None with no mode."""
    return None if mode is None else Attributes(mode, os.geteuid(), os.getegid(), {})


def why_private(guard: Guard, path: str) -> str:
    """Returns the reason why the history may not keep a file's lines, or "" if it may."""
    if guard.is_ignored(path):
        return states.IGNORED
    return states.PROTECTED if guard.is_control(path) else ""


def _guard_before_commands(workspace: Workspace, guard: Guard, path: str) -> Guard:
    """Returns the guard from before the commands that are running in the file's worktree, or else `guard`.

    One command may both make git ignore a file and remove it. The removal is judged by the earlier rules.
    """
    worktree = guard.worktree_of(os.path.dirname(path)) or ""
    survey = workspace.surveys.get(worktree)
    return survey.guard if survey and workspace.chronicle.claims.commands_in(worktree) else guard


def _may_join(earlier: Observed, later: Observed, circumstances: Circumstances) -> bool:
    """Tells whether two changes of a file, one after the other, may become one without hiding anyone's work."""
    if earlier.not_kept or later.not_kept:
        is_alike = (earlier.not_kept, earlier.is_before_known) == (later.not_kept, later.is_before_known)
        return is_alike and not circumstances.suspects
    if not earlier.after.has_bytes_of(later.before):
        return False
    if _may_have_two_makers(earlier, circumstances):
        return not earlier.after.raw  # Only a write in two steps.
    return not loses_work(earlier.before, later.before, later.after)


def _may_have_two_makers(earlier: Observed, circumstances: Circumstances) -> bool:
    """Tells whether a host's tool or git may have made the change that follows this one.

    The time of HEAD's last move does not show that, since git writes the files first.
    """
    if circumstances.suspects:
        return any(claim.kind is Kind.HOST for claim in circumstances.suspects)
    return bool(circumstances.head_moved_at) and has_worked_since(circumstances.top, earlier.time)


def follow_from_now_on(document: Document) -> None:
    """Makes a file's changes go into the history, though no agent has read it."""
    if not document.is_known:
        document.record(Accounted(document.state.accounted, reserved=document.anchor(0, 1)))


def _describe(change: Observed, document: Document | None) -> None:
    """Works out the splices of a change, and has the file's later changes recorded too."""
    if document and not change.not_kept:
        follow_from_now_on(document)
    change.describe(change.gaps())


def snapshot_of(copy: DiskCopy | None) -> Snapshot:
    """Returns the disk's content in the form that the history takes. No copy means that there is no file."""
    return Snapshot(copy.raw, copy.text, copy.encoding, "", attributes_with(copy.mode)) if copy else Snapshot(None)


def _only_reserved(document: Document, anchors: str) -> str:
    """Returns `anchors` with a blank for each that is not reserved, since that can later name another line."""
    loose = set("".join(ANCHORED.findall(anchors))).difference(document.state.reserved)
    blanks = dict.fromkeys(map(ord, loose), NONE)
    return ANCHORED.sub(lambda run: run[0].translate(blanks), anchors) if loose else anchors
