"""What a host's shell has printed counts as seen, but only where that is beyond doubt."""

import json
import subprocess

import pytest

from tests.support.claude import Claude, NamedHost
from tests.support.hosts import APPLIED

TEXT = "one\ntwo\nvat = 1\nfour\nfive\nsix\n"


@pytest.fixture
def claude(daemon, root):
    return Claude(daemon, root, is_direct=True)


@pytest.fixture
def substitute(claude, daemon, root):
    with NamedHost(daemon, root, "claude-code") as bridge:
        yield lambda: claude.through(bridge).outcome("edit", edits=[{"path": "a.txt", "old": "vat", "new": "tax"}])


def run(claude, command, meanwhile=lambda: None):
    printed = subprocess.check_output(command, shell=True, cwd=claude.root).decode()
    call = {"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": "call"}
    claude.hook("PostToolUse", **call, tool_response={"stdout": printed})
    meanwhile()
    claude.hook("PostToolBatch", tool_calls=[call | {"tool_response": printed}])


@pytest.mark.parametrize("command", ["grep -rn vat .", "grep -n -A1 two a.txt", "cat -n a.txt", "sed -n 2,4p a.txt"])
def test_printed_lines_need_no_second_look(claude, substitute, put, command):
    put("a.txt", TEXT.replace("\n", "\r\n"))
    run(claude, command)
    assert substitute() == APPLIED


@pytest.mark.parametrize(
    "command", ["sed -n 4,6p a.txt", "grep -no vat a.txt", "cat b.txt", "grep -Hn vat b.txt; wc a.txt"]
)
def test_other_lines_and_parts_of_lines_do_not_count(claude, substitute, put, command):
    put("a.txt", TEXT)
    put("b.txt", TEXT)
    run(claude, command)
    assert substitute() == "E_RANGE_STALE"


def test_output_licenses_no_edit_of_the_same_reply(claude, substitute, put):
    put("a.txt", TEXT)
    outcomes = []
    run(claude, "cat a.txt", meanwhile=lambda: outcomes.append(substitute()))
    assert outcomes == ["E_RANGE_STALE"]


def test_a_line_that_has_changed_since_it_was_printed_does_not_count(claude, substitute, put):
    put("a.txt", TEXT)
    run(claude, "grep -Hn '' a.txt; cat a.txt", meanwhile=lambda: put("a.txt", TEXT.replace("1", "2")))
    assert substitute() == "E_RANGE_STALE"


def test_a_run_that_the_file_has_twice_counts_for_neither(claude, put):
    put("a.txt", TEXT * 2)
    run(claude, "head -6 a.txt")
    assert claude.write("a.txt", "new\n").count("│vat") == 2


def test_a_file_that_the_host_denies_is_left_alone(claude, put):
    put("a.txt", TEXT)
    put(".claude/settings.json", json.dumps({"permissions": {"deny": ["Read(a.txt)"]}}))
    run(claude, "cat a.txt")
    assert "│vat" in claude.write("a.txt", "new\n")
