"""JSON over a Unix socket, as oh-my-pi's host, MCP and LSP frame it.

A child's stdio is a socket too, so that every server pays the same for transport.
"""

import json
import os
import socket
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, NamedTuple

from benchmarks.errors import Failed, Refused

TIMEOUT_SECONDS = 120
Json = dict[str, Any]


class Child(NamedTuple):
    pid: int
    stdio: socket.socket


@contextmanager
def spawned(command: Sequence[str | Path], folder: Path, **env: str) -> Iterator[Child]:
    ours, theirs = socket.socketpair()
    with ours, TemporaryFile() as log:
        with theirs:
            stdio = theirs.fileno()
            child = subprocess.Popen(command, cwd=folder, env=os.environ | env, stdin=stdio, stdout=stdio, stderr=log)
        try:
            yield Child(child.pid, ours)
        finally:
            if child.poll():
                log.seek(0)
                print(f"{command[0]} crashed: {log.read().decode(errors='replace')[-2000:]}")
            child.kill()
            child.wait()


class JsonLines:
    """One message a line."""

    def __init__(self, stream: socket.socket) -> None:
        stream.settimeout(TIMEOUT_SECONDS)
        self._stream, self._reader = stream, stream.makefile("rb")

    def send(self, message: Json) -> None:
        self._stream.sendall(self._framed(json.dumps(message).encode()))

    def receive(self) -> Json:
        if not (body := self._next_body()):
            raise Failed("a server closed its connection")
        message: Json = json.loads(body)
        return message

    def close(self) -> None:
        self._reader.close()
        self._stream.close()

    def _framed(self, body: bytes) -> bytes:
        return body + b"\n"

    def _next_body(self) -> bytes:
        return self._reader.readline()


class JsonRpc(JsonLines):
    _last_id = 0

    def notify(self, method: str, **params: Any) -> None:
        self.send({"jsonrpc": "2.0", "method": method, "params": params})

    def request(self, method: str, **params: Any) -> Any:
        self._last_id += 1
        self.send({"jsonrpc": "2.0", "id": self._last_id, "method": method, "params": params})
        while "method" in (message := self.receive()):
            if "id" in message:
                self.send({"jsonrpc": "2.0", "id": message["id"], "result": None})
        if "error" in message:
            raise Refused(message["error"]["message"])
        return message["result"]


class McpClient(JsonRpc):
    def __init__(self, stream: socket.socket) -> None:
        super().__init__(stream)
        client = {"name": "hashline-benchmarks", "version": "1"}
        self.request("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        self.notify("notifications/initialized")

    def use(self, tool: str, **arguments: Any) -> str:
        result = self.request("tools/call", name=tool, arguments=arguments)
        text: str = result["content"][0]["text"]
        if result.get("isError"):
            raise Refused(text)
        return text


class LspClient(JsonRpc):
    def __init__(self, stream: socket.socket, root: Path, **options: Any) -> None:
        super().__init__(stream)
        self.request(
            "initialize",
            processId=None,
            rootUri=root.as_uri(),
            capabilities={},
            initializationOptions=options,
        )
        self.notify("initialized")

    def _framed(self, body: bytes) -> bytes:
        return b"Content-Length: %d\r\n\r\n%b" % (len(body), body)

    def _next_body(self) -> bytes:
        length = 0
        while header := self._reader.readline().strip():
            name, _, value = header.partition(b":")
            if name.lower() == b"content-length":
                length = int(value)
        return self._reader.read(length)
