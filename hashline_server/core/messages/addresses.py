"""A cited line cannot be found, or has not been seen."""

from hashline_server.core.messages.words import (
    NO_READ,
    RETRY,
    UNCERTAIN,
    Caution,
    counted,
    lines_named,
    listed,
    quoted,
)
from hashline_server.protocol.codes import Code
from hashline_server.protocol.refusal import Excerpt, Refusal

ROW_AS_ANCHOR = Caution(Code.E_BARE_HASH_PREFIX, "An anchor field held a whole row. Send only its three characters.")
RANGE_SWAPPED = Caution(Code.E_BAD_OP, "A range was given backwards, and its ends were swapped.")


def bad_reference(reference: str) -> Refusal:
    return Refusal(
        Code.E_BAD_REF,
        f"{quoted(reference)} is not an anchor. Send the three characters before │ in the line's row, "
        "such as aB3 for `aB3│text`: not a line number, and not the text.",
    )


def stale_anchor(name: str, line: str, is_certain: bool) -> Refusal:
    return Refusal(
        Code.E_STALE_ANCHOR, f"{line} in {name} has been changed or removed. {RETRY if is_certain else UNCERTAIN}"
    )


def unknown_anchor(name: str, line: str) -> Refusal:
    return Refusal(Code.E_STALE_ANCHOR, f"{line} is not in {name}. Check the path, or read the file for its anchors.")


def cited_line(cited: str | int) -> str:
    """By its number, or by its anchor's name."""
    return f"Line {cited} of that version" if isinstance(cited, int) else f"The line {cited}"


def nothing_to_read_around(name: str, anchor: str, *excerpts: Excerpt) -> Refusal:
    step = "Read around one of the rows that stand there now." if excerpts else "Read by offset."
    return Refusal(Code.E_STALE_ANCHOR, f"The line {anchor} is not in {name} now. {step}", *excerpts)


def range_stale(name: str, lines: range, *excerpts: Excerpt) -> Refusal:
    message = f"You have not seen {lines_named(lines)} of {name} as {'they are' if lines[1:] else 'it is'} now. {RETRY}"
    return Refusal(Code.E_RANGE_STALE, message, *excerpts)


def file_unseen(name: str, can_overwrite: bool, excerpt: Excerpt) -> Refusal:
    way_through = " To discard the file's lines unseen, add overwrite: true." if can_overwrite else ""
    return Refusal(Code.E_RANGE_STALE, f"You have not seen all of {name} as it is now. {RETRY}{way_through}", excerpt)


def inside_changed(name: str, lines: range, excerpt: Excerpt) -> Refusal:
    message = f"Someone else has changed {name} within {lines_named(lines)} since you saw their ends. {RETRY}"
    return Refusal(Code.E_RANGE_STALE, message, excerpt)


def stale_tag(name: str, tag: str, *excerpts: Excerpt) -> Refusal:
    message = f"You were not given the tag {tag} for {name}, or it is too old. Use the tag and numbers below."
    return Refusal(Code.E_STALE_TAG, message, *excerpts)


def no_such_number(name: str, number: int, count: int) -> Refusal:
    message = f"There is no line {number}: that version of {name} has {counted(count, 'line')}. To append, use PUT >$:"
    return Refusal(Code.E_STALE_ANCHOR, message)


def number_not_shown(name: str, number: int) -> Refusal:
    message = f"You were never shown line {number} of that version of {name} under that number: lines may have moved."
    return Refusal(Code.E_RANGE_STALE, f"{message} {RETRY}")


def no_block(name: str, line: int, reason: str, enclosing: range | None, excerpt: Excerpt) -> Refusal:
    around = f" The block around it is {lines_named(enclosing)}." if enclosing else ""
    message = f"Line {line + 1} of {name} starts no block: {reason.rstrip('.')}.{around}"
    return Refusal(Code.E_NO_BLOCK, f"{message} Cite a block's first line, or give a range instead.", excerpt)


def no_match(where: str, old: bytes, *near: Excerpt) -> Refusal:
    step = "The rows below come closest: copy `old` from them." if near else "Search for it, or check the path."
    return Refusal(Code.E_NO_MATCH, f"{quoted(old)} occurs 0 times in {where}. {step}", *near)


def many_matches(where: str, old: bytes, count: int, *matches: Excerpt) -> Refusal:
    step = "Give one's anchor as `first`, make `old` longer, or add all: true."
    return Refusal(Code.E_NO_MATCH, f"{quoted(old)} occurs {counted(count, 'time')} in {where}. {step}", *matches)


def matches_unseen(excerpt: Excerpt) -> Refusal:
    message = (
        f"It matches lines that you have not seen as they are now. To change those below too, send it again.{NO_READ}"
    )
    return Refusal(Code.E_RANGE_STALE, message, excerpt)


def cannot_dedent(name: str, line: int, levels: int, excerpt: Excerpt) -> Refusal:
    message = (
        f"Line {line + 1} of {name} is indented by less than {counted(levels, 'level')}, so it cannot lose that much."
    )
    return Refusal(Code.E_NO_DEDENT, f"{message} Dedent by less, or leave that line out of the span.", excerpt)


def cannot_tell_strings(name: str) -> Refusal:
    message = f"The parser gave no answer for {name}, so `by` could shift the inside of a string."
    return Refusal(Code.E_NO_BLOCK, f"{message} Send the lines as they should be, with replace.")


def path_inferred(name: str) -> Caution:
    return Caution(Code.W_PATH_INFERRED, f"No path was given, so {name} was used: you saw both anchors there.")


def path_not_inferred(names: list[str]) -> Refusal:
    if names:
        return Refusal(Code.E_AMBIGUOUS_ANCHOR, f"These anchors fit {listed(names)}. Send the call again with `path`.")
    return Refusal(Code.E_STALE_ANCHOR, "You saw these anchors together in no file. Send the call again with `path`.")
