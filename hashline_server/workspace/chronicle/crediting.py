"""Gives a host's call, once it has ended, the changes that it has made. Whatever is in doubt stays `outside`."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from hashline_server.core.authorship.explaining import as_called, explained, has_every_word, lies_on_the_way
from hashline_server.core.authorship.snapshots import Snapshot, gaps_of, with_gaps
from hashline_server.core.text.editor_hashes import lf_hash
from hashline_server.core.text.text import Text
from hashline_server.hosts.events import ToolEdit
from hashline_server.system.store.entries import Kind
from hashline_server.workspace.access.roots import EVERYWHERE
from hashline_server.workspace.chronicle.chronicle import Chronicle, OpenEntry
from hashline_server.workspace.chronicle.claims import Claim
from hashline_server.workspace.chronicle.observed import Observed


class _Split(NamedTuple):
    """Holds a call's part of one change, and what someone else did around it, such as a hook that formats."""

    ours: Observed
    theirs: Sequence[Observed] = ()


def credit_command(chronicle: Chronicle, claim: Claim, was_saved: Callable[[Observed], bool]) -> OpenEntry | None:
    """Moves a command's changes into a new entry, and gives it. Gives None if there are none, or they cancel out.

    They are all that only this session's commands can have made, less the saves that an editor has reported.
    """
    entries = [entry for entry in chronicle.under_suspicion(claim) if _is_only_suspect(claim, entry)]
    taken = [change for entry in entries for change in entry.changes if not was_saved(change)]
    chronicle.exchange(taken, [])
    if changes := _joined(taken):
        tops = {entry.circumstances.top for entry in entries}
        top = tops.pop() if len(tops) == 1 else claim.folder or EVERYWHERE
        for change in changes:
            if (name := os.path.relpath(change.path, top)) != change.name:  # It is in a repository inside the project.
                change.name = name
                change.describe(change.gaps())
        credited = chronicle.credit(changes, Kind.SHELL, top, claim.session, claim.program)
        credited.command = claim
        for entry in entries:
            credited.uncounted += entry.uncounted
            entry.uncounted.clear()
        return credited
    return None


def credit_edit(
    chronicle: Chronicle, claim: Claim, calls: Mapping[str, ToolEdit], unloaded: Sequence[tuple[str, Observed]]
) -> list[Observed]:
    """Moves the changes that an edit tool's own text explains into an entry of its own, and gives them.

    That entry also gets the `unloaded` changes, which are in no entry yet. Each comes after the top of its project.
    """
    entries, own = chronicle.under_suspicion(claim), []
    old_texts = {
        calls[change.path].path: change.before.text.data
        for entry in entries
        for change in entry.changes
        if change.path in calls and change.before.text
    }
    for path, call in calls.items():
        found = [change for entry in entries for change in entry.changes if change.path == path]
        for change, split in _calls_parts(found, call, old_texts.get(call.moved_from, b"")).items():
            chronicle.exchange([change], split.theirs)
            split.ours.credit = change.credit
            split.ours.loses_the_unkept = bool(change.not_kept) and change.after.raw is None
            split.ours.new_folders = claim.missing_folders.get(path, ())
            own.append(split.ours)
    if (changes := _joined(own)) or unloaded:
        top = entries[0].circumstances.top if changes else unloaded[0][0]
        chronicle.credit([*changes, *(change for _, change in unloaded)], Kind.HOST, top, claim.session, "")
    return changes


def _is_only_suspect(claim: Claim, entry: OpenEntry) -> bool:
    """Tells whether only this session's commands can have made the entry's changes.

    An edit tool that has ended does not count, since it has taken its part already.
    """
    rivals = (other for other in entry.circumstances.suspects if other.kind is Kind.SHELL or other.is_open)
    return all(other.session == claim.session and other.kind is Kind.SHELL for other in rivals)


def _calls_parts(changes: list[Observed], call: ToolEdit, moved_here: bytes) -> dict[Observed, _Split]:
    """Gives those of a file's changes in which the call has a part, each divided.

    A call lands once. What came before that, as while it waited for approval, is someone else's whatever its words.
    """
    parts: dict[Observed, _Split] = {}
    for change in sorted(changes, key=lambda change: -change.order):
        if split := _split_as_called(change, call):
            return parts | {change: split} if split.theirs else {change: split}
        if split := _split_loosely(change, call, moved_here):
            parts[change] = split
            old, new = split.ours.before.text, split.ours.after.text
            if old and new and not call.replaces_file and has_every_word(old, new, call.replacements):
                break
    return parts


