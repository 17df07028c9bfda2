"""A search cannot be made."""

from hashline_server.core.messages.words import VERBATIM, counted, lines_named, listed, quoted
from hashline_server.protocol.codes import Code
from hashline_server.protocol.refusal import Refusal


def no_ripgrep() -> Refusal:
    message = "This call looks through files with ripgrep, and there is no `rg` on this client's PATH."
    return Refusal(Code.E_NOT_FOUND, f"{message} Install it: `sudo apt install ripgrep` or `brew install ripgrep`.")


def bad_search(reason: str) -> Refusal:
    steps = "For plain text, add literal: true. A match over several lines needs multiline: true."
    return Refusal(Code.E_BAD_SHAPE, f"ripgrep refused the pattern. {steps}\n{reason}")


def search_too_slow(seconds: int) -> Refusal:
    return Refusal(
        Code.E_IO, f"The search took over {seconds} seconds, and was stopped. Narrow it with `path` or `glob`."
    )


def bad_pattern(reason: str) -> Refusal:
    message = f"`old` is not a valid pattern ({reason}). There are no lookarounds or back-references."
    return Refusal(Code.E_BAD_SHAPE, f"{message} For plain text, leave out `regex`.")


def no_such_group(reference: str) -> Refusal:
    return Refusal(
        Code.E_BAD_SHAPE, f"`new` has {reference}, and `old` has no such group. For a dollar sign, write $$."
    )


def group_in_other_spelling(spelling: str) -> Refusal:
    message = (
        f"`new` has {spelling}, which would be written as it stands. A group is $1 or ${{name}}, and the match is $0."
    )
    return Refusal(Code.E_BAD_SHAPE, f"{message} {VERBATIM}")


def bad_glob(glob: str) -> Refusal:
    return Refusal(
        Code.E_BAD_SHAPE, f"The glob {quoted(glob)} opens a bracket that it does not close, or has too many forms."
    )


def empty_glob(glob: str) -> Refusal:
    return Refusal(Code.E_NOT_FOUND, f"The glob {quoted(glob)} matches no file, ignored and protected ones aside.")


def wide_glob(glob: str, most: int) -> Refusal:
    return Refusal(Code.E_BAD_SHAPE, f"With the glob {quoted(glob)}, this would change over {most:,} files. Narrow it.")


def no_definition(name: str, where: str, near: list[str], notes: list[str]) -> Refusal:
    step = f"Did you mean {' or '.join(near)}?" if near else "Search for it."
    if notes:
        return Refusal(Code.E_NOT_FOUND, " ".join([f"No definition of {quoted(name)} was found in {where}.", *notes]))
    return Refusal(Code.E_NOT_FOUND, f"There is no definition or heading {quoted(name)} in {where}. {step}")


def may_define_too(name: str, places: list[str]) -> str:
    return f"[These lines may define {quoted(name)}, but could not be parsed as that: {listed(places)}.]"


def not_parsed(name: str, files: list[str]) -> str:
    return f"[These files have the word {quoted(name)}, but could not be parsed: {listed(files)}.]"


def not_looked_into(name: str, count: int) -> str:
    return f"[{counted(count, 'more file')} may define {quoted(name)}. Give a folder or a glob before the #.]"


def may_end_elsewhere(definition: str, file: str) -> str:
    return f"[{definition} in {file} has a syntax error, so it may really end elsewhere.]"


def has_conflicts(file: str, conflicts: list[range]) -> str:
    return f"[{file} has the markers of a merge conflict at {listed(list(map(lines_named, conflicts)))}.]"


def imports_follow(used_only_here: list[str]) -> str:
    alone = f". Nothing else in the file uses {listed(used_only_here)}" if used_only_here else ""
    return f"[It uses these imports{alone}.]"


def no_matches(item: str, glob: str | None, left_out: list[str]) -> str:
    """`item` is the one of a read's items that asked, if any."""
    text = f"No matches for {quoted(item)}" if item else "No matches"
    text += f": the glob {quoted(glob)} matches no file." if glob else "."
    return f"{text} Left out as ignored or protected: {listed(left_out)}." if left_out else text


def out_of_reach(names: list[str]) -> str:
    return f"[Left out, as no call can open them: {listed(names)}. A file's name must be UTF-8.]"


def glob_passed_over(names: list[str]) -> str:
    return f"[These may match too, but the glob left them out as protected: {listed(names)}.]"
