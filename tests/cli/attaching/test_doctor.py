"""`hashline doctor` names what is wrong, and what it says to do mends that."""

import json
import os
import re
import signal
from pathlib import Path

import pytest

from hashline_server.hosts.setup.recipes import RECIPES
from tests.client.rigs import Shell

PLUGIN = "hashline-server@skills-dir"


@pytest.fixture
def person(person, daemon):
    person.env["HASHLINE_HOME"] = str(daemon.home)
    (daemon.home / "hook-failure.txt").unlink(missing_ok=True)
    return person


def faults(person, **env):
    return "\n".join(re.findall(r"^FAULT.*", person("doctor", code=1, **env), re.MULTILINE))


def test_a_sound_setup_has_no_fault(person):
    assert "None is attached" in person("doctor")
    person("setup", "claude", "gemini", "--exclusive")
    person("setup", "pi", "gemini", "--project")
    said = person("doctor")
    assert re.findall(r"^ok +(.*?):", said, re.MULTILINE) == [
        "Daemon",
        "ripgrep",
        "Claude Code",
        "Gemini CLI",
        "Gemini CLI, in this project",
        "pi, in this project",
    ]
    assert "Each hook runs twice" in said


def test_a_missing_ripgrep_is_named(person):
    (person.tools / "rg").unlink()
    assert "install ripgrep" in faults(person)


@pytest.mark.parametrize("damage", ["moved", "deleted"])
def test_the_command_that_it_gives_mends_a_host(person, damage):
    person("setup", "claude", "--exclusive")
    if damage == "moved":
        person.program = person.program.rename(person.home / "hashline")
    else:
        (person.home / ".claude.json").unlink()
    [remedy] = re.findall(r"Run `hashline (.*)`", faults(person))
    person(*remedy.split())
    assert "Attached, exclusively." in person("doctor")


@pytest.mark.parametrize(
    ("host", "name", "content", "fault"),
    [
        ("claude", "../work/.claude/settings.local.json", {"disableAllHooks": True}, "`disableAllHooks`"),
        ("claude", "../work/.claude/settings.json", {"enabledPlugins": {PLUGIN: False}}, "`enabledPlugins`"),
        ("gemini", ".gemini/settings.json", {"policyPaths": ["~/mine"]}, "`policyPaths`"),
        ("claude", ".claude/settings.json", "{", "settings.json does not parse"),
        ("gemini", ".gemini/settings.json", {"hooksConfig": {"disabled": ["hashline"]}}, "`hooksConfig`"),
    ],
)
def test_settings_that_stand_in_the_way_are_named(person, host, name, content, fault):
    person("setup", host)
    person.put(name, content)
    assert fault in faults(person)


def test_codex_is_asked_whether_the_hooks_are_approved(person):
    person("setup", "codex")
    assert "await your approval" in faults(person)
    command = json.loads((person.home / ".codex/hooks.json").read_text())["hooks"]["Stop"][0]["hooks"][0]["command"]
    (codex := person.tools / "codex").write_text("#!/bin/sh\nread -r _; read -r _; grep . ~/reply\n")
    codex.chmod(0o755)

    def reply(*statuses):
        hooks = [{"command": command, "enabled": True, "trustStatus": status} for status in statuses]
        person.put("reply", json.dumps({"id": 2, "result": {"data": [{"hooks": hooks}]}}))

    reply("trusted", "modified")
    assert "await your approval" in faults(person)
    reply()
    assert "does not load" in faults(person)
    reply("trusted")
    assert "Codex: Attached." in person("doctor")


def test_a_hook_that_failed_is_told_of_once(person, daemon, root):
    Shell(daemon, root)("hook", "claude", stdin="{")
    assert "not an event" in faults(person)
    person("doctor")


def test_a_hung_daemon_and_one_that_cannot_start_are_named(person, own_daemon):
    os.kill(own_daemon.process.pid, signal.SIGSTOP)
    try:
        assert "does not answer" in faults(person, HASHLINE_HOME=str(own_daemon.home))
    finally:
        os.kill(own_daemon.process.pid, signal.SIGCONT)
    assert "Cannot use the daemon's folder" in faults(person, HASHLINE_HOME=str(person.program / "home"))


def test_setup_and_doctor_name_the_persons_hooks_that_our_tools_skip(person, own_daemon):
    person.env["HASHLINE_HOME"] = str(own_daemon.home)
    group = {"matcher": "Edit|Write", "hooks": [{"type": "command", "command": "./mine"}]}
    person.put(".claude/settings.json", {"hooks": {"PreToolUse": [group], "PostToolUse": [group]}})
    for said in (person("setup", "claude", "codex", "gemini", "cursor"), person("doctor", code=1)):
        guard, formatter = re.findall(r"Your `.*", said)
        assert "`PreToolUse` hook for `Edit|Write` in ~/.claude/settings.json" in guard
        assert ("skipHostHooks true" in guard, "`PostToolUse`" in formatter) == (True, True)
    person("config", "skipHostHooks", "true")
    assert "refused" not in person("doctor", code=1)


def test_the_rules_that_cannot_be_read_are_named(person):
    person("setup", "claude")
    assert "admin console or a macOS profile" in person("doctor")


def test_the_manual_lists_the_same_rules_that_cannot_be_read():
    page = (Path(__file__).parents[3] / "docs/agents.md").read_text()
    table = page.partition("### Rules that cannot bind hashline")[2].partition("\n#")[0]
    listed = dict(re.findall(r"^\| (.+) \| (.+) \|$", table.lower(), re.MULTILINE)[1:])
    assert listed == {recipe.title.lower(): recipe.unreadable_rules.lower() for recipe in RECIPES.values()}
