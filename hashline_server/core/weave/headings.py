"""How a hunk changes the headings that other lines stand under. A heading is the nearest line above with less indent.

def health():      def admin():       one line was edited in place: the same heading
    check()            check()

def health():      def admin():       `check()` is under a different heading
    ping()             drop()
    check()            check()
"""

import re
from collections.abc import Callable, Iterator
from functools import cache, partial

from hashline_server.core.identity.look_alikes import has_word
from hashline_server.core.text.indentation import heading_of, indent_of
from hashline_server.core.weave.model import Aspect, Hunk, LineRun, Weave

MAX_LINES_ABOVE = 200
NO_HEADING = re.compile(rb"\s*(?:[)\]]|#|//)")  # The end of a header that has several lines, or a comment.
MARKDOWN = (".md", ".mdx", ".markdown")
MARKDOWN_SECTION, OTHER_SECTION = re.compile(rb"#+ "), re.compile(rb"\[")  # The other is as in TOML.
SECTION_DEPTH = -1
BRANCH = re.compile(rb"\s*(?:\}\s*)?(?:else|elif|elsif|except|finally|catch)\b")  # Its heading has the same indent.
BRANCHING = re.compile(rb"\s*(?:\}\s*)?(?:if|else if|elif|elsif|try|except|catch)\b")
WITH_DECORATORS = (".py", ".pyi", ".js", ".jsx", ".ts", ".tsx", ".java", ".kt", ".scala", ".swift", ".dart")

Depth = Callable[[bytes], int | None]


def under_other_headings(weave: Weave, hunk: Hunk, covered: range) -> Iterator[LineRun]:
    """Gives the runs, gone or not, that a new hunk brings under different headings. It is not yet woven in."""
    old, new = hunk.splice.old, hunk.splice.new
    section = MARKDOWN_SECTION if hunk.step.change.path.lower().endswith(MARKDOWN) else OTHER_SECTION
    # A title that is added or reworded leaves the text below it where it was. One that is moved does not.
    depth_of = partial(heading_depth, section=section if hunk.is_moved else None)
    depths = [depth for depth in map(depth_of, old + new) if depth is not None]
    if not depths or (not hunk.is_moved and _is_edited_in_place(old, new)):
        return
    outermost, position = min(depths), hunk.splice.start
    is_reheaded = cache(lambda depth: _headings(old, depth, depth_of) != _headings(new, depth, depth_of))
    for index in range(covered.start, len(weave.runs)):
        run = weave.runs[index]
        lines = run.gone.lines if run.gone else (weave.lines[at] for at in range(position, position + run.size))
        own_depths = (depth for depth in map(depth_of, lines) if depth is not None)
        first = next(own_depths, None)
        if index in covered:
            if run.gone and first is not None and _headings(old[: position - hunk.splice.start], first, depth_of):
                yield run
        elif first is not None:
            if first > outermost and is_reheaded(first):
                yield run
            if not run.gone and (first <= outermost or any(depth <= outermost for depth in own_depths)):
                return
        position += weave.sizes[index]


def bringer_of_heading(weave: Weave, hunk: Hunk, index: int) -> Hunk | None:
    """Gives the hunk that brought the heading over a new hunk's lines, unless older lines stand under it too."""
    first = next((line for line in hunk.splice.new if heading_depth(line) is not None), b"")
    is_branch = bool(BRANCH.match(first))
    own_depth = heading_depth(first) or 0
    position, oldest_between = hunk.splice.start, hunk.time
    for run in (weave.runs[at] for at in reversed(range(index if own_depth or is_branch else 0)) if weave.sizes[at]):
        bringer = run.bringer
        if not bringer or bringer.aspect is not Aspect.LINES or hunk.splice.start - position > MAX_LINES_ABOVE:
            break
        for line in reversed(weave.lines[max(position - min(run.size, MAX_LINES_ABOVE), 0) : position]):
            depth = heading_depth(line)
            if depth is not None and (
                depth < own_depth or (is_branch and depth == own_depth and BRANCHING.match(line))
            ):
                is_new = bringer.is_moved or all(
                    each is None or each > depth for each in map(heading_depth, bringer.splice.old)
                )
                return bringer if is_new and bringer.time <= oldest_between else None
        position, oldest_between = position - run.size, min(oldest_between, bringer.time)
    return None


def bringer_of_decorated(hunk: Hunk, below: LineRun) -> Hunk | None:
    """Gives the hunk that brought the definition `below` a new hunk, if that ends with a decorator."""
    bringer = below.bringer
    if not (bringer and bringer.aspect is Aspect.LINES and hunk.step.change.path.endswith(WITH_DECORATORS)):
        return None
    lines = [line for line in hunk.splice.new if heading_depth(line) is not None]
    last_statement = min(reversed(lines), key=indent_of, default=b"")
    is_new = bringer.is_moved or not any(map(has_word, bringer.splice.old))
    return bringer if is_new and last_statement.lstrip().startswith(b"@") else None


def heading_depth(line: bytes, section: re.Pattern[bytes] | None = None) -> int | None:
    """Gives a line's depth, or None if it neither heads others nor ends their block."""
    if section and section.match(line):
        return SECTION_DEPTH
    return indent_of(line) if has_word(line) and not NO_HEADING.match(line) else None


def _headings(lines: list[bytes], depth: int, depth_of: Depth) -> list[bytes]:
    """Gives the names of those of these lines that would enclose a line of this depth below them."""
    found = []
    for line in reversed(lines):
        if (own := depth_of(line)) is not None and own < depth:
            found.append(heading_of(line))
            depth = own
    return found


def _is_edited_in_place(old: list[bytes], new: list[bytes]) -> bool:
    if len(old) != 1 or (own := heading_depth(old[0])) is None:
        return False
    return [depth for depth in map(heading_depth, new) if depth is not None and depth <= own] == [own]
