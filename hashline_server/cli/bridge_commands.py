"""The commands that attach an agent host, or serve one or an editor on stdio. Each loads its code only when run."""

from types import SimpleNamespace

from hashline_server.cli.command import DONE, MAX_OUTPUT_BYTES, ROOT, Argument, Command, flag
from hashline_server.protocol.hosts import EXCLUSIVE, HOST_NAMES
from hashline_server.protocol.locations import Locations

EXCLUSIVE_FLAG = flag(EXCLUSIVE, "refuse the host's edit tools wherever hashline's can do the job")


def setup(args: SimpleNamespace) -> int:
    from hashline_server.cli.attaching.setup import run

    return run(args)


def doctor(args: SimpleNamespace) -> int:
    from hashline_server.cli.attaching.doctor import run

    return run()


def mcp(args: SimpleNamespace) -> int:
    from hashline_server.bridges.mcp_stdio import relay

    relay(args.dialect, args.root, args.max_output_bytes)
    return DONE


def lsp(args: SimpleNamespace) -> int:
    from hashline_server.bridges.lsp_stdio import relay

    relay(Locations())
    return DONE


def hook(args: SimpleNamespace) -> int:
    from hashline_server.bridges.hook_stdio import relay

    return relay([args.host, EXCLUSIVE] if args.exclusive else [args.host])


BRIDGE_COMMANDS = [
    Command(
        "setup",
        "Attach hashline to agent hosts",
        Argument(
            "hosts",
            f"{', '.join(HOST_NAMES)}; without one, those that are installed",
            "HOST",
            choices=HOST_NAMES,
            optional=True,
            repeats=True,
        ),
        flag("--project", "for this repository, in files to commit, in place of all your projects"),
        EXCLUSIVE_FLAG,
        flag("--dry-run", "show what would change"),
        flag("--remove", "take it all back"),
        example="hashline setup claude codex",
        run=setup,
    ),
    Command("doctor", "Check the daemon, ripgrep and the attached hosts", example="hashline doctor", run=doctor),
    Command(
        "mcp",
        "Serve an agent host: MCP on stdio",
        Argument(
            "--dialect",
            "edit by anchors (the default), or by numbered rows and patches",
            choices=("anchors", "patch"),
            default="anchors",
        ),
        ROOT,
        MAX_OUTPUT_BYTES,
        example="hashline mcp --root ~/notes",
        run=mcp,
    ),
    Command(
        "hook",
        "Answer one of an agent host's hooks (its event on stdin)",
        Argument("host", ", ".join(HOST_NAMES), "HOST", choices=HOST_NAMES),
        EXCLUSIVE_FLAG,
        example="hashline hook claude < event.json",
        run=hook,
    ),
    Command(
        "lsp",
        "Serve an editor: LSP on stdio",
        flag("--stdio", "accepted, since many editors add it"),
        example="hashline lsp --stdio",
        run=lsp,
    ),
]
