"""Finds what has changed while a host's shell command ran, and gives that an author."""

import asyncio
import re
import time
from dataclasses import replace

from hashline_server.core.authorship.programs import programs_in
from hashline_server.hosts.events import Running
from hashline_server.hosts.rules import Rules
from hashline_server.system.bugs import log_bug
from hashline_server.system.files.spelling import real_path
from hashline_server.system.git import Git
from hashline_server.system.store.entries import Kind
from hashline_server.workspace.access.roots import EVERYWHERE, is_under
from hashline_server.workspace.chronicle.claims import Claim
from hashline_server.workspace.chronicle.observed import Observed
from hashline_server.workspace.state import Caller
from hashline_server.workspace.watching.aborts import stops_at_risk
from hashline_server.workspace.watching.head_moves import sort_out_moves
from hashline_server.workspace.watching.repository import repositories_below, survey_all
from hashline_server.workspace.watching.running_commands import credit, find_changes
from hashline_server.workspace.watching.secret_moves import (
    committed_secrets_in,
    paths_named_in,
    secrets_among,
)
from hashline_server.workspace.watching.stashes import note_stashes_before

HASHLINE = re.compile(r"\bhashline[\"']?\s+[a-z-]")  # The program, with a subcommand or an option.

_preparations: set[asyncio.Task[None]] = set()  # The event loop keeps only weak references to tasks.


def prepare(caller: Caller, rules: Rules) -> None:
    """Takes a repository's first survey in the background, at a prompt, so that no command has to wait for that."""
    workspace, worktree = caller.workspace, _worktree_of(caller)
    if not worktree or worktree in workspace.surveys:
        return
    claim = Claim(caller.session.name, "", Kind.SHELL, repositories=[worktree], unreadable=rules.unreadable)

    async def survey() -> None:
        try:
            await survey_all(workspace, claim, caller.environment.program("git"), adds_nested=True)
        except Exception as error:
            log_bug(error)

    _preparations.add(task := asyncio.create_task(survey()))
    task.add_done_callback(_preparations.discard)


async def begin(caller: Caller, running: Running, rules: Rules) -> None:
    """Surveys the project, and then opens the command's claim, so that no earlier change is put down to the command.

    Nothing will be stored that the host's `rules` deny.
    """
    worktree = _worktree_of(caller)
    folder = worktree or next(root for root in caller.roots.folders if is_under(caller.roots.cwd, root))
    folder = caller.roots.cwd if folder == EVERYWHERE else folder
    claim = Claim(caller.session.name, _id_of(running), Kind.SHELL, programs_in(running.command), (), folder)
    claim.worktree = caller.guard.worktree_of(folder)
    claim.repositories = [worktree] if worktree else await asyncio.to_thread(repositories_below, caller.roots.cwd)
    claim.unreadable, claim.calls_hashline = rules.unreadable, bool(HASHLINE.search(running.command))
    claim.named_paths = paths_named_in(running.command, caller.roots.cwd, caller.environment.home)
    await find_changes(caller, claim, is_start=True)
    claim.secrets |= secrets_among(claim.named_paths, guard := caller.workspace.new_guard(rules))
    if program := caller.environment.program("git"):
        claim.stops = await stops_at_risk(running.command, program, claim.repositories)
        await note_stashes_before(claim, running.command, program)
    if worktree and program:
        claim.secrets |= await committed_secrets_in(running.command, caller.roots.cwd, Git(program, worktree), guard)
    claim.began_at = time.time()
    caller.workspace.chronicle.claims.open(claim)


async def end(caller: Caller, running: Running) -> list[Observed]:
    """Surveys the project again, and gives the command an entry. Returns all its changes, less those of git."""
    claims = caller.workspace.chronicle.claims
    if not (claim := claims.find(caller.session.name, _id_of(running), Kind.SHELL)):
        return []
    await find_changes(caller, claim)
    claims.close(claim)
    await credit(caller, claim)
    made, claim.made = claim.made, []
    if running.goes_on:
        claims.open(replace(claim, is_open=True, is_in_background=True))
    return made


async def end_in_background(caller: Caller, call_id: str) -> None:
    """Keeps what has changed while a command ran in the background, as nobody's: anyone may have been at work."""
    if claim := caller.workspace.chronicle.claims.find(caller.session.name, call_id, Kind.SHELL):
        await give_up_on(caller, claim)


async def give_up_on(caller: Caller, claim: Claim) -> None:
    """Closes the claim of a command whose end will never be reported. What has changed is kept, with no author."""
    await find_changes(caller, claim)
    caller.workspace.chronicle.claims.close(claim)
    await sort_out_moves(caller.workspace, caller.environment, [claim.folder or EVERYWHERE])


def _worktree_of(caller: Caller) -> str | None:
    """Gives the worktree that the caller works in. A repository of dotfiles is none, since all else lies in it."""
    worktree = caller.guard.worktree_of(caller.roots.cwd)
    return None if worktree in (EVERYWHERE, real_path(caller.environment.home)) else worktree


def _id_of(running: Running) -> str:
    return running.call_id or running.command
