"""The commands that serve an editor or an agent host on stdio. Each loads its bridge only when run."""

from types import SimpleNamespace

from hashline_server.cli.command import DONE, MAX_OUTPUT_BYTES, ROOT, Argument, Command, flag
from hashline_server.protocol.hosts import EXCLUSIVE, HOST_NAMES
from hashline_server.protocol.locations import Locations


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
        flag(EXCLUSIVE, "refuse the host's edit tools wherever hashline's can do the job"),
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
