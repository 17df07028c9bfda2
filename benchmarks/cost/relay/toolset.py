"""A set of file tools, as a host sees it over MCP."""

import json
import socket
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager

from benchmarks.cost.javascript import script_command
from benchmarks.cost.run import Run
from benchmarks.errors import Refused
from benchmarks.systems.daemon import COMMAND, private_daemon
from benchmarks.systems.wire import JsonRpc, spawned

# No real host has this name, so a server cannot tailor its answers to one.
CLIENT = {"name": "relay", "version": "1"}
SHOWN_TO_MODELS = ("name", "description", "inputSchema")


def compact_json(value: object) -> str:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


class Toolset(JsonRpc):
    def __init__(self, stream: socket.socket) -> None:
        super().__init__(stream)
        greeting = self.request("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=CLIENT)
        self.notify("notifications/initialized")
        lines = [greeting["instructions"]] if greeting.get("instructions") else []
        for tool in self.request("tools/list")["tools"]:
            lines.append(compact_json({field: tool[field] for field in SHOWN_TO_MODELS}))
        self.definitions = "\n".join(lines)

    def use(self, tool: str, arguments: object) -> tuple[str, bool]:
        """The answer's text, and whether it is a refusal."""
        try:
            result = self.request("tools/call", name=tool, arguments=arguments)
        except Refused as refusal:
            return str(refusal), True
        texts = [part.get("text", "[image]") for part in result["content"]]
        return "\n".join(texts), bool(result.get("isError"))


@contextmanager
def toolset_of(run: Run) -> Iterator[Toolset]:
    setup = run.setup()
    with ExitStack() as cleanup:
        if setup.tools == "pi":
            server = spawned(script_command("pi_server.mjs"), run.repo, PI_OFFLINE="1")
        else:
            daemon = cleanup.enter_context(private_daemon(run.repo))
            server = spawned([*COMMAND, "mcp", *setup.mcp_options], run.repo, HASHLINE_HOME=daemon.home)
        yield cleanup.enter_context(closing(Toolset(cleanup.enter_context(server).stdio)))
