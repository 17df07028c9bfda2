"""Owns every edit from its record until it is known to be whole or absent.

An edit is recorded with an *intent* before any file changes. The intent goes when the edit is concluded or
discarded, so one that is found at the start was cut off. Each of its files then says how far it got:

    a.py new    b.py new        it had landed: it is kept, with its anchors and its undo
    a.py new    b.py old        a.py is put back, and the edit leaves the history
    a.py new    b.py neither    someone has changed b.py since: nothing is touched, and copies are kept
"""

import logging
import os

from msgspec import msgpack, structs

from hashline_server.core import messages
from hashline_server.core.identity.events import Accounted
from hashline_server.core.text.text import fingerprint_of
from hashline_server.system.files import durable_write
from hashline_server.system.files.disk import Disk
from hashline_server.system.files.file_write import FileWrite, Progress, content_at, for_the_record, progress_of
from hashline_server.system.store.entries import Fate
from hashline_server.system.store.store import Store
from hashline_server.system.store.values import decoded
from hashline_server.workspace.files.documents import Documents
from hashline_server.workspace.recovery.intents import Intent
from hashline_server.workspace.recovery.kept_copies import KeptCopies

log = logging.getLogger(__name__)


class Recovery:
    """Concludes the edits that have landed, and takes back those that failed or were cut off."""

    def __init__(self, disk: Disk, store: Store, documents: Documents, kept: KeptCopies) -> None:
        self.kept = kept
        self._disk, self._store, self._documents = disk, store, documents
        self._unsettled: list[Intent] = []  # Edits that could be neither finished nor taken back yet.

    def recover(self) -> None:
        """Settles the edits that the last daemon left open. It runs before any client is served."""
        for blob in self._store.history.intents():
            if intent := decoded(blob, Intent):
                self._unsettled.append(intent)
            else:
                log.warning("The record of an interrupted edit is damaged.")
        self._settle_all(at_start=True)

    def require_settled(self, path: str, name: str) -> None:
        """Tries again to settle the open edits, and raises Refusal if one may have left this file half written."""
        if self._unsettled:
            self._settle_all(at_start=False)
            if any(path in intent.paths and not intent.is_void for intent in self._unsettled):
                raise messages.not_settled(name)

    def keeper_for(self, intent: Intent) -> durable_write.Keep:
        """Returns a function that keeps what another program writes in the instant of this edit."""
        unstored = {path for write in intent.writes if write.is_unstored for path in (write.path, write.final_path)}

        def keep(path: str, content: bytes) -> None:
            (self.kept.keep_beside if path in unstored else self.kept.keep_write)(intent.edit_id, path, content)

        return keep

    def conclude(self, intent: Intent) -> None:
        """Finishes the record of an edit that has landed, and drops its intent. The documents must have its events."""
        self._store.sessions.save_registers(intent.session, intent.registers)
        for change in intent.documents:
            self._documents.save(change.path, intent.session)
            if change.destination:
                self._documents.move(change.path, change.destination)
        self._store.history.conclude(intent.edit_id, intent.undone)
        if len(intent.writes) > 1:
            # Or else, after a power cut, a later change of one file could make it look half done.
            self._store.flush(durable=True)

    def keep_unconfirmed(self, intent: Intent) -> None:
        """Keeps an edit that an editor was sent but has not shown, with the fate "absent".

        Such an edit cannot be withdrawn. If it lands after all, it can be undone.
        """
        self._store.sessions.save_registers(intent.session, intent.registers)
        self._store.history.conclude(intent.edit_id, undoes=[])
        self._store.history.set_fate(intent.edit_id, Fate.ABSENT, is_final=False)

    def abandon(self, intent: Intent, began: bool) -> bool:
        """Takes back an edit that failed, and tells whether every file is as before.

        `began` says whether any file may have changed. An edit that cannot be cleared up now is tried again later.
        """
        restored = not began
        try:
            if began:
                progress = list(map(self._own_progress, intent.writes))
                self._roll_back(intent, progress)
                restored = Progress.CHANGED_BY_OTHERS not in progress
            self._discard(intent, began)
        except OSError as error:
            log.warning("Could not clear up after a failed edit: %s", error)
            if restored:
                writes = [structs.replace(write, old=None, new=None) for write in for_the_record(intent.writes)]
                intent = Intent(intent.edit_id, intent.session, None, writes, [], {}, is_void=True)
                self._store.history.void(intent.edit_id, msgpack.encode(intent))
            self._unsettled.append(intent)
        return restored

    def _own_progress(self, write: FileWrite) -> Progress:
        """Tells how far a write got. A file that someone else changed before its turn came counts as untouched."""
        progress = progress_of(self._disk, write)
        if progress is Progress.CHANGED_BY_OTHERS and not write.in_place:
            staged = fingerprint_of(content_at(self._disk, write.temp))
            if staged == (write.old_and_new()[1] if write.rewrites else None):
                return Progress.UNTOUCHED
        return progress

    def _settle_all(self, at_start: bool) -> None:
        """Tries to settle each open edit. One that the disk does not allow stays open."""
        for intent in list(self._unsettled):
            try:
                self._settle(intent, at_start)
                self._unsettled.remove(intent)
            except OSError as error:
                log.warning("Could not settle an interrupted edit: %s", error)
        self._store.flush(durable=True)

    def _settle(self, intent: Intent, at_start: bool) -> None:
        """Concludes an open edit if all its files are written, and otherwise takes it back or keeps copies."""
        if not intent.writes:
            self.keep_unconfirmed(intent)
            return
        progress = [] if intent.is_void else [progress_of(self._disk, write) for write in intent.writes]
        if set(progress) == {Progress.DONE}:
            durable_write.clean_up(self._disk, intent.writes, self.keeper_for(intent))
            if at_start:
                self._replay(intent)
            else:
                # They will meet the new text by its bytes, but the history has it already.
                for change in intent.documents:
                    if cached := self._documents.get(change.path):
                        for event in [event for event in change.events if isinstance(event, Accounted)]:
                            cached.document.record(event)
            self.conclude(intent)
            return
        if Progress.CHANGED_BY_OTHERS in progress:
            self._keep_copies(intent)
        elif progress:
            self._roll_back(intent, progress)
        self._discard(intent, began=True)

    def _replay(self, intent: Intent) -> None:
        """Gives each document the events of a landed edit, if the document is still as that edit found it."""
        for change in intent.documents:
            cached = self._documents.get(change.path)
            if cached and (cached.document.state.seed, cached.document.lineage.version) == (
                change.seed,
                change.version,
            ):
                for event in change.events:
                    cached.document.record(event)

    def _roll_back(self, intent: Intent, progress: list[Progress]) -> None:
        """Puts each file back as it was, in the reverse order of landing."""
        how_far = {write.path: each for write, each in zip(intent.writes, progress, strict=True)}
        for write in reversed(durable_write.in_landing_order(intent.writes)):
            durable_write.roll_back(self._disk, write, how_far[write.path], self.keeper_for(intent))

    def _discard(self, intent: Intent, began: bool) -> None:
        """Removes an edit's temp files, and its entry from the history."""
        durable_write.clean_up(self._disk, intent.writes, self.keeper_for(intent) if began else None)
        self._store.history.discard(intent.edit_id)

    def _keep_copies(self, intent: Intent) -> None:
        """Keeps the patch and the old bytes of an interrupted edit whose files someone has changed since."""
        patch = "".join([change.patch for change in self._store.changes.of_entry(intent.edit_id)])
        copies = {"edit.patch": patch.encode()}
        for index, write in enumerate(intent.writes):
            old = write.old or content_at(self._disk, write.temp)
            old_fingerprint, _ = write.old_and_new()
            if not old or fingerprint_of(old) != old_fingerprint:
                continue
            if write.is_unstored:
                self.kept.keep_beside(intent.edit_id, write.path, old)
            else:
                copies[f"before-{index + 1}-{os.path.basename(write.path)[-50:]}"] = old
        self.kept.keep(intent.edit_id, intent.paths, copies)
