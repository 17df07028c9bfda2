"""`RUN/tool`: one MCP session that outlives the shell commands which use it."""
