"""Which problems are new: those after a change that are not one of those before it.

    before                          after
    3  return totl    F821 `totl`   4  return totl    F821 `totl`   the same line, moved down
                                    9  print(totl)    F821 `totl`   new, though its message is not

Problems are paired one to one, first by the surest key and then by weaker ones.
"""

import re
from collections.abc import Callable, Hashable, Mapping
from functools import cache

from hashline_server.core.identity.diff import Gap, gaps_between
from hashline_server.core.problems.problem import Checked, ProblemInFile
from hashline_server.core.text.text import Text

# As in "Redefinition of `f` from line 3", which stays the same problem when that line moves.
LINE_NUMBER = re.compile(r"(?<=\bline )\d+|(?<=\w):\d+(?::\d+)?")

Files = Mapping[str, Checked]
# What two problems must share to be paired. It is given a problem, and the line at which that stands after the change.
PairingKey = Callable[[ProblemInFile, int | None], Hashable]
PAIRING_KEYS: tuple[PairingKey, ...] = (
    lambda found, line: (found.path, line, _wording(found)),
    # Its line was moved, maybe to another file, or indented.
    lambda found, _: (found.source_line, _wording(found)),
    # Its line is untouched, and its message names something that was renamed.
    lambda found, line: (found.path, line, found.problem.column, found.problem.code),
    # Its line was rewritten, and has the same fault as before.
    lambda found, _: (found.path, _wording(found)),
)


def new_problems(before: Files, after: Files) -> list[ProblemInFile]:
    """Returns the problems of `after` that `before` did not have.

    A syntax error hides other problems. So where one was mended, only those on lines that were written count.
    """
    new = _paired(before, after)[1]
    if any(checked.syntax_errors < before[path].syntax_errors for path, checked in after.items() if path in before):
        gaps = _gaps_by_path(before, after)
        return [each for each in new if each.path not in before or _is_in(gaps(each.path), each.problem.line)]
    return new


def still_standing(found: list[ProblemInFile], now: Files) -> list[ProblemInFile]:
    """Returns those of the problems that are still there, as they are now."""
    by_check: dict[int, list[ProblemInFile]] = {}
    for each in found:
        by_check.setdefault(id(each.checked), []).append(each)
    standing = []
    for group in by_check.values():
        path, wanted = group[0].path, {each.problem for each in group}
        if path in now:
            pairs = _paired({path: group[0].checked}, {path: now[path]})[0]
            standing += [later for earlier, later in pairs if earlier.problem in wanted]
    return standing


def line_now(found: ProblemInFile, text: Text) -> int | None:
    """Returns where a problem's line stands in a later text, or None if that line has changed."""
    return _followed(gaps_between(found.checked.text, text), found.problem.line)


def _paired(before: Files, after: Files) -> tuple[list[tuple[ProblemInFile, ProblemInFile]], list[ProblemInFile]]:
    """Returns each old problem that remains with what it has become, and the problems that are new."""
    gaps = _gaps_by_path(before, after)
    old = [
        (each, _followed(gaps(each.path), each.problem.line) if each.path in after else None) for each in _all(before)
    ]
    new, pairs = _all(after), []
    for key_of in PAIRING_KEYS:
        waiting: dict[Hashable, list[tuple[ProblemInFile, int | None]]] = {}
        for earlier in reversed(old):
            waiting.setdefault(key_of(*earlier), []).append(earlier)
        unpaired = []
        for later in new:
            if alike := waiting.get(key_of(later, later.problem.line)):
                pairs.append((alike.pop()[0], later))
            else:
                unpaired.append(later)
        old, new = [earlier for alike in waiting.values() for earlier in reversed(alike)], unpaired
    return pairs, new


def _all(files: Files) -> list[ProblemInFile]:
    return [ProblemInFile(path, checked, problem) for path, checked in files.items() for problem in checked.problems]


def _wording(found: ProblemInFile) -> tuple[str, str]:
    """Returns a problem's code and message, without the line numbers that the message quotes."""
    return found.problem.code, LINE_NUMBER.sub("", found.problem.message)


def _gaps_by_path(before: Files, after: Files) -> Callable[[str], list[Gap]]:
    """Returns a function that gives a file's diff, and works each out only once."""
    return cache(lambda path: gaps_between(before[path].text, after[path].text))


def _is_in(gaps: list[Gap], line: int) -> bool:
    return any(line in gap.new for gap in gaps)


def _followed(gaps: list[Gap], line: int) -> int | None:
    """Returns where a line stands after these changes, or None if they have changed it."""
    growth = 0
    for gap in gaps:
        if line < gap.old.stop:
            return None if line in gap.old else line + growth
        growth = gap.new.stop - gap.old.stop
    return line + growth
