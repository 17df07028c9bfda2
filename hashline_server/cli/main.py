"""Arguments in, one command run, exit code out."""

from __future__ import annotations

import argparse
import gc
import os
import sys

from hashline_server.cli import terminal
from hashline_server.cli.bridge_commands import BRIDGE_COMMANDS
from hashline_server.cli.command import DONE, NO_DAEMON, REFUSED, WRONG_CALL, Argument, Command, WrongCall
from hashline_server.cli.daemon_commands import DAEMON_COMMANDS
from hashline_server.cli.file_commands import FILE_COMMANDS
from hashline_server.client.wire import DaemonUnavailable
from hashline_server.core.refusal import Refusal
from hashline_server.core.version import VERSION

# What a shell reports for a command that these signals ended.
INTERRUPTED, PIPE_CLOSED = 130, 141
HELP_WIDTH = 100


def main() -> int:
    if sys.getfilesystemencoding() != "utf-8":
        # Paths and patterns are UTF-8 on the wire, whatever the locale says.
        os.execv(sys.executable, [sys.executable, "-P", "-X", "utf8", "-m", "hashline_server", *sys.argv[1:]])
    gc.freeze()  # Spares the exit a walk through all that was imported.
    try:
        return _run(sys.argv[1:])
    except WrongCall as error:
        terminal.note(str(error))
        return WRONG_CALL
    except Refusal as refusal:
        terminal.show(refusal.message)
        return REFUSED
    except DaemonUnavailable as error:
        terminal.note(str(error))
        return NO_DAEMON
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        # Python flushes stdout once more as it exits, and would complain again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return PIPE_CLOSED
    except OSError as error:
        terminal.note(f"Cannot use stdin, stdout or the working folder: {error}")
        return WRONG_CALL


def _run(words: list[str]) -> int:
    match words:
        case [] | ["help" | "--help" | "-h"]:
            terminal.show(_overview())
            return DONE if words else WRONG_CALL
        case ["--version"]:
            terminal.show(f"hashline {VERSION}")
            return DONE
        case ["help", name]:
            return _run([name, "--help"])
        case [name, *_] if name.startswith("-"):
            raise WrongCall(
                "The command comes first, then its options. `hashline --help` lists the commands."
            )
        case [name, *_] if name not in COMMANDS:
            raise WrongCall.unknown("command", name, COMMANDS)
    command = COMMANDS[words[0]]
    return command.run(_parse(command, words[1:]))


def _parse(command: Command, words: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog=f"hashline {command.name}",
        description=f"{command.summary}.",
        epilog=f"example:\n{command.example}",
        allow_abbrev=False,
        # Without a width, argparse imports `shutil` to find one, on every call.
        formatter_class=lambda prog: argparse.RawDescriptionHelpFormatter(prog, width=HELP_WIDTH),
    )
    for argument in command.arguments:
        parser.add_argument(argument.name, help=argument.help, **argument.options)
    args, left_over = parser.parse_known_args(words)
    if not left_over:
        return args
    if left_over[0].startswith("--") and left_over[0] != "--":
        options = [argument.name for argument in command.arguments if argument.is_option]
        raise WrongCall.unknown("option", left_over[0], options)
    # Slower, but it finds an optional PATH that comes after an option.
    return parser.parse_intermixed_args(words)


def _overview() -> str:
    listing = "\n".join(f"  {command.name:12} {command.summary}" for command in COMMANDS.values())
    return f"""usage: hashline COMMAND [ARGUMENTS]

File edits that land on the lines their author saw, or not at all.

{listing}

example:
hashline read cart.py                              # each row is aB3│text; aB3 is its anchor
echo 'RATE = 0.2' | hashline replace cart.py aB3 aB3
hashline undo cart.py

`hashline COMMAND --help` says more. Exit codes: 0 done, 1 refused, 2 wrong call, 3 no daemon."""


def _completion(args: argparse.Namespace) -> int:
    from hashline_server.cli.completion import script

    terminal.show(script(args.shell, COMMANDS.values()))
    return DONE


COMPLETION = Command(
    "completion",
    "Print a shell's completion script",
    Argument("shell", "the shell", choices=("bash", "zsh", "fish")),
    example='eval "$(hashline completion bash)"',
    run=_completion,
)
COMMANDS = {
    command.name: command for command in (*FILE_COMMANDS, *BRIDGE_COMMANDS, *DAEMON_COMMANDS, COMPLETION)
}
