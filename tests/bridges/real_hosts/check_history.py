"""What a person can see and take back of a real host's work. `scripts/test-agents` runs this."""

import json

import pytest

from tests.bridges.real_hosts.agents import running
from tests.support.git import git

NOTES = b"\xef\xbb\xbfcaf\xc3\xa9\r\nno final newline"


def test_its_edit_its_sed_and_its_checkout_are_listed_under_its_name_and_every_byte_comes_back(host, model, machine):
    if host.name == "codex":
        pytest.skip("its sandbox keeps a command from writing in .git")
    project = machine.project

    def contents():
        return {file.name: file.read_bytes() for file in project.glob("*.txt")}

    machine.put("b.txt", "first\nsecond\n")
    machine.put("c.txt", "committed\n")
    git(project, "add", ".")
    git(project, "commit", "-m", "Start")
    machine.put("c.txt", "a person's uncommitted work\n")
    (project / "notes.txt").write_bytes(NOTES)
    at_first = contents()
    with running(host, model) as agent:
        agent.read("a.txt")
        agent.edit("a.txt", "one", "1")
        agent.read("b.txt")  # Qwen Code asks for that.
        agent.shell("sed -i s/second/2nd/ b.txt")
        before_the_checkout = contents()
        agent.shell("git checkout . && git clean -fd")
    assert before_the_checkout == at_first | {"a.txt": b"1\ntwo\n", "b.txt": b"first\n2nd\n"}
    assert contents() == {"a.txt": b"one\ntwo\n", "b.txt": b"first\nsecond\n", "c.txt": b"committed\n"}

    entries = json.loads(machine.hashline("history", "--json"))["details"]["edits"]
    checkout, sed, edit = entries
    assert [(entry["kind"], entry["turn"]) for entry in entries] == [("shell", 1), ("shell", 1), ("host", 1)]
    assert (checkout["program"], sed["program"]) == ("git checkout, git clean", "sed")
    [session] = {entry["session"] for entry in entries}
    assert session.startswith(host.name)
    assert sed["wipedOutBy"] == edit["wipedOutBy"] == checkout["id"]

    machine.hashline("undo", "--id", checkout["id"])
    assert contents() == before_the_checkout
    machine.hashline("undo", "--by", session, "--shell")
    assert contents() == at_first
