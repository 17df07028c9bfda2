"""Real agent hosts edit through the bridge. `scripts/test-agents` runs this; a plain `pytest` does not."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.bridges.real_hosts.hosts import HOSTS, Machine
from tests.bridges.real_hosts.scripted_model import Script, ScriptedModel


def anchor(shown: str, line: str) -> str:
    # Not tied to a line's start: Gemini CLI shows a refusal as escaped JSON.
    found = re.search(rf"(\w{{3}})│{line}", shown)
    assert found, shown
    return found[1]


def conversation(project: Path, max_output_bytes: int) -> Script:
    file = project / "a.txt"
    file.write_text("one\ntwo\nthree\nfour\n")
    rows = yield "read", {"file_path": "a.txt"}
    one, two, four = (anchor(rows, line) for line in ("one", "two", "four"))

    edit = {"path": "a.txt", "remove_from": one, "remove_to": one}
    diff = yield "replace_lines", {**edit, "replacement_lines": json.dumps(["1", "1.5"])}
    assert file.read_text() == "1\n1.5\ntwo\nthree\nfour\n", diff

    file.write_text("1\n1.5\ntwo\nTHREE\nfour\n")
    edit = {"path": "a.txt", "remove_from": two, "remove_to": four, "replacement_lines": ["rest"]}
    refusal = yield "replace_lines", edit
    assert "[E_RANGE_STALE]" in refusal
    assert file.read_text() == "1\n1.5\ntwo\nTHREE\nfour\n"

    diff = yield "replace_lines", {**edit, "remove_from": anchor(refusal, "THREE")}
    assert file.read_text() == "1\n1.5\ntwo\nrest\n", diff

    diff = yield "undo", {"path": "a.txt"}
    assert file.read_text() == "1\n1.5\ntwo\nTHREE\nfour\n", diff

    diff = yield "edit", {"edits": [{"op": "insert", "path": "a.txt", "after": two, "lines": ["2.5"]}]}
    assert file.read_text() == "1\n1.5\ntwo\n2.5\nTHREE\nfour\n", diff

    (project / "long.txt").write_text("".join(f"line {n:05} {'of text ' * 6}.\n" for n in range(1, 2000)))
    page = yield "read", {"path": "long.txt"}
    numbers = [int(number) for number in re.findall(r"│line (\d+) (?:of text ){6}\.\n", page)]
    assert numbers == list(range(1, len(numbers) + 1)), "the host cut the page"
    assert str(len(numbers) + 1) in page.rpartition("│")[2], "the host cut the footer"
    assert len(page.encode()) > 0.95 * max_output_bytes


@pytest.mark.parametrize("name", HOSTS)
def test_a_host_reads_edits_retries_from_a_refusal_and_undoes(name: str, tmp_path: Path) -> None:
    host = HOSTS[name]
    project = tmp_path / "project"
    project.mkdir()
    env = {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "HASHLINE_HOME": str(tmp_path / "state"),
    }
    server = ["hashline", "mcp", "--max-output-bytes", str(host.max_output_bytes)]
    try:
        with ScriptedModel(conversation(project, host.max_output_bytes)) as model:
            (tmp_path / "home").mkdir()
            host.converse(Machine(tmp_path / "home", project, env, model.url), server)
        assert model.finished
        assert not host.own_edit_tools & {tool.removeprefix("functions.") for tool in model.offered_tools}
        assert (tmp_path / "state" / "store.sqlite3").exists(), "the host withheld HASHLINE_HOME"
    finally:
        subprocess.run(["hashline", "stop"], env=env, timeout=90)
