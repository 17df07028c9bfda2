"""Qwen Code's events, in the shapes that the real host sends, and its subagents."""

import secrets

import pytest

from hashline_server.hosts.events import Prompt
from hashline_server.hosts.known import HOSTS
from tests.support.claude import NamedHost
from tests.support.git import git

WRITE = {"path": "b.txt", "content": "b\n"}


@pytest.mark.parametrize(
    ("start", "lands_in"),
    [
        ({}, "."),
        ({"subagent_type": "reviewer"}, None),
        ({"subagent_type": "Reviewer"}, None),
        ({"subagent_type": "writer"}, "."),
        ({"isolation": "worktree"}, None),
        ({"working_dir": "other"}, "other"),
        (None, None),
    ],
)
def test_a_subagent_is_bound_by_the_call_that_started_it(daemon, root, put, hook, start, lands_in):
    put(".qwen/agents/a.md", "---\nname: reviewer\ndisallowedTools:\n  - write_file\n---\n")
    put(".qwen/agents/b.md", "---\nname: writer\ntools: [read_file, mcp__hashline]\n---\n")
    for words in (["init"], ["commit", "--allow-empty", "-m", "one"], ["worktree", "add", "other"]):
        git(root, *words)
    session = secrets.token_hex(8)
    before = {"hook_event_name": "PreToolUse", "session_id": session, "cwd": str(root)}
    if start is not None:
        hook("qwen", before | {"tool_name": "agent", "tool_input": start, "tool_call_id": "call_1"})
    agent_id = f"{(start or {}).get('subagent_type', 'general-purpose').lower()}-call_1"
    hook("qwen", before | {"tool_name": "mcp__hashline__write", "tool_input": WRITE, "agent_id": agent_id})
    with NamedHost(daemon, root, HOSTS["qwen"].client_names[0], QWEN_CODE_SESSION_ID=session) as bridge:
        bridge.outcome("write", **WRITE)
        assert bridge.outcome("write", path="unannounced.txt", content="x\n") == "E_ACCESS"
    assert [file.parent for file in root.rglob("b.txt")] == ([root / lands_in] if lands_in else [])


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"prompt": "A file's text. Mend it.", "submitted_prompt": "Mend it."}, Prompt("Mend it.")),
        ({"prompt": "Mend it."}, Prompt("Mend it.")),
        ({"prompt": ""}, None),
        ({"prompt": "<system-reminder>Go on.</system-reminder>"}, None),
    ],
)
def test_only_the_persons_words_begin_a_turn(fields, expected):
    found = HOSTS["qwen"].event_in({"hook_event_name": "UserPromptSubmit", "session_id": "s", **fields})
    assert (found and found[1]) == expected
