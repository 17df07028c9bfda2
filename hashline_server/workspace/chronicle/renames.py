"""Makes one change of another program's rename, which is found as a file that went and one with its text that came.

A move onto a name that has a file is mostly no rename, but a way to write that file: `sed … a > a.new; mv a.new a`.
Then the file at that name goes on with its history, and the other is removed. Only an unrelated file takes the name.
"""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from msgspec import structs
from rapidfuzz.distance import Indel

from hashline_server.core.authorship.snapshots import Snapshot, change_between, patch_between
from hashline_server.core.history.names import FileId
from hashline_server.core.history.recording import MAX_KEPT_PATCH
from hashline_server.core.planning.file import Form
from hashline_server.core.weave.change import Change
from hashline_server.core.weave.moves import mark_moves_between_files
from hashline_server.system.store.changes import Changes
from hashline_server.workspace.chronicle.lives import is_a_draft
from hashline_server.workspace.chronicle.observed import Observed

MAX_COMPARED_PAIRS = 400
MAX_COMPARED_BYTES = 256 * 1024
MIN_SIMILARITY = 0.5  # As for git.


def recorded_changes(observed: Sequence[Observed], session: str, past: Changes) -> list[Change]:
    """Gives what the history keeps of the changes in one entry of this session."""
    changes = {each: each.recorded for each in observed if each.recorded}
    returns = _renames_back(_comparable(observed), past)
    returned = {each for pair in returns.items() for each in pair}
    changes = {each: change for each, change in changes.items() if each not in returned}
    for gone, made in _renames_among(list(changes)):
        if made.moved_from or not _remakes_a_deleted_file(gone, made, session, past):
            del changes[gone]
            changes[made] = as_a_rename(gone, made)
    lost, others = [], _comparable([each for each in observed if changes.get(each) is each.recorded])
    for gone, replaced in _renames_onto_files(others):
        if is_a_draft(gone.path, gone.order, session, past) or _goes_on(replaced, others, past):
            continue
        first, second = sorted((gone.order, replaced.order))
        lost.append(change_between(replaced.path, replaced.before, gone.after, None, first))
        del changes[gone]
        changes[replaced] = structs.replace(as_a_rename(gone, replaced), order=second)
    for each, change in changes.items():
        change.new_folders = list(each.new_folders)
    if any(each.loses_the_unkept for each in observed):
        for change in changes.values():
            change.may_be_remains = change.after.form is Form.FILE and not change.before.exists
    new_files = [
        each.after.text.data for each, change in changes.items() if each.after.text and not change.before.exists
    ]
    mark_moves_between_files(list(changes.values()), new_files)
    recodings = [each.recoding for each, change in changes.items() if each.recoding and change is each.recorded]
    return [*changes.values(), *recodings, *lost, *_at_once(returns, past)]


def similarity_of(old: bytes | None, new: bytes | None) -> float:
    """Gives the share of their lines that two files have in common."""
    if old == new or not old or not new or max(len(old), len(new)) > MAX_COMPARED_BYTES:
        return old == new
    return Indel.normalized_similarity(old.splitlines(), new.splitlines())


def _remakes_a_deleted_file(gone: Observed, made: Observed, session: str, past: Changes) -> bool:
    """Tells whether a file was deleted at the new name, and now comes back as it was or from a draft."""
    last = next((change for _, change in past.before(made.path, made.order)), None)
    if not last or last.after.exists:
        return False
    return _is_an_earlier_text(made, past) or is_a_draft(gone.path, gone.order, session, past)


def _goes_on(replaced: Observed, others: list[Observed], past: Changes) -> bool:
    """Tells whether a file's new text is a version of that file, or its old text has only been put elsewhere."""
    new_texts = [each.after.raw for each in [replaced, *others[:MAX_COMPARED_PAIRS]]]
    return _is_an_earlier_text(replaced, past) or any(_are_alike(replaced.before.raw, raw) for raw in new_texts)


def _is_an_earlier_text(observed: Observed, past: Changes) -> bool:
    """Tells whether a path has had its new text before."""
    earlier = (
        state for _, change in past.before(observed.path, observed.order) for state in (change.before, change.after)
    )
    return observed.after.version.fingerprint in {state.fingerprint for state in earlier}


def _comparable(observed: Sequence[Observed]) -> list[Observed]:
    """Gives the changes that may be part of a rename: those that are kept, and leave the path's kind as it was."""
    kept = [each for each in observed if each.recorded and not each.not_kept and not each.is_after_private]
    return [each for each in kept if each.before.form is each.after.form]


def _renames_onto_files(kept: list[Observed]) -> Iterator[tuple[Observed, Observed]]:
    """Yields each file that has gone together with an existing file that has come to have its very bytes."""
    gone = {each.before.raw: each for each in kept if each.before.raw and each.after.raw is None}
    for each in kept:
        source = gone.get(each.after.raw or b"")
        is_overwritten = each.before.raw not in (None, each.after.raw)
        is_another_file = source is not None and source.order != each.order and source.path != each.path
        if is_overwritten and is_another_file:
            yield gone.pop(each.after.raw or b""), each


def _renames_among(observed: Sequence[Observed]) -> Iterator[tuple[Observed, Observed]]:
    """Yields each file that has gone together with the new file that it has most likely become."""
    kept = _comparable(observed)
    removals = {each.path: each for each in kept if each.after.raw is None}
    moved = {removals[each.moved_from]: each for each in kept if each.moved_from in removals}
    yield from moved.items()
    kept = [each for each in kept if each not in moved and not each.moved_from]
    gone = [each for each in kept if each.before.raw and each.after.raw is None]
    yield from most_alike_among(gone, [each for each in kept if each.after.raw and each.before.raw is None])