def _split_as_called(change: Observed, call: ToolEdit) -> _Split | None:
    """Divides a change into the call, taken to the letter, and the rest. Gives None if it does not hold all that."""
    before, after = change.before, change.after
    if call.content is not None and _has_text(change, call.content):
        return _Split(change)
    if not before.text or not after.text or call.moved_from:
        return None
    if not (called := as_called(before.text, after.text, call.content, call.replacements)):
        return None
    if lf_hash(called.data) == lf_hash(after.text.data):
        return _Split(change)
    if not (raw := before.encoding.to_bytes(called.data)):
        return None
    middle = before._replace(raw=raw, text=called, anchors="")
    if lies_on_the_way(before.text, called, after.text) or _is_a_step_between(before, middle, after):
        ours, theirs = _in_two_steps(change, middle)
        return _Split(ours, [theirs])
    return None


def _is_a_step_between(before: Snapshot, middle: Snapshot, after: Snapshot) -> bool:
    """Tells whether `after` has every change of lines that `middle` has, so that no line changes twice on that way.

    Words cannot show this if the step changes only signs, or if the rest takes away the words that it brings.
    """

    def lines_apart(one: Snapshot, other: Snapshot) -> int:
        return sum(len(gap.old) + len(gap.new) for gap in gaps_of(one, other) or ())

    return 0 < lines_apart(before, middle) <= lines_apart(before, after) - lines_apart(middle, after)


def _split_loosely(change: Observed, call: ToolEdit, moved_here: bytes) -> _Split | None:
    """Divides a change into what the call's words explain and the rest. Gives None if they explain none of it.

    `moved_here` is the text of a file that the call puts in this one's place.
    """
    before, after = change.before, change.after
    if not before.text or not after.text:
        is_new_or_gone = before.raw is None or (after.raw is None and call.content is None)
        return _Split(change) if is_new_or_gone or _explains_bytes(call, before, after) else None
    if (gaps := gaps_of(before, after)) is None:
        return None
    quoted = call.quoted.encode(errors="replace")
    if call.replaces_file:
        quoted = b"\n".join([quoted, (call.content or "").encode(errors="replace"), moved_here, before.text.data])
    own = explained(gaps, before.text, after.text, quoted) if call.is_within_our_means else set(gaps)
    if len(own) in (0, len(gaps)):
        return _Split(change) if own else None
    theirs, ours = _in_two_steps(change, with_gaps(before, after, [gap for gap in gaps if gap not in own]))
    return _Split(ours, [theirs])


def _explains_bytes(call: ToolEdit, before: Snapshot, after: Snapshot) -> bool:
    """Tells whether a call accounts for a change from or to a file that is not text, which cannot be divided."""
    if call.moved_from:
        return True
    called = as_called(Text(before.raw or b""), Text(after.raw or b""), call.content, call.replacements)
    return called is not None and called.data == after.raw


def _in_two_steps(change: Observed, middle: Snapshot) -> tuple[Observed, Observed]:
    """Gives a change as two: from its old text to `middle`, and from there to its new text."""
    return replace(change, order=change.order - 1).between(change.before, middle), change.between(middle, change.after)


def _has_text(change: Observed, content: str) -> bool:
    """Tells whether a change leaves the file with this content, whatever its line endings are."""
    written = content.removeprefix("\ufeff").encode(errors="replace")
    return change.after.text is not None and lf_hash(change.after.text.data) == lf_hash(written)


def _joined(changes: list[Observed]) -> list[Observed]:
    """Joins two changes of a file wherever one ends with the bytes that the next begins with, and both are kept.

    So a stash and its pop cancel out, and are left out.
    """
    by_path: dict[str, list[Observed]] = {}
    for change in sorted(changes, key=lambda change: change.order):
        of_file = by_path.setdefault(change.path, [])
        if of_file and of_file[-1].after.has_bytes_of(change.before) and not (of_file[-1].not_kept or change.not_kept):
            earlier = of_file.pop()
            both = replace(change, generation=earlier.generation).between(earlier.before, change.after)
            both.credit = change.credit  # The file's document holds this very object.
            of_file.append(both)
        else:
            of_file.append(change)
    return [each for of_file in by_path.values() for each in of_file if each.has_effect]
