"""Runs a language server's process, and speaks JSON-RPC with it through pygls's client."""

import asyncio
import os
import signal
from collections.abc import Mapping, Sequence
from contextlib import suppress
from subprocess import DEVNULL, PIPE
from typing import Any

from cattrs import Converter
from lsprotocol.types import ResponseError, ResponseErrorMessage
from pygls.client import JsonRPCClient
from pygls.exceptions import JsonRpcException
from pygls.protocol import JsonRPCNotification, JsonRPCProtocol, JsonRPCRequestMessage, JsonRPCResponseMessage

# It leads the server's process group, and kills that when its input closes. So a server that hangs, and whatever it
# has started, ends even if the daemon is killed.
GUARDIAN = ("/bin/sh", "-c", "read _; kill -s KILL 0")
PATIENCE_SECONDS = 60
# ServerCancelled and ContentModified, after which LSP says to ask again.
ASK_AGAIN = (-32802, -32801)
MAX_ATTEMPTS = 5
METHOD_NOT_FOUND = -32601


class ServerFailed(Exception):
    """The server cannot answer. The message completes a sentence that starts with the server's name."""


class ServerRefused(ServerFailed):
    """The server works, but has answered with an error. `reason` is in its own words."""

    def __init__(self, reason: str, summary: str = "answered with an error") -> None:
        super().__init__(summary)
        self.reason = reason


class ServerDeclined(ServerRefused):
    """The server has understood the request and will not do it, as when a new name would clash with another."""


class _PlainProtocol(JsonRPCProtocol):
    """Leaves params and results as plain JSON, since lsprotocol refuses a whole message for one unknown value."""

    def structure_message(self, data: dict[str, Any]) -> Any:
        if "jsonrpc" not in data:  # pygls also passes each object inside a message, and there may be thousands.
            return data
        match data:
            case {"jsonrpc": version, "method": method, "id": number}:
                return JsonRPCRequestMessage(number, method, version, data.get("params"))
            case {"jsonrpc": version, "method": method}:
                # pygls would take a cancellation's params for an object. Our answers are immediate, so none matters.
                return JsonRPCNotification(method.removeprefix("$/cancel"), version, data.get("params"))
            case {"jsonrpc": _, "error": {"code": code, "message": message}}:
                return ResponseErrorMessage(data.get("id"), ResponseError(code, message))
            case {"jsonrpc": version, "id": number}:
                return JsonRPCResponseMessage(number, version, data.get("result"))
        return data

    def _serialize_message(self, data: Any) -> dict[str, Any]:
        fields = {field.name: getattr(data, field.name) for field in data.__attrs_attrs__}
        return {name: value for name, value in fields.items() if value is not None or name == "result"}


class ServerConnection(JsonRPCClient):
    def __init__(self) -> None:
        super().__init__(_PlainProtocol, Converter)
        self._guardian: asyncio.subprocess.Process | None = None

    @property
    def pid(self) -> int | None:
        """Gives the server's process id, or None if the server is not running."""
        return self._server.pid if self._guardian and self._server and self._server.returncode is None else None

    async def start(self, command: Sequence[str], folder: str, environment: Mapping[str, str]) -> None:
        """Starts the server in a process group that ends with the daemon. Raises ServerFailed."""
        try:
            self._guardian = await asyncio.create_subprocess_exec(
                *GUARDIAN, stdin=PIPE, stdout=DEVNULL, stderr=DEVNULL, cwd="/", process_group=0
            )
            await self.start_io(*command, cwd=folder, env=environment, process_group=self._guardian.pid)
        except OSError as error:
            raise ServerFailed(f"could not be started ({error.strerror})") from error
        self._async_tasks.append(asyncio.create_task(self._discard_log()))

    async def request(self, method: str, params: object) -> Any:
        """Sends a request and returns its result, asking again if the server says to. Raises ServerFailed."""
        for attempt in range(1, MAX_ATTEMPTS + 1):
            if not self.pid:
                break
            try:
                async with asyncio.timeout(PATIENCE_SECONDS):
                    return await self.protocol.send_request_async(method, params)
            except TimeoutError:
                raise ServerFailed(f"did not answer in {PATIENCE_SECONDS} seconds") from None
            except JsonRpcException as error:
                if error.code not in (*ASK_AGAIN, METHOD_NOT_FOUND):
                    raise ServerDeclined(error.message) from None
                if error.code == METHOD_NOT_FOUND or attempt == MAX_ATTEMPTS:
                    raise ServerRefused(error.message) from None
            except (RuntimeError, OSError):  # pygls's word for a process that has ended.
                break
        raise ServerFailed("has stopped")

    def notify(self, method: str, params: object) -> None:
        if self.pid:
            self.protocol.notify(method, params)

    async def end(self) -> None:
        """Kills the server and every process that it has started. A server has nothing to save."""
        guardian, self._guardian = self._guardian, None
        if guardian:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(guardian.pid, signal.SIGKILL)
            if self._server and self._server.returncode is None:
                with suppress(ProcessLookupError):
                    os.kill(self._server.pid, signal.SIGKILL)  # It may have left the group.
            await guardian.wait()
            if self._async_tasks:
                await asyncio.wait(self._async_tasks, timeout=1)
            for task in self._async_tasks:
                # A message that was cut off ends pygls's reader with an error, which asyncio would log.
                task.exception() if task.done() and not task.cancelled() else task.cancel()

    async def _discard_log(self) -> None:
        """Reads and drops the server's stderr. A full pipe would block it, and our log must not quote users' files."""
        while self._server and self._server.stderr and await self._server.stderr.read(1 << 16):
            pass
