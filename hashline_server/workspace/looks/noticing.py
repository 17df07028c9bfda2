"""Puts a change of the disk that hashline did not make into the history, as a look comes upon it."""

import os
import time
from dataclasses import replace

from hashline_server.core.authorship.snapshots import (
    Snapshot,
    gaps_of,
    headers_after,
    loses_work,
    renamed_lines,
    with_gaps,
)
from hashline_server.core.identity.anchors import ANCHORED, NONE
from hashline_server.core.identity.diff import Gap
from hashline_server.core.identity.document import Document
from hashline_server.core.identity.events import MISSING, Accounted
from hashline_server.core.planning.file import Attributes
from hashline_server.core.text.encoding import Encoding
from hashline_server.core.text.text import fingerprint_of
from hashline_server.system.git import head_moved_at
from hashline_server.system.store.history import Kind
from hashline_server.workspace.access.guard import Guard
from hashline_server.workspace.chronicle import states
from hashline_server.workspace.chronicle.chronicle import EDITOR, Circumstances
from hashline_server.workspace.chronicle.observed import Observed, Sight
from hashline_server.workspace.files.disk_copies import DiskCopy
from hashline_server.workspace.files.documents import Entry
from hashline_server.workspace.state import Workspace
from hashline_server.workspace.workers import LINE_WORK, work

MAX_ANCHORED_LINES = 20_000  # A larger change can be undone only while the file is as it left it.
MAX_CREDITS = 16


class Notice:
    """Made before a look brings the document up to the disk's `copy`, and taken after."""

    def __init__(self, workspace: Workspace, guard: Guard, path: str, copy: DiskCopy | None) -> None:
        self._workspace, self._guard, self._path, self._copy = workspace, guard, path, copy
        self._fingerprint = copy.fingerprint if copy else MISSING
        self._before: Snapshot | None = None
        self._disk_clock = 0
        self._is_followed = self._has_changed = False
        if entry := workspace.documents.peek(path):
            document, known = entry.document, entry.copy
            if known and document.text is known.text:
                known.anchored = document.anchors, document.lineage.clock
            self._is_followed = document.is_known or known is not None
            self._has_changed = document.state.accounted != self._fingerprint
            if self._has_changed and self._is_followed:
                self._disk_clock = known.anchored[1] if known and known.anchored else document.lineage.clock
                self._before = self._last_accounted(entry)

    async def take(self) -> None:
        chronicle, path, entry = self._workspace.chronicle, self._path, self._workspace.documents.peek(self._path)
        if self._is_followed and not self._has_changed:
            return
        is_claimed = chronicle.claims and chronicle.claims.covering(
            path, self._guard.worktree_of(os.path.dirname(path))
        )
        if entry and self._is_followed and (entry.document.is_known or is_claimed):
            await self._record(entry)
        elif is_claimed:
            sight = self._sight_of(entry)
            chronicle.first_sights.setdefault(path, sight._replace(order=self._workspace.store.history.new_id()))
        if entry and entry.document.state.accounted != self._fingerprint:
            entry.document.record(Accounted(self._fingerprint))

    async def _record(self, entry: Entry) -> None:
        document, before, sight = entry.document, self._before, self._sight_of(entry)
        after = sight.snapshot
        if before and before.text and after.text and document.text is after.text:
            before = _with_edits_of_buffer(document, self._disk_clock, before, after._replace(anchors=document.anchors))
        # A document from format 1 does not say which text the disk last had.
        if not document.state.accounted or (before and before.raw == after.raw):
            return
        change = await observe(self._workspace, self._guard, self._path, before, sight)
        entry.credits[range(self._disk_clock + 1, document.lineage.clock + 1)] = change.credit
        if len(entry.credits) > MAX_CREDITS:
            del entry.credits[next(iter(entry.credits))]

    def _sight_of(self, entry: Entry | None) -> Sight:
        copy, now = self._copy, time.time()
        sight = Sight(_snapshot_of(copy), min(copy.changed_at, now) if copy else now)
        if entry and copy and entry.document.text is copy.text:
            return sight._replace(generation=entry.document.generation, clock=entry.document.lineage.clock)
        return sight

    def _last_accounted(self, entry: Entry) -> Snapshot | None:
        document, known = entry.document, entry.copy
        if document.state.accounted == MISSING:
            return Snapshot(None)
        if known and known.fingerprint == document.state.accounted:
            return _snapshot_of(known)._replace(anchors=_held(document, known.anchored[0] if known.anchored else ""))
        stored = self._workspace.documents.stored_version(self._path, document)
        if not stored or stored[1]:
            return None
        text, status = stored[0].text, self._workspace.store.journals.statuses(self._path)[self._path]
        anchors = _held(document, document.anchors) if text.fingerprint == document.state.fingerprint else ""
        # The store has the text, and the fingerprint tells which bytes that was.
        for encoding in (self._copy.encoding if self._copy else Encoding(), *Encoding.all_for(document.state.encoding)):
            raw = encoding.to_bytes(text.data)
            if raw is not None and fingerprint_of(raw) == document.state.accounted:
                return Snapshot(raw, text, encoding, anchors, attributes_with(status.mode))
        return None


