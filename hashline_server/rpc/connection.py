"""One client's socket: bounded frames in, replies out, and back-pressure. What the frames say is its speaker's."""

import asyncio
import fcntl
import os
import socket
import sys
import termios
from collections import deque
from collections.abc import Callable
from typing import Protocol

from hashline_server.protocol.framing import BrokenFraming, Frames, framed
from hashline_server.protocol.results import Status
from hashline_server.system.bugs import log_bug
from hashline_server.workspace.state import Workspace

MAX_CALLS_AT_ONCE = 8
MAX_CALLS_UNDER_WAY = 128
MAX_BYTES_UNDER_WAY = 64 * 2**20
MAX_BYTES_ARRIVING = 512 * 2**20  # From all clients together.
MAX_UNREAD_BYTES = 4 * 2**20
NO_BYTES = bytes(4)


class DaemonSide(Protocol):
    """The daemon, as a connection needs it."""

    workspace: Workspace

    def admit(self, connection: "Connection", peer: socket.socket) -> bool:
        """Registers a new connection, and tells whether it may be served."""

    def release(self, connection: "Connection") -> None:
        """Forgets a connection that has closed."""

    def count_work(self, change: int) -> None:
        """Counts the work that must finish before the daemon exits, even if its client has gone."""

    def bytes_arriving(self) -> int:
        """Returns the bytes of unfinished messages that all connections hold together."""

    def status(self) -> Status: ...

    def stop(self, if_alone: bool) -> bool:
        """Begins to stop, with `if_alone` only if there is no other client. Tells whether the daemon is stopping."""


class Speaker(Protocol):
    """The protocol that a connection speaks: LSP at first, and MCP if it asks for that."""

    def take(self, body: bytearray) -> None:
        """Handles the body of one frame."""

    def report_broken_framing(self, reason: str) -> None:
        """Tells the client why its connection is about to be closed."""

    def disconnect(self) -> None:
        """Lets go of all that the client held, once the connection has closed."""


