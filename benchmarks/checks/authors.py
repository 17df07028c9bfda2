"""Those who change a project, each by another route. Every call gives the text that its author is told."""

import json
import os
import secrets
import subprocess

from benchmarks.checks.project import Project


class Agent:
    """It uses hashline's own tools."""

    def __init__(self, project: Project, session: str) -> None:
        self.session, self._project, self._client = session, project, project.agent(session)

    def see(self, name: str) -> None:
        offset = 1
        while offset:
            offset = self._client.request("hashline/read", path=name, offset=offset)["details"]["nextOffset"]

    def change(self, name: str, text: str | None) -> str:
        if text is None:
            return str(
                self._client.request("hashline/edit", edits=[{"op": "delete", "path": name, "overwrite": True}])["text"]
            )
        return str(self._client.request("hashline/write", path=name, content=text, overwrite=True)["text"])

    def substitute(self, name: str, old: str, new: str) -> str:
        return str(self._client.request("hashline/edit", edits=[{"path": name, "old": old, "new": new}])["text"])

    def ask_again(self) -> str:
        return str(self._client.request("hashline/read", path=self._project.names[0], limit=1)["text"])

    def is_awaiting(self) -> bool:
        return self.session in self._client.request("hashline/servers")["untold"]


class Host:
    """It uses Claude Code's own `Edit`, or its shell, between that host's hooks."""

    def __init__(self, project: Project, tool: str) -> None:
        self._project, self._tool, self._id = project, tool, secrets.token_hex(8)

    def change(self, name: str, text: str | None) -> str:
        file = self._project.root / name
        given = {
            "file_path": str(file),
            "old_string": file.read_text() if file.exists() else "",
            "new_string": text or "",
        }
        call = {"tool_name": self._tool, "tool_input": given | {"command": "tee"}, "tool_use_id": secrets.token_hex(8)}
        self._hook("PreToolUse", call)
        subprocess.run(["rm" if text is None else "tee", file], input=(text or "").encode(), capture_output=True)
        return self._hook("PostToolUse", call | {"tool_response": {}})

    def _hook(self, name: str, call: dict[str, object]) -> str:
        event = {"hook_event_name": name, "session_id": self._id, "cwd": str(self._project.root), **call}
        about = {"host": "claude", "exclusive": False, "home": self._project.daemon.home, "variables": {}}
        answer = self._project.control.request(
            "hashline/hook", **about, searchPath=os.environ["PATH"], event=json.dumps(event)
        )
        return str(json.loads(answer["output"] or "{}").get("hookSpecificOutput", {}).get("additionalContext", ""))

    def ask_again(self) -> str:
        shown = {"file": {"filePath": str(self._project.root / "none"), "content": ""}}
        return self._hook("PostToolUse", {"tool_name": "Read", "tool_input": {}, "tool_response": shown})


class Person:
    """They save from an editor that hashline knows nothing of."""

    def __init__(self, project: Project) -> None:
        self._project = project

    def change(self, name: str, text: str | None) -> str:
        file = self._project.root / name
        file.unlink() if text is None else file.write_text(text, "utf-8")
        return ""

    def ask_again(self) -> str:
        return ""
