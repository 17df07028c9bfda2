"""A model on loopback that follows a script."""

import json
import threading
from collections.abc import Generator
from http.server import BaseHTTPRequestHandler, HTTPServer

from tests.bridges.real_hosts.model_apis import Api, Json, ToolCall, api_at

# Yields a tool's name and arguments, and is sent what the host then shows the model.
Script = Generator[tuple[str, Json], str, None]


class ScriptedModel(HTTPServer):
    """Use it in a `with` block, which raises what the script raised."""

    def __init__(self, script: Script) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.offered_tools: list[str] = []
        self.finished = False
        self._script = script
        self._failure: Exception | None = None

    def __enter__(self) -> "ScriptedModel":
        threading.Thread(target=self.serve_forever).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()
        if self._failure:
            raise self._failure

    def next_call(self, api: Api, request: Json) -> ToolCall | None:
        names = api.tool_names(request)
        ours = [name for name in names if "hashline" in name]
        if not ours:
            return None  # A side request, such as for the conversation's title.
        self.offered_tools = names
        results = api.tool_results(request)
        try:
            tool, arguments = self._script.send(results[-1]) if results else next(self._script)
            [name] = [name for name in ours if name.endswith(tool)]
        except StopIteration:
            self.finished = True
            return None
        except Exception as failure:
            self._failure = failure
            return None
        return ToolCall(f"call_{len(results)}", name, arguments)


class _Handler(BaseHTTPRequestHandler):
    server: ScriptedModel
    timeout = 10

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if not (api := api_at(self.path)):
            self.send_error(404)
            return
        events = api.events(self.server.next_call(api, json.loads(body)))
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in events:
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())
