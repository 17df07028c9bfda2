"""What a page says of the rows that it leaves out."""

from hashline_server.core.messages.words import (
    NO_READ,
    RETRY,
    counted,
    listed,
)
from hashline_server.protocol.limits import MAX_SHOWN_LINE_BYTES

PAGING_NOTE = (
    r"\[(?:Lines \d+-\d+ of \d+\. Continue with offset \d+\.\]|line \d+ is cut: it has \d+ bytes\. |picture folded[.,])"
)
LONG_LINE_UNSEEN = "[A line that is cut cannot be removed until a read has shown it whole, or write replaces the file.]"
REPEATING_CANNOT_WORK = "You have now sent this call three times. Repeating it cannot work: change it, or stop."


def next_page(lines: range, total: int) -> str:
    return f"[Lines {lines.start + 1}-{lines.stop} of {total}. Continue with offset {lines.stop + 1}.]"


def past_the_end(name: str, total: int) -> str:
    return f"[No rows: {name} has {counted(total, 'line')}.]"


def long_line(index: int, size: int) -> str:
    way = (
        f"To see it, read with offset {index + 1} and max_bytes {size}"
        if size <= MAX_SHOWN_LINE_BYTES
        else "It is too long to show"
    )
    return f"…[line {index + 1} is cut: it has {size} bytes. {way}. The op substitute can change it as it is.]"


def more_removed(count: int) -> str:
    return f"-… and {counted(count, 'more line')}"


def run_shortened(sign: str, count: int) -> str:
    return f"{sign}… {counted(count, 'line')} in all"


def item_cut(name: str, rest: range) -> str:
    return f"[Cut. The rest is {name}:{rest.start + 1}-{rest.stop}]"


def items_left_out(items: list[str]) -> str:
    return f"[{len(items):,} more did not fit: {listed(items)}]"


def line_shortened(index: int, size: int) -> str:
    return f"…[line {index + 1} is cut: it has {size} bytes. Give its anchor to substitute.]"


def more_rows(name: str, index: int, dry_run: bool) -> str:
    if dry_run:
        return "[The rest of the diff is cut. To see it, try fewer edits at a time.]"
    return f"[The rest is cut, but was written. To see it, read with offset {index + 1}: {name}]"


def fitted_to_rows(text: str, numbered: bool, has_all_rows: bool) -> str:
    """A refusal's advice, once it is known what rows go with it."""
    advice = RETRY.replace("anchors", "tag and numbers") if numbered else RETRY
    return text.replace(RETRY, advice if has_all_rows else advice.removesuffix(NO_READ), 1)


def rows_remain(count: int) -> str:
    return f"[{counted(count, 'more line')} that you need did not fit. Read them, or send the call again for more.]"


def picture_folded(lines: range, size: int) -> str:
    extent = f", to line {lines.stop}" if lines[1:] else ""
    way = f"To see it, read with offset {lines.start + 1} and max_bytes {size}"
    return f"…[picture folded{extent}. {way if size <= MAX_SHOWN_LINE_BYTES else 'It is too long to show'}]"


def image_note(
    name: str, kind: str, byte_count: int, size: tuple[int, int], new_size: tuple[int, int], is_animated: bool
) -> str:
    shrunk = f" It is shrunk from {size[0]}x{size[1]} to {new_size[0]}x{new_size[1]}." if new_size != size else ""
    frame = " This is its first frame." if is_animated else ""
    return f"{name} is an image ({kind}, {byte_count:,} bytes).{frame}{shrunk}"
