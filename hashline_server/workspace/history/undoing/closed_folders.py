"""Turns the change of a closed folder into changes of what is in it, where one rename cannot take it back."""

import os
import stat
from collections.abc import Collection, Mapping
from contextlib import suppress

from msgspec import structs

from hashline_server.core.history.unstored import Description, Identity, UnstoredChange
from hashline_server.core.planning.file import Form
from hashline_server.system.files import path_info
from hashline_server.workspace.access.roots import is_under
from hashline_server.workspace.chronicle.observed import MAX_KEPT_BYTES

MAX_NAMES_IN_A_COPY = 500


class CannotBeTakenApart(Exception):
    """The folder has something that an undo could not move or delete, so the whole folder stays."""


def taken_apart(changes: Mapping[str, UnstoredChange], stored: Collection[str]) -> dict[str, UnstoredChange]:
    """Gives the changes to add, or to put in the place of others. `stored` has the undo's other paths."""
    found: list[UnstoredChange] = []
    for change in changes.values():
        before, after = change.before, change.after
        with suppress(OSError, CannotBeTakenApart):
            if before and before.is_closed_folder and after and after.form is Form.LINK:
                arrivals = (other for other in changes.values() if (other.before, other.after) == (None, before))
                found += [each for arrival in arrivals for each in _moves_out_of(arrival, change)]
            elif before is None and after and after.is_closed_folder:
                found += _copies_in(change, after.duplicate, [*changes, *stored])
    return {change.path: change for change in found}


def identity_at(path: str) -> Identity | None:
    try:
        return identity_of(path_info.status(path))
    except OSError:
        return None


def identity_of(status: os.stat_result) -> Identity:
    return Identity(status.st_ino, status.st_size, status.st_mtime)


def _moves_out_of(arrival: UnstoredChange, departure: UnstoredChange) -> list[UnstoredChange]:
    """Gives the move of a folder that left a link in its place, as moves of the names in that folder.

    A folder cannot be renamed onto a link. So the link gives way to a new folder, and the names are moved into that.
    """
    folder, identity = arrival.after, identity_at(arrival.path)
    if not (folder and folder.identity and identity) or identity.inode != folder.identity.inode:
        raise CannotBeTakenApart
    listed = structs.replace(folder, content=b"")
    found = [structs.replace(departure, before=listed), structs.replace(arrival, after=listed)]
    for name in path_info.names_in(arrival.path):
        moved = _describe(f"{arrival.path}/{name}")
        found.append(UnstoredChange(f"{departure.path}/{name}", departure.reason, moved, None))
        found.append(UnstoredChange(f"{arrival.path}/{name}", departure.reason, None, moved))
    return found


def _copies_in(copy: UnstoredChange, original: str, changing: list[str]) -> list[UnstoredChange]:
    """Gives the making of each name in a copy of a small repository.

    Every file must still equal its original, and none of the paths that the undo is `changing` may be an original.
    """
    if not original or any(is_under(path, original) for path in changing):
        raise CannotBeTakenApart
    found, paths, room = [], [copy.path], MAX_KEPT_BYTES
    for path in paths:
        made, counterpart = _describe(path), original + path[len(copy.path) :]
        if made.form is Form.FOLDER:
            made = structs.replace(made, content=b"")
            paths += [f"{path}/{name}" for name in path_info.names_in(path)]
        elif made.form is Form.FILE:
            made, room = structs.replace(made, duplicate=counterpart), room - path_info.status(path).st_size
            if room < 0 or not _have_same_bytes(path, counterpart):
                raise CannotBeTakenApart
        if len(paths) > MAX_NAMES_IN_A_COPY:
            raise CannotBeTakenApart
        found.append(UnstoredChange(path, copy.reason, None, made))
    return found


def _have_same_bytes(path: str, other: str) -> bool:
    size, status = path_info.size(path), path_info.status(other)
    is_alike = stat.S_ISREG(status.st_mode) and status.st_size == size
    return is_alike and path_info.first_bytes(path, size) == path_info.first_bytes(other, size)


def _describe(path: str) -> Description:
    status = path_info.status(path)
    if stat.S_ISLNK(status.st_mode):
        return Description(Form.LINK, content=path_info.link_target(path))
    is_folder = stat.S_ISDIR(status.st_mode)
    if not is_folder and not (stat.S_ISREG(status.st_mode) and status.st_size <= MAX_KEPT_BYTES):
        raise CannotBeTakenApart
    return Description(Form.FOLDER if is_folder else Form.FILE, stat.S_IMODE(status.st_mode), identity_of(status))
