"""Guards a host's own edit tools, and keeps count of what they and its read tool have shown or written."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby

from hashline_server.core import messages
from hashline_server.core.authorship.explaining import explained
from hashline_server.core.identity import events
from hashline_server.core.identity.diff import gaps_between, survivors
from hashline_server.core.identity.document import Document
from hashline_server.core.planning.evidence import accept_what_was_read, op_key_of
from hashline_server.core.planning.file import File
from hashline_server.core.requests.lowering import write_batch
from hashline_server.core.text.editor_hashes import lf_hash
from hashline_server.core.text.text import Text
from hashline_server.hosts.events import Editing, LinesShown, ToolEdit
from hashline_server.protocol import methods
from hashline_server.protocol.refusal import Excerpt, Refusal
from hashline_server.system.files import durable_write, path_info
from hashline_server.system.store.entries import Kind
from hashline_server.workspace.checks.asking import warm_up
from hashline_server.workspace.chronicle.claims import Claim
from hashline_server.workspace.chronicle.crediting import credit_edit
from hashline_server.workspace.chronicle.observed import Observed
from hashline_server.workspace.editors.buffer import DirtyFlag, Tracking
from hashline_server.workspace.files.disk_copies import DiskCopy
from hashline_server.workspace.hooks.unloaded import changes_of_unloaded, unloaded_in
from hashline_server.workspace.replies.opening import opened
from hashline_server.workspace.state import Caller
from hashline_server.workspace.watching.copied_files import follow_copies

MAX_SHOWN_FILE_BYTES = 8 * 2**20  # Following a larger one would hold up the host, for a file that none writes whole.


async def take_shown(caller: Caller, shown: LinesShown) -> None:
    """Only the lines that still are as they were shown count."""
    if not (path := _real_path(caller, shown.path)) or _is_huge(path):
        return
    warm_up(caller, [path])
    async with opened(caller, [path]) as files:
        if files[path].has_rows:
            document = files[path].document
            lines = document.text.lines(shown.start, shown.start + len(shown.lines))
            are_same = [_plain(line) == _plain(as_shown) for line, as_shown in zip(lines, shown.lines, strict=False)]
            count_as_seen(caller, document, are_same, shown.start)
            if sum(are_same) == document.text.line_count:
                caller.session.note_whole_read(path, document)


async def require_beyond_our_means(caller: Caller, editing: Editing) -> None:
    """Raises Refusal if our own tools could make all of these changes."""
    session = caller.session
    try:
        caller.guard.require_call_allowed(changes_files=True)
        paths = [caller.access.to_write(change.path) for change in editing.changes]
    except Refusal:
        return
    async with opened(caller, paths) as files:
        are_possible = all(not file.obstacle and file.document.text.is_utf8 for file in files.values())
    if are_possible and paths and all(change.is_within_our_means for change in editing.changes):
        # An agent that has never called our tools may not have been given them.
        may_lack_them, call = not session.listeners, hash(tuple(editing.changes))
        if not (may_lack_them and session.turned_away == call):
            session.turned_away = call
            raise messages.use_our_tools(caller.roots.name_of(paths[0]), may_lack_them)


async def require_harmless(caller: Caller, editing: Editing) -> None:
    """Raises Refusal if the call would go behind unsaved text, replace unseen lines, or expose a private file."""
    changes = _by_real_path(caller, editing)
    for path, change in changes.items():
        _require_no_exposing_move(caller, path, change)
    async with opened(caller, changes) as files:
        for path, change in changes.items():
            if _is_unsaved(caller, file := files[path]):
                raise messages.unsaved_in_editor(file.name)
            if change.replaces_file and file.has_rows and file.document.text.data and not _is_huge(path):
                _require_seen(caller, file, change.content)
            document = file.document
            unseen = document.served(caller.session.name).unfamiliar_anywhere(document.anchors)
            caller.session.before_own_edit[path] = document.text if file.has_rows else Text(b""), unseen
            # From now on it is known, and its change will be compared with this text.
            if not file.obstacle and not _is_huge(path):
                _make_known(caller, file)
            elif file.obstacle and file.is_loaded:
                _hold_bytes(caller, file)
        claim = Claim(caller.session.name, _id_of(editing), Kind.HOST, paths=set(changes))
        claim.unloaded = unloaded_in(caller, editing, files.values())
        for path in changes:
            with suppress(OSError):  # Then the call will fail too.
                claim.missing_folders[path] = durable_write.missing_folders(caller.workspace.disk, path)
        caller.workspace.chronicle.claims.open(claim)


async def take_edit(caller: Caller, editing: Editing) -> list[Observed]:
    """Returns the changes that the call has made."""
    changes = _by_real_path(caller, editing)
    async with opened(caller, changes) as files:
        for path, change in changes.items():
            before, document = caller.session.before_own_edit.pop(path, None), files[path].document
            if not files[path].has_rows:
                continue
            if change.content is not None and lf_hash(_encoded(change.content)) == lf_hash(document.text.data):
                count_as_seen(caller, document, [True] * document.text.line_count)
            elif before:
                count_as_seen(caller, document, _known_after(*before, document.text, change))
    chronicle = caller.workspace.chronicle
    if claim := chronicle.claims.find(caller.session.name, _id_of(editing), Kind.HOST):
        chronicle.claims.close(claim)
        made = credit_edit(chronicle, claim, changes, list(changes_of_unloaded(caller, claim)))
        chronicle.flush()
        await follow_copies(caller, [each.path for each in made if each.after.raw is None])
        return made
    return []


async def take_failure(caller: Caller, editing: Editing) -> None:
    """Ends a call that failed. It explains no change, so whatever has changed meanwhile is someone else's."""
    changes, claims = _by_real_path(caller, editing), caller.workspace.chronicle.claims
    if claim := claims.find(caller.session.name, _id_of(editing), Kind.HOST):
        claims.close(claim)
    async with opened(caller, changes):
        for path in changes:
            caller.session.before_own_edit.pop(path, None)


