"""An agent host on the bare pipes of `hashline mcp`, which can send calls without waiting, and cancel them."""

import json
import re
import subprocess

from tests.client.rigs import Text
from tests.support.daemons import HASHLINE
from tests.support.wire import TIMEOUT_SECONDS

APPLIED = "applied"


class Host:
    def __init__(self, daemon, cwd, *options, **process_options):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self._process = subprocess.Popen(
            [*HASHLINE, "mcp", *options], **{"cwd": cwd, "env": daemon.env, **pipes, **process_options}
        )
        self._last_id, self._replies = 0, {}

    def __enter__(self):
        hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
        self._send({"id": 0, "method": "initialize", "params": hello})
        assert "result" in self._reply_to(0)
        self._send({"method": "notifications/initialized"})
        return self

    def __exit__(self, *_):
        self._process.communicate(timeout=TIMEOUT_SECONDS)

    def ask(self, *calls):
        """Sends each tool with its arguments, all in one write, and gives their ids."""
        ids = range(self._last_id + 1, self._last_id + 1 + len(calls))
        self._last_id = ids[-1]
        requests = ({"name": tool, "arguments": arguments} for tool, arguments in calls)
        self._send(
            *({"id": at, "method": "tools/call", "params": each} for at, each in zip(ids, requests, strict=True))
        )
        return list(ids)

    def cancel(self, request_id):
        self._send({"method": "notifications/cancelled", "params": {"requestId": request_id}})

    def answer(self, request_id):
        """A text whose `outcome` is a refusal's code, or APPLIED."""
        result = self._reply_to(request_id)["result"]
        text = Text(result["content"][0]["text"])
        text.outcome = re.search(r"\[(E_\w+)\]", text.text)[1] if result.get("isError") else APPLIED
        return text

    def call(self, tool, **arguments):
        text = self.answer(*self.ask((tool, arguments)))
        assert text.outcome == APPLIED, text.text
        return text

    def outcome(self, tool, **arguments):
        return self.answer(*self.ask((tool, arguments))).outcome

    def _send(self, *messages):
        self._process.stdin.write(b"".join(json.dumps({"jsonrpc": "2.0", **m}).encode() + b"\n" for m in messages))
        self._process.stdin.flush()

    def _reply_to(self, request_id):
        while request_id not in self._replies:
            reply = json.loads(self._process.stdout.readline())
            self._replies[reply.get("id")] = reply
        return self._replies.pop(request_id)
