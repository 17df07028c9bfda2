"""What language servers have found, and what they could not look at."""

from collections import Counter
from collections.abc import Mapping, Sequence

from hashline_server.core.messages.words import Caution, counted, listed, quoted
from hashline_server.protocol.codes import Code
from hashline_server.protocol.refusal import Refusal

NEEDS_CONSENT = "runs only once the user has run `hashline servers allow` in this repository"
CHECK_FAILED = "Not checked: names and types, as hashline failed. Its log says where."
RENAME_BY_TEXT = "To rename by text, search for the word, then substitute with glob, word and all."


def new_problems(count: int) -> Caution:
    return Caution(Code.W_NEW_PROBLEMS, f"Your changes brought in {counted(count, 'problem')}:")


def problem_said(server: str, code: str, message: str) -> str:
    return f"{message} ({f'{server} {code}'.strip()})"


def problems_at(name: str, line: int, problems: Sequence[str], most: int) -> str:
    more = f"; and {len(problems) - most} more" if problems[most:] else ""
    return f"{name}:{line + 1} {'; '.join(problems[:most])}{more}"


def more_problems(names: Sequence[str]) -> str:
    """`names` has a file's name for each problem."""
    return f"{len(names):,} more, which `diagnostics` shows: {_by_file(Counter(names))}"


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


def no_server(why: str, by_text: str) -> Refusal:
    return Refusal(Code.E_NO_SERVER, f"That needs a language server's whole answer, and {why}. {by_text}")


def uses_by_text(word: str) -> str:
    return f"Search for the word instead, with the item `=~ \\b{word}\\b`."


def several_definitions(name: str, places: Sequence[str]) -> Refusal:
    return Refusal(
        Code.E_NO_MATCH, f"{quoted(name)} names several definitions. Ask for the uses of one: {listed(places)}."
    )


def uses_found(item: str, lines: int, files: int, unshown: int) -> str:
    beyond = f", and {unshown:,} more in files that cannot be shown" if unshown else ""
    return f"{item}: {counted(lines, 'line')} in {counted(files, 'file')}, with the definition{beyond}."


def uses_not_shown(lines: Mapping[str, int]) -> str:
    return f"[Not shown, for lack of room or as the file has just changed: {_by_file(lines)}.]"


def not_one_symbol(old: str, count: int) -> Refusal:
    if count:
        step = "Cite a line in which it means only one."
        return Refusal(Code.E_NO_MATCH, f"{quoted(old)} means {count} different things in that line. {step}")
    return Refusal(
        Code.E_NO_MATCH,
        f"The server cannot rename {quoted(old)} there. Cite its definition, if that is yours. {RENAME_BY_TEXT}",
    )


def rename_out_of_reach() -> Refusal:
    cause = (
        "It is also used in a file that is protected, too large or outside the roots, so the rename would be half done."
    )
    return Refusal(Code.E_ACCESS, f"{cause} Ask the user to rename it.")


def rename_in_a_dependency(name: str) -> Refusal:
    return Refusal(Code.E_ACCESS, f"That would also rename it in {name}, which is an installed package. Keep the name.")


def changed_under_rename(name: str) -> Refusal:
    return Refusal(Code.E_RANGE_STALE, f"{name} changed while the server was looking for the uses. Send it again.")


def rename_declined(server: str, old: str, new: str, reason: str) -> Refusal:
    return Refusal(Code.E_NO_MATCH, f"{server} will not rename {quoted(old)} to {quoted(new)}: {reason.rstrip('.')}.")


def not_taken_for_uses(word: str, lines: Mapping[str, int]) -> str:
    return f"Left out, as the server did not take these lines with {quoted(word)} for uses: {_by_file(lines)}."


def not_shown_to_server(word: str, lines: Mapping[str, int]) -> str:
    return f"Left out, as these files with {quoted(word)} are ignored or too large, yet may use it: {_by_file(lines)}."


def protected_not_searched(count: int) -> str:
    return f"Not searched for the word: {counted(count, 'protected file')}."


def _by_file(counts: Mapping[str, int]) -> str:
    return listed([f"{name} ({count})" for name, count in counts.items()])
