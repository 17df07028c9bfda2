"""Tells which file each name in a commit or the index stands for, where files have taken each other's names.

After `mv a b; echo new > a`, the `a` that git has may be either file. Only its text can tell.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from hashline_server.core.authorship.snapshots import Snapshot
from hashline_server.core.history.names import NamePeriod
from hashline_server.core.weave.change import bodies_of
from hashline_server.core.weave.model import Weave


class _Fit(NamedTuple):
    """How well a file explains the text under one name. Each field counts only where those above it are equal."""

    share_of_lines: float
    is_only_claim: bool
    has_had_the_text: bool
    exists: bool
    precedence: int  # A file is under its latest name, but a name that several have had is still the first one's.


def owners_of(texts: Mapping[str, bytes], files: Mapping[Weave, Sequence[NamePeriod]]) -> dict[str, Weave]:
    """Gives the file that each of git's texts is a version of. No file gets two names, and no name two files."""
    claims: dict[str, dict[Weave, int]] = {}  # For each name, the files that have had it, and since when.
    for weave, periods in files.items():
        for period in reversed(periods):
            if period.path in texts and (weave.steps or weave.version.exists):
                claims.setdefault(period.path, {})[weave] = period.since
    pairs = [(name, weave) for name, claimants in claims.items() for weave in claimants]
    if len(pairs) > 1:
        snapshots = {name: Snapshot.of_bytes(texts[name]) for name in claims}
        pairs.sort(key=lambda pair: _fit(pair[1], snapshots[pair[0]], claims[pair[0]]), reverse=True)
    owners: dict[str, Weave] = {}
    for name, weave in pairs:
        if name not in owners and weave not in owners.values():
            owners[name] = weave
    return owners


def _fit(weave: Weave, text: Snapshot, claimants: Mapping[Weave, int]) -> _Fit:
    version, is_only_claim = text.version, len(claimants) == 1
    has_had_the_text = version.fingerprint in weave.versions
    lines, ever_had = bodies_of(version.lines_in(text.raw)), weave.ever_gone.union(bodies_of(weave.lines))
    share = 1 if has_had_the_text else sum(line in ever_had for line in lines) / max(len(lines), 1)
    precedence = claimants[weave] if is_only_claim else -claimants[weave]
    return _Fit(share, is_only_claim, has_had_the_text, weave.version.exists, precedence)
