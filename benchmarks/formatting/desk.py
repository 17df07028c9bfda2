"""A repository with one file, and the ways in which agents, a person and a formatter change it."""

import json
import os
import re
import socket
import subprocess
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rapidfuzz.distance import Postfix, Prefix

from benchmarks.systems.daemon import Daemon
from benchmarks.systems.wire import Json, LspClient

ROW = re.compile(r"(?m)^(\w{3})│")


class Desk:
    def __init__(self, daemon: Daemon, file: Path, base: str) -> None:
        self.file, self._daemon = file, daemon
        self._clients: dict[str, LspClient] = {}
        self._sessions: dict[str, str] = {}  # Each agent's name in the history.
        file.parent.mkdir()
        self.write(base)
        self.git("init")
        self.git("add", ".")
        self.git("-c", "user.name=a", "-c", "user.email=a@example.com", "commit", "-m", "Released")

    @property
    def text(self) -> str:
        return self.file.read_bytes().decode()

    def write(self, text: str) -> None:
        self.file.write_bytes(text.encode())

    def git(self, *words: str) -> str:
        environment = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull}
        done = subprocess.run(["git", *words], cwd=self.file.parent, env=environment, capture_output=True, check=True)
        return done.stdout.decode()

    def ask(self, method: str, **params: Any) -> Json:
        """A call of the person's."""
        return self._client("person").request(f"hashline/{method}", **params)["details"]

    def session_of(self, agent: str) -> str:
        return self._sessions.get(agent, self._name(agent))

    def edit_by_our_tools(self, agent: str, text: str) -> None:
        client, anchors, offset = self._client(agent), [], 1
        while offset:
            page = client.request("hashline/read", path=self.file.name, offset=offset)
            anchors, offset = anchors + ROW.findall(page["text"]), page["details"]["nextOffset"]
        old, new = self.text.split("\n"), text.split("\n")
        top, bottom = _same_ends(old, new)
        edit = {"path": self.file.name, "lines": new[top : len(new) - bottom]}
        if top + bottom < len(old):
            edit |= {"op": "replace", "first": anchors[top], "last": anchors[len(old) - bottom - 1]}
        else:
            edit |= {"op": "insert", "after": anchors[top - 1]} if top else {"op": "insert", "before": anchors[0]}
        client.request("hashline/edit", edits=[edit])

    def edit_by_the_host(self, agent: str, text: str, formatted: str | None = None) -> None:
        """Claude Code's `Edit`. `formatted` is what the person's hook makes of the file before ours is called."""
        old, new = self.text.splitlines(keepends=True), text.splitlines(keepends=True)
        top, bottom = _same_ends(old, new)
        while self.text.count("".join(old[top : len(old) - bottom])) != 1:
            top, bottom = max(top - 1, 0), max(bottom - 1, 0)
        before, after = ("".join(lines[top : len(lines) - bottom]) for lines in (old, new))
        with self._host_call(agent, "Edit", file_path=str(self.file), old_string=before, new_string=after):
            self.write(formatted or text)

    def run_as_agent(self, agent: str, command: str, text: str) -> None:
        with self._host_call(agent, "Bash", command=command):
            self.write(text)

    def close(self) -> None:
        for client in self._clients.values():
            client.close()

    @contextmanager
    def _host_call(self, agent: str, tool: str, **given: str) -> Iterator[None]:
        event = {
            "session_id": self._name(agent),
            "cwd": str(self.file.parent),
            "permission_mode": "default",
            "tool_name": tool,
            "tool_input": given,
            "tool_use_id": uuid.uuid4().hex,
        }
        self._hook(event | {"hook_event_name": "PreToolUse"})
        yield
        self._hook(event | {"hook_event_name": "PostToolUse", "tool_response": {}})
        if agent not in self._sessions:
            named = {entry["session"] for entry in self.ask("history", limit=100)["edits"] if entry["kind"] == "host"}
            for name in named.difference(self._sessions.values()):
                self._sessions[agent] = name

    def _hook(self, event: Json) -> None:
        home = self._daemon.home
        params = {"host": "claude", "exclusive": False, "home": home, "searchPath": os.defpath, "variables": {}}
        self._client("person").request("hashline/hook", event=json.dumps(event), **params)

    def _name(self, agent: str) -> str:
        return f"{agent}-{self.file.parent.name}"

    def _client(self, agent: str) -> LspClient:
        if agent not in self._clients:
            stream = socket.socket(socket.AF_UNIX)
            stream.connect(self._daemon.socket)
            self._clients[agent] = LspClient(stream, self.file.parent, session=self._name(agent))
        return self._clients[agent]


def _same_ends(old: list[str], new: list[str]) -> tuple[int, int]:
    """How many lines are the same at the top, and then at the bottom."""
    top = Prefix.similarity(old, new)
    return top, Postfix.similarity(old[top:], new[top:])
