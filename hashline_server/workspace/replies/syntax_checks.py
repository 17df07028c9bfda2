"""The syntax checks of one edit. They begin before the commit, so that the parser works while files are synced."""

import asyncio

from hashline_server.core.history.anchored_change import AnchoredChange
from hashline_server.core.text.structure import Fault
from hashline_server.core.text.text import Text
from hashline_server.syntax.grammars import TreeSitterGrammars
from hashline_server.workspace.workers import paced

AT_ONCE = 8  # Any more go one after another, which leaves a parser for other calls.

Check = asyncio.Future[list[Fault] | None]
# By path: the text of a file that is to be made, and its check, which was begun before the plan.
EarlyChecks = dict[str, tuple[bytes, Check]]


class SyntaxChecks:
    """Checks each changed text for new syntax errors, in the background, from the moment that it is made."""

    def __init__(
        self, grammars: TreeSitterGrammars, anchored_changes: list[AnchoredChange], early: EarlyChecks
    ) -> None:
        self._grammars, self._early = grammars, early
        anchored_changes = [anchored for anchored in anchored_changes if anchored.change.text is not None]
        self._first = {anchored.change.file.path: self._start(anchored) for anchored in anchored_changes[:AT_ONCE]}
        self._rest = (
            asyncio.create_task(self._check_each(anchored_changes[AT_ONCE:])) if anchored_changes[AT_ONCE:] else None
        )

    async def faults(self) -> dict[str, list[Fault]]:
        """Waits for the checks, and returns the new syntax errors of each file that has any, by its path."""
        found = {path: faults for path, check in self._first.items() if (faults := await check)}
        return found | await self._rest if self._rest else found

    def stop(self) -> None:
        if self._rest:
            self._rest.cancel()

    async def _check_each(self, anchored_changes: list[AnchoredChange]) -> dict[str, list[Fault]]:
        return {
            each.change.file.path: faults
            async for each in paced(anchored_changes)
            if (faults := await self._start(each))
        }

    def _start(self, anchored: AnchoredChange) -> Check:
        """Starts one file's check, unless an early one was started for this very text."""
        change, text = anchored.change, anchored.change.text
        assert text is not None
        content, check = self._early.get(change.final.path, (None, None))
        if check and content == text.data and not change.file.exists:
            return check
        old = anchored.old_text if change.file.exists else Text(b"")
        return self._grammars.in_thread(self._grammars.new_faults, change.final.path, old, text, change.hunks)
