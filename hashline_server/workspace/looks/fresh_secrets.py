"""Refuses a file into which a running command has just copied a secret. The guard learns of it only at the end."""

import os
from collections.abc import Iterator
from contextlib import suppress
from heapq import nsmallest

from hashline_server.core import messages
from hashline_server.system.files import path_info
from hashline_server.system.files.tree import CLOCK_SLACK_SECONDS
from hashline_server.workspace.access.guard import COPY_RULE, Guard
from hashline_server.workspace.access.secret_lines import MAX_STUDIED_SECRETS, TEMPLATE, Samples, sample_of
from hashline_server.workspace.chronicle.claims import Claim
from hashline_server.workspace.chronicle.states import Regular
from hashline_server.workspace.files.disk_copies import DiskCopy
from hashline_server.workspace.state import Workspace
from hashline_server.workspace.workers import work


async def refuse_fresh_secret(workspace: Workspace, guard: Guard, path: str, name: str, copy: DiskCopy) -> None:
    """Raises Refusal if the file has been given a secret's bytes since a command began that is still running."""
    worktree = guard.worktree_of(os.path.dirname(path))
    commands = workspace.chronicle.claims.covering(path, worktree)
    commands = frozenset(each for each in commands if copy.changed_at >= each.began_at - CLOCK_SLACK_SECONDS)
    secrets = [secret for command in commands for secret in command.secrets.items()]
    if not TEMPLATE.search(os.path.basename(path)):  # A secret may just have been made from a template.
        secrets += [secret for command in commands for secret in _written_secrets(command, guard)]
    samples = Samples(secrets)
    if not samples or guard.is_allowed(path):
        return
    ordinary = [cached.document.text.data] if (cached := workspace.documents.peek(path)) else []
    # A survey holds only the bytes that it has found to be no secret's.
    if (survey := workspace.surveys.get(worktree or "")) and isinstance(held := survey.held.get(path), Regular):
        ordinary.append(held.raw)
    if await work(len(copy.raw), samples.lines_brought, path, copy.raw, ordinary):
        raise messages.secret(name, COPY_RULE)


def _written_secrets(command: Claim, guard: Guard) -> Iterator[tuple[str, bytes]]:
    """Yields a new sample of each secret that has changed during a command, of those named or nearest to the top."""
    nearest = nsmallest(MAX_STUDIED_SECRETS, command.secrets, key=lambda path: path.count("/"))
    for path in filter(path_info.is_file, {*command.named_paths, *nearest}):
        with suppress(OSError):
            is_written = path_info.status(path, follow_symlinks=True).st_ctime >= command.began_at - CLOCK_SLACK_SECONDS
            if is_written and (path in command.secrets or guard.secret_rule(path)):
                yield path, sample_of(path)
