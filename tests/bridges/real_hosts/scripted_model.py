"""A model on loopback whose part a test plays: each request waits until the test says what the model replies."""

import json
import re
import secrets
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from queue import Empty, Queue

from tests.bridges.real_hosts.model_apis import Api, Json, ToolCall, api_at

PATIENCE_SECONDS = 90
Use = tuple[str, Json | str]  # A tool's name, and its arguments.


class Conversation:
    """One agent's. It begins when a host sends the model its `prompt`."""

    def __init__(self) -> None:
        self.prompt = f"Play part-{secrets.token_hex(4)}."
        self._requests: Queue[tuple[Api, Json] | None] = Queue()
        self._replies: Queue[list[ToolCall]] = Queue()
        self._waiting: tuple[Api, Json] | None = None
        self._is_over = False

    @property
    def request(self) -> Json:
        """All that the model is sent, before its next reply."""
        return self._turn()[1]

    @property
    def tools(self) -> list[str]:
        api, request = self._turn()
        return api.tool_names(request)

    def send(self, *uses: Use) -> list[ToolCall]:
        """Replies with these calls, and does not wait for them."""
        self._turn()
        calls = [ToolCall(f"call_{secrets.token_hex(4)}", *use) for use in uses]
        self._waiting = None
        self._replies.put(calls)
        return calls

    def results_of(self, calls: list[ToolCall]) -> list[str]:
        api, request = self._turn()
        results = api.tool_results(request)
        return [next(text for id, text in results.items() if call.id in id) for call in calls]

    def end(self) -> None:
        """From now on the model only ends its turn."""
        self._is_over = True
        self._replies.put([])

    def break_off(self) -> None:
        self._requests.put(None)

    def reply_to(self, api: Api, request: Json) -> list[ToolCall]:
        if self._is_over:
            return []
        self._requests.put((api, request))
        return self._replies.get()

    def _turn(self) -> tuple[Api, Json]:
        with suppress(Empty):
            self._waiting = self._waiting or self._requests.get(timeout=PATIENCE_SECONDS)
        assert self._waiting, "the host did not come back to its model"
        return self._waiting


class ScriptedModel(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.conversations: dict[str, Conversation] = {}

    def __enter__(self) -> "ScriptedModel":
        threading.Thread(target=self.serve_forever).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.end_all()
        self.shutdown()
        self.server_close()

    def expect(self) -> Conversation:
        conversation = Conversation()
        self.conversations[conversation.prompt] = conversation
        return conversation

    def end_all(self) -> None:
        for conversation in self.conversations.values():
            conversation.end()

    def break_off(self) -> None:
        """The host has gone, so nobody need wait for it."""
        for conversation in list(self.conversations.values()):
            conversation.break_off()

    def reply_to(self, api: Api, request: Json) -> list[ToolCall]:
        # The last, since a subagent may inherit its parent's history.
        prompts = re.findall(r"Play part-\w+\.", "\n".join(api.prompts(request)))
        if not prompts or not api.tool_names(request):
            return []  # A side request, such as for the conversation's title.
        return self.conversations[prompts[-1]].reply_to(api, request)


class _Handler(BaseHTTPRequestHandler):
    server: ScriptedModel
    timeout = 10

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if not (api := api_at(self.path)):
            self.send_error(404)
            return
        events = api.events(self.server.reply_to(api, json.loads(body)))
        with suppress(ConnectionError):  # A failed test has ended its host.
            self._stream(events)

    def _stream(self, events: list[Json]) -> None:
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in events:
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

    def log_message(self, *_: object) -> None:
        pass
