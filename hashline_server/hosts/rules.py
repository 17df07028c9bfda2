"""What a host allows its own tools, which binds ours too, and the means to describe that."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from hashline_server.hosts.events import Agent
from hashline_server.hosts.skipped_hooks import SkippedHook
from hashline_server.protocol.refusal import Refusal
from hashline_server.system.files.patterns import Patterns
from hashline_server.system.files.repositories import Repositories, are_one_repository, folders_above
from hashline_server.system.files.spelling import folded, real_path
from hashline_server.system.files.symlinks import names_through, symlinks_along

# Takes an absolute path. If the rule takes that in, it gives the rule's name, for a person to find it by.
Rule = Callable[[str], str | None]
Spell = Callable[[str], str]


class Rules(NamedTuple):
    """What binds one call. A path that the host would ask about is refused too, since only its own tools can ask."""

    unreadable: Sequence[Rule] = ()
    unchangeable: Sequence[Rule] = ()
    no_changes: Refusal | None = None  # The answer to every call that would change a file.
    no_reads: Refusal | None = None  # The answer to every call at all.
    skipped_hooks: Sequence[SkippedHook] = ()
    # Gives the instruction files that the host would load if its own tool touched this path.
    instructions_for: Callable[[str], Iterable[str]] | None = None


NO_RULES = Rules()


@dataclass(frozen=True)
class CallSite:
    """Where a host runs, and who is calling. It remembers what it finds, so it serves one call."""

    home: str
    started_in: str
    variables: Mapping[str, str]  # Those of `protocol/hosts.py`.
    agent: Agent | None = None
    added_folders: Sequence[str] = ()  # The roots that the host or the person has named.
    meta: Mapping[str, Any] = field(default_factory=dict)  # What the host has sent with an MCP call.

    @cached_property
    def worktree(self) -> str | None:
        """The worktree in which the host started."""
        return Repositories().worktree_of(real_path(self.started_in))

    @cached_property
    def agents_worktree(self) -> str | None:
        """The worktree that the agent is in now."""
        folder = self.agent.folder if self.agent else None
        return Repositories().worktree_of(real_path(folder)) if folder not in (None, self.started_in) else self.worktree

    @cached_property
    def projects(self) -> list[str]:
        """The folders whose settings may count: where the host started, its worktree, and the agent's worktree."""
        return list(dict.fromkeys(filter(None, [self.started_in, self.worktree, self.agents_worktree])))

    @cached_property
    def working_folder(self) -> str:
        """The real folder in which the host started, unless the agent has gone to another worktree of that."""
        start, now = self.worktree, self.agents_worktree
        if start is None or now is None:
            return real_path(self.started_in)
        return now if now != start and are_one_repository(now, start) else real_path(self.started_in)

    def path_of(self, written: str) -> str:
        """Gives the real path for one that a setting names."""
        if written == "~" or written.startswith("~/"):
            written = self.home + written[1:]
        return real_path(os.path.join(self.started_in, written.replace("\0", "")))


def gitignore_rule(name: str, pattern: str, folders: Sequence[str], negations: Sequence[str] = ()) -> Rule:
    """Returns a rule for one pattern below each of the folders, and behind the symlinks that it names.

    The links are read now, so the rule serves one call.
    """
    rule = patterns_rule(name, (pattern, *negations), tuple(folders))
    parts = pattern.removeprefix("**/").strip("/").replace("\\", "").split("/")
    if not (links := {link: real_path(link) for folder in folders for link in symlinks_along(folder, parts)}):
        return rule
    return lambda path: next(filter(None, map(rule, names_through(links, path))), None)


@lru_cache(1024)
def patterns_rule(name: str, lines: tuple[str, ...], folders: tuple[str, ...]) -> Rule:
    """Returns a rule for what a `.gitignore` with these lines would ignore, if it lay in one of the folders."""
    patterns = Patterns(lines, fold_case=True)
    takes_in = patterns.hides if any(line.startswith("!") for line in lines) else patterns.match
    starts = {folded(f"{each.rstrip('/')}/") for folder in folders for each in (folder, real_path(folder))}

    def rule(path: str) -> str | None:
        path = folded(path)
        return name if any(path.startswith(start) and takes_in(path[len(start) :]) for start in starts) else None

    return rule


def outside_rule(name: str, real_folders: Iterable[str]) -> Rule:
    """Returns a rule that takes in each path that does not lead into one of the folders."""
    starts = tuple(f"{folder.rstrip('/')}/" for folder in real_folders)
    return lambda path: None if f"{path}/".startswith(starts) or f"{real_path(path)}/".startswith(starts) else name


def in_any_spelling(rule_for: Callable[[Spell, str], str | None]) -> Rule:
    """Returns a rule that tries `rule_for` on names as they are written, and then with case and accents folded.

    A denial thus holds in any spelling, and an exception to it only as it is written.
    """
    return lambda path: rule_for(str, path) or rule_for(folded, path)


def ignore_file_rule(file_name: str) -> Rule:
    """Returns a rule that obeys the ignore files of this name above a path, in its worktree. It serves one call."""
    repositories = Repositories()

    def rule(path: str) -> str | None:
        for folder in folders_above(path, repositories.worktree_of(os.path.dirname(path)) or ""):
            file = os.path.join(folder, file_name)
            if pattern := repositories.patterns(file, fold_case=True).hides(path[len(folder) + 1 :]):
                return f"`{pattern}` in {file}"
        return None

    return rule
