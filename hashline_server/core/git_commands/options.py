"""Splits the arguments of one of git's subcommands into options and operands, as git does.

    -sm "Fix it" a.txt --author=Ann -- b.txt

has the options `-s`, `-m` with `Fix it` and `--author` with `Ann`, the operand `a.txt`, and the path `b.txt`.
"""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

COMMIT_VALUES = (
    *("-m", "-F", "-C", "-c", "-t", "--message", "--file", "--reuse-message", "--reedit-message", "--template"),
    *("--author", "--date", "--cleanup", "--trailer", "--fixup", "--squash", "--pathspec-from-file"),
)
COMMIT_OPTIONAL_VALUES = ("-S", "-u")


class Option(NamedTuple):
    name: str
    value: str | None = None


class Arguments(NamedTuple):
    """A subcommand's words, sorted into options, operands and paths."""

    options: list[Option]
    operands: list[str]  # Before any `--`. Each may be a revision or a path.
    paths: list[str]  # After it.

    def has(self, *names: str) -> bool:
        """Tells whether any of these options is given."""
        return any(option.name in names for option in self.options)

    def value_of(self, *names: str) -> str | None:
        """Returns the value of the last of these options that is given."""
        return next((option.value for option in reversed(self.options) if option.name in names), None)


def split(words: Sequence[str], with_values: Collection[str] = (), optional_values: Collection[str] = ()) -> Arguments:
    """Sorts words into options, operands and paths.

    An option in `with_values` may take the next word as its value. One in `optional_values` takes only the rest of its
    own word.
    """
    arguments, rest = Arguments([], [], []), iter(words)
    for word in rest:
        if word == "--":
            arguments.paths.extend(rest)
        elif word.startswith("--"):
            name, has_value, value = word.partition("=")
            following = next(rest, None) if name in with_values and not has_value else None
            arguments.options.append(Option(name, value if has_value else following))
        elif word.startswith("-") and word != "-":
            arguments.options.extend(_short_options(word, rest, with_values, optional_values))
        else:
            arguments.operands.append(word)
    return arguments


def _short_options(
    word: str, rest: Iterator[str], with_values: Collection[str], optional_values: Collection[str]
) -> Iterator[Option]:
    """Yields the options in a word such as `-sm`.

    The first that takes a value ends the word, and may use up the next one from `rest`.
    """
    for at in range(1, len(word)):
        name, tail = f"-{word[at]}", word[at + 1 :]
        if name in with_values or name in optional_values:
            yield Option(name, tail or (next(rest, None) if name in with_values else None))
            return
        yield Option(name)
