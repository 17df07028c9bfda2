"""Finds git's share of observed changes: what went from one commit's text to another's, line by line.

So uncommitted work that a `git reset --hard` has wiped out is never git's, and a teammate's line always is.
"""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise, product
from typing import NamedTuple

from hashline_server.core.authorship.pulled import as_git_left_it, clashes_in, with_endings_of
from hashline_server.core.authorship.snapshots import Snapshot
from hashline_server.core.planning.file import Form
from hashline_server.core.render.binary_patch import blob_name
from hashline_server.core.text.text import Text
from hashline_server.system.files.repositories import folders_above
from hashline_server.system.git import MAX_MOVES, Git, HeadMove, TreeEntry, UnfinishedMerge
from hashline_server.workspace.chronicle.observed import MAX_COMPARED_BYTES, Observed
from hashline_server.workspace.workers import LINE_WORK, paced, work

MAX_SINGLE_MOVES = 6  # Of more in a row, as in a long rebase, only the first and the last commit are compared.
MAX_FILTERED_FILES = 100  # Each may take a process.
SHA1_DIGITS = 40
LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:%b\nsize %d\n"

# A path in the commit that git came from, and in the one that it went to.
TreeChange = tuple[TreeEntry | None, TreeEntry | None]


class GitsShare(NamedTuple):
    """git's part of a change, and the parts that are left, oldest first."""

    gits: Observed
    rest: Sequence[Observed] = ()


class Moves:
    """Finds what the recent moves of one HEAD have brought. It remembers git's answers, which a rebase needs often."""

    def __init__(self, git: Git) -> None:
        self._git = git
        self._moves: list[HeadMove] | None = None
        self._entries: dict[tuple[str, tuple[str, ...]], dict[str, TreeEntry]] = {}

    async def shares_of(
        self, changes: list[Observed], since: float, aborted: UnfinishedMerge | None, popped: list[tuple[str, str]]
    ) -> dict[Observed, GitsShare]:
        """Gives git's part of each change in which it has one, and what is left. Raises GIT_ERRORS."""
        paths = tuple(change.path for change in changes)
        aborts = [(aborted.tree, aborted.head.commit)] if aborted else []
        moves = [
            *aborts,
            *await self._finished(since, aborted and aborted.head),
            *await self._git.unfinished_moves(since),
            *popped,
        ]
        steps, reset = await self._steps_of(paths, moves), await self._steps_of(paths, aborts)
        moved = [change for change in changes if change.path in steps and not _is_of_a_folder(change)]
        whole = {
            change async for change in paced(moved) if change.not_kept or _is_as_stored(change, steps[change.path])
        }
        whole |= await self._as_filtered([change for change in moved if change not in whole], steps)
        shares = {change: GitsShare(change) for change in whole}
        mixed = [change for change in moved if change not in whole and change.size <= MAX_COMPARED_BYTES]
        names = {entry.name for change in mixed for step in steps[change.path] for entry in step if entry}
        blobs = await self._git.objects(list(names))
        filtered = await self._git.with_a_filter([change.path for change in mixed if change.path in reset])
        async for change in paced(mixed):
            split = _split_abort if change.path in reset and change.path not in filtered else _split
            if parts := await work(change.size * LINE_WORK, split, change, steps[change.path], blobs):
                shares[change] = parts
        folders = {folder for change in shares for folder in folders_above(change.path)}
        return shares | {each: GitsShare(each) for each in changes if _is_of_a_folder(each) and each.path in folders}

    async def _steps_of(self, paths: tuple[str, ...], moves: Sequence[tuple[str, str]]) -> dict[str, list[TreeChange]]:
        """Gives, for each of these paths that the moves have changed, its entries before and after each."""
        steps: dict[str, list[TreeChange]] = {}
        for commits in moves:
            for commit in commits:
                if (commit, paths) not in self._entries:
                    self._entries[commit, paths] = await self._git.entries_in(commit, paths)
            old, new = (self._entries[commit, paths] for commit in commits)
            for path in old.keys() | new.keys():
                if old.get(path) != new.get(path):
                    steps.setdefault(path, []).append((old.get(path), new.get(path)))
        return steps

    async def _finished(self, since: float, after: HeadMove | None) -> list[tuple[str, str]]:
        """Gives the pairs of commits from and to which HEAD has moved, oldest first. A new commit is no such move.

        The reflog's times are whole seconds, so `after`, the last move that is known to be older, is more exact.
        """
        if self._moves is None:
            self._moves = (await self._git.moves(MAX_MOVES))[::-1]
        rows: list[list[str]] = []
        first = max((at for at, move in enumerate(self._moves) if move == after), default=0)
        for earlier, move in pairwise(self._moves[first:]):
            if move.time >= math.floor(since) and not move.is_commit and earlier.commit != move.commit:
                if not rows or rows[-1][-1] != earlier.commit:
                    rows.append([earlier.commit])
                rows[-1].append(move.commit)
        return [
            pair for row in rows for pair in pairwise(row if len(row) <= MAX_SINGLE_MOVES + 1 else [row[0], row[-1]])
        ]

    async def _as_filtered(self, changes: list[Observed], steps: dict[str, list[TreeChange]]) -> set[Observed]:
        """Gives the changes that are all git's once its filters have run, as with other line endings."""
        changes = [each for each in changes if each.before.form is each.after.form is Form.FILE][:MAX_FILTERED_FILES]
        old = await self._names_of({each.path: each.before.raw for each in changes})
        new = await self._names_of({each.path: each.after.raw for each in changes})
        return {each for each in changes if _leads(steps[each.path], old.get(each.path), new.get(each.path))}

    async def _names_of(self, contents: dict[str, bytes | None]) -> dict[str, str]:
        """Gives the name of the blob that each file would make. A file that is absent is left out."""
        present = {path: raw for path, raw in contents.items() if raw is not None}
        return await self._git.names_for(present, stores=False) if present else {}


