"""The commands for a person who has agents at work: to review their work, and to commit it."""

from __future__ import annotations

from hashline_server.cli.command import DONE, JSON, MAX_OUTPUT_BYTES, ROOT, Argument, Command, WrongCall
from hashline_server.cli.file_commands import SESSION, call_and_print, client_for, session_for
from hashline_server.protocol import methods

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import SimpleNamespace

BY = Argument("--by", methods.BY, "NAME", repeats=True)


def _review(args: SimpleNamespace) -> int:
    """Runs `hashline review`: prints the raw result, walks through the hunks with `-p`, or else lists them all."""
    from hashline_server.cli.reviewing.showing import show_all

    (session, _), by = session_for(args), args.by or None
    if args.json or args.max_output_bytes:
        return call_and_print(methods.Review.name, {"path": args.path, "by": by}, session, args, None)
    with client_for(session, args) as client:
        if args.patch:
            from hashline_server.cli.reviewing.walk import Walk

            Walk(client, args.path, by).run()
        else:
            show_all(client.review(args.path, by, code=True).details)
    return DONE


def _commit(args: SimpleNamespace) -> int:
    from hashline_server.cli.committing.commit import commit

    if not args.by:
        raise WrongCall("commit takes --by with an agent from `hashline agents`.")
    messages = [f"--message={message}" for message in args.message]
    with client_for(session_for(args)[0], args) as client:
        return commit(client, args.by, [*messages, *args.options])


AGENT_COMMANDS = [
    Command(
        "review",
        "Show the agents' changes that are neither kept, undone nor committed",
        Argument("path", methods.ONLY_PATH, "PATH", optional=True),
        Argument("--patch", "go through them one by one, to keep or undo each", short="-p", default=False),
        BY,
        SESSION,
        ROOT,
        MAX_OUTPUT_BYTES,
        JSON,
        example="hashline review shop\nhashline review -p --by 3f2a",
        run=_review,
    ),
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
        SESSION,
        ROOT,
        example="hashline commit --by 3f2a -m 'Round the tax' -- --signoff",
        run=_commit,
    ),
]
