"""A hunk of the review as the rows of a unified diff, for a terminal."""

from collections.abc import Iterator, Sequence

from hashline_server.core.text.text import Text, body_of

CONTEXT_LINES = 3


def code_of(text: Text, written: Sequence[range], removed: Sequence[bytes]) -> list[str]:
    """Returns a hunk's rows: context, the `removed` lines, and the lines that it wrote among those around them.

    `written` are the hunk's runs of lines in `text`, or one empty run where it only removed some.
    """
    start, stop = (written[0].start, written[-1].stop) if written else (0, 0)
    own = {line for run in written for line in run}

    def rows(first: int, last: int) -> Iterator[str]:
        for index, line in enumerate(text.lines(first, last) if text.data and written else [], first):
            yield _row("+" if index in own else " ", line)

    above, rest = rows(max(start - CONTEXT_LINES, 0), start), rows(start, min(stop + CONTEXT_LINES, text.line_count))
    return [*above, *(_row("-", line) for line in removed), *rest]


def _row(sign: str, line: bytes) -> str:
    return sign + body_of(line).decode(errors="replace")
