"""What language servers have found, and what they could not look at."""

from collections import Counter
from collections.abc import Sequence

from hashline_server.core.messages.words import Caution, counted, listed
from hashline_server.protocol.codes import Code

NEEDS_CONSENT = "runs only once the user has run `hashline servers allow` in this repository"


def new_problems(count: int) -> Caution:
    return Caution(Code.W_NEW_PROBLEMS, f"Your changes brought in {counted(count, 'problem')}:")


def problem_said(server: str, code: str, message: str) -> str:
    return f"{message} ({f'{server} {code}'.strip()})"


def problems_at(name: str, line: int, problems: Sequence[str]) -> str:
    return f"{name}:{line + 1} {'; '.join(problems)}"


def more_problems(names: Sequence[str]) -> str:
    """`names` has a file's name for each problem."""
    files = [f"{name} ({count})" for name, count in Counter(names).items()]
    return f"{len(names):,} more, which `diagnostics` shows: {listed(files)}"


def not_checked(server: str, checks: str, why: str) -> str:
    return f"Not checked: {checks}, as {server} {why}."


def not_allowed(server: str, checks: str) -> str:
    return not_checked(server, checks, NEEDS_CONSENT)


def not_yet_checked(server: str, checks: str) -> str:
    return f"Not checked yet: {checks}. What {server} finds will come with a later result."


def users_not_checked(server: str, count: int) -> str:
    return f"Not checked by {server}: {counted(count, 'more file')} with a name that you changed."


def changes_not_checked(count: int) -> str:
    return f"Not checked for names and types: {counted(count, 'changed file')}, too large or too many."
