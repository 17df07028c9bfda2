"""The commands for a person who has agents at work: list them, review their work, and commit it."""

from __future__ import annotations

from hashline_server.cli.command import ROOT, Argument, Command, WrongCall
from hashline_server.cli.shell_session import shell_session
from hashline_server.client.connection import Client
from hashline_server.protocol import methods

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import SimpleNamespace

BY = Argument("--by", methods.BY, "NAME", repeats=True)


def _commit(args: SimpleNamespace) -> int:
    from hashline_server.cli.committing.commit import commit

    if not args.by:
        raise WrongCall("commit takes --by with an agent from `hashline agents`.")
    messages = [f"--message={message}" for message in args.message]
    with Client(session=shell_session(), extra_roots=args.root) as client:
        return commit(client, args.by, [*messages, *args.options])


AGENT_COMMANDS = [
    Command(
        "commit",
        "Commit one agent's work and nothing else, with your own identity and git hooks",
        Argument(
            "options", "after `--`, options of `git commit`, such as -s or -S", "OPTION", optional=True, repeats=True
        ),
        BY,
        Argument(
            "--message", "the commit's message; without it, git opens your editor", "TEXT", short="-m", repeats=True
        ),
        ROOT,
        example="hashline commit --by 3f2a -m 'Round the tax' -- --signoff",
        run=_commit,
    ),
]
