"""The hosts, by the names that commands and MCP give them."""

from hashline_server.hosts.claude.host import Claude
from hashline_server.hosts.codex.host import Codex
from hashline_server.hosts.copilot.host import Copilot
from hashline_server.hosts.cursor import Cursor
from hashline_server.hosts.gemini.host import Gemini
from hashline_server.hosts.host import Host
from hashline_server.hosts.opencode import Opencode
from hashline_server.hosts.pi import Pi
from hashline_server.hosts.qwen.host import Qwen

HOSTS: dict[str, Host] = {
    "claude": Claude(),
    "codex": Codex(),
    "gemini": Gemini(),
    "opencode": Opencode(),
    "pi": Pi(),
    "copilot": Copilot(),
    "qwen": Qwen(),
    "cursor": Cursor(),
}
ANY_OTHER = Host()


def host_called(client_name: str) -> Host:
    """Returns the host that has this name in MCP, or one with no hooks and no rules."""
    return next((host for host in HOSTS.values() if client_name in host.client_names), ANY_OTHER)
