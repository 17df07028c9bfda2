"""Chooses the servers that check a file, and keeps those that run."""

import asyncio
import os
from collections.abc import Coroutine
from typing import Any, NamedTuple, TypeVar

from hashline_server.protocol.results import RunningServer
from hashline_server.syntax.grammars import TreeSitterGrammars
from hashline_server.system.files.disk import Disk
from hashline_server.system.servers.consent import Consent
from hashline_server.system.servers.kinds import PLAIN_RUFF, RUFF, ServerKind, project_servers
from hashline_server.system.servers.projects import marked_folder, ruff_settings_folder
from hashline_server.system.settings import Settings
from hashline_server.workspace.access.guard import Guard
from hashline_server.workspace.access.roots import EVERYWHERE
from hashline_server.workspace.editors.buffers import Buffers
from hashline_server.workspace.servers.checker import Checker
from hashline_server.workspace.servers.runner import Runner

MAX_SERVERS = 16

Answer = TypeVar("Answer")


class ChosenServers(NamedTuple):
    """The servers for one file. `unallowed` would check it too, if the person gave consent."""

    checkers: list[Checker]
    unallowed: ServerKind | None = None

    @property
    def of_project(self) -> Checker | None:
        """Gives the checker whose server reads the whole project, if there is one."""
        return next((each for each in self.checkers if each.runner.kind.reads_project), None)


class ServerPool:
    """Holds one checker for each kind of server and project, which all sessions share."""

    def __init__(self, consent: Consent, disk: Disk, buffers: Buffers, grammars: TreeSitterGrammars) -> None:
        self._consent, self._disk, self._buffers, self._grammars = consent, disk, buffers, grammars
        self._checkers: dict[tuple[str, str | None], Checker] = {}  # The least recently used comes first.
        self._tasks: set[asyncio.Task[Any]] = set()
        self._endings: set[asyncio.Task[None]] = set()

    def has_one_for(self, path: str, settings: Settings) -> bool:
        """Tells whether any server knows the file's language, allowed or not."""
        return settings.checks and any(kind.takes(path) for kind in (RUFF, *project_servers(settings)))

    def for_file(self, path: str, settings: Settings, guard: Guard) -> ChosenServers:
        """Returns the servers that check a file, without starting any."""
        own = [ruff] if (ruff := self.ruff_for(path, settings)) else []
        if not (
            settings.checks and (kind := next((each for each in project_servers(settings) if each.takes(path)), None))
        ):
            return ChosenServers(own)
        if not (top := self._consent.top_for(path, guard.worktree_of(os.path.dirname(path)))):
            return ChosenServers(own, kind)
        return ChosenServers([*own, self._checker(kind, marked_folder(kind, path, top) or top)])

    def ruff_for(self, path: str, settings: Settings) -> Checker | None:
        if not (settings.checks and RUFF.takes(path)):
            return None
        folder = ruff_settings_folder(path)
        return self._checker(RUFF if folder else PLAIN_RUFF, folder)

    def in_background(self, work: Coroutine[Any, Any, Answer]) -> asyncio.Task[Answer]:
        """Starts a question as a task, which may outlast its call. Nobody need await the task."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._forget)
        return task

    def running(self) -> list[RunningServer]:
        runners = [checker.runner for checker in self._checkers.values()]
        return [{"name": each.kind.name, "project": each.project, "pid": each.pid} for each in runners if each.pid]

    def end_disallowed(self, settings: Settings, guard: Guard) -> None:
        """Ends the servers that the person has turned off, or no longer allows."""
        for key, runner in [(key, checker.runner) for key, checker in self._checkers.items()]:
            folder = runner.project or EVERYWHERE
            is_allowed = not runner.kind.reads_project or self._consent.top_for(folder, guard.worktree_of(folder))
            if not (settings.checks and is_allowed):
                self._end(self._checkers.pop(key))

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        await asyncio.gather(*self._endings, *(checker.runner.close() for checker in self._checkers.values()))

    def _checker(self, kind: ServerKind, project: str | None) -> Checker:
        """Returns the checker for a server and project, made if need be.

        Ends the least used servers if too many run.
        """
        checker = self._checkers.pop((kind.name, project), None)
        if checker and checker.runner.kind != kind:  # Its setting has changed.
            self._end(checker)
            checker = None
        checker = checker or Checker(Runner(kind, project, self._disk, self._buffers), self._grammars)
        running = [key for key, each in self._checkers.items() if each.runner.pid and not each.runner.waiting]
        for key in running[: -(MAX_SERVERS - 1)]:
            self._end(self._checkers.pop(key))
        self._checkers[kind.name, project] = checker
        return checker

    def _end(self, checker: Checker) -> None:
        ending = asyncio.create_task(checker.runner.close())
        self._endings.add(ending)
        ending.add_done_callback(self._endings.discard)

    def _forget(self, task: asyncio.Task[Any]) -> None:
        self._tasks.discard(task)
        if not task.cancelled():
            task.exception()  # Or asyncio would log that nobody has asked.
