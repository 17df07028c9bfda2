"""A batch or a patch as a whole, and what an edit's result warns of."""

from hashline_server.core.messages.words import (
    NO_READ,
    RETRY,
    UNCERTAIN,
    Caution,
    counted,
    lines_named,
    listed,
)
from hashline_server.protocol.codes import Code
from hashline_server.protocol.limits import MAX_BUILT_BYTES, MAX_BUILT_LINES, MAX_MATCHES
from hashline_server.protocol.refusal import Refusal

EXPECTED_HEADER = "expected a section header, [path#TAG], as a read with format: numbered gives it"
EXPECTED_HUNK = (
    "expected a hunk: PUT N:, PUT N.=M:, PUT N*:, PUT <N:, PUT >N:, PUT >N*: or PUT >$: with + rows below "
    "(or with @name for the colon), CUT N, CUT N.=M or CUT N* (each with an optional @name), REM, or MV DEST"
)
EXPECTED_ROW = (
    "every row of a body starts with +, a blank one too. Send only the new lines: the range names the old ones"
)
EXPECTED_COLON = "a PUT over lines needs a colon and + rows, or a register's @name"
STRAY_ROW = "a + row must follow a PUT that ends with a colon"
EMPTY_BODY = "this PUT has no + rows. To delete lines, use CUT"
EMPTY_SECTION = "this section has no hunks"
SECOND_SECTION = "this file already has a section. Put all its hunks under one header"


def invalid_patch(number: int, expectation: str) -> Refusal:
    return Refusal(Code.E_INVALID_PATCH, f"Patch line {number}: {expectation}.")


def two_sections(name: str) -> Refusal:
    return Refusal(Code.E_INVALID_PATCH, f"{name}: {SECOND_SECTION}.")


def unknown_register(register: str) -> Refusal:
    what = f"The register {register}" if register.startswith("@") else "This patch's unnamed register"
    return Refusal(
        Code.E_INVALID_PATCH, f"{what} is empty. CUT lines into it first, or end the PUT with a colon and + rows."
    )


def ambiguous_paste() -> Refusal:
    return Refusal(
        Code.E_INVALID_PATCH, "Several unnamed CUTs come before this paste. Name the one you mean: CUT N @name."
    )


def overlap(rival: str) -> Refusal:
    return Refusal(
        Code.E_OVERLAP, f"It overlaps {rival}. Every address means the text before the call: make them one edit."
    )


def file_and_folder(rival: str) -> Refusal:
    return Refusal(Code.E_OVERLAP, f"With {rival}, one name would be both a file and a folder. Give one another name.")


def same_file_twice(names: list[str]) -> Refusal:
    return Refusal(Code.E_OVERLAP, f"{listed(names)} are one file under several names. Use one of them.")


def failed_edits(failures: list[tuple[str, Refusal]], op_keys: dict[str, list[str]] | None = None) -> Refusal:
    """One refusal for all, with the first one's code. Edits that failed alike share a line."""
    code = failures[0][1].code
    origins: dict[tuple[Code, str], dict[str, None]] = {}
    for origin, refusal in failures:
        origins.setdefault((refusal.code, refusal.message), {})[origin] = None
    lines = []
    for (own_code, message), named in origins.items():
        label = ", ".join(named) if own_code == code else f"{', '.join(named)} ({own_code})"
        lines.append(f"{label}: {message}" if label else message)
    if len(lines) > 1:
        everyone = dict.fromkeys(origin for origin, _ in failures)
        summary = f"{counted(len(everyone), 'edit')} failed: {', '.join(everyone)}."
        if any(RETRY in line for line in lines):
            is_guess = any(UNCERTAIN in line for line in lines)
            summary += f" {RETRY.removesuffix(NO_READ) if is_guess else RETRY}"
        lines = [summary, *(line.replace(f" {RETRY}", "") for line in lines)]
    excerpts = [excerpt for _, refusal in failures for excerpt in refusal.excerpts]
    return Refusal(code, "\n".join(lines), *excerpts, op_keys=op_keys)


def builds_too_much() -> Refusal:
    limits = f"{MAX_BUILT_BYTES // 2**20} MB, {MAX_BUILT_LINES:,} lines or {MAX_MATCHES:,} matches"
    return Refusal(Code.E_FILE_TOO_LARGE, f"This batch would go over the limit of {limits}. Do less in one call.")


def would_empty(name: str) -> Refusal:
    return Refusal(
        Code.E_WOULD_EMPTY, f"This would leave {name} empty. If you mean that, write it empty, or delete it."
    )


def exists(name: str) -> Refusal:
    return Refusal(Code.E_EXISTS, f"{name} already exists. Choose another path, or edit that file.")


def noop(names: list[str]) -> str:
    return (
        f"No change: {listed(names)} already {'have' if names[1:] else 'has'} this text. Do not send this edit again."
    )


def noop_loop(names: list[str], count: int) -> Refusal:
    message = f"Stop: you have sent this edit {count} times, and {listed(names)} already had this text each time."
    return Refusal(Code.E_NOOP_LOOP, f"{message} If something is still wrong, its cause is elsewhere.")


def changed_elsewhere(name: str, places: list[range], authors: list[str]) -> Caution:
    where = f" (near {listed(list(dict.fromkeys(map(lines_named, places))))})" if places else ""
    return Caution(
        Code.W_CHANGED_OUTSIDE, f"Since you read it, {_changed(name, authors)}{where}. That change was kept."
    )


def lines_lost(authors_by_name: dict[str, list[str]]) -> Caution:
    changes = [_changed(name, authors) for name, authors in authors_by_name.items()]
    return Caution(Code.W_CHANGED_OUTSIDE, f"Lines that you had seen are gone: {listed(changes)}.")


def _changed(name: str, authors: list[str]) -> str:
    return f"{name} was changed by {', and by '.join(authors[:3]) or 'someone else'}"


def syntax_broken(name: str, lines: range, problem: str, count: int) -> Caution:
    more = f", and {count - 1} more" if count > 1 else ""
    return Caution(
        Code.W_SYNTAX, f"This edit brings a syntax error into {name}, at {lines_named(lines)}: {problem}{more}."
    )


def renamed_definitions(renamings: list[str]) -> str:
    return f"This renames {counted(len(renamings), 'definition')}: {listed(renamings)}."


def renamings_unchecked(count: int) -> str:
    return f"{counted(count, 'file')} could not be checked for renamed definitions."


def moved_into(name: str, function: str) -> str:
    return f"The moved lines are now inside the function {function} in {name}."
