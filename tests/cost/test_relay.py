"""`RUN/tool` reaches a real `hashline mcp`, and logs what the model sent and got."""

import shlex
import subprocess
import sys
from pathlib import Path

from benchmarks.cost.prepare import open_tools
from benchmarks.cost.run import Call, Run, Setup


def test_each_call_is_logged_under_its_task_until_the_tools_are_closed(tmp_path, monkeypatch):
    monkeypatch.setenv("HASHLINE", shlex.quote(str(Path(sys.executable).with_name("hashline"))))
    run = Run(tmp_path / f"a run with a path too long for a socket {'x' * 100}")
    run.repo.mkdir(parents=True)
    (run.repo / "é.txt").write_text("crème\n", encoding="utf-8")

    def tool(*words, stdin=""):
        done = subprocess.run([run.tool, *words], input=stdin, capture_output=True, encoding="utf-8")
        return (done.stdout + done.stderr).removesuffix("\n")

    open_tools(run, Setup("luxon", "hashline", []))
    try:
        assert '{"name":"read",' in tool("list")
        tool("task", "2")
        assert "no task" in tool("task", "9")
        page = tool("read", stdin='{ "path": "é.txt" }')
        assert "must be JSON" in tool("read", "{")
        tool("task", "3")
        refusal = tool("read", '{"path": "missing.txt"}')
    finally:
        tool("close")

    assert "crème" in page
    assert run.calls() == [
        Call("2", "read", '{"path":"é.txt"}', page, False),
        Call("3", "read", '{"path":"missing.txt"}', refusal, True),
    ]
    assert "closed" in tool("list")
