"""Asks the language servers to check a change, without waiting for them.

`telling.py` takes the answers, once the change's locks are free.
"""

import os
from collections.abc import Iterable, Mapping
from itertools import islice

from hashline_server.core import messages
from hashline_server.core.history.anchored_change import AnchoredChange
from hashline_server.core.problems.problem import TextChange
from hashline_server.system.servers.kinds import ServerKind
from hashline_server.system.servers.projects import marked_folder
from hashline_server.workspace.chronicle.observed import Observed
from hashline_server.workspace.servers.checker import Checker
from hashline_server.workspace.servers.inbox import Check
from hashline_server.workspace.servers.runner import Requester
from hashline_server.workspace.servers.turn import MAX_FILE_BYTES
from hashline_server.workspace.state import Caller

MAX_CHANGED_FILES = 200
FILES_AHEAD = 4
ROOM_BYTES = 1500
MAX_WARMED_FOLDERS = 1000


def asker_of(caller: Caller) -> Requester:
    return Requester(caller.session.name, caller.guard, caller.environment)


def check(caller: Caller, changes: Mapping[str, TextChange], tells_syntax: bool = True) -> None:
    """Asks each server what these changes broke, and puts the pending answers in the session's inbox.

    Pass `tells_syntax=False` if the edit's result has already reported its syntax errors.
    """
    servers, inbox = caller.workspace.servers, caller.session.inbox
    by_checker: dict[Checker, dict[str, TextChange]] = {}
    taken = left_out = 0
    for path, change in changes.items():
        if not servers.has_one_for(path, caller.settings):
            continue
        if taken == MAX_CHANGED_FILES or any(side and len(side.data) > MAX_FILE_BYTES for side in change):
            left_out += 1
        elif path in caller.roots and not caller.guard.secret_rule(path):
            taken += 1
            choice = servers.for_file(path, caller.settings, caller.guard)
            for checker in choice.checkers:
                by_checker.setdefault(checker, {})[path] = change
            if choice.unallowed and _is_in_a_project(caller, choice.unallowed, path):
                inbox.note_once(messages.not_allowed(choice.unallowed.name, choice.unallowed.checks))
    if left_out:
        inbox.note_once(messages.changes_not_checked(left_out), topic="changes")
    for checker, own in by_checker.items():
        answer = servers.in_background(checker.broken_by(asker_of(caller), own, tells_syntax))
        inbox.add(Check(checker, answer, caller.call.arrived_at))


def look_ahead(caller: Caller, changes: Mapping[str, TextChange]) -> None:
    """Has ruff check the new texts while they are being written, so that `check` finds ruff's answers ready."""
    servers = caller.workspace.servers
    for path, change in islice(changes.items(), FILES_AHEAD):
        if ruff := servers.ruff_for(path, caller.settings):
            servers.in_background(ruff.problems_in(asker_of(caller), path, {path: change.after}))


def room_for_answers(caller: Caller, changes: Mapping[str, TextChange]) -> int:
    """Returns how many bytes of an edit's result to keep free for the servers' findings."""
    is_checked = any(caller.workspace.servers.has_one_for(path, caller.settings) for path in changes)
    return min(caller.budget // 10, ROOM_BYTES) if is_checked else 0


def warm_up(caller: Caller, paths: Iterable[str]) -> None:
    """Starts the servers of files that were read, since one takes seconds to load and an edit is likely to follow."""
    servers, warmed = caller.workspace.servers, caller.session.inbox.warmed
    for path in paths:
        key = f"{os.path.dirname(path)}/*{os.path.splitext(path)[1]}"
        if caller.settings.checks and key not in warmed and len(warmed) < MAX_WARMED_FOLDERS:
            warmed.add(key)
            checker = servers.for_file(path, caller.settings, caller.guard).of_project
            if checker and not checker.runner.pid and not checker.runner.waiting:
                servers.in_background(checker.problems_in(asker_of(caller), path))


def changes_planned(anchored_changes: Iterable[AnchoredChange]) -> dict[str, TextChange]:
    """Returns each file's text before and after one of hashline's own edits."""
    changes: dict[str, TextChange] = {}
    for anchored in anchored_changes:
        change = anchored.change
        before = anchored.old_text if change.file.has_rows else None
        after = change.text or (before if change.raw == change.file.raw else None)
        if change.destination:
            _add(changes, change.file.path, TextChange(before, None))
            _add(changes, change.destination.path, TextChange(None, after))
        elif after or change.raw is None:
            _add(changes, change.file.path, TextChange(before, after))
    return changes


def changes_observed(observed: Iterable[Observed]) -> dict[str, TextChange]:
    """Returns each file's text before and after a host's tool or a command, where both texts are known."""
    changes: dict[str, TextChange] = {}
    for each in observed:
        if not each.not_kept:
            _add(changes, each.path, TextChange(each.before.text, each.after.text))
    return changes


def _add(changes: dict[str, TextChange], path: str, change: TextChange) -> None:
    """Records a file's change in place of any earlier one, since someone else's change may have come between them."""
    if change.before or change.after:
        changes[path] = change


def _is_in_a_project(caller: Caller, kind: ServerKind, path: str) -> bool:
    """Tells whether a project file stands above the file. A lone script has no callers to check."""
    top = caller.guard.worktree_of(os.path.dirname(path)) or caller.workspace.chronicle.root_of(path)
    return marked_folder(kind, path, top) is not None
