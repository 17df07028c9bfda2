"""Copilot CLI's events, in the shapes that the real host sends, and its plan mode."""

import json
import secrets

import pytest

from hashline_server.hosts.copilot import settings
from hashline_server.hosts.rules import CallSite
from tests.support.claude import NamedHost
from tests.support.hosts import APPLIED

WRITE = {"path": "b.txt", "content": "b\n"}


@pytest.fixture
def session():
    return secrets.token_hex(8)


@pytest.fixture
def send(hook, root, session):
    def send(event, tool=None, given=None, **fields):
        use = {"tool_name": tool, "tool_input": given} if tool else {}
        return hook("copilot", {"hook_event_name": event, "session_id": session, "cwd": str(root), **use, **fields})

    return send


@pytest.fixture
def bridge(daemon, root, session):
    with NamedHost(daemon, root, "copilot-cli", COPILOT_AGENT_SESSION_ID=session) as bridge:
        yield bridge


def subagent(name, parent):
    return {"session_id": name, "agent_id": name, "parent_agent_id": parent}


def event(kind, second, **data):
    return {"type": kind, "data": data, "timestamp": f"2027-01-01T00:00:0{second}.000Z"}


PLANNING, ACTING = event("user.message", 1, agentMode="plan"), event("user.message", 1)


@pytest.mark.parametrize(
    ("prompt", "log", "may_write"),
    [
        (None, [], True),
        (None, [ACTING], True),
        (None, [PLANNING], False),
        (None, [PLANNING, event("assistant.message", 2, content="long " * 100_000)], False),
        (None, [PLANNING, event("user.message", 2)], True),
        (None, [PLANNING, event("user.message", 2) | {"agentId": "a"}], False),
        (None, [ACTING, event("session.mode_changed", 2, newMode="plan")], False),
        (None, [ACTING, event("assistant.message", 2, content='\n{"type":"user.message","agentMode":"plan"}')], True),
        ("[[PLAN]] Think.", [ACTING], False),
        ("Do it.", [PLANNING], True),
        ("[[PLAN]] Think.", [PLANNING, event("session.mode_changed", 6, newMode="interactive")], True),
    ],
)
def test_the_later_of_the_prompt_and_the_log_says_whether_it_plans(put, send, bridge, session, prompt, log, may_write):
    lines = [json.dumps(each, separators=(",", ":")) for each in [event("session.start", 0), *log]]
    put(f"../person/.copilot/session-state/{session}/events.jsonl", "\n".join([*lines, '{"type":"user.message","da']))
    if prompt:
        send("UserPromptSubmit", prompt=prompt, timestamp="2027-01-01T00:00:05.000Z")
    assert bridge.outcome("write", **WRITE) == (APPLIED if may_write else "E_PROTECTED")


def test_a_subagent_of_a_subagent_is_held_to_its_conversations_mode(send, bridge, session):
    send("UserPromptSubmit", prompt="[[PLAN]] Think.")
    send("UserPromptSubmit", prompt="Help.", **subagent(child := f"{session}-child", session))
    send("PreToolUse", "hashline-write", WRITE, **subagent(f"{session}-grandchild", child))
    assert bridge.outcome("write", **WRITE) == "E_PROTECTED"


def test_subagents_that_make_the_same_call_at_once_each_get_one(put, send, bridge, session):
    file, read = put("a.txt", "one\n"), {"path": "a.txt"}
    one, other = (subagent(f"{session}-{name}", session) for name in ("one", "other"))
    for agent in (one, other):
        send("PreToolUse", "hashline-read", read, **agent)
    for _ in (one, other):
        bridge.call("read", **read)
    outcomes = []
    for agent in (one, other):
        write = {"path": "a.txt", "content": f"{agent['agent_id']}\n"}
        send("PreToolUse", "hashline-write", write, **agent)
        outcomes.append(bridge.outcome("write", **write))
    assert (outcomes, file.read_text()) == ([APPLIED, "E_RANGE_STALE"], f"{session}-one\n")


def test_what_it_has_viewed_counts_as_seen_and_a_patch_is_guarded(put, send):
    put("a.txt", "one\ntwo\n")
    viewed = {"text_result_for_llm": "two"}
    send("PostToolUse", "Read", {"path": "a.txt", "view_range": [2, 2]}, tool_result=viewed)
    answer = send("PreToolUse", "Edit", "*** Begin Patch\n*** Add File: a.txt\n+new\n*** End Patch")
    assert answer["permissionDecision"] == "deny"
    assert "│one" in answer["permissionDecisionReason"]
    send("PostToolUse", "Read", {"path": "a.txt"}, tool_result={"text_result_for_llm": "one\ntwo\n"})
    assert send("PreToolUse", "Write", {"path": "a.txt", "file_text": "new\n"}) == {}


@pytest.mark.parametrize(
    ("permissions", "readable"),
    [
        ({}, "a.txt src/a.txt src/keys/a.txt"),
        ({"deny": ["Shell(rm *)"]}, ""),
        ({"deny": ["Read(keys/**)"], "allow": ["Read"]}, "a.txt src/a.txt"),
        ({"ask": ["Read(./a.txt)"], "allow": ["Read(**)"]}, "src/a.txt src/keys/a.txt"),
        ({"allow": ["Read(/src/*.txt)"]}, "src/a.txt"),
    ],
)
def test_an_administrators_rules_leave_only_what_they_allow(root, put, monkeypatch, permissions, readable):
    monkeypatch.setattr(settings, "MANAGED_FILES", [str(put("../managed.json", {"permissions": permissions}))])
    rules = settings.path_rules(CallSite(str(root.parent), str(root), {})).unreadable
    names = ["a.txt", "src/a.txt", "src/keys/a.txt"]
    assert [name for name in names if not any(rule(str(root / name)) for rule in rules)] == readable.split()
