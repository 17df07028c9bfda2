"""Tells which stashes a script has brought back into the files, from its words and git's list before and after it."""

import re
from typing import NamedTuple

from hashline_server.core.git_commands.calls import git_calls_in
from hashline_server.core.git_commands.options import split

PLACE = re.compile(r"(?:stash@\{)?(\d+)\}?")
# For each action that applies a stash, how many operands come before the stash's name.
APPLYING = {"pop": 1, "apply": 1, "branch": 2}


class Stashing(NamedTuple):
    """What a script's calls of `git stash` do."""

    first_applied: int | None = None  # That stash's place in the list, unless a push may have changed the list.
    only_pops: bool = False  # Any stash that leaves the list has been applied.

    def applied(self, before: list[str], after: list[str]) -> list[str]:
        """Gives the commits of the applied stashes. One that met a conflict stays in the list, as after an `apply`."""
        return [
            commit
            for place, commit in enumerate(before)
            if place == self.first_applied or (self.only_pops and commit not in after)
        ]


def stashing_in(script: str) -> Stashing | None:
    """Gives None if the script does not call `git stash`."""
    calls = [call for call in git_calls_in(script) if call.subcommand == "stash"] if "stash" in script else []
    actions = [split(call.words, ("-m", "--message")).operands or ["push"] for call in calls]
    if not (changing := [each for each in actions if each[0] not in ("list", "show")]):
        return None
    first, place = changing[0], None
    if first[0] in APPLYING and (named := PLACE.fullmatch("".join(first[APPLYING[first[0]] :]) or "0")):
        place = int(named[1])
    return Stashing(place, only_pops=not any(each[0] in ("drop", "clear") for each in changing))
