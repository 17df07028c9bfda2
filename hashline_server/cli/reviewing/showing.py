"""Prints hunks: each one's code, under its agent's title."""

from __future__ import annotations

import os

from hashline_server.cli import terminal
from hashline_server.cli.terminal import BOLD, CYAN, GREEN, RED, YELLOW

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from hashline_server.cli.terminal import Line
    from hashline_server.protocol.results import Hunk, ReviewDetails

NOTHING_LEFT = "Nothing is left to review."
THERE_ARE_MORE = "There are more changes than can be listed at once. To see them, give a path."
COLOURS = {"+": GREEN, "-": RED, "\\": YELLOW}


def show_all(review: ReviewDetails) -> None:
    """Prints every hunk of a review, grouped under its agent's heading."""
    lines: list[Line] = []
    last_heading = None
    for hunk in by_agent(review["hunks"]):
        if heading(hunk) != last_heading:
            lines += [("", None), last_heading := heading(hunk)]
        lines += [("", None), *lines_of(hunk, f"  {hunk['id']}")]
    terminal.show_lines(lines[1:] or [(NOTHING_LEFT, None)])
    for note in review["notes"]:
        terminal.note(note)
    if review["truncated"]:
        terminal.note(THERE_ARE_MORE)


def by_agent(hunks: list[Hunk]) -> list[Hunk]:
    """Orders the hunks by agent, from the one that began first. A subagent's follow its parent's."""
    began = list(dict.fromkeys(_parent_of(hunk) for hunk in sorted(hunks, key=lambda hunk: hunk["time"])))
    return sorted(hunks, key=lambda hunk: (began.index(_parent_of(hunk)), hunk["session"]))


def heading(hunk: Hunk) -> Line:
    """Returns the line that names a hunk's agent, or the agents that may have made it."""
    if not hunk["session"]:
        return f"{' or '.join(hunk['candidates'])}, whose commands ran at once", BOLD
    return f"{hunk['title']}  ({hunk['session']})" if hunk.get("title") else hunk["session"], BOLD


def lines_of(hunk: Hunk, suffix: str = "") -> Iterator[Line]:
    """Yields a hunk's coloured lines: its place and counts, any warnings, and its code."""
    place = os.path.relpath(hunk["path"]) + "".join(f":{run['first']}" for run in hunk["ranges"][:1])
    turns = f" in turn {', '.join(map(str, hunk['turns']))}" if hunk["turns"] else ""
    means = " by a shell command" if hunk["kind"] == "shell" else ""
    yield f"{place}  {hunk['action']}{means}{turns}  +{hunk['added']} -{hunk['removed']}{suffix}", CYAN
    if not hunk["session"]:
        yield f"To say whose it is: hashline assign {hunk['entries'][-1]} NAME", YELLOW
    if hunk["isBlocked"]:
        yield "Later work rests on this, so it cannot be undone alone.", YELLOW
    yield from ((row, COLOURS.get(row[:1])) for row in hunk.get("code", []))


def _parent_of(hunk: Hunk) -> str:
    return hunk["session"].partition("/")[0]
