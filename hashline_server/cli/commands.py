"""Arguments in, one command run, exit code out."""

import os
import sys
from types import SimpleNamespace

from hashline_server.cli import terminal
from hashline_server.cli.agent_commands import AGENT_COMMANDS
from hashline_server.cli.bridge_commands import BRIDGE_COMMANDS
from hashline_server.cli.command import DONE, NO_DAEMON, REFUSED, WRONG_CALL, Argument, Command, WrongCall
from hashline_server.cli.daemon_commands import DAEMON_COMMANDS
from hashline_server.cli.file_commands import FILE_COMMANDS
from hashline_server.cli.parsing import help_text, parse
from hashline_server.client.wire import DaemonUnavailable
from hashline_server.protocol.refusal import Refusal
from hashline_server.protocol.version import VERSION

# What a shell reports for a command that these signals ended.
INTERRUPTED, PIPE_CLOSED = 130, 141


def run(words: list[str]) -> int:
    """Runs the command that the words name, and returns its exit code. Each expected failure becomes a message."""
    try:
        return _run(words)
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
    """Answers a request for help or the version, or else parses the command's arguments and runs it."""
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
            raise WrongCall("The command comes first, then its options. `hashline --help` lists the commands.")
        case [name, *_] if name not in COMMANDS:
            raise WrongCall.unknown("command", name, COMMANDS)
    command = COMMANDS[words[0]]
    if args := parse(command, words[1:]):
        return command.run(args)
    terminal.show(help_text(command))
    return DONE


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


def _completion(args: SimpleNamespace) -> int:
    from hashline_server.cli.completion import script

    terminal.show(script(args.shell, COMMANDS.values()))
    return DONE


COMPLETION = Command(
    "completion",
    "Print a shell's completion script",
    Argument("shell", "bash, zsh or fish", "SHELL", choices=("bash", "zsh", "fish")),
    example='eval "$(hashline completion bash)"',
    run=_completion,
)
COMMANDS = {
    command.name: command
    for command in (*FILE_COMMANDS, *AGENT_COMMANDS, *BRIDGE_COMMANDS, *DAEMON_COMMANDS, COMPLETION)
}
