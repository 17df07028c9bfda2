"""Plans the undo of changes whose bytes are not stored, from what is still on the disk or in git.

    mv .env env.bak        env.bak is still that very file, so it is renamed
    chmod 644 .env         the mode is set again
    cp .env copy           the copy is deleted, since .env still has the same bytes
    rm committed.key       the file is written from the commit that has it
    echo x >> .env         nothing is done: the old bytes are nowhere, and the new ones would be lost

One rule covers them all. A path is put back if its old bytes can be had, and its present bytes survive elsewhere.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

from msgspec import structs

from hashline_server.core.history.unstored import Commit, Description, Identity, UnstoredChange
from hashline_server.core.planning.file import Attributes, File, Form
from hashline_server.core.planning.plan import FileChange


@dataclass
class DiskView:
    """The disk as the undo finds it. A path that could not be read is in none of these."""

    files: dict[str, File] = field(default_factory=dict)
    identities: dict[str, Identity] = field(default_factory=dict)
    attributes: dict[str, Attributes] = field(default_factory=dict)
    obstacles: dict[str, str] = field(default_factory=dict)  # For a path, the file or link in place of its folder.
    committed: dict[tuple[Commit, str], bytes] = field(default_factory=dict)  # By the commit and the path.


class PuttingBack:
    """`stored` has the paths that the rest of the undo changes, each with the bytes that it gets, if those are known.

    `settled` then has the paths that are as before once `file_changes` are written.
    """

    def __init__(
        self, changes: Mapping[str, UnstoredChange], view: DiskView, stored: Mapping[str, bytes | None]
    ) -> None:
        self._view, self._stored = view, stored
        self._by_identity: dict[Identity | None, list[str]] = {}
        for path, identity in view.identities.items():
            self._by_identity.setdefault(identity, []).append(path)
        self._stored_by_bytes = {raw: path for path, raw in stored.items() if raw}
        readable = [change for change in changes.values() if change.path in view.files]
        as_before = {change.path for change in readable if self._is_as_before(change)}
        self._unsettled = changes.keys() - as_before
        self._chosen = {
            change.path: change
            for change in readable
            if change.path not in as_before and self._is_now(change.path, change.after)
        }
        # Leaving one path as it is can rule out another, which was to take its bytes or to give it a folder.
        while ruled_out := [path for path, change in self._chosen.items() if not self._is_possible(change)]:
            for path in ruled_out:
                del self._chosen[path]
        self.settled = as_before | self._chosen.keys()

    def file_changes(self) -> list[FileChange]:
        files, renames = self._view.files, dict[str, str]()
        for path, change in self._chosen.items():
            if (source := self._renamed_from(change)) and source not in renames:
                renames[source] = path
        found, destinations = [], set(renames.values())
        for path, change in self._chosen.items():
            file = files[path]
            if path in renames:
                before = self._chosen[renames[path]].before
                mode = before.mode if before and before.mode != file.mode else None
                destination = files[renames[path]]
                found.append(FileChange(file, file.raw, destination=destination, form=file.form, mode=mode))
            elif path not in destinations:
                found.append(self._rewriting(change))
        return [replace(change, is_unstored=True) for change in found]

    def reversals(self) -> list[UnstoredChange]:
        """Gives what the undo's own entry notes, so that it can be undone in turn. The identities are out of date."""
        found = []
        for path, change in self._chosen.items():
            before = change.after
            if before and before.form is Form.FILE:
                commit = before.commit if self._is_committed(path, before) else None
                before = structs.replace(before, commit=commit, duplicate=self._heir_of(change) or "")
            found.append(UnstoredChange(path, change.reason, before, change.before))
        return found

    def moved_files(self) -> dict[str, str]:
        """Gives, for each path that gets another file's bytes, the path of that file."""
        return {path: holder for path, change in self._chosen.items() if (holder := self._holder_for(change))}

    def _is_now(self, path: str, side: Description | None) -> bool:
        file = self._view.files[path]
        if side is None or not file.exists:
            return side is None and not file.exists
        if side.form is not file.form or (file.form is not Form.LINK and side.mode != file.mode):
            return False
        if side.content is not None:
            return side.content == file.raw
        identity = self._view.identities[path]
        if side.is_closed_folder:
            return side.identity is not None and side.identity.inode == identity.inode
        return side.identity == identity

    def _is_as_before(self, change: UnstoredChange) -> bool:
        path, before = change.path, change.before
        if before and before.is_closed_folder:
            return False  # Nobody knows what has changed in it.
        has_old_mode = before is not None and before.mode == self._view.files[path].mode
        return self._is_now(path, before) or (has_old_mode and self._is_committed(path, before))

    def _is_committed(self, path: str, side: Description | None) -> bool:
        """Tells whether the path now has the bytes that the side's commit has for it."""
        file, committed = self._view.files[path], self._committed(path, side)
        return committed is not None and file.form is Form.FILE and committed == file.raw

    def _committed(self, path: str, side: Description | None) -> bytes | None:
        return self._view.committed.get((side.commit, path)) if side and side.commit else None

    def _is_possible(self, change: UnstoredChange) -> bool:
        obstacle = self._view.obstacles.get(change.path)
        is_reachable = obstacle is None or obstacle in self._chosen or obstacle in self._stored
        return is_reachable and self._can_restore(change) and self._loses_nothing(change)

    def _can_restore(self, change: UnstoredChange) -> bool:
        before = change.before
        if before is None:
            return True
        if before.is_closed_folder:
            return self._renamed_from(change) is not None
        if before.form is Form.FOLDER and not self._view.files[change.path].exists:
            # A folder of which every file is lost is not made again, as it would only seem to be back.
            inside = _inside(change.path, self._unsettled)
            return not inside or not self._chosen.keys().isdisjoint(inside)
        return self._old_bytes(change) is not None

    def _loses_nothing(self, change: UnstoredChange) -> bool:
        """Tells whether what the path holds now may go. A folder that still holds files is spared later."""
        after, file = change.after, self._view.files[change.path]
        if after is None:
            return True
        if after.is_closed_folder:
            return any(self._renamed_from(other) == change.path for other in self._chosen.values())
        if after.form is Form.FOLDER:
            gives_way = change.before is not None and change.before.form is not Form.FOLDER
            return not gives_way or all(self._is_vacated(f"{change.path}/{name}") for name in file.names)
        is_known = after.content is not None or not file.raw or self._is_committed(change.path, after)
        return is_known or self._heir_of(change) is not None

    def _heir_of(self, change: UnstoredChange) -> str | None:
        """Gives a path that has, after the undo, the bytes that this change's file has now."""
        files, path = self._view.files, change.path
        identity = self._view.identities[path]
        for other in self._chosen.values():
            if other.before and other.before.identity == identity and self._holder_for(other):
                return other.path
        duplicate = change.after.duplicate if change.after else ""
        if self._keeps_its_bytes(duplicate) and (files[duplicate].form, files[duplicate].raw) == (
            Form.FILE,
            files[path].raw,
        ):
            return duplicate
        return self._stored_by_bytes.get(files[path].raw or b"")

    def _keeps_its_bytes(self, path: str) -> bool:
        """Tells whether the undo changes at most the mode of this file."""
        if path in self._chosen:
            return self._holder_for(self._chosen[path]) == path
        return path in self._view.files and path not in self._stored

    def _holder_for(self, change: UnstoredChange) -> str | None:
        """Gives the path at which the file that this change's path had before is now. That may be the path itself."""
        before = change.before
        if before is None or before.form is not Form.FILE:
            return None
        holders = self._by_identity.get(before.identity, [])
        holders = [path for path in holders if self._view.files[path].form is Form.FILE]
        return change.path if change.path in holders else max(holders, key=self._is_vacated, default=None)

    def _renamed_from(self, change: UnstoredChange) -> str | None:
        """Gives the path whose file or folder can simply be renamed to this change's path."""
        before = change.before
        if before is None or change.after is not None:
            return None
        if before.is_closed_folder:
            source = next((path for path, other in self._chosen.items() if other.after == before), None)
        else:
            source = self._holder_for(change)
        return source if source and self._is_vacated(source) else None

    def _is_vacated(self, path: str) -> bool:
        return path in self._chosen and self._chosen[path].before is None

    def _old_bytes(self, change: UnstoredChange) -> bytes | None:
        if holder := self._holder_for(change):
            return self._view.files[holder].raw
        if change.before and change.before.content is not None:
            return change.before.content
        return self._committed(change.path, change.before)

    def _rewriting(self, change: UnstoredChange) -> FileChange:
        file, before = self._view.files[change.path], change.before
        if before is None:
            return FileChange(file, None, replaces=True)
        raw, form = self._old_bytes(change), before.form or Form.FILE
        mode, attributes = None if form is Form.LINK else before.mode, self._view.attributes
        is_rewritten = (raw, form) != (file.raw, file.form)
        source_attributes = attributes.get(self._holder_for(change) or "")
        return FileChange(file, raw, form=form, mode=mode, attributes=source_attributes, replaces=is_rewritten)


def _inside(folder: str, paths: Collection[str]) -> list[str]:
    return [path for path in paths if path.startswith(f"{folder}/")]
