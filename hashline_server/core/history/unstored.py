"""What the history notes of a change whose bytes it may not store, such as `mv .env env.bak`.

It notes how to recognise each file, and where else its bytes can be had. `putting_back.py` makes an undo of that.
"""

from collections.abc import Iterable
from typing import NamedTuple

from msgspec import Struct, structs

from hashline_server.core.planning.file import Form


class Identity(NamedTuple):
    """What a file or folder keeps when it is moved, and loses when it is written."""

    inode: int
    size: int
    modified_at: float


class Commit(NamedTuple):
    worktree: str
    git_folder: str
    name: str


class Description(Struct, frozen=True, omit_defaults=True):
    """What had a path's name at one moment. With no `form`, nothing is known of it."""

    form: Form | None = None
    mode: int = 0
    identity: Identity | None = None
    content: bytes | None = None  # A link's target, or a small text that is no secret. A listed folder's is empty.
    commit: Commit | None = None  # A commit that has the file's bytes.
    duplicate: str = ""  # The path of another file, or repository, that seemed to have the same bytes.

    @property
    def is_closed_folder(self) -> bool:
        """Tells whether this is a folder that was not looked into, such as a repository. It moves only as a whole."""
        return self.form is Form.FOLDER and self.content is None


UNDESCRIBED = Description()


class UnstoredChange(Struct, frozen=True, array_like=True):
    """One path's change. A side is None if nothing had the name. `reason` says why the bytes are not stored."""

    path: str
    reason: str
    before: Description | None = UNDESCRIBED
    after: Description | None = UNDESCRIBED
    since: float = 0  # When the path was last seen as it was before.


def less_inside_closed_folders(changes: list[UnstoredChange]) -> list[UnstoredChange]:
    """Leaves out the changes inside a closed folder that has gone, since they come back only with that folder."""
    gone = tuple(f"{change.path}/" for change in changes if change.before and change.before.is_closed_folder)
    return [change for change in changes if not change.path.startswith(gone)]


def net_changes(changes: Iterable[UnstoredChange]) -> dict[str, UnstoredChange]:
    """Sums the changes of each path, which come oldest first. If something came between two, the sum is undescribed."""
    sums: dict[str, UnstoredChange] = {}
    for change in changes:
        if not (earlier := sums.get(change.path)):
            sums[change.path] = change
        elif _are_one_state(earlier.after, change.before):
            sums[change.path] = structs.replace(earlier, after=change.after)
        else:
            sums[change.path] = UnstoredChange(change.path, change.reason)
    return sums


def _are_one_state(one: Description | None, other: Description | None) -> bool:
    if one is None or other is None:
        return one is other
    is_same_content = one.identity == other.identity if one.content is None else one.content == other.content
    return one != UNDESCRIBED and (one.form, one.mode) == (other.form, other.mode) and is_same_content