def _require_no_exposing_move(caller: Caller, path: str, change: ToolEdit) -> None:
    """Raises Refusal if the call would move a secret to a path that no rule protects, or unignore a file by a move."""
    source = _real_path(caller, change.moved_from) if change.moved_from else None
    if source and not caller.guard.secret_rule(path):
        caller.guard.require_readable(source, caller.roots.name_of(source))
        if caller.guard.is_ignored(source) and not caller.guard.is_ignored(path):
            raise messages.moves_ignored_file(caller.roots.name_of(source), caller.roots.name_of(path))


def _make_known(caller: Caller, file: File) -> None:
    documents = caller.workspace.documents
    document = (documents.peek(file.path) or documents.add(file.path, file.document)).document
    if not document.is_known:
        document.record(events.Accounted(document.state.accounted or events.MISSING, reserved=document.anchor(0, 1)))


def _hold_bytes(caller: Caller, file: File) -> None:
    """Keeps a file that has no rows in memory, so that its change can be recorded as one of the whole file."""
    documents = caller.workspace.documents
    cached = documents.peek(file.path) or documents.add(file.path, file.document)
    cached.copy = DiskCopy(file.raw or b"", None, file.encoding, None, file.obstacle, mode=file.mode)
    cached.document.record(events.Accounted(cached.copy.fingerprint))


def _id_of(editing: Editing) -> str:
    return editing.call_id or repr(sorted(change.path for change in editing.changes))


def _require_seen(caller: Caller, file: File, content: str | None) -> None:
    document, session = file.document, caller.session
    if content is not None and lf_hash(_encoded(content)) == lf_hash(document.text.data):
        return
    ops = write_batch(methods.Write(file.path, "")).ops
    accept_what_was_read(document, session.name, ops, None, session.deliveries.uncounted())
    if unseen := document.served(session.name).unfamiliar_anywhere(document.anchors, allow_partly_seen=True):
        excerpt = Excerpt(file.path, range(document.text.line_count), unseen)
        raise messages.overwrites_unseen(file.name, excerpt, op_key_of(ops[0]))
    session.require_no_siblings_edit(file.path, file.name, document)


def _known_after(old: Text, unseen: list[range], new: Text, change: ToolEdit) -> list[bool]:
    """For each new line: whether the session knew it before, or has just written it."""
    gaps = gaps_between(old, new)
    own = explained(gaps, old, new, _encoded(change.quoted or change.content or ""))
    unseen_lines, known = {line for run in unseen for line in run}, [False] * new.line_count
    for was, now in survivors(gaps, old.line_count):
        known[now] = was not in unseen_lines
    for gap in gaps:
        # Beside someone else's change too, or it would pass for seen if it only removed lines.
        for line in gap.new if gap in own else range(new.line_count)[max(gap.new.start - 1, 0) : gap.new.stop + 1]:
            known[line] = gap in own
    return known


def count_as_seen(caller: Caller, document: Document, are_seen: list[bool], start: int = 0) -> None:
    for run in _runs_of(are_seen, start):
        document.anchor(run.start - 1, run.stop + 1)
        document.record(events.Shown(caller.session.name, run.start, run.stop))


def _runs_of(flags: list[bool], start: int) -> Iterator[range]:
    for flag, group in groupby(flags):
        stop = start + len(list(group))
        if flag:
            yield range(start, stop)
        start = stop


def _is_unsaved(caller: Caller, file: File) -> bool:
    buffers = caller.workspace.buffers.of(file.path)
    if file.is_loaded:
        return any(buffer.state.has_typing or buffer.tracking is Tracking.LOST_WITH_TYPING for buffer in buffers)
    # A secret's buffer is never compared with its file.
    with suppress(OSError):
        on_disk = lf_hash(caller.workspace.disk.read(file.path) or b"") if buffers else None
        return any(buffer.dirty_flag is not DirtyFlag.CLEAN and buffer.lf_hash != on_disk for buffer in buffers)
    return False


def _by_real_path(caller: Caller, editing: Editing) -> dict[str, ToolEdit]:
    """Gives one edit for each file, also where a patch comes back to a file."""
    changes: dict[str, ToolEdit] = {}
    for change in editing.changes:
        if path := _real_path(caller, change.path):
            if (earlier := changes.get(path)) and not change.replaces_file:
                change = earlier._replace(replacements=earlier.replacements + change.replacements)
            changes[path] = change
    return changes


def _real_path(caller: Caller, path: str) -> str | None:
    try:
        return caller.access.to_name(path)
    except Refusal:
        return None


def _is_huge(path: str) -> bool:
    return path_info.is_file(path) and path_info.size(path) > MAX_SHOWN_FILE_BYTES


def _encoded(text: str) -> bytes:
    return text.removeprefix("\ufeff").encode(errors="replace")


def _plain(line: str | bytes) -> str:
    return (line.decode(errors="replace") if isinstance(line, bytes) else line).removeprefix("\ufeff").rstrip()
