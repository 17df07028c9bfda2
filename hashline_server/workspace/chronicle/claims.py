"""The calls of hosts' own tools that have begun and not yet ended. Each may be the author of what is observed."""

import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from hashline_server.core.git_commands.stashing import StashCall
from hashline_server.hosts.rules import Rule
from hashline_server.system.git import UnfinishedMerge
from hashline_server.system.store.entries import Kind
from hashline_server.workspace.access.roots import is_under
from hashline_server.workspace.chronicle.observed import Observed

MAX_OPEN_SECONDS = 3600
MAX_CLAIMS = 1000


class Unloaded(NamedTuple):
    """A path that no look follows, as it was before a call. `not_kept` says why the history may not have it."""

    path: str
    signature: tuple[int, ...] | None
    not_kept: str
    link_target: bytes = b""


@dataclass(eq=False)
class Claim:
    """Stands for one call that is running.

    An edit tool's claim covers its `paths`. A shell command's covers all in its `folder`, but for linked worktrees.
    """

    session: str
    call_id: str
    kind: Kind
    program: str = ""
    paths: Collection[str] = ()
    folder: str | None = None
    worktree: str | None = None
    opened_at: float = field(default_factory=time.monotonic)
    is_open: bool = True
    began_at: float = field(default_factory=time.time)
    repositories: list[str] = field(default_factory=list)  # Those that are surveyed for a command.
    heads: dict[str, str] = field(default_factory=dict)  # The commit at which each of those began.
    stops: dict[str, UnfinishedMerge] = field(default_factory=dict)  # The unfinished merges there that it may abort.
    stash_calls: Sequence[StashCall] = ()
    stashes: dict[str, list[str]] = field(default_factory=dict)  # Those that were there, if it calls `git stash`.
    popped: dict[str, list[tuple[str, str]]] = field(default_factory=dict)  # What others' stashes have brought there.
    unreadable: Sequence[Rule] = ()  # What its host denies.
    named_paths: Sequence[str] = ()  # Each of a command's words, as a path.
    secrets: dict[str, bytes] = field(default_factory=dict)  # A sample of each that it could copy.
    unloaded: Sequence[Unloaded] = ()  # Those among an edit tool's paths.
    missing_folders: dict[str, list[str]] = field(default_factory=dict)  # What it must make for each of its paths.
    calls_hashline: bool = False
    made: list[Observed] = field(default_factory=list)  # What a command has been credited with so far.
    is_in_background: bool = False  # Its call has ended. Changes are still looked for, but it is no suspect of them.

    def covers(self, path: str, worktree: str | None) -> bool:
        """Tells whether the call may be the author of a change of this path, which lies in this worktree."""
        is_its_worktree = worktree == self.worktree or worktree in self.repositories
        return path in self.paths or bool(self.folder and is_under(path, self.folder) and is_its_worktree)


class Claims:
    def __init__(self) -> None:
        self._open: list[Claim] = []

    def __bool__(self) -> bool:
        return bool(self._open)

    def open(self, claim: Claim) -> None:
        """Adds a claim. An earlier claim with the same id is closed, since its end could no longer be recognised."""
        if earlier := self.find(claim.session, claim.call_id, claim.kind):
            self.close(earlier)
        if len(self._open) == MAX_CLAIMS:
            self.close(self._open[0])
        self._open.append(claim)

    def find(self, session: str, call_id: str, kind: Kind) -> Claim | None:
        return next((c for c in self._open if (c.session, c.call_id, c.kind) == (session, call_id, kind)), None)

    def close(self, claim: Claim) -> None:
        if claim.is_open:
            claim.is_open = False
            self._open.remove(claim)

    def names(self, path: str) -> bool:
        """Tells whether an edit tool is running that names this path."""
        return any(path in claim.paths for claim in self._open)

    def commands_of(self, session: str) -> list[Claim]:
        return [claim for claim in self._open if claim.session == session and claim.kind is Kind.SHELL]

    def running_commands(self) -> list[Claim]:
        """Gives the shell commands that sessions are waiting for, oldest first."""
        return [claim for claim in self._open if claim.kind is Kind.SHELL and not claim.is_in_background]

    def sessions_in_a_command(self) -> list[str]:
        """Gives the names of the sessions that are waiting for a shell command."""
        return sorted({claim.session for claim in self.running_commands()})

    def close_all_of(self, session: str) -> None:
        for claim in [claim for claim in self._open if claim.session == session]:
            self.close(claim)

    def covering(self, path: str, worktree: str | None) -> frozenset[Claim]:
        """Gives the claims whose calls may be changing this path now. It first closes any that are an hour old."""
        for claim in [claim for claim in self._open if time.monotonic() - claim.opened_at > MAX_OPEN_SECONDS]:
            self.close(claim)
        return frozenset(claim for claim in self._open if claim.covers(path, worktree) and not claim.is_in_background)

    def commands_in(self, worktree: str) -> list[Claim]:
        """Gives the shell commands that may be changing this worktree, those in the background too."""
        in_background = [claim for claim in self._open if claim.is_in_background and claim.covers(worktree, worktree)]
        return [claim for claim in [*self.covering(worktree, worktree), *in_background] if claim.kind is Kind.SHELL]
