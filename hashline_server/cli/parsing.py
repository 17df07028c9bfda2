"""A command's words as its arguments. Not `argparse`, which alone would take a sixth of a call."""

import getopt
from types import SimpleNamespace

from hashline_server.cli.command import Argument, Command, WrongCall


def parse(command: Command, words: list[str]) -> SimpleNamespace | None:
    """Returns each argument's value under its field's name, or None if help was asked for. Raises WrongCall."""
    options = {option.name: option for option in command.options}
    long_names = [f"{name[2:]}=" if option.placeholder else name[2:] for name, option in options.items()]
    short = {option.short: option for option in command.options if option.short}
    letters = "".join(f"{name[1]}:" if option.placeholder else name[1] for name, option in short.items())
    options |= short
    try:
        given, plain_words = getopt.gnu_getopt(words, f"h{letters}", ["help", *long_names])
    except getopt.GetoptError as error:
        name = f"--{error.opt}" if len(error.opt) > 1 else f"-{error.opt}"
        if name in options:
            raise _misused(command, error.msg) from None
        raise WrongCall.unknown("option", name, options) from None
    if any(name not in options for name, _ in given):
        return None

    values = {argument.field: argument.default for argument in command.arguments}
    for name, text in given:
        option = options[name]
        value = _value(command, option, text)
        values[option.field] = [*values[option.field], value] if option.repeats else value
    for positional in command.positionals:
        if positional.repeats:
            values[positional.field], plain_words = plain_words, []
        elif plain_words:
            values[positional.field] = _value(command, positional, plain_words.pop(0))
        elif not positional.optional:
            raise _misused(command, f"{positional.placeholder} is missing")
    if plain_words:
        raise _misused(command, f"`{plain_words[0]}` is one argument too many")
    return SimpleNamespace(**values)


def help_text(command: Command) -> str:
    width = max((len(argument.label) for argument in command.arguments), default=0)
    listing = "\n".join(f"  {argument.label:{width}}  {argument.help}" for argument in command.arguments)
    parts = [_usage(command), f"{command.summary}.", listing, f"example:\n{command.example}"]
    return "\n\n".join(filter(None, parts))


def _value(command: Command, argument: Argument, text: str) -> object:
    """Returns an argument's checked and converted value, which for a flag is True."""
    if not argument.placeholder:
        return True
    try:
        if argument.choices and text not in argument.choices:
            raise ValueError(f"takes {' or '.join(argument.choices)}")
        return argument.convert(text)
    except ValueError as error:
        raise _misused(command, f"{argument.name} {error}, not `{text}`") from None


def _usage(command: Command) -> str:
    words = [f"[{each.label}]" if each.optional else each.label for each in command.positionals]
    if command.options:
        words.append("[OPTIONS]")
    return " ".join(["usage: hashline", command.name, *words])


def _misused(command: Command, fault: str) -> WrongCall:
    """Makes the error for a wrong call of a command, with its usage line."""
    return WrongCall(f"{fault}.\n{_usage(command)}\n`hashline {command.name} --help` shows an example.")
