"""The problems that a language server reports, and the change that they are about. Lines count from 0."""

from typing import NamedTuple

from hashline_server.core.text.text import Text


class Problem(NamedTuple):
    """One error or warning of a language server."""

    line: int
    column: int
    code: str
    message: str
    is_error: bool = True  # If not, it is a warning.
    is_syntax: bool = False


class Checked(NamedTuple):
    """A file's text, and all that one server found wrong in it."""

    text: Text
    problems: list[Problem]

    @property
    def syntax_errors(self) -> int:
        return sum(problem.is_syntax for problem in self.problems)


class ProblemInFile(NamedTuple):
    """One of the problems in `checked`, which is the file at `path`."""

    path: str
    checked: Checked
    problem: Problem

    @property
    def source_line(self) -> bytes:
        return self.checked.text.line(self.problem.line).strip()


class TextChange(NamedTuple):
    """A file's text before and after. None means that there was no file, so a rename is two changes."""

    before: Text | None
    after: Text | None
