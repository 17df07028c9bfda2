"""MCP 2025-03-26 lets a host send several messages as one JSON array."""

import json
import os

import pytest

from tests.client.rigs import Shell, Text
from tests.support.wire import TIMEOUT_SECONDS


def message(method, params=None, **fields):
    return {"jsonrpc": "2.0", "method": method, "params": params or {}, **fields}


def call(request_id, tool, **arguments):
    return message("tools/call", {"name": tool, "arguments": arguments}, id=request_id)


def text_of(reply):
    return Text(reply["result"]["content"][0]["text"])


class BatchingHost:
    def __init__(self, relay):
        self._relay = relay
        client = {"name": "test", "version": "1"}
        hello = message("initialize", {"protocolVersion": "2025-03-26", "capabilities": {}, "clientInfo": client}, id=0)
        assert self.ask(hello)["result"]["protocolVersion"] == "2025-03-26"
        self.send([message("notifications/initialized")])

    def send(self, sent):
        self._relay.stdin.write(json.dumps(sent).encode() + b"\n")
        self._relay.stdin.flush()

    def ask(self, sent):
        self.send(sent)
        return json.loads(self._relay.stdout.readline())


@pytest.fixture
def host(daemon, root, tmp_path):
    """Its searches never end, since its ripgrep only waits."""
    (tmp_path / "rg").write_text("#!/bin/sh\nexec sleep 60\n")
    (tmp_path / "rg").chmod(0o755)
    env = daemon.env | {"PATH": f"{tmp_path}{os.pathsep}{daemon.env['PATH']}"}
    with Shell(daemon, root).start("mcp", env=env) as relay:
        yield BatchingHost(relay)
        assert relay.communicate(timeout=TIMEOUT_SECONDS) == (b"", b"")


def replacement(request_id, anchor):
    return call(
        request_id, "replace_lines", path="a.txt", remove_from=anchor, remove_to=anchor, replacement_lines=["new"]
    )


def test_a_batch_gets_one_array_and_its_rows_can_be_edited(host, put):
    file = put("a.txt", "old\n")
    batch = [call(1, "read", path="a.txt"), message("tools/list", id="two"), message("ping", id=3), 4]

    replies = {reply["id"]: reply for reply in host.ask([*batch, message("notifications/roots/list_changed")])}

    assert replies.keys() == {1, "two", 3, None}
    assert replies["two"]["result"]["tools"] and replies[None]["error"]["code"] == -32600
    host.ask([replacement(5, text_of(replies[1]).anchors[0])])
    assert file.read_text() == "new\n"


def test_an_empty_batch_is_an_invalid_request(host):
    assert host.ask([])["error"]["code"] == -32600


def test_rows_count_as_seen_only_once_their_batch_is_answered(host, daemon, root, put):
    file = put("a.txt", "old\n")
    [anchor] = daemon.connect(root).read("a.txt").anchors
    host.send([call(1, "read", path="a.txt"), call(2, "search", pattern="old")])
    host.ask(call(3, "read", path="missing.txt"))  # Its turn comes after the first read's.

    assert host.ask(replacement(4, anchor))["result"]["isError"]
    assert file.read_text() == "old\n"

    [reply] = host.ask(message("notifications/cancelled", {"requestId": 2}))
    assert text_of(reply).anchors == [anchor]
    host.ask(replacement(5, anchor))
    assert file.read_text() == "new\n"
