"""How much of a result each host passes on to its model whole."""

# By the name that the host gives in `initialize`. Codex, and any other, gets the setting's default.
PAGE_BYTES = {
    "claude-code": 50_000,
    "gemini-cli-mcp-client": 40_000,
    "opencode": 50_000,
    "pi": 20_000,
}
