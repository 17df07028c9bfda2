"""Relays an agent host's MCP messages to the daemon, which has the server. It outlives the daemon's restarts.

It knows just enough of MCP for that: which calls are unanswered, which of those may be sent again, and the
greeting with which a new daemon must be told who the host is.
"""

from __future__ import annotations

import json
import os
import select
import signal
import socket
import sys
from collections import deque
from contextlib import suppress

from hashline_server.bridges.mcp_batches import INVALID_REQUEST, RpcBatch
from hashline_server.bridges.mcp_greeting import own_answer
from hashline_server.bridges.mcp_roots import launch_folders
from hashline_server.client.autostart import connect, retired
from hashline_server.client.connection import outcome_unknown
from hashline_server.client.handshake import DEFAULT_TIMEOUT_SECONDS, Greeting, silent
from hashline_server.client.wire import DaemonUnavailable
from hashline_server.protocol.framing import Frames, framed
from hashline_server.protocol.hosts import host_variables
from hashline_server.protocol.locations import Locations
from hashline_server.protocol.refusal import Refusal
from hashline_server.protocol.relay import RECEIPT_HEADER, changes_files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

CHUNK_BYTES = 2**16
GREETING_SECONDS = 15
REPLAY_ID = "hashline: greeting again"
OUT_OF_REACH = "[E_IO] Nothing was written. Tell the user:"
INTERNAL_ERROR = -32603


def relay(dialect: str, extra_roots: Sequence[str], max_output_bytes: int | None) -> None:
    """Serves until the host closes stdin."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # There is nothing here to save.
    cwd, roots = launch_folders(extra_roots)
    greeting = Greeting(roots, {"cwd": cwd, "maxOutputBytes": max_output_bytes}, GREETING_SECONDS)
    Relay(greeting, dialect).run()


class RelayedRequest:
    """A host's request that the daemon has not answered. Its `line` is kept, in case it must be sent again."""

    def __init__(self, line: bytes, message: dict[str, Any]) -> None:
        self.line, self.was_resent = line, False
        self.is_tool_call = message["method"] == "tools/call"
        params = message.get("params")
        self.changes_files = self.is_tool_call and isinstance(params, dict) and changes_files(params.get("name"))


