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

    share_of_lines: float  # Those that the file has had, but not only for a while, as during a stash.
    is_only_claim: bool
    has_had_the_text: bool
    exists: bool
    precedence: int  # A file is under its latest name, but a name that several have had is still the first one's.

    @property
    def is_related(self) -> bool:
        return self.share_of_lines > 0 or self.has_had_the_text


def owners_of(texts: Mapping[str, bytes], files: Mapping[Weave, Sequence[NamePeriod]]) -> dict[str, Weave]:
    """Gives the file that each of git's texts is a version of. No file gets two names, and no name two files."""
    claims: dict[str, dict[Weave, int]] = {}  # For each name, the files that have had it, and since when.
    for weave, periods in files.items():
        for period in reversed(periods):
            if period.path in texts and (weave.steps or weave.version.exists):
                claims.setdefault(period.path, {})[weave] = period.since
    pairs = [(name, weave) for name, claimants in claims.items() for weave in claimants]
    if sum(bool(weave.steps) for weave in files) > 1 or len(pairs) > 1:
        snapshots = {name: Snapshot.of_bytes(texts[name]) for name in claims}
        fits = {(name, weave): _fit(weave, snapshots[name], claims[name]) for name, weave in pairs}
        known = {
            name for name, text in snapshots.items() for each in files if text.version.fingerprint in each.versions
        }
        # A text that is another file's, and has nothing of this one, is not this one's even under its name.
        pairs = [pair for pair, fit in fits.items() if fit.is_related or pair[0] not in known]
        pairs.sort(key=fits.__getitem__, reverse=True)
    owners: dict[str, Weave] = {}
    for name, weave in pairs:
        if name not in owners and weave not in owners.values():
            owners[name] = weave
    return owners


def _fit(weave: Weave, text: Snapshot, claimants: Mapping[Weave, int]) -> _Fit:
    version, is_only_claim = text.version, len(claimants) == 1
    has_had_the_text = version.fingerprint in weave.versions
    runs = (run for run in weave.runs if run.gone and (run.writer is None or run.writer.is_on))
    own = {*bodies_of(weave.lines), *(body for run in runs for body in bodies_of(weave.lines_of(run, 0)))}
    lines = bodies_of(version.lines_in(text.raw))
    share = sum(line in own for line in lines) / len(lines) if lines else float(has_had_the_text)
    precedence = claimants[weave] if is_only_claim else -claimants[weave]
    return _Fit(share, is_only_claim, has_had_the_text, weave.version.exists, precedence)
