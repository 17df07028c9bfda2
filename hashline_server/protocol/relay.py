"""What `hashline mcp` and the daemon agree on, beside the MCP messages that pass between them."""

from hashline_server.protocol.methods import METHODS, Replace

# Gemini CLI has a tool of its own called `replace`, and a rule that denies it would hide ours too.
TOOL_METHODS = METHODS | {"replace_lines": Replace}
_IN_EVERY_DIALECT = ("read", "search", "outline", "write", "undo", "diagnostics")
TOOL_NAMES = {"anchors": (*_IN_EVERY_DIALECT, "edit", "replace_lines"), "patch": (*_IN_EVERY_DIALECT, "patch")}
# A model takes back its own work, or names an id. Another agent's is for a person to take back.
PERSONS_FIELDS = {"undo": frozenset({"ids", "hunks", "by", "since", "turn", "shell", "partial", "dry_run"})}
ROW_FORMATS = {"anchors": "anchors", "patch": "numbered"}
# A server that names this among its capabilities is sent Codex's sandbox with each call.
CODEX_SANDBOX = "codex/sandbox-state"

# On a reply that shows rows. The relay sends an empty frame when it has written that reply to its host.
RECEIPT_HEADER = b"Receipt: wanted\r\n"


def changes_files(tool: object) -> bool:
    method = TOOL_METHODS.get(tool) if isinstance(tool, str) else None
    return method is not None and method.changes_files


_ALL_TOOLS = list(dict.fromkeys(tool for tools in TOOL_NAMES.values() for tool in tools))
READING_TOOLS = [tool for tool in _ALL_TOOLS if not changes_files(tool)]
CHANGING_TOOLS = [tool for tool in _ALL_TOOLS if changes_files(tool)]
