"""hashline, with default settings but for the page size, through each of its interfaces."""

import json
import re
import socket
from abc import abstractmethod
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, ClassVar, NamedTuple, Self

from benchmarks.systems.daemon import COMMAND, Daemon, private_daemon, run_hashline
from benchmarks.systems.system import OUTPUT_BYTES, Replacement, System, window
from benchmarks.systems.wire import LspClient, McpClient, spawned

# A row of a page, a diff, a search or an outline. Removed rows do not match.
ROW = re.compile(r"^(?:[+ ]|\d+(?:-\d+)? )?([A-Za-z0-9]{3})│(.*)$", re.MULTILINE)
PAGE_SIZE_OPTION = f"--max-output-bytes={OUTPUT_BYTES}"
# Named, as an agent's is, so that what it was shown must be stored.
SESSION = "benchmark"


class Row(NamedTuple):
    anchor: str
    text: str


class Bridge(NamedTuple):
    pid: int
    client: McpClient


def rows(reply: str) -> list[Row]:
    return [Row(*row) for row in ROW.findall(reply)]


def connect(address: str, root: Path, session: str = SESSION) -> LspClient:
    stream = socket.socket(socket.AF_UNIX)
    stream.connect(address)
    return LspClient(stream, root, session=session, maxOutputBytes=OUTPUT_BYTES)


@contextmanager
def bridge(home: str, root: Path, program: list[str] = COMMAND) -> Iterator[Bridge]:
    """Runs `hashline mcp`, which starts the daemon if none runs."""
    command = [*program, "mcp", PAGE_SIZE_OPTION]
    with spawned(command, root, HASHLINE_HOME=home) as child, closing(McpClient(child.stdio)) as client:
        yield Bridge(child.pid, client)


class Hashline(System):
    """Each has a private daemon, unless it is given one. A line's address is its anchor."""

    features = frozenset({"block edit", "write", "undo", "outline"})

    def __init__(self, root: Path | None = None, daemon: Daemon | None = None, session: str = SESSION) -> None:
        super().__init__(root)
        self._given_daemon, self.session = daemon, session

    @classmethod
    @contextmanager
    def started(cls, command: list[str] = COMMAND, checks: bool = True) -> Iterator[Self]:
        """Gives a client in an empty workspace, with a private daemon of this command and this setting."""
        with TemporaryDirectory(prefix="hashline-work-") as folder:
            root = Path(folder).resolve()
            with private_daemon(root, command, checks) as daemon, cls(root, daemon) as hashline:
                yield hashline

    def _start(self, cleanup: ExitStack) -> None:
        self.daemon = self._given_daemon or cleanup.enter_context(private_daemon(self.root))
        self.pid = self.daemon.pid

    @abstractmethod
    def call(self, method: str, **params: Any) -> str:
        """The text of a method's result."""

    def read(self, path: str, offset: int, limit: int) -> str:
        return self.call("read", path=path, offset=offset, limit=limit)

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

    def write(self, path: str, content: str) -> str:
        return self.call("write", path=path, content=content, overwrite=True)

    def create(self, path: str, content: str) -> str:
        return self.call("write", path=path, content=content)


class OverSocket(Hashline):
    name = "hashline"

    def _start(self, cleanup: ExitStack) -> None:
        super()._start(cleanup)
        self.client = cleanup.enter_context(closing(self._connect(cleanup)))

    def reconnect(self) -> None:
        """For after a restart of the daemon."""
        self.client = self._cleanup.enter_context(closing(self._connect(self._cleanup)))

    def _connect(self, cleanup: ExitStack) -> LspClient:
        return connect(self.daemon.socket, self.root, self.session)

    def call(self, method: str, **params: Any) -> str:
        return str(self.client.request(f"hashline/{method}", **params)["text"])


class OverLsp(OverSocket):
    name = "hashline lsp"

    def _connect(self, cleanup: ExitStack) -> LspClient:
        child = cleanup.enter_context(spawned([*self.daemon.command, "lsp"], self.root, HASHLINE_HOME=self.daemon.home))
        return LspClient(child.stdio, self.root, session=self.session, maxOutputBytes=OUTPUT_BYTES)


class OverMcp(Hashline):
    name = "hashline mcp"

    def _start(self, cleanup: ExitStack) -> None:
        super()._start(cleanup)
        started = bridge(self.daemon.home, self.root, program=self.daemon.command)
        self.bridge_pid, self._client = cleanup.enter_context(started)

    def call(self, method: str, **params: Any) -> str:
        return self._client.use("replace_lines" if method == "replace" else method, **params)


class OverCommandLine(Hashline):
    name = "command line"
    POSITIONAL: ClassVar = ("pattern", "path", "remove_from", "remove_to")
    BODIES: ClassVar[dict[str, Callable[[Any], str]]] = {
        "replacement_lines": lambda lines: "\n".join([*lines, ""]),
        "edits": json.dumps,
        "content": str,
    }

    def call(self, method: str, **params: Any) -> str:
        positional = [params.pop(name) for name in self.POSITIONAL if name in params]
        positional += params.pop("paths", [])
        stdin = "".join(spell(params.pop(name)) for name, spell in self.BODIES.items() if name in params)
        flags = {f"--{name.replace('_', '-')}": value for name, value in params.items()}
        options = [flag if value is True else f"{flag}={value}" for flag, value in flags.items()]
        arguments = [method, f"--session={self.session}", PAGE_SIZE_OPTION, *options, "--", *positional]
        return run_hashline(arguments, self.daemon.home, self.root, stdin, self.daemon.command)
