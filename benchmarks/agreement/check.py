"""Sends each random patch to both engines, and counts how the outcomes compare."""

import random
from collections import Counter
from collections.abc import Iterator
from itertools import chain, count, islice

from benchmarks.agreement.differences import SAME, UNEXPLAINED, Case, Outcome, verdict
from benchmarks.agreement.patches import Chain
from benchmarks.errors import Failed, Refused
from benchmarks.markdown import table
from benchmarks.systems.hashline import Hashline, OverSocket
from benchmarks.systems.numbered import Patcher, section, tags_in
from benchmarks.systems.omp import Omp

PATCHES_PER_CHAIN = 5
WHOLE_FILE = 10_000


def check_agreement(patch_count: int, seed: int) -> None:
    verdicts: Counter[str] = Counter()
    forms: Counter[str] = Counter()
    with OverSocket() as hashline, Omp() as omp:
        chains = (_cases(f"chain{number}", seed, hashline, omp) for number in count())
        for case in islice(chain.from_iterable(chains), patch_count):
            verdicts[found := verdict(case)] += 1
            forms += case.forms
            if found == UNEXPLAINED:
                print(_described(case))
    print(table(["Form", "Uses"], [[f"`{form}`", f"{uses:,}"] for form, uses in sorted(forms.items())]))
    print(table(["Outcome", "Patches"], [[found, f"{number:,}"] for found, number in verdicts.most_common()]))
    if verdicts[UNEXPLAINED]:
        raise Failed(f"{verdicts[UNEXPLAINED]} of {patch_count} patches differ for no intended reason")


def _cases(name: str, seed: int, hashline: Hashline, omp: Omp) -> Iterator[Case]:
    """A chain ends at its first difference, since the engines' files and registers part there."""
    patches = Chain(name, random.Random(f"{seed}/{name}"))
    for system in (hashline, omp):
        (system.root / name).mkdir()
        for path, file in patches.files.items():
            (system.root / path).write_bytes(file.content())
    given_tags: set[tuple[str, str]] = set()
    for _ in range(PATCHES_PER_CHAIN):
        if not patches.files:
            return
        hunks = patches.next_patch()
        # Both engines are sent oh-my-pi's tags, so a different tag in hashline's read is a refusal.
        _read_tags(hashline, hunks)
        tags = _read_tags(omp, hunks)
        given_tags |= tags.items()
        patch = "\n".join(section(path, tags[path], hunks[path]) for path in hunks)
        ours = _outcome(hashline, name, *_patch_hashline(hashline, patch))
        theirs = _outcome(omp, name, *_patch_omp(omp, patch))
        asked_for = {path: file.content() for path, file in patches.files.items()}
        yield (case := Case(patch, patches.forms, asked_for, given_tags, ours, theirs))
        if verdict(case) != SAME:
            return


def _read_tags(system: Patcher, hunks: dict[str, list[str]]) -> dict[str, str]:
    return {path: tags_in(system.read_numbered(path, 1, WHOLE_FILE))[path] for path in hunks}


def _patch_hashline(hashline: Hashline, patch: str) -> tuple[str, str]:
    """The reply and the refusals. Text that hashline doubts is sent again as `verbatim`, as it advises."""
    refusals = ""
    for is_verbatim in (False, True):
        try:
            return hashline.call("patch", patch=patch, verbatim=is_verbatim), refusals
        except Refused as refusal:
            refusals += str(refusal)
            if "verbatim" not in refusals:
                break
    return "", refusals


def _patch_omp(omp: Omp, patch: str) -> tuple[str, str]:
    try:
        return omp.patch(patch), "\n".join(omp.warnings)
    except Refused as refusal:
        return "", str(refusal)


def _outcome(system: Patcher, folder: str, reply: str, remarks: str) -> Outcome:
    contents = {f"{folder}/{path.name}": path.read_bytes() for path in (system.root / folder).iterdir()}
    return Outcome(contents, {path: tag for path, tag in tags_in(reply).items() if path in contents}, remarks)


def _described(case: Case) -> str:
    lines = [f"{UNEXPLAINED}:", case.patch]
    for name, outcome in {OverSocket.name: case.ours, Omp.name: case.theirs}.items():
        lines.append(f"{name}: {outcome.tags} {outcome.remarks}")
        for path in sorted(outcome.contents.keys() | case.asked_for.keys()):
            if (found := outcome.contents.get(path)) != (asked_for := case.asked_for.get(path)):
                lines += [f"  {path} should be {asked_for!r}", f"  {path} is        {found!r}"]
    return "\n".join([*lines, ""])