async def observe(workspace: Workspace, guard: Guard, path: str, before: Snapshot | None, sight: Sight) -> Observed:
    """The path's lock must be held. `before` is None if it is not known."""
    chronicle, entry, after, when = workspace.chronicle, workspace.documents.peek(path), sight.snapshot, sight.time
    document = entry.document if entry and entry.document.generation == sight.generation else None
    private = _why_private(guard, path)
    circumstances = circumstances_of(workspace, guard, path, bool(private))
    if workspace.buffers.has_saved(path, after.text, when):
        circumstances = circumstances._replace(suspects=frozenset(), program=EDITOR)
    name, not_kept = path[len(circumstances.top) :].lstrip("/"), private or ("" if before else states.UNKNOWN_BEFORE)
    order, before = sight.order or workspace.store.history.new_id(), before or Snapshot(None)
    alone = Observed(path, name, before, after, when, order, not_kept, sight.generation, sight.clock)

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


def circumstances_of(workspace: Workspace, guard: Guard, path: str, is_private: bool = False) -> Circumstances:
    worktree = guard.worktree_of(os.path.dirname(path))
    suspects = workspace.chronicle.claims.covering(path, worktree)
    if is_private:
        suspects = frozenset(claim for claim in suspects if claim.kind is Kind.HOST)
    moved_at = head_moved_at(worktree) if worktree and not suspects else 0
    return Circumstances(worktree or workspace.chronicle.root_of(path), suspects, "", moved_at, is_private)


def attributes_with(mode: int | None) -> Attributes | None:
    return None if mode is None else Attributes(mode, os.geteuid(), os.getegid(), {})


def _why_private(guard: Guard, path: str) -> str:
    if guard.is_ignored(path):
        return states.IGNORED
    return states.PROTECTED if guard.is_control(path) else ""


def _may_join(earlier: Observed, later: Observed, circumstances: Circumstances) -> bool:
    if earlier.not_kept or later.not_kept:
        return earlier.not_kept == later.not_kept and not circumstances.suspects
    if earlier.after.raw != later.before.raw:
        return False
    if any(claim.kind is Kind.HOST for claim in circumstances.suspects):
        return not earlier.after.raw  # Only a write in two steps, since the first may be a person's.
    return not loses_work(earlier.before, later.before, later.after)


def _describe(change: Observed, document: Document | None) -> None:
    """Hands out the anchors by which an undo will find the change."""
    gaps = gaps_of(change.before, change.after)
    if document and change.clock is not None and document.lineage.reaches(change.clock) and not change.not_kept:
        lineage, runs = document.lineage, [range(max(gap.new.start - 1, 0), gap.new.stop + 1) for gap in gaps or []]
        anchors = lineage.anchors_at(change.clock, document.anchors)
        runs += [range(now, now + 1) for _, now in renamed_lines(change.before.anchors, anchors, gaps)] if gaps else []
        runs += [range(at, at + 1) for at in headers_after(change.before, gaps or []) if at is not None]
        runs = [] if sum(map(len, runs)) > MAX_ANCHORED_LINES else [lineage.follow(run, change.clock) for run in runs]
        # With the first line, so that a file which a command has made is known from now on.
        document.record(Accounted(document.state.accounted, held=document.anchor_runs([range(1), *runs])))
        change.after = change.after._replace(
            anchors=_held(document, lineage.anchors_at(change.clock, document.anchors))
        )
    change.describe(gaps)


def _with_edits_of_buffer(document: Document, clock: int, before: Snapshot, after: Snapshot) -> Snapshot:
    """A save brings the agents' edits of that buffer to the disk, and those have entries of their own."""
    edits = [step for step in document.lineage.since(clock) if step.author]
    if not edits:
        return before
    removed = {anchor for step in edits for shift in step.reversal for anchor in shift.anchors}
    anchors = before.all_anchors()

    def is_theirs(gap: Gap) -> bool:
        writers = map(document.lineage.last_change, gap.new)
        is_written = all(any(step is edit for edit in edits) for step in writers)
        return is_written and removed.issuperset(anchors[gap.old.start : gap.old.stop])

    return with_gaps(before, after, list(filter(is_theirs, gaps_of(before, after) or [])))


def _snapshot_of(copy: DiskCopy | None) -> Snapshot:
    return Snapshot(copy.raw, copy.text, copy.encoding, "", attributes_with(copy.mode)) if copy else Snapshot(None)


def _held(document: Document, anchors: str) -> str:
    """Any other may go to another line once its own has died."""
    loose = set("".join(ANCHORED.findall(anchors))).difference(document.state.held)
    blanks = dict.fromkeys(map(ord, loose), NONE)
    return ANCHORED.sub(lambda run: run[0].translate(blanks), anchors) if loose else anchors