class Connection(asyncio.Protocol):
    """One client's connection. It cuts the stream into frames, and hands each to its `speaker`."""

    speaker: Speaker

    def __init__(self, host: DaemonSide, new_speaker: Callable[["Connection"], Speaker]) -> None:
        self.host, self._new_speaker = host, new_speaker
        self.turns = asyncio.Semaphore(MAX_CALLS_AT_ONCE)  # Few at a time, since each may be as large as a file.
        self._frames = Frames()
        self._calls = self._bytes = 0  # The requests that are under way, and their size.
        self._received = 0  # All the bytes that the client has sent.
        self._has_ended = False  # No further request will be taken.
        self._is_drained = asyncio.Event()
        self._is_drained.set()
        self._after_backlog: deque[tuple[int, Callable[[], None]]] = deque()  # With how far the stream must be taken.

    @property
    def bytes_arriving(self) -> int:
        return len(self._frames)

    @property
    def is_overdue(self) -> bool:
        """Whether the client has left so much unread that notifications are dropped."""
        return self._transport.get_write_buffer_size() >= MAX_UNREAD_BYTES

    # From asyncio

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        assert isinstance(transport, asyncio.Transport)
        self._transport, self.socket = transport, transport.get_extra_info("socket")
        self.speaker = self._new_speaker(self)
        if not self.host.admit(self, self.socket):
            transport.abort()

    def connection_lost(self, error: Exception | None) -> None:
        self._is_drained.set()
        self._frames = Frames()
        self.speaker.disconnect()
        self.host.release(self)

    def data_received(self, data: bytes) -> None:
        self._received += len(data)
        self._frames.feed(data)
        self._take_messages()

    def eof_received(self) -> bool:
        """Keeps the connection open: a client may close its sending side, and still wait for its answers."""
        self._has_ended = True
        self._take_messages()
        return True

    def pause_writing(self) -> None:
        self._is_drained.clear()

    def resume_writing(self) -> None:
        self._is_drained.set()
        # Not at once: asyncio calls this in the middle of a write, where the transport must not be closed.
        asyncio.get_running_loop().call_soon(self._take_messages)

    # For the speaker

    def send(self, body: bytes, header: bytes = b"") -> None:
        """Writes one frame, unless the connection is closing."""
        if not self._transport.is_closing():
            self._transport.write(framed(body, header))

    def begin_request(self, size: int) -> None:
        """Counts a request of `size` bytes as under way. That bounds the reading, and delays a stop."""
        self._calls, self._bytes = self._calls + 1, self._bytes + size
        self.host.count_work(1)

    def end_request(self, size: int) -> None:
        """Counts a request as answered, and goes on reading if that had paused."""
        self._calls, self._bytes = self._calls - 1, self._bytes - size
        self.host.count_work(-1)
        may_have_more = bool(self._frames) or not self._transport.is_reading()
        if may_have_more or self._has_ended:
            asyncio.get_running_loop().call_soon(self._take_messages)

    async def has_room_for_a_reply(self) -> bool:
        """Waits while earlier replies lie unread. Returns False if the client has gone meanwhile."""
        if self._is_drained.is_set():
            return True
        await self._is_drained.wait()
        return not self._transport.is_closing()

    def can_deliver(self) -> bool:
        """Tells whether the client is still there to read a reply."""
        try:
            return not self._transport.is_closing() and os.write(self.socket.fileno(), b"") == 0
        except OSError as error:
            return isinstance(error, BlockingIOError)

    def backlog(self) -> int:
        """Returns the number of bytes that the client has sent, and that have not been handled yet."""
        in_socket = fcntl.ioctl(self.socket.fileno(), termios.FIONREAD, NO_BYTES)
        return len(self._frames) + int.from_bytes(in_socket, sys.byteorder)

    def after_backlog(self, action: Callable[[], None]) -> None:
        """Runs `action` once all that the client has sent so far has been handed to the speaker."""
        if backlog := self.backlog():
            self._after_backlog.append((self._received - len(self._frames) + backlog, action))
        else:
            action()

    def close(self) -> None:
        self._transport.close()

    def finish(self) -> None:
        """Takes no more requests, and closes once those under way are answered."""
        self._has_ended, self._frames = True, Frames()
        if not self._is_drained.is_set():
            self._transport.abort()  # It is not reading, and must not hold up the stop.
        self._take_messages()

    def abort(self) -> None:
        self._transport.abort()

    def _take_messages(self) -> None:
        """Hands each whole frame to the speaker, and closes the connection once it has ended and all is answered.

        It stops reading from a client that sends faster than it is served, or than it reads.
        """
        while not self._transport.is_closing():
            has_too_much_under_way = self._calls >= MAX_CALLS_UNDER_WAY or self._bytes > MAX_BYTES_UNDER_WAY
            if has_too_much_under_way or not self._is_drained.is_set():
                self._transport.pause_reading()
                return
            if (body := self._next_body()) is None:
                if not self._has_ended:
                    self._transport.resume_reading()
                elif self._calls:
                    self._transport.pause_reading()
                else:
                    self.close()
                return
            try:
                self.speaker.take(body)
            except Exception as error:
                log_bug(error)
            while self._after_backlog and self._after_backlog[0][0] <= self._received - len(self._frames):
                self._after_backlog.popleft()[1]()

    def _next_body(self) -> bytearray | None:
        """Returns the next whole frame's body, or None. Broken framing is reported, and ends the connection."""
        try:
            body = self._frames.next_body()
            if self.bytes_arriving > 2**20 and self.host.bytes_arriving() > MAX_BYTES_ARRIVING:
                raise BrokenFraming("Too many large messages are arriving at once. Send this one again.")
        except BrokenFraming as error:
            self.speaker.report_broken_framing(str(error))
            self._has_ended, self._frames, body = True, Frames(), None
        return body
