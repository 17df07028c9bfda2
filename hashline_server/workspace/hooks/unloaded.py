"""What a host's edit tool does to paths that no look follows: secrets, links, and files too large to load."""

import os
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress

from hashline_server.core.authorship.snapshots import Snapshot
from hashline_server.core.planning.file import File, Form
from hashline_server.hosts.events import Editing
from hashline_server.protocol.codes import Code
from hashline_server.protocol.refusal import Refusal
from hashline_server.system.files import path_info
from hashline_server.system.files.spelling import real_path
from hashline_server.workspace.chronicle import states
from hashline_server.workspace.chronicle.claims import Claim, Unloaded
from hashline_server.workspace.chronicle.observed import Observed
from hashline_server.workspace.files.disk_copies import Signature, signature_of
from hashline_server.workspace.looks.noticing import circumstances_of
from hashline_server.workspace.state import Caller

REASONS = {Code.E_PROTECTED: states.PROTECTED, Code.E_FILE_TOO_LARGE: states.TOO_LARGE}


def unloaded_in(caller: Caller, editing: Editing, files: Iterable[File]) -> list[Unloaded]:
    """Notes how such paths are before the call. `files` are those that its paths lead to."""
    found = {
        file.path: Unloaded(file.path, signature, REASONS.get(file.obstacle.code, states.UNREADABLE))
        for file in files
        if file.obstacle and not file.is_loaded and (signature := _signature_at(file.path))
    }
    for change in editing.changes:
        with suppress(Refusal, OSError, ValueError):
            folder, name = os.path.split(caller.access.as_written(change.path))
            if path_info.is_symlink(path := os.path.join(real_path(folder), name)):
                is_private = caller.guard.secret_rule(path) or caller.guard.is_control(path)
                reason = states.PROTECTED if is_private else states.IGNORED if caller.guard.is_ignored(path) else ""
                found[path] = Unloaded(path, _signature_at(path), reason, path_info.link_target(path))
    return list(found.values())


def changes_of_unloaded(caller: Caller, claim: Claim) -> Iterator[tuple[str, Observed]]:
    """Yields each such path's change, after the top of its project. A removed link is kept, and all else is named."""
    for path, was, reason, target in claim.unloaded:
        if (now := _signature_at(path)) == was:
            continue
        top, order = circumstances_of(caller.workspace, caller.guard, path).top, caller.workspace.store.history.new_id()
        change = Observed(path, os.path.relpath(path, top), Snapshot(None), Snapshot(None), time.time(), order)
        if reason or now:
            change.not_kept, change.is_before_known = reason or states.SPECIAL, False
            change.loses_the_unkept = now is None
        else:
            change = change.between(Snapshot(target, form=Form.LINK), Snapshot(None))
        yield top, change


def _signature_at(path: str) -> Signature | None:
    try:
        return signature_of(path_info.status(path))
    except OSError:
        return None
