"""Stands in for Claude Code: it sends the real `hashline hook` that host's events, and does what its tools would."""

import json
import secrets
import subprocess

from hashline_server.hosts.events import Agent
from hashline_server.hosts.known import HOSTS
from tests.client.rigs import Shell
from tests.support.git import GIT_ENV
from tests.support.hosts import Host


class NamedHost(Host):
    """A host that gives its name, and sends `_meta` with a call."""

    def __init__(self, daemon, cwd, name, **env):
        super().__init__(daemon, cwd, env=daemon.env | {"HOME": str(cwd.parent / "person")} | env)
        self._name, self.meta = name, {}

    def _send(self, *messages):
        for message in messages:
            if message["method"] == "initialize":
                message["params"]["clientInfo"]["name"] = self._name
            elif message["method"] == "tools/call":
                message["params"]["_meta"] = self.meta
        super()._send(*messages)


class Claude:
    """One agent. `about` goes into each event, such as an `agent_id`."""

    def __init__(self, daemon, root, *flags, is_direct=False, **about):
        """A direct one talks to the daemon as the hook would, which is quicker."""
        self.wire = daemon.connect(root) if is_direct else None
        self.root, self._shell, self._flags = root, Shell(daemon, root), flags
        self.about = {"session_id": secrets.token_hex(8), "cwd": str(root), "permission_mode": "default", **about}

    def hook(self, event, **fields):
        payload = json.dumps({"hook_event_name": event, **self.about, **fields})
        env = {"CLAUDE_PROJECT_DIR": str(self.root), "HOME": str(self.root.parent / "person")}
        if self.wire:
            about = {"host": "claude", "exclusive": False, "home": env["HOME"], "searchPath": GIT_ENV["PATH"]}
            output = self.wire.request("hashline/hook", about | {"event": payload, "variables": env})["output"]
        else:
            done = self._shell("hook", "claude", *self._flags, stdin=payload, env=env)
            assert done.code == 0
            output = done.text
        return json.loads(output or "{}").get("hookSpecificOutput", {})

    @property
    def session(self):
        return HOSTS["claude"].session_of(Agent(self.about["session_id"], self.about.get("agent_id", "")))

    def begin(self, tool, **given):
        """Gives the denial, if any, and a function that reports the call's end."""
        call = {"tool_name": tool, "tool_input": given, "tool_use_id": secrets.token_hex(8)}
        answer = self.hook("PreToolUse", **call)
        assert answer.get("permissionDecision", "deny") == "deny"
        self.call_id = call["tool_use_id"]
        return answer.get("permissionDecisionReason"), lambda: self.hook("PostToolUse", **call, tool_response={})

    def read(self, name, start=1, stop=None):
        file = self.root / name
        content = "\n".join(file.read_text("utf-8-sig").split("\n")[start - 1 : stop])
        shown = {"file": {"filePath": str(file), "content": content, "startLine": start}}
        self.hook("PostToolUse", tool_name="Read", tool_input={"file_path": str(file)}, tool_response=shown)

    def write(self, name, content):
        """Gives the denial, or None."""
        denial, end = self.begin("Write", file_path=str(self.root / name), content=content)
        if not denial:
            (self.root / name).write_text(content)
            end()
        return denial

    def edit(self, name, old, new):
        file = self.root / name
        denial, end = self.begin("Edit", file_path=str(file), old_string=old, new_string=new)
        if not denial:
            file.write_bytes(file.read_bytes().replace(old.encode(), new.encode(), 1))
            end()
        return denial

    def run(self, command):
        _, end = self.begin("Bash", command=command)
        self.shell(command)
        end()

    def shell(self, command):
        """With no hooks around it."""
        who = {f"GIT_{role}_{part}": "test" for role in ("AUTHOR", "COMMITTER") for part in ("NAME", "EMAIL")}
        subprocess.run(["sh", "-c", command], cwd=self.about["cwd"], env=GIT_ENV | who, capture_output=True, check=True)

    def through(self, bridge):
        """The bridge, for one call of this agent's."""
        self.begin("mcp__hashline__read")
        bridge.meta = {"claudecode/toolUseId": self.call_id}
        return bridge
