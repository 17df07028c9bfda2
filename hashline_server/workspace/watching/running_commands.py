"""Gives a shell command what it has changed: at its end, and whenever it calls hashline on the way."""

import asyncio
import time

from hashline_server.core import messages
from hashline_server.workspace.access.roots import EVERYWHERE, is_under
from hashline_server.workspace.chronicle.claims import Claim
from hashline_server.workspace.chronicle.crediting import credit_command
from hashline_server.workspace.chronicle.observed import Observed
from hashline_server.workspace.state import Caller
from hashline_server.workspace.watching.aborts import stops_in
from hashline_server.workspace.watching.copied_files import follow_copies
from hashline_server.workspace.watching.head_moves import note_uncommitted, sort_out_moves
from hashline_server.workspace.watching.known_files import notice_changes_under
from hashline_server.workspace.watching.repository import survey_all
from hashline_server.workspace.watching.secret_moves import named_copies
from hashline_server.workspace.watching.stashes import note_stashes_after


async def find_changes(caller: Caller, claim: Claim, is_start: bool = False) -> None:
    """Brings the history up to date with the command's folder, and protects the copies of secrets that it has made."""
    workspace = caller.workspace
    await survey_all(workspace, claim, caller.environment.program("git"), adds_nested=is_start)
    if claim.secrets:
        workspace.secret_copies.add(await asyncio.to_thread(named_copies, claim, workspace.new_guard()))
    await notice_changes_under(workspace, [claim.folder or EVERYWHERE])


async def credit(caller: Caller, claim: Claim) -> None:
    """Gives a command an entry for the changes that have been found, and git one for its share of them."""
    workspace = caller.workspace

    def was_saved(change: Observed) -> bool:
        return workspace.buffers.has_saved(change.path, change.after.text, change.time)

    await note_stashes_after(workspace, claim, caller.environment.program("git") or "")
    if entry := credit_command(workspace.chronicle, claim, was_saved):
        await note_uncommitted(workspace, caller.environment, entry)
    await sort_out_moves(workspace, caller.environment, [claim.folder or EVERYWHERE])
    if entry:
        claim.made += entry.changes
        await follow_copies(caller, [each.path for each in entry.changes if each.before.raw and each.after.raw is None])


async def credit_so_far(caller: Caller, by: list[str] | None) -> None:
    """Credits the command from which this call comes, so that the call sees what that has changed up to now."""
    surveys = caller.workspace.surveys
    for claim in _calling(caller, by):
        await find_changes(caller, claim)
        if claim.is_open:
            await credit(caller, claim)
            # The rest of the command starts from here.
            claim.began_at = time.time()
            claim.heads |= {top: head for top in claim.heads if top in surveys and (head := surveys[top].commit)}
            claim.stops = await stops_in(caller.environment.program("git") or "", list(claim.stops))


def uncredited(caller: Caller, sessions: list[str]) -> list[str]:
    """Gives those of these sessions that are running a command whose changes this call does not see as theirs."""
    calling = {claim.session for claim in _calling(caller, sessions)}
    return sorted({claim.session for claim in _running_here(caller)}.intersection(sessions) - calling)


def _calling(caller: Caller, by: list[str] | None) -> list[Claim]:
    """Gives the commands from which this call may come. `by` has parts of the names of the agents that it is about.

    Any other command may yet turn out to have been denied, and then the changes are not its own.
    """
    if caller.session.name == messages.PERSON:
        return []
    latest = {claim.session: claim for claim in _running_here(caller) if claim.calls_hashline}
    if by is None:
        return list(latest.values()) if len(latest) == 1 else []
    return [claim for session, claim in latest.items() if any(name in session for name in by)]


def _running_here(caller: Caller) -> list[Claim]:
    return [
        claim
        for claim in caller.workspace.chronicle.claims.running_commands()
        if claim.folder and (claim.folder in caller.roots or is_under(caller.roots.cwd, claim.folder))
    ]
