"""A server that only pushes. As many do, it first says that a file is clean, and then what it has found.

It renames by sending the whole file.
"""

import json
import sys


def send(**message):
    body = json.dumps({"jsonrpc": "2.0", **message}).encode()
    sys.stdout.buffer.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
    sys.stdout.buffer.flush()


def receive():
    length = 0
    while header := sys.stdin.buffer.readline().strip():
        length = int(header.split()[1]) if header.startswith(b"Content-Length") else length
    return json.loads(sys.stdin.buffer.read(length)) if length else None


def findings_in(text):
    places = [{"line": index, "character": 0} for index, line in enumerate(text.split("\n")) if "TODO" in line]
    return [{"range": {"start": at, "end": at}, "message": "Not done", "code": "todo", "tags": [99]} for at in places]


text = ""
while message := receive():
    if message["method"] == "initialize":
        send(id=message["id"], result={"capabilities": {}})
    elif message["method"] == "textDocument/definition":
        send(id=message["id"], result=None)
    elif message["method"] == "textDocument/rename":
        whole = {"start": {"line": 0, "character": 0}, "end": {"line": text.count("\n") + 1, "character": 0}}
        edit = {"range": whole, "newText": text.replace("fine", message["params"]["newName"])}
        send(id=message["id"], result={"changes": {message["params"]["textDocument"]["uri"]: [edit]}})
    elif message["method"] in ("textDocument/didOpen", "textDocument/didChange"):
        document = message["params"]["textDocument"]
        text = message["params"].get("contentChanges", [document])[0]["text"]
        for found in ([], findings_in(text)):
            send(method="textDocument/publishDiagnostics", params={"uri": document["uri"], "diagnostics": found})
