"""Writes the warning `W_NEW_PROBLEMS`: a few problems with their rows, and a count of the rest."""

from collections import Counter
from typing import NamedTuple

from hashline_server.core import messages
from hashline_server.core.planning.file import File
from hashline_server.core.problems.newness import line_now
from hashline_server.core.problems.problem import ProblemInFile
from hashline_server.core.problems.quoting import fit_to_show
from hashline_server.core.render.page import Page, printable
from hashline_server.protocol.results import WarningDetails
from hashline_server.workspace.replies.opening import opened
from hashline_server.workspace.servers.checker import Checker
from hashline_server.workspace.state import Caller

MAX_ROWS = 5
MAX_SAID_OF_A_ROW = 2
MAX_ROW_BYTES = 400
COUNT_BYTES = 420  # Kept for the count of those that are not shown.


class Told(NamedTuple):
    """A problem that is to be reported, with the checker that found it."""

    checker: Checker
    found: ProblemInFile


async def show(caller: Caller, page: Page, told: list[Told]) -> tuple[list[WarningDetails], list[Told]]:
    """Writes the warning on the page.

    Returns its details, and the problems that must wait as their line has changed.
    """
    by_line = _by_line(told)
    shown = sorted(list(by_line)[:MAX_ROWS])
    async with opened(caller, [path for path, _ in shown], page.numbered) as files:
        lines_now = {place: _line_now(by_line[place][0].found, files[place[0]]) for place in shown}
        moved_on = [each for place in shown if lines_now[place] is None for each in by_line.pop(place)]
        if all(line is None for line in lines_now.values()):
            return [], told
        caution = messages.new_problems(len(told) - len(moved_on))
        page.say(f"[{caution.code}] {caution.message}")
        sentences = [caution.message]
        with page.within(page.room - COUNT_BYTES):
            for place, line in lines_now.items():
                if line is not None and (sentence := _show_row(page, files[place[0]], line, by_line[place])):
                    sentences.append(sentence)
                    del by_line[place]
    if by_line:
        names = [printable(caller.roots.name_of(path)) for (path, _), own in sorted(by_line.items()) for _ in own]
        sentences.append(messages.more_problems(names))
        page.say(sentences[-1])
    return [caution._replace(message="\n".join(sentences)).details()], moved_on


def _by_line(told: list[Told]) -> dict[tuple[str, int], list[Told]]:
    """Groups the problems by file and line, in the order in which to show them.

    Errors come before warnings, and each file's first line before any second, which often follows from the first.
    """
    by_line: dict[tuple[str, int], list[Told]] = {}
    for each in sorted(told, key=lambda each: (each.found.problem.line, each.found.problem.column)):
        by_line.setdefault((each.found.path, each.found.problem.line), []).append(each)
    ranks, counts = {}, Counter[tuple[bool, str]]()
    for (path, line), own in by_line.items():
        is_mild = not any(each.found.problem.is_error for each in own)
        counts[is_mild, path] += 1
        ranks[path, line] = is_mild, counts[is_mild, path]
    return {place: by_line[place] for place in sorted(by_line, key=ranks.__getitem__)}


def _line_now(found: ProblemInFile, file: File) -> int | None:
    return line_now(found, file.document.text) if file.has_rows else None


def _show_row(page: Page, file: File, line: int, told: list[Told]) -> str | None:
    """Writes a line's problems and its row. Returns the sentence that it wrote, or None if there is no room."""
    text = file.document.text
    said = [
        messages.problem_said(checker.runner.kind.name, found.problem.code, fit_to_show(found.problem.message, text))
        for checker, found in told
    ]
    sentence = messages.problems_at(printable(file.name), line, list(dict.fromkeys(said)), MAX_SAID_OF_A_ROW)
    if len(sentence.encode()) >= page.room:
        return None
    page.say(sentence)
    if len(text.line(line)) <= MAX_ROW_BYTES and page.heading(file):
        page.rows(file.document, range(line, line + 1))
    return sentence
