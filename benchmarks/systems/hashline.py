"""hashline, with default settings but for the page size, through each of its interfaces."""

import json
import re
import socket
from abc import abstractmethod
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from benchmarks.systems.daemon import COMMAND, private_daemon, run_hashline
from benchmarks.systems.numbered import Patcher
from benchmarks.systems.system import OUTPUT_BYTES, Replacement, window
from benchmarks.systems.wire import LspClient, McpClient, spawned

# A row of a page, a diff, a search or an outline. Removed rows do not match.
ROW = re.compile(r"^(?:[+ ]|\d+(?:-\d+)? )?([A-Za-z0-9]{3})│(.*)$", re.MULTILINE)
PAGE_SIZE_OPTION = f"--max-output-bytes={OUTPUT_BYTES}"
# Named, as an agent's is, so that what it was shown must be stored.
SESSION = "benchmark"


class Row(NamedTuple):
    anchor: str
    text: str


def rows(reply: str) -> list[Row]:
    return [Row(*row) for row in ROW.findall(reply)]


def connect(address: str, root: Path, session: str = SESSION) -> LspClient:
    stream = socket.socket(socket.AF_UNIX)
    stream.connect(address)
    return LspClient(stream, root, session=session, maxOutputBytes=OUTPUT_BYTES)


class Hashline(Patcher):
    """Each has a private daemon. A line's address is its anchor."""

    features = frozenset({"block edit", "patch", "write", "undo", "search", "outline"})

    def _start(self, cleanup: ExitStack) -> None:
        self.daemon = cleanup.enter_context(private_daemon(self.root))
        self.pid = self.daemon.pid

    @abstractmethod
    def call(self, method: str, **params: Any) -> str:
        """The text of a method's result."""

    def read(self, path: str, offset: int, limit: int) -> str:
        return self.call("read", path=path, offset=offset, limit=limit)

    def read_numbered(self, path: str, offset: int, limit: int) -> str:
        return self.call("read", path=path, offset=offset, limit=limit, format="numbered")

    def read_all(self, path: str, line_count: int) -> list[Row]:
        found: list[Row] = []
        while len(found) < line_count and (page := rows(self.read(path, len(found) + 1, line_count))):
            found += page
        return found

    def lines(self, page: str) -> list[str]:
        return [row.text for row in rows(page)]

    def locate(self, path: str, number: int, old: list[str]) -> str:
        offset, limit = window(number, len(old))
        return rows(self.read(path, offset, limit))[number - offset].anchor

    def replace(self, path: str, replacement: Replacement) -> str:
        anchor, lines = replacement
        return self.call("replace", path=path, remove_from=anchor, remove_to=anchor, replacement_lines=lines)

    def replace_block(self, path: str, replacement: Replacement) -> str:
        return self.batch(path, [replacement], block=True)

    def batch(self, path: str, replacements: list[Replacement], **fields: Any) -> str:
        edit = {"op": "replace", "path": path, **fields}
        return self.call("edit", edits=[edit | {"first": at, "lines": lines} for at, lines in replacements])

    def patch(self, text: str) -> str:
        return self.call("patch", patch=text)

    def write(self, path: str, content: str) -> str:
        return self.call("write", path=path, content=content, overwrite=True)

    def _spawn(self, cleanup: ExitStack, *arguments: str) -> socket.socket:
        child = spawned([*COMMAND, *arguments], self.root, HASHLINE_HOME=self.daemon.home)
        return cleanup.enter_context(child).stdio


class OverSocket(Hashline):
    name = "hashline"

    def _start(self, cleanup: ExitStack) -> None:
        super()._start(cleanup)
        self.client = cleanup.enter_context(closing(self._connect(cleanup)))

    def _connect(self, cleanup: ExitStack) -> LspClient:
        return connect(self.daemon.socket, self.root)

    def call(self, method: str, **params: Any) -> str:
        return self.client.request(f"hashline/{method}", **params)["text"]


class OverLsp(OverSocket):
    name = "hashline lsp"

    def _connect(self, cleanup: ExitStack) -> LspClient:
        return LspClient(self._spawn(cleanup, "lsp"), self.root, session=SESSION, maxOutputBytes=OUTPUT_BYTES)


class OverMcp(Hashline):
    """Two bridges, since patches and numbered rows are a dialect of their own."""

    name = "hashline mcp"

    def _start(self, cleanup: ExitStack) -> None:
        super()._start(cleanup)
        self._anchors, self._patch = self._bridge(cleanup, "anchors"), self._bridge(cleanup, "patch")

    def _bridge(self, cleanup: ExitStack, dialect: str) -> McpClient:
        stdio = self._spawn(cleanup, "mcp", f"--dialect={dialect}", PAGE_SIZE_OPTION)
        return cleanup.enter_context(closing(McpClient(stdio)))

    def call(self, method: str, **params: Any) -> str:
        is_numbered = params.pop("format", None) or method == "patch"
        bridge = self._patch if is_numbered else self._anchors
        return bridge.use("replace_lines" if method == "replace" else method, **params)


class OverCommandLine(Hashline):
    name = "command line"
    POSITIONAL: ClassVar = ("pattern", "path", "remove_from", "remove_to")
    BODIES: ClassVar[dict[str, Callable[[Any], str]]] = {
        "replacement_lines": lambda lines: "\n".join([*lines, ""]),
        "edits": json.dumps,
        "patch": str,
        "content": str,
    }

    def call(self, method: str, **params: Any) -> str:
        positional = [params.pop(name) for name in self.POSITIONAL if name in params]
        stdin = "".join(spell(params.pop(name)) for name, spell in self.BODIES.items() if name in params)
        options = [f"--{name}" if value is True else f"--{name}={value}" for name, value in params.items()]
        arguments = [method, f"--session={SESSION}", PAGE_SIZE_OPTION, *options, "--", *positional]
        return run_hashline(arguments, self.daemon.home, self.root, stdin)