class Relay:
    """Passes messages between the host's stdio and the daemon's socket, in one thread, and connects as needed."""

    def __init__(self, greeting: Greeting, dialect: str) -> None:
        self._locations, self._greeting, self._dialect = Locations(), greeting, dialect
        self._options = {
            "dialect": dialect,
            "token": os.urandom(5).hex(),
            "startedIn": os.getcwd(),
            "variables": host_variables(),
        }
        self._daemon: socket.socket | None = None
        self._from_host, self._to_daemon, self._from_daemon = bytearray(), bytearray(), Frames()
        self._has_host = True
        self._unanswered: dict[str | int, RelayedRequest] = {}
        self._handshake: list[dict[str, Any]] = []
        self._batches: list[RpcBatch] = []
        # The daemon takes receipts in the order of its replies. For each one owed, the batch that has the reply.
        self._receipts_owed: deque[RpcBatch | None] = deque()
        self._connect_failure: DaemonUnavailable | Refusal | None = None

    def run(self) -> None:
        """Relays until the host has closed stdin and every request is answered."""
        while self._has_host or self._unanswered:
            sources: list[Any] = [sys.stdin] if self._has_host else []
            daemon = [self._daemon] if self._daemon else []
            timeout = DEFAULT_TIMEOUT_SECONDS if self._unanswered else None
            readable, writable, _ = select.select(sources + daemon, daemon if self._to_daemon else [], [], timeout)
            if self._daemon in readable:
                self._read_daemon()
            elif sys.stdin in readable:
                self._read_host()
            elif not writable:
                self._lose_daemon(may_resend=False)
            self._answer_finished_batches()
            self._connect_failure = None
            self._flush()

    def _read_host(self) -> None:
        chunk = os.read(sys.stdin.fileno(), CHUNK_BYTES)
        self._has_host = bool(chunk)
        self._from_host += chunk
        if b"\n" in chunk:
            *lines, self._from_host = self._from_host.split(b"\n")
            for line in lines:
                self._take_from_host(bytes(line))

    def _take_from_host(self, line: bytes) -> None:
        """Handles one line from the host: a message or a batch of them. What is not JSON is dropped."""
        try:
            message = json.loads(line)
        except (ValueError, RecursionError):
            return
        if message == []:
            _write_line(INVALID_REQUEST)
        elif isinstance(message, list):
            self._batches.append(RpcBatch(message))
            for each in message:
                if isinstance(each, dict):
                    self._take_message(each, json.dumps(each).encode())
        else:
            self._take_message(message, line)

    def _take_message(self, message: Any, line: bytes) -> None:
        """Answers a message here if it needs no daemon, and otherwise passes it on."""
        match message:
            case {"id": str() | int() as request_id} if result := own_answer(message, self._dialect):
                self._reply(request_id, json.dumps({"jsonrpc": "2.0", "id": request_id, "result": result}).encode())
                self._note_greeting(message)
            case {"method": str(), "id": str() | int() as request_id}:
                self._send(request_id, RelayedRequest(line, message))
            case {"method": "notifications/initialized"}:
                self._note_greeting(message)
            case {"method": "notifications/cancelled", "params": {"requestId": str() | int() as request_id}}:
                self._unanswered.pop(request_id, None)
                if batch := self._batch_awaiting(request_id):
                    batch.awaited.remove(request_id)
                self._pass_on(line)
            case _:
                self._pass_on(line)

    def _note_greeting(self, message: dict[str, Any]) -> None:
        """Keeps the host's handshake, to repeat it to each daemon, and connects early when tools are listed."""
        if message["method"] == "initialize":
            self._handshake = [message | {"id": REPLAY_ID}]
            self._pass_on(json.dumps(self._handshake[0]).encode())
        elif message["method"] == "notifications/initialized":
            self._handshake.append(message)
            self._pass_on(json.dumps(message).encode())
        elif message["method"] == "tools/list":
            # While the model thinks, so that its first call need not wait. If this fails, that call says why.
            with suppress(DaemonUnavailable, Refusal):
                self._require_daemon()

    def _send(self, request_id: str | int, request: RelayedRequest) -> None:
        """Passes a request on to the daemon, or answers it with the reason why there is none."""
        try:
            self._require_daemon()
        except (DaemonUnavailable, Refusal) as error:
            self._answer_myself(request_id, request, f"{OUT_OF_REACH} {error}")
        else:
            self._unanswered[request_id] = request
            self._pass_on(request.line)

    def _pass_on(self, body: bytes) -> None:
        """Queues a frame for the daemon, if there is a connection."""
        if self._daemon:
            self._to_daemon += framed(body)

    def _require_daemon(self) -> None:
        """Connects if need be. Calls that came together share one attempt, since that can take seconds to fail."""
        if self._connect_failure:
            raise self._connect_failure
        try:
            self._daemon = self._daemon or self._connect()
        except (DaemonUnavailable, Refusal) as error:
            self._connect_failure = error
            raise

    def _connect(self, may_replace: bool = True) -> socket.socket:
        """Opens a connection that speaks MCP, and queues the host's handshake for it."""
        channel = connect(self._locations, self._greeting)
        try:
            channel.request("hashline/mcp", self._options)
        except OSError as error:
            channel.close()
            raise silent(self._locations) from error
        except Refusal:
            # It cannot load its server, and a daemon of our own installation can.
            if may_replace and retired(self._locations, channel):
                return self._connect(may_replace=False)
            channel.close()
            raise
        self._from_daemon = Frames()
        self._to_daemon = bytearray().join(framed(json.dumps(message).encode()) for message in self._handshake)
        return channel.detach()

    def _flush(self) -> None:
        """Sends as much of the queue as the daemon's socket takes now."""
        try:
            if self._daemon and self._to_daemon:
                del self._to_daemon[: self._daemon.send(self._to_daemon)]
        except BlockingIOError:
            pass
        except OSError:
            self._to_daemon.clear()  # Reading finds its last replies, and then that it has gone.

    def _read_daemon(self) -> None:
        """Reads what the daemon has sent and handles each whole message, or finds that the daemon has gone."""
        assert self._daemon
        try:
            chunk = self._daemon.recv(CHUNK_BYTES)
        except ConnectionError:
            chunk = b""
        if not chunk:
            self._lose_daemon(may_resend=True)
            return
        self._from_daemon.feed(chunk)
        while (body := self._from_daemon.next_body()) is not None:
            self._take_from_daemon(bytes(body), wants_receipt=RECEIPT_HEADER in self._from_daemon.headers)

    def _take_from_daemon(self, body: bytes, wants_receipt: bool) -> None:
        """Passes one of the daemon's messages to the host, and then confirms that if a receipt is wanted."""
        message = json.loads(body)
        if "method" in message:
            _write_line(body)
            return
        if wants_receipt:
            self._relay_waiting_input()
            self._receipts_owed.append(self._batch_awaiting(message["id"]))
        if self._unanswered.pop(message["id"], None):
            self._reply(message["id"], body)
        self._send_receipts()

    def _reply(self, request_id: str | int, body: bytes) -> None:
        """Writes a reply to the host, or keeps it for the rest of its batch."""
        if batch := self._batch_awaiting(request_id):
            batch.take(request_id, body)
        else:
            _write_line(body)

    def _batch_awaiting(self, request_id: str | int) -> RpcBatch | None:
        return next((batch for batch in self._batches if request_id in batch.awaited), None)

    def _answer_finished_batches(self) -> None:
        while batch := next((batch for batch in self._batches if not batch.awaited), None):
            self._relay_waiting_input()
            self._batches.remove(batch)
            if answer := batch.answer():
                _write_line(answer)
            self._send_receipts()

    def _relay_waiting_input(self) -> None:
        """Passes on what the host has sent by now, since it sent that without the reply that is about to be written."""
        while self._has_host and select.select([sys.stdin], [], [], 0)[0]:
            self._read_host()

    def _send_receipts(self) -> None:
        """Confirms the replies that have been written. One that waits for the rest of its batch has not been."""
        while self._receipts_owed and self._receipts_owed[0] not in self._batches:
            self._receipts_owed.popleft()
            self._pass_on(b"")

    def _lose_daemon(self, may_resend: bool) -> None:
        """Drops the connection, and settles each unanswered request.

        With `may_resend`, one that changes nothing is sent once more. One that changes files never is: its outcome is
        unknown.
        """
        assert self._daemon
        self._daemon.close()
        unanswered, self._unanswered, self._daemon = self._unanswered, {}, None
        self._to_daemon.clear()
        self._receipts_owed.clear()
        for request_id, request in unanswered.items():
            if request.changes_files:
                self._answer_myself(request_id, request, outcome_unknown().message)
            elif may_resend and not request.was_resent:
                request.was_resent = True
                self._send(request_id, request)
            else:
                self._answer_myself(request_id, request, f"{OUT_OF_REACH} {silent(self._locations)}")

    def _answer_myself(self, request_id: str | int, request: RelayedRequest, text: str) -> None:
        """Answers a request with an error, in the daemon's place."""
        result = {"content": [{"type": "text", "text": text}], "isError": True, "resultType": "complete"}
        answer = {"result": result} if request.is_tool_call else {"error": {"code": INTERNAL_ERROR, "message": text}}
        self._reply(request_id, json.dumps({"jsonrpc": "2.0", "id": request_id, **answer}).encode())


def _write_line(body: bytes) -> None:
    with open(sys.stdout.fileno(), "wb", closefd=False) as host:
        host.write(body + b"\n")
