"""Runs the cases in this folder. README.md has their format."""

import json
import os
import re
from pathlib import Path

import pytest

from hashline_server.protocol.methods import METHODS
from tests.support.wire import Refused, Result

CASES = [case for file in sorted(Path(__file__).parent.glob("*.json")) for case in json.loads(file.read_bytes())]
REFERENCE = re.compile(r"<<(\w+)([:=#])(.*?)>>")


@pytest.mark.parametrize("case", CASES, ids=[case["name"] for case in CASES])
def test_case(case, root, request):
    restarts = any("restart" in step for step in case["steps"])
    script = Script(request.getfixturevalue("own_daemon" if restarts else "daemon"), root, case["name"])
    script.outside(case["files"])
    for step in case["steps"]:
        step = script.filled(step)
        if "call" in step:
            script.call(step)
        elif "outside" in step:
            script.outside(step["outside"], step.get("keep_mtime"))
        elif "restart" in step:
            script.restart()
        else:
            on_disk = script.files()
            assert {name: on_disk.get(name) for name in step["files"]} == {
                name: bytes_of(content) for name, content in step["files"].items()
            }


def bytes_of(content):
    match content:
        case str():
            return content.encode()
        case {"hex": digits}:
            return bytes.fromhex(digits)
        case {"text": text, "encoding": encoding}:
            return text.encode(encoding)
    return None


class Script:
    def __init__(self, daemon, root, name):
        self._daemon, self._root, self._name = daemon, root, name
        self._agents, self._replies = {}, {}

    def call(self, step):
        by = step.get("by", "a")
        if by not in self._agents:
            self._agents[by] = self._daemon.connect(self._root, session=f"{self._name}-{by}")
        send = self._agents[by].call
        if codes := step.get("refused"):
            before = self.files()
            with pytest.raises(Refused) as caught:
                send(step["call"], **step["params"])
            assert caught.value.code in ([codes] if isinstance(codes, str) else codes), caught.value.text
            assert caught.value.text.startswith(f"[{caught.value.code}] ")
            assert ("Nothing was written." in caught.value.text) == METHODS[step["call"]].changes_files
            assert self.files() == before
            reply = Result(caught.value.text, {})
        else:
            reply = send(step["call"], **step["params"])
            assert all(warning["message"] in reply.text for warning in reply.details["warnings"])
        assert "warns" not in step or step["warns"] in reply.warnings
        assert [text for text in step.get("shows", []) if text not in reply.text] == [], reply.text
        assert [text for text in step.get("hides", []) if text in reply.text] == [], reply.text
        assert {field: reply.details[field] for field in step.get("details", {})} == step.get("details", {})
        self._replies[step.get("as")] = reply

    def outside(self, files, keep_mtime=False):
        for name, content in files.items():
            path = self._root / name
            if content is None:
                path.unlink()
                continue
            before = path.stat() if keep_mtime else None
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(bytes_of(content))
            if before:
                os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))

    def restart(self):
        self._daemon.restart()
        self._agents.clear()

    def files(self):
        return {
            str(path.relative_to(self._root)): path.read_bytes() for path in self._root.rglob("*") if path.is_file()
        }

    def filled(self, value):
        match value:
            case str():
                return REFERENCE.sub(self._referent, value)
            case list():
                return list(map(self.filled, value))
            case dict():
                return {key: self.filled(item) for key, item in value.items()}
        return value

    def _referent(self, reference):
        name, kind, key = reference.groups()
        reply = self._replies[name]
        if kind == "#":
            return reply.details[key]
        return reply.anchors[int(key) - 1] if kind == ":" else reply.anchor_of(key)