def _is_of_a_folder(change: Observed) -> bool:
    return change.recorded is not None and change.recorded.is_of_a_folder


def _is_as_stored(change: Observed, steps: list[TreeChange]) -> bool:
    """Tells whether a change goes from one commit's blob to another's, as it is or as a pointer of Git LFS."""
    is_sha1 = any(entry and len(entry.name) == SHA1_DIGITS for entry in steps[0])

    def names_of(side: Snapshot) -> list[str | None]:
        if side.raw is None or side.form is Form.FOLDER:
            return [None]
        pointer = LFS_POINTER % (hashlib.sha256(side.raw).hexdigest().encode(), len(side.raw))
        return [blob_name(each, "sha1" if is_sha1 else "sha256") for each in (side.raw, pointer)]

    return any(_leads(steps, *names) for names in product(names_of(change.before), names_of(change.after)))


def _leads(steps: list[TreeChange], before: str | None, after: str | None) -> bool:
    """Tells whether these steps, or some in a row, go from the one blob to the other."""
    names = [tuple(entry and entry.name for entry in step) for step in steps]
    return any(old == before and after in (new for _, new in names[at:]) for at, (old, _) in enumerate(names))


def _split(change: Observed, steps: list[TreeChange], blobs: dict[str, bytes]) -> GitsShare | None:
    """Divides a change into the lines that git brought and the rest. Gives None if git brought none."""
    before, after = change.before, change.after
    if after.raw is None:
        return _split_removal(change, steps[-1], blobs)
    texts = [Snapshot.of_bytes(blobs.get(entry.name) if entry else b"").text for step in steps for entry in step]
    old, known = before.text if before.raw is not None else Snapshot.of_bytes(b"").text, list(filter(None, texts))
    are_all_texts = len(known) == len(texts)
    has_other_encoding = before.text is not None and before.encoding != after.encoding
    if not (old and after.text and are_all_texts) or has_other_encoding:
        return None
    left = as_git_left_it(old, after.text, list(zip(known[::2], known[1::2], strict=True)))
    if left.data == old.data:
        return None
    gits = replace(change, clashes=[clash for base in known[::2] for clash in clashes_in(old, base, known[-1])])
    if left.data == after.text.data:
        whole = gits.between(before, after)
        whole.credit = change.credit
        return GitsShare(whole)
    middle = Snapshot(after.encoding.to_bytes(left.data), left, after.encoding, attributes=after.attributes)
    brought, rest = gits.between(before, middle), change.between(middle, after)
    if brought.recorded:
        brought.order = brought.recorded.order = change.order - 1
    rest.credit = change.credit
    return GitsShare(brought, [rest])


def _split_removal(change: Observed, step: TreeChange, blobs: dict[str, bytes]) -> GitsShare | None:
    """Divides a file's removal in two: the loss of its uncommitted lines, and git's removal of the committed file."""
    old, new = step
    if new or not old or not change.before.text or old.name not in blobs:
        return None
    middle = _like(change, blobs[old.name])
    rest, brought = change.between(change.before, middle), change.between(middle, change.after)
    if rest.recorded:
        rest.order = rest.recorded.order = change.order - 1
    rest.credit = change.credit
    return GitsShare(brought, [rest])


def _split_abort(change: Observed, steps: list[TreeChange], blobs: dict[str, bytes]) -> GitsShare | None:
    """Divides a change in three: the loss of what was done since git stopped, git's moves, and what came after them.

    The first of the `steps` is the abort.
    """
    is_of_files = all(side.raw is None or side.form is Form.FILE for side in (change.before, change.after))
    if not is_of_files or any(entry and entry.name not in blobs for entry in steps[0]):
        return None
    stopped, left = (_like(change, blobs[entry.name]) if entry else Snapshot(None) for entry in steps[0])
    if steps[1:] and (later := change.between(left, change.after)).has_effect:
        share = GitsShare(later) if _is_as_stored(later, steps[1:]) else _split(later, steps[1:], blobs)
        left = share.gits.after if share else left
    texts = pairwise([change.before, stopped, left, change.after])
    lost, gits, rest = (replace(change, order=change.order + at).between(*pair) for at, pair in enumerate(texts, -2))
    (rest if rest.has_effect else gits).credit = change.credit
    return GitsShare(gits, [part for part in (lost, rest) if part.has_effect]) if gits.has_effect else None


def _like(change: Observed, blob: bytes) -> Snapshot:
    """Gives a blob as a version of the changed file, with that file's line endings and mode."""
    model = change.before if change.before.raw is not None else change.after
    return Snapshot.of_bytes(with_endings_of(model.text, Text(blob)).data if model.text else blob, model.attributes)
