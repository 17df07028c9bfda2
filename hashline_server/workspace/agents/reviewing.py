"""What a terminal needs of the review: each hunk's code and its agent's title, and keeping many hunks at once."""

from collections.abc import Iterator
from itertools import groupby

from hashline_server.core.text.text import Text, body_of
from hashline_server.protocol import methods, results
from hashline_server.protocol.methods import Result
from hashline_server.workspace.history import review as hunks
from hashline_server.workspace.replies.opening import opened
from hashline_server.workspace.state import Caller

CONTEXT_LINES = 3


async def review(caller: Caller, params: methods.Review) -> Result[results.ReviewDetails]:
    result = await hunks.review(caller, params)
    for path, of_file in groupby(result.details["hunks"] if params.code else [], key=lambda hunk: hunk["path"]):
        async with opened(caller, [path]) as files:
            text = files[path].document.text if files[path].has_rows else Text(b"")
        for hunk in of_file:
            hunk["title"] = caller.workspace.store.agents.title_of(hunk["session"])
            hunk["code"] = list(_code_of(hunk, text))
    return result


async def keep(caller: Caller, params: methods.Keep) -> Result[results.Details]:
    if params.hunks is not None:
        return await hunks.keep(caller, params)
    left = (await hunks.review(caller, methods.Review(params.path, params.by))).details
    result = await hunks.keep(caller, methods.Keep([hunk["id"] for hunk in left["hunks"]]))
    return Result(result.text + " There are more, so run this again." * left["truncated"], result.details)


def _code_of(hunk: results.Hunk, text: Text) -> Iterator[str]:
    """Gives the hunk as the rows of a unified diff."""
    ranges = [range(run["first"] - 1, run["last"]) for run in hunk["ranges"]]
    start, stop = (ranges[0].start, ranges[-1].stop) if ranges else (0, 0)
    written = {line for run in ranges for line in run}

    def rows(first: int, last: int) -> Iterator[str]:
        for index, line in enumerate(text.lines(first, last) if text.data and ranges else [], first):
            yield ("+" if index in written else " ") + body_of(line).decode(errors="replace")

    yield from rows(max(start - CONTEXT_LINES, 0), start)
    yield from (f"-{line}" for line in hunk["removedLines"])
    if unlisted := hunk["removed"] - len(hunk["removedLines"]):
        yield f"\\ and {unlisted:,} more removed"
    yield from rows(start, min(stop + CONTEXT_LINES, text.line_count))
