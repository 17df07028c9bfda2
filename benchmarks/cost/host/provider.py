"""Stands in for the model's provider, on loopback. Each request waits until the model has replied."""

import json
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from queue import Empty, Queue
from threading import Event
from typing import NamedTuple
from urllib.parse import urlsplit

from benchmarks.cost.host.messages import Json, events_of, opening_event, reply_in

PING_SECONDS = 5  # The host gives up on a silent stream.


class Waiting(NamedTuple):
    request: Json
    reply: Queue[list[Json]]


class Provider(ThreadingHTTPServer):
    """In `waiting`, None says that the host has ended."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.waiting: Queue[Waiting | None] = Queue()
        self.model_has_come = Event()


class _Handler(BaseHTTPRequestHandler):
    server: Provider

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if not urlsplit(self.path).path.endswith("/messages"):
            self.send_error(404)
            return
        request = json.loads(body)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        with suppress(ConnectionError):
            self._send(opening_event(request))
            # A request with no tools is the host's own, such as for a title.
            for event in events_of(self._models_reply(request) if request.get("tools") else reply_in("Tasks")):
                self._send(event)

    def _models_reply(self, request: Json) -> list[Json]:
        waiting = Waiting(request, Queue())
        self.server.waiting.put(waiting)
        while True:
            with suppress(Empty):
                return waiting.reply.get(timeout=PING_SECONDS)
            self._send({"type": "ping"})

    def _send(self, event: Json) -> None:
        self.wfile.write(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())

    def log_message(self, *_: object) -> None:
        pass
