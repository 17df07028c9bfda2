"""The guard of a shared tree: stops a shell command that would take or wipe the work of another running agent.

It is a courtesy and no sandbox. The same command sent again passes, and what slips past is still recorded.
"""

import logging
import os
import time
from collections.abc import Collection
from contextlib import suppress
from functools import reduce
from operator import or_
from typing import Self

from hashline_server.core import messages
from hashline_server.core.git_commands.calls import ANY_PATH, GitCall, git_calls_in, in_any_folder
from hashline_server.core.git_commands.effects import JUDGES, Effect, Switching, Uncommitted, effects_of
from hashline_server.core.render.page import printable
from hashline_server.protocol.hosts import UNNAMED_SHELL
from hashline_server.protocol.refusal import Refusal
from hashline_server.system.bugs import log_bug
from hashline_server.system.files import path_info
from hashline_server.system.files.spelling import real_path
from hashline_server.system.git import Git
from hashline_server.system.programs import Failed
from hashline_server.system.store.agents import AgentState, Presence, conversation_of
from hashline_server.workspace.agents.choosing import standing_in
from hashline_server.workspace.agents.pending import Work, pending_work, shares_in_index
from hashline_server.workspace.state import Caller

PASSES_FOR_SECONDS = 600

log = logging.getLogger(__name__)


async def objection_to(caller: Caller, script: str, folder: str) -> str | None:
    """Gives the reason to stop a command that is to run in `folder`, or None to let it run."""
    if "git" not in script or not (others := _other_running_agents(caller)):
        return None
    stopped, now = caller.session.stopped_commands, time.monotonic()
    for command in [command for command, when in stopped.items() if now - when > PASSES_FOR_SECONDS]:
        del stopped[command]
    if hash(script) in stopped:
        return None
    try:
        objection = await _first_objection(caller, script, folder, others)
    except (Failed, TimeoutError, OSError, Refusal) as error:
        log.warning("A command was let through, since it could not be judged: %s", type(error).__name__)
        return None
    except Exception as error:  # The host runs the command all the same, so it must still be recorded.
        log_bug(error)
        return None
    if objection:
        stopped[hash(script)] = now
    return objection


def _other_running_agents(caller: Caller) -> dict[str, Presence]:
    """An unnamed session of the command line is left out, since it may be this agent's own shell."""
    own, running = conversation_of(caller.session.name), caller.workspace.store.agents.running()
    return {name: each for name, each in running.items() if name != own and not name.startswith(UNNAMED_SHELL)}


async def _first_objection(caller: Caller, script: str, folder: str, others: dict[str, Presence]) -> str | None:
    calls = [call._replace(folder=_absolute(caller, folder, call.folder)) for call in git_calls_in(script)]
    trees: dict[str, _Tree] = {}
    for call, effect in effects_of([await _without_alias(caller, call) for call in calls]):
        if git := _git_for(caller, call):
            if git.worktree not in trees:
                trees[git.worktree] = await _Tree(caller, git, folder, others).look()
            # git will refuse this call too, as for a path outside the repository. The script may still go on.
            with suppress(Failed):
                if objection := await trees[git.worktree].objection_to(call, effect):
                    return objection
    return None


def _absolute(caller: Caller, start: str, folder: str) -> str:
    return real_path(os.path.join(start, _with_home(caller, folder)))


def _with_home(caller: Caller, path: str) -> str:
    return caller.environment.home + path[1:] if path.partition("/")[0] == "~" else path


def _git_for(caller: Caller, call: GitCall) -> Git | None:
    worktree, program = caller.guard.worktree_of(call.folder), caller.environment.program("git")
    return Git(program, worktree) if worktree and program and path_info.is_folder(call.folder) else None


async def _without_alias(caller: Caller, call: GitCall) -> GitCall:
    if call.subcommand in JUDGES or not call.subcommand.isalnum() or not (git := _git_for(caller, call)):
        return call
    meaning = os.fsdecode(await git.run("config", "--default=", f"alias.{call.subcommand}")).strip()
    meant = next(git_calls_in(f"git {meaning}"), None)
    return call._replace(subcommand=meant.subcommand, words=[*meant.words, *call.words]) if meant else call


