"""The MCP filesystem server."""

from contextlib import ExitStack, closing
from typing import Any

from benchmarks.systems.install import node_modules
from benchmarks.systems.system import CONTEXT_LINES, Replacement, System
from benchmarks.systems.wire import McpClient, spawned

SERVER = "@modelcontextprotocol/server-filesystem/dist/index.js"


class McpFilesystem(System):
    """A line's address is its text, so the line must be unique."""

    name = "MCP filesystem"
    features = frozenset({"write"})

    def _start(self, cleanup: ExitStack) -> None:
        self.pid, stdio = cleanup.enter_context(spawned(["node", node_modules() / SERVER, "."], self.root))
        self._client = cleanup.enter_context(closing(McpClient(stdio)))

    def read(self, path: str, offset: int, limit: int) -> str:
        # The server has no offset: a later page is the end of a longer head.
        return self._use("read_text_file", path, head=offset - 1 + limit).split("\n", offset - 1)[-1]

    def lines(self, page: str) -> list[str]:
        return page.split("\n")

    def locate(self, path: str, number: int, old: list[str]) -> str:
        # It keeps no record of what it showed, so any short read does: it wakes it like the others.
        self.read(path, 1, 2 * CONTEXT_LINES)
        return old[0]

    def replace(self, path: str, replacement: Replacement) -> str:
        return self.batch(path, [replacement])

    def batch(self, path: str, replacements: list[Replacement]) -> str:
        edits = [{"oldText": f"{old}\n", "newText": "\n".join([*new, ""])} for old, new in replacements]
        return self._use("edit_file", path, edits=edits)

    def write(self, path: str, content: str) -> str:
        return self._use("write_file", path, content=content)

    create = write

    def _use(self, tool: str, path: str, **arguments: Any) -> str:
        return self._client.use(tool, path=str(self.root / path), **arguments)
