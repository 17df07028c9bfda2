"""Refuses a file into which a running command has just copied a secret. The guard learns of it only at the end."""

import os

from hashline_server.core import messages
from hashline_server.system.files.tree import CLOCK_SLACK_SECONDS
from hashline_server.workspace.access.guard import COPY_RULE, Guard
from hashline_server.workspace.access.secret_copies import brings_a_secret
from hashline_server.workspace.files.disk_copies import DiskCopy
from hashline_server.workspace.state import Workspace
from hashline_server.workspace.workers import work


async def refuse_fresh_secret(workspace: Workspace, guard: Guard, path: str, name: str, copy: DiskCopy) -> None:
    """Raises Refusal if the file has been given a secret's bytes since a command began that is still running."""
    commands = workspace.chronicle.claims.covering(path, guard.worktree_of(os.path.dirname(path)))
    commands = frozenset(each for each in commands if copy.changed_at >= each.began_at - CLOCK_SLACK_SECONDS)
    samples = {sample for command in commands for source, sample in command.secrets.items() if source != path}
    if not samples:
        return
    known = cached.document.text.data if (cached := workspace.documents.peek(path)) else b""
    if await work(len(copy.raw), brings_a_secret, known, copy.raw, samples):
        raise messages.secret(name, COPY_RULE)
