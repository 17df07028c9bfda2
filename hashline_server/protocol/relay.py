"""What `hashline mcp` and the daemon agree on, beside the MCP messages that pass between them."""

# On a reply that shows rows. The relay sends an empty frame when it has written that reply to its host.
RECEIPT_HEADER = b"Receipt: wanted\r\n"
# Each tool that changes files. Such a call is never sent twice.
CHANGING_TOOLS = frozenset({"replace_lines", "edit", "patch", "write", "undo"})
