"""The ways in which hashline is meant to differ from oh-my-pi, each known by its evidence."""

from collections import Counter
from typing import NamedTuple

from benchmarks.agreement.patches import FIRST_STATEMENT

SAME = "the same tags and bytes"
UNEXPLAINED = "UNEXPLAINED"


class Outcome(NamedTuple):
    """What a system made of a patch. `remarks` holds its refusal or its warnings."""

    contents: dict[str, bytes]
    tags: dict[str, str]
    remarks: str


class Case(NamedTuple):
    """`given_tags` has each path and tag that hashline gave out before this patch."""

    patch: str
    forms: Counter[str]
    asked_for: dict[str, bytes]
    given_tags: set[tuple[str, str]]
    ours: Outcome
    theirs: Outcome


def verdict(case: Case) -> str:
    """No difference is intended unless hashline did, byte for byte, what the patch says."""
    ours, theirs = case.ours, case.theirs
    if ours.contents != case.asked_for:
        return UNEXPLAINED
    if "E_BOUNDARY_REPEAT" in ours.remarks:
        return "lines that repeat their neighbours: hashline asks for `verbatim` first"
    if "resulted in no changes" in theirs.remarks:
        return "a section that changes nothing: oh-my-pi refuses the patch"
    if theirs.contents == ours.contents:
        return _verdict_on_tags(case)
    if "restating" in theirs.remarks or "boundary echo" in theirs.remarks:
        return "lines that repeat their neighbours: oh-my-pi refuses or drops them"
    if "the landing moved" in theirs.remarks or "a selected boundary row" in theirs.remarks:
        return "oh-my-pi guesses that the patch meant other lines"
    if "resolved a single-line block" in theirs.remarks and ".rs#" in case.patch:
        return "a block from an attribute: oh-my-pi refuses it"
    if case.forms[FIRST_STATEMENT]:
        return "a block that is its body's first statement: oh-my-pi takes the whole body"
    if case.forms["no final newline"] and _lacks_only_blank_lines(theirs.contents, ours.contents):
        return "a blank last line where there was no final newline: oh-my-pi loses it"
    return UNEXPLAINED


def _verdict_on_tags(case: Case) -> str:
    differing = {(path, tag) for path, tag in case.theirs.tags.items() if case.ours.tags.get(path) != tag}
    if not differing and case.ours.tags.keys() == case.theirs.tags.keys():
        return SAME
    if differing and all(path not in case.ours.tags and f"[{path}#{tag}]" in case.patch for path, tag in differing):
        return "a patch that changes nothing: hashline says so, and gives no new tag"
    if case.ours.tags.keys() == case.theirs.tags.keys() and differing <= case.given_tags:
        return "a tag that would name two versions: hashline takes the next free one"
    return UNEXPLAINED


def _lacks_only_blank_lines(theirs: dict[str, bytes], ours: dict[str, bytes]) -> bool:
    """oh-my-pi takes a blank line that comes to stand last for the final newline, even if more follows."""

    def lacks_one(shorter: bytes, whole: bytes) -> bool:
        kept, lines = shorter.splitlines(), whole.splitlines()
        blanks = (index for index, line in enumerate(lines) if not line)
        return shorter.endswith(b"\n") and any(kept == lines[:at] + lines[at + 1 :] for at in blanks)

    return theirs.keys() == ours.keys() and all(
        theirs[path] == content or lacks_one(theirs[path], content) for path, content in ours.items()
    )
