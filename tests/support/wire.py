"""A client that knows only the wire, so that tests see what any other program would."""

import json
import re
import socket
from contextlib import contextmanager
from typing import NamedTuple

import pytest

ROW = re.compile(r"^(?:[+ ]|\d+(?:-\d+)? )?([A-Za-z0-9]{3})│(.*)$")
TIMEOUT_SECONDS = 60


class Row(NamedTuple):
    anchor: str
    text: str


class Shown:
    """A text with rows in it. Removed rows do not count."""

    text: str

    @property
    def rows(self):
        return [Row(*row.groups()) for row in map(ROW.match, self.text.split("\n")) if row]

    @property
    def anchors(self):
        return [row.anchor for row in self.rows]

    @property
    def lines(self):
        return [row.text for row in self.rows]

    def anchor_of(self, text):
        return self.anchors[self.lines.index(text)]


class Result(Shown):
    def __init__(self, text, details):
        self.text, self.details = text, details

    @property
    def warnings(self):
        return [warning["code"] for warning in self.details["warnings"]]


class Refused(Shown, Exception):
    def __init__(self, error):
        super().__init__(error["message"])
        self.text, self.number = error["message"], error["code"]
        self.code = error.get("data", {}).get("code")


@contextmanager
def refused(code, showing=""):
    with pytest.raises(Refused) as caught:
        yield caught
    assert caught.value.code == code, caught.value.text
    assert showing in caught.value.text


def request(name, method, params):
    return {"id": name, "method": f"hashline/{method}", "params": params}


def cancellation(name):
    return {"method": "$/cancelRequest", "params": {"id": name}}


def _framed(body):
    return b"Content-Length: %d\r\n\r\n%b" % (len(body), body)


class Wire:
    """A bare connection. `received` keeps what the daemon sent by itself."""

    def __init__(self, address):
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.settimeout(TIMEOUT_SECONDS)
        self.socket.connect(address)
        self.received = []
        self._reader = self.socket.makefile("rb")
        self._last_id = 0

    def send_body(self, body):
        self.socket.sendall(_framed(body))

    def send(self, **message):
        self.send_body(json.dumps({"jsonrpc": "2.0", **message}).encode())

    def send_together(self, *messages):
        """In one write, so that all arrive before any is answered."""
        bodies = [json.dumps({"jsonrpc": "2.0", **message}).encode() for message in messages]
        self.socket.sendall(b"".join(map(_framed, bodies)))

    def replies(self, count):
        """The next ones, by their ids."""
        found = {}
        while len(found) < count:
            if "method" not in (message := self.receive()):
                found[message["id"]] = message
        return found

    def receive(self):
        headers = {}
        while (line := self._reader.readline()) != b"\r\n":
            if not line:
                raise ConnectionError("the daemon closed the connection")
            name, _, value = line.partition(b":")
            headers[name.lower()] = value
        length = int(headers[b"content-length"])
        if len(body := self._reader.read(length)) < length:
            raise ConnectionError("the daemon closed the connection")
        return json.loads(body)

    def request(self, method, params=None):
        self._last_id += 1
        self.send(id=self._last_id, method=method, params=params)
        while "method" in (message := self.receive()):
            self.received.append(message)
        if "error" in message:
            raise Refused(message["error"])
        return message["result"]

    def notification(self, method):
        """The params of the next such notification, waited for if need be."""
        while not (found := [message for message in self.received if message["method"] == method]):
            self.received.append(self.receive())
        self.received.remove(found[0])
        return found[0]["params"]

    def close(self):
        self._reader.close()
        self.socket.close()


class Agent(Wire):
    """An initialized connection. `options` are its initializationOptions."""

    def __init__(self, address, root, capabilities=None, **options):
        super().__init__(address)
        self.session = options.get("session")
        hello = {"processId": None, "rootUri": root.as_uri(), "capabilities": capabilities or {}}
        self.request("initialize", hello | {"initializationOptions": options})

    def call(self, method, **params):
        return Result(**self.request(f"hashline/{method}", params))

    def read(self, path, **params):
        return self.call("read", path=path, **params)

    def read_all(self, path):
        """Every row, page after page."""
        rows, offset = [], 1
        while offset:
            page = self.read(path, offset=offset)
            rows, offset = rows + page.rows, page.details["nextOffset"]
        return rows

    def replace(self, path, first, last, lines, **params):
        return self.call("replace", path=path, remove_from=first, remove_to=last, replacement_lines=lines, **params)

    def edit(self, *edits, **params):
        return self.call("edit", edits=list(edits), **params)

    def patch(self, patch, **params):
        return self.call("patch", patch=patch, **params)

    def write(self, path, content, **params):
        return self.call("write", path=path, content=content, **params)

    def undo(self, path=None, **params):
        return self.call("undo", path=path, **params)
