"""Gemini CLI."""

from hashline_server.hosts.host import Host


class Gemini(Host):
    label = "gemini"
    client_names = ("gemini-cli-mcp-client",)
    page_bytes = 40_000
    names_subagents = False