def most_alike_among(gone: list[Observed], new: list[Observed]) -> Iterator[tuple[Observed, Observed]]:
    """Yields each of the files that have gone together with the new file that is most like it, if one is."""
    made = dict.fromkeys(new)
    # By their bytes and names, then by their bytes alone, and only then by similarity, again with names first.
    for with_name in (True, False) if gone and made else ():
        by_key: dict[tuple[bytes | None, str], list[Observed]] = {}
        for each in made:
            by_key.setdefault((each.after.raw, os.path.basename(each.path) if with_name else ""), []).append(each)
        left = []
        for each in gone:
            duplicates = by_key.get((each.before.raw, os.path.basename(each.path) if with_name else ""))
            if duplicates and duplicates[-1].path != each.path:
                del made[duplicates[-1]]
                yield each, duplicates.pop()
            else:
                left.append(each)
        gone = left
    by_name: dict[str, tuple[list[Observed], list[Observed]]] = {}
    for side, files in enumerate((gone, list(made))):
        for each in files:
            by_name.setdefault(os.path.basename(each.path), ([], []))[side].append(each)
    pairs = {old: new for namesakes in by_name.values() for old, new in _by_similarity(*namesakes)}
    yield from pairs.items()
    taken = set(pairs.values())
    yield from _by_similarity(
        [each for each in gone if each not in pairs], [each for each in made if each not in taken]
    )


def _by_similarity(gone: list[Observed], new: list[Observed]) -> Iterator[tuple[Observed, Observed]]:
    """Pairs files that have enough lines in common, unless there are too many to compare."""
    made = dict.fromkeys(new)
    for each in gone if len(gone) * len(made) <= MAX_COMPARED_PAIRS else ():
        scores = {
            other: similarity_of(each.before.raw, other.after.raw) for other in made if _are_comparable(each, other)
        }
        if scores and scores[best := max(scores, key=scores.__getitem__)] >= MIN_SIMILARITY:
            del made[best]
            yield each, best


def _renames_back(kept: list[Observed], past: Changes) -> dict[Observed, Observed]:
    """Gives each path that lost its file with the path that got it, if the file has had that name before.

    A stash and its pop do that. Either path may have another file on its other side.
    """
    if len(kept) < 2:
        return {}
    names, start = past.names(), min(each.order for each in kept)
    by_path, found = {each.path: each for each in kept if each.after.raw}, {}
    for gone in (each for each in kept if each.before.raw):
        periods = names.spans_of(names.file_at(gone.path, start - 1))
        for made in filter(None, (by_path.get(period.path) for period in periods if period.until < start)):
            both_change_files = not any(_are_alike(each.before.raw, each.after.raw) for each in (gone, made))
            if both_change_files and _are_comparable(gone, made) and _are_alike(gone.before.raw, made.after.raw):
                found[gone] = by_path.pop(made.path)
                break
    return found


def _at_once(renames: dict[Observed, Observed], past: Changes) -> list[Change]:
    """Gives these renames, the removal of each file that they replace, and the making of each that follows them."""
    if not renames:
        return []
    order = max(each.order for pair in renames.items() for each in pair)
    changes = [structs.replace(as_a_rename(gone, made), order=order) for gone, made in renames.items()]
    for made in renames.values():
        if made.before.raw is not None and made not in renames:
            changes.append(change_between(made.path, made.before, Snapshot(None), None, order - 1))
    arrivals = set(renames.values())
    for gone in renames:
        if gone.after.raw is not None and gone not in arrivals:
            changes.append(change := change_between(gone.path, Snapshot(None), gone.after, None, order))
            change.renamed_from = _displaced_by(gone, past)
            change.time = gone.time
    return changes


def _displaced_by(gone: Observed, past: Changes) -> str | None:
    """Gives the deleted file whose name the file that went had taken, as the source of a change that brings it back."""
    for (_, arrival), (_, earlier) in pairwise(past.before(gone.path, gone.order)):
        if arrival.renamed_from:
            return None if earlier.after.exists else FileId(gone.path, arrival.order).as_source
    return None


def _are_alike(old: bytes | None, new: bytes | None) -> bool:
    return similarity_of(old, new) >= MIN_SIMILARITY


def _are_comparable(gone: Observed, made: Observed) -> bool:
    """Tells whether two changes are of different paths, and of texts in one encoding."""
    are_texts = bool(gone.before.text and made.after.text) and gone.before.encoding == made.after.encoding
    return are_texts and gone.path != made.path


def as_a_rename(gone: Observed, made: Observed) -> Change:
    """Gives one change in place of a file's removal and the making of the file that it has become."""
    before, after = gone.before, made.after
    gaps = [] if before.raw == after.raw else replace(made, before=before).gaps()
    change = change_between(made.path, before, after, gaps, min(gone.order, made.order))
    if before.raw == after.raw:
        change.splices, change.content = [], None
    patch = patch_between(before, after, gaps, gone.name, made.name)
    change.time, change.moves_with_repository = made.time, made.moved_from == gone.path
    change.renamed_from, change.patch = gone.path, patch if len(patch) <= MAX_KEPT_PATCH else ""
    return change