class _Tree:
    """One worktree with its pending work. Paths are named from `folder`, where the agent stands."""

    def __init__(self, caller: Caller, git: Git, folder: str, others: dict[str, Presence]) -> None:
        self._caller = standing_in(caller, git.worktree, [git.worktree])
        self._git, self._folder, self._others = git, folder, others

    async def look(self) -> Self:
        self._all_changed = await self._changed(self._git.worktree, [])
        self._work = await pending_work(self._caller, self._git.worktree, self._all_changed)
        self._theirs = [each for each in self._work if each.agent in self._others]
        return self

    async def objection_to(self, call: GitCall, effect: Effect) -> str | None:
        if isinstance(effect, Switching):
            return await self._objection_to_switch(call, effect)
        if not self._theirs or (effect.unless_path and await self._is_path(call, effect.unless_path)):
            return None
        changed = await self._changed_among(call, effect.pathspecs)
        if harmed := [each for each in self._theirs if effect.changes & await self._changes_holding(each, changed)]:
            return messages.would_take_work(effect.harm, self._files_by_agent(harmed), self._own_work())
        return None

    async def _changed_among(self, call: GitCall, pathspecs: list[str]) -> dict[str, Uncommitted]:
        """Gives the changed files that a call's pathspecs match, or may match if its folder is not known."""
        if pathspecs == [ANY_PATH]:
            return self._all_changed
        if call.is_folder_known:
            return await self._changed(call.folder, pathspecs)
        return await self._changed(self._git.worktree, [each for spec in pathspecs for each in in_any_folder(spec)])

    async def _changes_holding(self, work: Work, changed: dict[str, Uncommitted]) -> Uncommitted:
        """Gives those of its file's changes that hold some of this work."""
        changes = reduce(or_, (changed.get(path, Uncommitted.NONE) for path in work.file.paths))
        if Uncommitted.TRACKED not in changes:
            return changes
        shares = await shares_in_index(self._caller, self._git, work)
        return reduce(
            or_,
            (Uncommitted.STAGED if is_staged else Uncommitted.UNSTAGED for is_staged in shares),
            changes & Uncommitted.UNTRACKED,
        )

    def _own_work(self) -> messages.OwnWork:
        me = conversation_of(self._caller.session.name)
        files = {each.file for each in self._work if each.agent == me}
        paths = {path for file in files for path in file.paths if path in self._all_changed}
        untracked = [path for path in paths if Uncommitted.UNTRACKED in self._all_changed[path]]
        are_shared = any(each.file in files for each in self._work if each.agent != me)
        return messages.OwnWork(me, self._names(paths), self._names(untracked), are_shared)

    async def _objection_to_switch(self, call: GitCall, switching: Switching) -> str | None:
        """An agent that waits for its next prompt, and has nothing pending, is none the worse for a switch."""
        here = (AgentState.WORKING, self._git.worktree)
        at_work = {name: list[str]() for name, each in self._others.items() if (each.state, each.worktree) == here}
        if not (agents := at_work | self._files_by_agent(self._theirs)):
            return None
        branch = os.fsdecode(await self._git.run("branch", "--show-current")).strip()
        if switching.target in (branch, "HEAD", "@"):
            return None
        if switching.may_be_path and await self._is_path(call, switching.target):
            return None
        return messages.would_switch_branch(agents)

    async def _is_path(self, call: GitCall, word: str) -> bool:
        folder = call.folder if call.is_folder_known else self._git.worktree
        return bool(await self._in(folder, "ls-files", "--", _with_home(self._caller, word)))

    async def _changed(self, folder: str, pathspecs: list[str]) -> dict[str, Uncommitted]:
        """Gives the files that these pathspecs match, each with the kinds of change that it has."""
        flags = ("--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=all")
        pathspecs = [_with_home(self._caller, each) for each in pathspecs]
        changed: dict[str, Uncommitted] = {}
        for row in (await self._in(folder, "status", *flags, "--", *pathspecs)).split("\0")[:-1]:
            path = f"{self._git.worktree}/{row[3:]}"
            changed[path] = changed.get(path, Uncommitted.NONE) | _changes_in(row)
        return changed

    async def _in(self, folder: str, *words: str) -> str:
        return os.fsdecode(await self._git.run("-C", folder, "--no-literal-pathspecs", *words))

    def _files_by_agent(self, work: list[Work]) -> dict[str, list[str]]:
        agents = dict.fromkeys(each.agent for each in work)
        return {name: self._names([each.file.path for each in work if each.agent == name]) for name in agents}

    def _names(self, paths: Collection[str]) -> list[str]:
        return sorted(printable(os.path.relpath(path, self._folder)) for path in paths)


def _changes_in(row: str) -> Uncommitted:
    if row.startswith("??"):
        return Uncommitted.UNTRACKED
    return (Uncommitted.NONE if row[0] == " " else Uncommitted.STAGED) | (
        Uncommitted.NONE if row[1] == " " else Uncommitted.UNSTAGED
    )
