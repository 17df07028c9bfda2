"""Settles recorded edits: those that landed, those that failed, and those that a crash left open."""

import json
import logging
import os

from msgspec import DecodeError, msgpack, structs

from hashline_server.core import messages
from hashline_server.core.messages import Caution
from hashline_server.system.files import durable_write
from hashline_server.system.files.durable_write import Progress
from hashline_server.workspace.commit.intents import Intent, public_id
from hashline_server.workspace.state import Workspace

INDEX = "paths.json"

log = logging.getLogger(__name__)


def conclude(workspace: Workspace, intent: Intent) -> None:
    """For an edit that has landed, and whose documents have taken it."""
    store = workspace.store
    for change in intent.documents:
        workspace.documents.save(change.path, intent.session)
        if change.destination:
            workspace.documents.move(change.path, change.destination)
    store.save_registers(intent.session, intent.registers)
    store.conclude(intent.edit_id, landed=True, undoes=intent.undoes)
    if len(intent.writes) > 1:
        # Or else, after a power cut, a later change of one file could make it look half done.
        store.database.flush(durable=True)


def keep_unconfirmed(workspace: Workspace, intent: Intent) -> None:
    """An edit that was sent to an editor cannot be withdrawn. If it lands after all, it can be undone."""
    workspace.store.save_registers(intent.session, intent.registers)
    workspace.store.conclude(intent.edit_id, landed=True)


def abandon(workspace: Workspace, intent: Intent, began: bool) -> bool:
    """Takes back an edit that failed, and tells whether every file is as before."""
    restored = not began
    try:
        if began:
            progress = [durable_write.progress_of(workspace.disk, write) for write in intent.writes]
            _roll_back(workspace, intent, progress)
            restored = Progress.CHANGED_BY_OTHERS not in progress
        _discard(workspace, intent)
    except OSError as error:
        log.warning("Could not clear up after a failed edit: %s", error)
        if restored:
            writes = [structs.replace(write, old=None, new=None) for write in intent.writes]
            intent = Intent(intent.edit_id, intent.session, None, writes, [], {}, is_void=True)
            workspace.store.void(intent.edit_id, msgpack.encode(intent))
        workspace.unsettled.append(intent)
    return restored


def recover(workspace: Workspace) -> None:
    """Runs at the start, before any client is served."""
    for blob in workspace.store.intents():
        try:
            workspace.unsettled.append(msgpack.decode(blob, type=Intent))
        except (DecodeError, UnicodeError, TypeError):
            log.warning("The record of an interrupted edit is damaged.")
    _settle_all(workspace, at_start=True)
    for paths, caution in kept_copies(workspace):
        workspace.recovery_warnings |= dict.fromkeys(paths, caution)


def settle_before_looking(workspace: Workspace, path: str, name: str) -> None:
    """A file that an open edit may have left half written is nobody's truth, so it is refused."""
    _settle_all(workspace, at_start=False)
    if any(path in intent.paths and not intent.is_void for intent in workspace.unsettled):
        raise messages.not_settled(name)


def kept_copies(workspace: Workspace) -> list[tuple[list[str], Caution]]:
    """The interrupted edits whose copies have not been deleted yet."""
    top, found = workspace.locations.recovered, []
    for name in sorted(os.listdir(top)) if os.path.isdir(top) else []:
        try:
            with open(os.path.join(top, name, INDEX)) as index:
                paths = json.load(index)
        except (OSError, ValueError):
            continue
        found.append((paths, messages.interrupted(paths, os.path.join(top, name))))
    return found


def _settle_all(workspace: Workspace, at_start: bool) -> None:
    for intent in list(workspace.unsettled):
        try:
            _settle(workspace, intent, at_start)
            workspace.unsettled.remove(intent)
        except OSError as error:
            log.warning("Could not settle an interrupted edit: %s", error)
    workspace.store.database.flush(durable=True)


def _settle(workspace: Workspace, intent: Intent, at_start: bool) -> None:
    if not intent.writes:
        keep_unconfirmed(workspace, intent)
        return
    if intent.is_void:
        _discard(workspace, intent)
        return
    progress = [durable_write.progress_of(workspace.disk, write) for write in intent.writes]
    if set(progress) == {Progress.DONE}:
        durable_write.clean_up(workspace.disk, intent.writes)
        # Later on, the documents have already met the new text as an outside change.
        intent.documents = intent.documents if at_start else []
        for change in intent.documents:
            entry = workspace.documents.get(change.path)
            if entry and (entry.document.state.seed, entry.document.lineage.clock) == (change.seed, change.clock):
                for event in change.events:
                    entry.document.record(event)
        conclude(workspace, intent)
        return
    if Progress.CHANGED_BY_OTHERS in progress:
        _keep_copies(workspace, intent)
    else:
        _roll_back(workspace, intent, progress)
    _discard(workspace, intent)


def _roll_back(workspace: Workspace, intent: Intent, progress: list[Progress]) -> None:
    for write, how_far in zip(intent.writes, progress, strict=True):
        durable_write.roll_back(workspace.disk, write, how_far)


def _discard(workspace: Workspace, intent: Intent) -> None:
    durable_write.clean_up(workspace.disk, intent.writes)
    workspace.store.conclude(intent.edit_id, landed=False)


def _keep_copies(workspace: Workspace, intent: Intent) -> None:
    folder = os.path.join(workspace.locations.recovered, public_id(intent.edit_id))
    for level in (workspace.locations.recovered, folder):
        os.makedirs(level, mode=0o700, exist_ok=True)
    patch = "".join([reversal.patch for reversal in workspace.store.reversals(intent.edit_id)])
    copies = {"edit.patch": patch.encode(), INDEX: json.dumps(intent.paths).encode()}
    for index, write in enumerate(intent.writes):
        if write.old is not None:
            copies[f"before-{index + 1}-{os.path.basename(write.path)[-50:]}"] = write.old
    for name, content in copies.items():
        with open(os.open(os.path.join(folder, name), os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as copy:
            copy.write(content)
            copy.flush()
            os.fsync(copy.fileno())
    workspace.recovery_warnings |= dict.fromkeys(intent.paths, messages.interrupted(intent.paths, folder))
