"""Asks a server what one change broke, by showing it the project with and without that change.

    on the disk         alice's change of a.py, then bob's of b.py, whose check still waits
    with alice's        a.py after,  b.py before
    without alice's     a.py before, b.py before

All else is the same both times. So an old problem, or another agent's, is in both answers, and is not told.
"""

from collections.abc import Mapping
from typing import NamedTuple

from hashline_server.core.problems.names import WORD
from hashline_server.core.problems.newness import new_problems, still_standing
from hashline_server.core.problems.problem import Checked, Problem, ProblemInFile, TextChange
from hashline_server.syntax.grammars import TreeSitterGrammars
from hashline_server.workspace.servers.runner import Requester, Runner
from hashline_server.workspace.servers.turn import NO_OVERLAY, Overlay, ServerUse
from hashline_server.workspace.servers.users import module_of, users_of

MAX_SESSIONS_HELD = 20

Changes = Mapping[str, TextChange]


class CheckResult(NamedTuple):
    """The problems that a check found. `left_out` counts the files that it should have checked, but did not."""

    found: list[ProblemInFile]
    left_out: int = 0


class _Held(NamedTuple):
    """A change that left files with syntax errors. It is judged together with the change that mends them."""

    changes: Changes
    broken: set[str]


class Checker:
    """Finds problems through one server. Its coroutines raise ServerFailed."""

    def __init__(self, runner: Runner, grammars: TreeSitterGrammars) -> None:
        self.runner, self._grammars = runner, grammars
        self._unchecked: dict[object, Changes] = {}  # Oldest first.
        self._held: dict[str, _Held] = {}  # By session.

    async def broken_by(self, asker: Requester, changes: Changes, tells_syntax: bool) -> CheckResult:
        """Returns the problems that these changes brought in, in the changed files and in those that use them."""
        self._unchecked[ticket := object()] = changes
        try:
            async with self.runner.turn(asker) as turn:
                del self._unchecked[ticket]
                return await self._judge(turn, asker, changes, tells_syntax)
        finally:
            self._unchecked.pop(ticket, None)

    async def confirm(self, asker: Requester, found: list[ProblemInFile]) -> CheckResult:
        """Returns those of the problems that nobody has mended since they were found."""
        async with self.runner.turn(asker) as turn:
            return CheckResult(still_standing(found, await turn.check({each.path for each in found})))

    async def problems_in(self, asker: Requester, path: str, overlay: Overlay = NO_OVERLAY) -> CheckResult:
        """Returns all of a file's problems, old or new."""
        async with self.runner.turn(asker) as turn:
            checked = (await turn.check([path], overlay)).get(path)
        return (
            CheckResult([ProblemInFile(path, checked, each) for each in checked.problems])
            if checked
            else CheckResult([], 1)
        )

    async def _judge(self, turn: ServerUse, asker: Requester, latest: Changes, tells_syntax: bool) -> CheckResult:
        """Checks the project with the change and without it, and returns the problems that only the change has."""
        earlier = self._take_held(turn, asker.session, latest)
        changes = {**earlier, **latest}
        changes |= {path: TextChange(change.before, changes[path].after) for path, change in earlier.items()}
        users = await users_of(self.runner, asker, self._grammars, changes)

        later = {path: change.before for each in reversed(self._unchecked.values()) for path, change in each.items()}
        with_it = later | {path: change.after for path, change in changes.items()}
        without_it = later | {path: change.before for path, change in changes.items()}
        # The search for users saw only the disk.
        off_disk = [*turn.unsaved, *later] if self.runner.kind.reads_project else []
        after = await turn.check(dict.fromkeys([*changes, *users.paths, *off_disk]), with_it)
        if not (faulty := [path for path, checked in after.items() if checked.problems]):
            return CheckResult([], users.left_out)
        before = await turn.check(dict.fromkeys([*changes, *faulty]), without_it)
        found = new_problems(self._as_if_undeleted(before, changes), after)

        # Whatever else a server finds around a syntax error is mostly its echo.
        if first_errors := {
            each.path: each for each in reversed(found) if each.problem.is_syntax and each.path in changes
        }:
            self._held[asker.session] = _Held(changes, set(first_errors))
            if len(self._held) > MAX_SESSIONS_HELD:
                del self._held[next(iter(self._held))]
            return CheckResult([each for path, each in first_errors.items() if tells_syntax and path not in earlier])
        return CheckResult(found, users.left_out)

    def _as_if_undeleted(self, before: dict[str, Checked], changes: Changes) -> dict[str, Checked]:
        """Returns `before` without its failed imports of the files that the change deleted.

        A server may fail to import a file that is not on the disk, even when it is sent the file's text.
        """
        gone = {module_of(path) for path, change in changes.items() if not change.after}

        def is_real(problem: Problem) -> bool:
            return problem.code not in self.runner.kind.not_on_disk or gone.isdisjoint(WORD.findall(problem.message))

        return {path: Checked(text, list(filter(is_real, problems))) for path, (text, problems) in before.items()}

    def _take_held(self, turn: ServerUse, session: str, latest: Changes) -> Changes:
        """Takes out and returns the session's held change, if `latest` touches a file whose syntax that change broke.

        Files that someone else has changed since are left out.
        """
        if session not in self._held or self._held[session].broken.isdisjoint(latest):
            return {}
        kept = {}
        for path, change in self._held.pop(session).changes.items():
            now = latest[path].before if path in latest else turn.text_of(path)
            if (now and now.data) == (change.after and change.after.data):
                kept[path] = change
        return kept
