"""Refuses a file into which a running command has just copied a secret. The guard learns of it only at the end."""

import os

from hashline_server.core import messages
from hashline_server.system.files.tree import CLOCK_SLACK_SECONDS
from hashline_server.workspace.access.guard import COPY_RULE, Guard
from hashline_server.workspace.access.secret_lines import Samples
from hashline_server.workspace.chronicle.states import Regular
from hashline_server.workspace.files.disk_copies import DiskCopy
from hashline_server.workspace.state import Workspace
from hashline_server.workspace.workers import work


async def refuse_fresh_secret(workspace: Workspace, guard: Guard, path: str, name: str, copy: DiskCopy) -> None:
    """Raises Refusal if the file has been given a secret's bytes since a command began that is still running."""
    worktree = guard.worktree_of(os.path.dirname(path))
    commands = workspace.chronicle.claims.covering(path, worktree)
    commands = frozenset(each for each in commands if copy.changed_at >= each.began_at - CLOCK_SLACK_SECONDS)
    samples = Samples(secret for command in commands for secret in command.secrets.items())
    if not samples or guard.is_allowed(path):
        return
    ordinary = [cached.document.text.data] if (cached := workspace.documents.peek(path)) else []
    # A survey holds only the bytes that it has found to be no secret's.
    if (survey := workspace.surveys.get(worktree or "")) and isinstance(held := survey.held.get(path), Regular):
        ordinary.append(held.raw)
    if await work(len(copy.raw), samples.lines_brought, path, copy.raw, ordinary):
        raise messages.secret(name, COPY_RULE)
