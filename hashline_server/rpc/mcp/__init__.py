"""MCP, for every agent host at once. `hashline mcp` only relays a host's messages to here."""
