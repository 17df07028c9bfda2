"""Tells which stashes a script has brought back into the files, from its words and git's list before and after it."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hashline_server.core.git_commands.calls import git_calls_in
from hashline_server.core.git_commands.options import split

STASH = re.compile(r"(?:--source=|-s)?stash(?:@\{(\d+)\})?(?:\^3)?")
TAKING = ("pop", "branch", "drop")
APPLYING = ("pop", "branch", "apply")


class StashCall(NamedTuple):
    """An action of `git stash`, and the stash that it is about: its place in the list, or any other name for it."""

    action: str
    stash: int | str


def stash_calls_in(script: str) -> Iterator[StashCall]:
    """Yields what a script does with stashes. A checkout of files from one counts as an `apply`."""
    for call in git_calls_in(script) if "stash" in script else ():
        place = next((int(match[1] or 0) for match in map(STASH.fullmatch, call.words) if match), None)
        if call.subcommand == "stash":
            action, *operands = split(call.words, ("-m", "--message")).operands or ["push"]
            name = "".join(operands[1:] if action == "branch" else operands) or "0"
            yield StashCall(action, place if place is not None else int(name) if name.isdecimal() else name)
        elif call.subcommand in ("checkout", "restore") and place is not None:
            yield StashCall("apply", place)


def applied_by(calls: Sequence[StashCall], before: list[str], after: list[str]) -> list[str]:
    """Gives the commits of those stashes from `before` that the calls have applied."""
    stack: list[str | None] = list(before)  # None stands for one that the script has made.
    applied, dropped = set[str | None](), set[str | None]()
    for action, stash in calls:
        if action in ("push", "save"):
            stack.insert(0, None)
        elif action == "clear":
            dropped.update(stack)
        elif action in APPLYING and isinstance(stash, str):
            applied.update(commit for commit in before if commit.startswith(stash))
        elif action in (*TAKING, *APPLYING) and isinstance(stash, int) and stash < len(stack):
            (applied if action in APPLYING else dropped).add(stack.pop(stash) if action in TAKING else stack[stash])
    # A push with nothing to put away makes no stash, and the next pop then takes an older one.
    return [commit for commit in before if commit in applied or (commit not in after and commit not in dropped)]
