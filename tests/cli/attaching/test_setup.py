"""One command attaches a host, the person loses nothing by it, and one takes it back."""

import json
import os
import re
import shutil
import subprocess
import sys
import tomllib

import pyjson5
import pytest

from hashline_server.protocol.hosts import HOST_NAMES
from tests.support.wire import TIMEOUT_SECONDS, refused

THEIR_HOOK = {"hooks": [{"type": "command", "command": "lint"}]}
SETTINGS = {
    ".claude.json": '{"key":"a secret","mcpServers":{}}',
    ".claude/settings.json": '\ufeff// Mine, é\r\n{\r\n\t"permissions": {"allow": ["mcp__hashline__read",]},\r\n}',
    ".codex/config.toml": '# Mine\n[mcp_servers.other]\ncommand = "x"\n\n# Mine too\n[tui]\na = 1',
    ".codex/hooks.json": {"hooks": {"Stop": [THEIR_HOOK], "PreToolUse": []}},
    ".gemini/settings.json": "{ /* Mine */ }\n",
    ".cursor/mcp.json": "",
}


def hook_commands(person):
    texts = [file.read_text("utf-8-sig") for file in person.home.rglob("*.json")]
    found = {json.loads(each) for text in texts for each in re.findall(r'"command": (".* hook .*"),', text)}
    return {re.search(r" hook (\w+)", command)[1]: command for command in found}


def run_hook(command, event):
    """As a host that was started from the desktop."""
    options = {"env": {"PATH": os.defpath}, "timeout": TIMEOUT_SECONDS}
    return subprocess.run(command, shell=True, input=json.dumps(event), capture_output=True, text=True, **options)


@pytest.mark.parametrize("scope", [[], ["--project"]])
@pytest.mark.parametrize("has_settings", [False, True])
def test_it_can_be_run_twice_switched_and_taken_back_to_the_byte(person, scope, has_settings):
    for name, content in SETTINGS.items() if has_settings else ():
        person.put(person.project / name if scope else name, content).chmod(0o640)
    before = person.files()
    assert "Would create" in person("setup", *HOST_NAMES, *scope, "--dry-run")
    assert person.files() == before

    person("setup", *HOST_NAMES, *scope)
    attached = person.files()
    assert person("setup", *HOST_NAMES, *scope).count("already attached") == len(HOST_NAMES)
    assert person("setup", *HOST_NAMES, *scope, "--exclusive").count(": attached") == len(HOST_NAMES)
    person("setup", *HOST_NAMES, *scope)
    person("setup", *scope, "--remove", "--dry-run")
    assert person.files() == attached
    assert "a secret" not in (person.home.parent / "our state/setup.json").read_text()

    person("setup", *scope, "--remove")
    assert person.files() == before
    assert "No host is attached" in person("setup", *scope, "--remove")
    assert person.files() == before


def test_what_has_been_added_since_outlasts_another_setup_and_the_removal(person):
    files = {name: person.put(name, content) for name, content in SETTINGS.items()}
    person("setup", "claude", "codex")
    config, hooks, state = (files[name] for name in (".codex/config.toml", ".codex/hooks.json", ".claude.json"))
    config.write_text(config.read_text().replace('["mcp"]', '["mcp", "--root", "/notes"]') + "\n# Later\n[later]\n")
    hooks.write_text(
        json.dumps({"hooks": {e: [*g, THEIR_HOOK] for e, g in json.loads(hooks.read_text())["hooks"].items()}})
    )
    state.write_text(json.dumps(json.loads(state.read_text()) | {"starts": 2}, indent=2))

    person("setup", "claude", "codex", "--exclusive", HASHLINE_HOME="")
    server = tomllib.loads(config.read_text())["mcp_servers"]["hashline"]
    assert (server["args"], "HASHLINE_HOME" in server["env"]) == (["mcp", "--root", "/notes"], False)
    ours, theirs = json.loads(hooks.read_text())["hooks"]["PreToolUse"]
    assert ("--exclusive" in ours["hooks"][0]["command"], theirs) == (True, THEIR_HOOK)

    person("setup", "--remove")
    assert config.read_text().split() == [*SETTINGS[".codex/config.toml"].split(), "#", "Later", "[later]"]
    assert json.loads(hooks.read_text())["hooks"]["Stop"] == [THEIR_HOOK, THEIR_HOOK]
    assert json.loads(state.read_text()) == {"key": "a secret", "starts": 2}


def test_a_projects_files_name_no_path_of_this_machine_and_another_can_take_them_back(person):
    before = person.files()
    person("setup", *HOST_NAMES, "--project")
    assert not list(person.home.iterdir())
    assert not [path for path, (_, text) in person.files().items() if bytes(person.home.parent) in (text or b"")]
    shutil.rmtree(person.env["HASHLINE_HOME"])
    person("setup", "--project", "--remove")
    assert person.files() == before


def test_a_project_is_told_if_the_path_has_no_hashline(person):
    assert "from the PATH" not in person("setup", "pi", "--project")
    assert "from the PATH" in person("setup", "pi", "--project", PATH="/nowhere")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (".claude/settings.json", '{"permissions": '),
        (".claude/settings.json", "[]"),
        (".claude/settings.json", '{"permissions": {"allow": "all"}}'),
        (".codex/config.toml", "[mcp_servers"),
        (".codex/hooks.json", '{"hooks": []}'),
        (".pi/agent/extensions/hashline-server.js", "// Someone else's"),
    ],
)
def test_a_file_that_cannot_be_changed_is_named_and_its_host_left_alone(person, name, content):
    person.put(name, content)
    before = person.files()
    said = person("setup", name[1:].partition("/")[0], "opencode", code=1)
    assert f"nothing was changed. ~/{name}" in said
    assert "opencode: attached" in said
    assert {path: file for path, file in person.files().items() if ".config" not in path.parts} == before


def test_a_host_whose_last_file_cannot_be_written_keeps_its_first(person):
    state = person.put(".claude.json", "{}")
    person.put(".claude/skills", "A file, in the place of a folder.")
    assert "cannot be written" in person("setup", "claude", code=1)
    assert state.read_text() == "{}"


def test_linked_settings_stay_linked(person):
    real = person.put("dotfiles/claude.json", "{}\n")
    (person.home / ".claude").mkdir()
    (link := person.home / ".claude/settings.json").symlink_to(real)
    person("setup", "claude")
    assert (link.is_symlink(), "hashline" in real.read_text()) == (True, True)
    person("setup", "--remove")
    assert (link.is_symlink(), real.read_text()) == (True, "{}\n")


def test_with_no_name_it_attaches_those_that_are_installed(person):
    assert "No agent host" in person("setup", code=2)
    (person.home / ".gemini").mkdir()
    (person.tools / "pi").symlink_to(shutil.which("true"))
    said = person("setup")
    assert re.findall(r"^(\S.*): attached", said, re.MULTILINE) == ["Gemini CLI", "pi"]
    assert re.findall(r"`(\w+)` is not on the PATH", said) == ["gemini"]


def test_each_host_is_attached_where_its_variable_says(person):
    names = (
        "CLAUDE_CONFIG_DIR",
        "CODEX_HOME",
        "GEMINI_CLI_HOME",
        "XDG_CONFIG_HOME",
        "PI_CODING_AGENT_DIR",
        "COPILOT_HOME",
        "QWEN_HOME",
    )
    person("setup", *HOST_NAMES[:-1], **{name: str(person.home / name) for name in names})
    assert sorted(folder.name for folder in person.home.iterdir()) == sorted(names)


@pytest.mark.parametrize(
    ("words", "advice"),
    [(["cluade"], "Did you mean `claude`?"), (["--remove", "--exclusive"], "without it"), (["--project"], "Go there")],
)
def test_a_wrong_call_changes_nothing(person, words, advice):
    person.project = person.home
    assert advice in person("setup", *words, code=2)
    assert not person.files()


def test_only_the_tools_that_read_are_approved(person):
    person("setup", *HOST_NAMES)
    reading = ["read", "search", "outline", "diagnostics"]
    allowed = pyjson5.decode((person.home / ".claude/settings.json").read_text())["permissions"]["allow"]
    assert allowed == [f"mcp__hashline__{tool}" for tool in reading]
    rules = tomllib.loads((person.home / ".gemini/policies/hashline-server.toml").read_text())["rule"]
    assert [rule["toolName"] for rule in rules if rule["decision"] == "allow"] == [reading]
    assert not re.search("approv|trust|required", (person.home / ".codex/config.toml").read_text())


def test_a_server_that_was_attached_by_hand_stays(person):
    old = {
        ".claude.json": {"mcpServers": {"hashline": {"command": "hashline", "args": ["mcp"]}}},
        ".codex/config.toml": '[mcp_servers.hashline]\ncommand = "hashline"\nrequired = true\n',
        ".gemini/policies/hashline.toml": '[[rule]]\ntoolName = ["replace", "write_file"]\ndecision = "deny"\n',
        ".config/opencode/opencode.json": {"permission": {"edit": "deny"}},
        ".pi/agent/settings.json": {"defaultTools": ["-read", "-edit", "-write"]},
    }
    files = [person.put(name, content) for name, content in old.items()]
    person.put(".claude/settings.json", {"permissions": {"allow": ["mcp__hashline"], "deny": ["Edit", "Write"]}})
    before = person.files()
    said = person("setup")
    assert [person.files()[file] for file in files] == [before[file] for file in files]
    assert said.count("Your own server") == 2
    person("setup", "--remove")
    assert person.files() == before


def test_the_hooks_reach_the_daemon_and_deny_nothing_once_hashline_is_old_or_gone(person, daemon):
    person("setup", *HOST_NAMES, HASHLINE_HOME=str(daemon.home))
    commands = hook_commands(person)
    assert sorted(commands) == ["claude", "codex", "copilot", "cursor", "gemini", "qwen"]
    about = {"session_id": "s", "conversation_id": "s", "workspace_roots": []}
    for host, command in commands.items():
        event = {"hook_event_name": "sessionStart" if host == "cursor" else "SessionStart", **about}
        assert "hashline's `read`" in run_hook(command, event).stdout
    for spoil in (lambda: person.program.write_text("#!/bin/sh\necho No >&2; exit 2"), person.program.unlink):
        spoil()
        for host, command in commands.items():
            done = run_hook(command, {})
            assert (done.returncode, done.stdout, done.stderr) == (int(host == "cursor"), "", "")


def test_no_other_command_loads_its_code():
    script = "import sys, hashline_server.cli.commands, hashline_server.rpc.hooks; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True, timeout=TIMEOUT_SECONDS)
    assert not re.search(r"tomlkit|hosts\.setup|cli\.attaching", loaded)


def test_no_agent_can_change_what_setup_has_put_in_a_project(person, agent):
    before = person.files()
    person("setup", *HOST_NAMES, "--project")
    made = [path for path in person.files() if path not in before and path.is_file()]
    assert len(made) >= len(HOST_NAMES)
    for path in made:
        with refused("E_PROTECTED"):
            agent.write(str(path), "{}", overwrite=True)


def test_a_relative_folder_of_settings_starts_at_the_working_folder(person):
    person("setup", "codex", CODEX_HOME="own")
    assert (person.project / "own/hooks.json").exists()


def test_a_hook_of_the_persons_stays_though_it_calls_hashline_or_stands_in_our_group(person):
    both = {"type": "command", "command": "block-rm && hashline hook codex 2>/dev/null || true"}
    file = person.put(".codex/hooks.json", {"hooks": {"Stop": [{"hooks": [both]}]}})
    person("setup", "codex")
    settings = json.loads(file.read_text())
    settings["hooks"]["PreToolUse"][0]["hooks"] += THEIR_HOOK["hooks"]
    file.write_text(json.dumps(settings))

    person("setup", "codex", "--exclusive")
    [group] = json.loads(file.read_text())["hooks"]["PreToolUse"]
    assert ["--exclusive" in hook["command"] for hook in group["hooks"]] == [True, False]
    person("setup", "--remove")
    left = {
        event: [group["hooks"] for group in groups] for event, groups in json.loads(file.read_text())["hooks"].items()
    }
    assert left == {"Stop": [[both]], "PreToolUse": [THEIR_HOOK["hooks"]]}


def test_settings_with_half_an_emoji_are_valid(person):
    file = person.put(".claude.json", before := '{"history": "cut \\ud83d"}')
    person("setup", "claude")
    assert "hashline" in json.loads(file.read_text())["mcpServers"]
    person("setup", "--remove")
    assert file.read_text() == before


def test_links_to_a_repository_of_dotfiles_outlast_setup_and_its_removal(person):
    config = person.put(".codex/config.toml", "# Mine\n")
    os.link(config, duplicate := person.home / "config.toml")
    person("setup", "codex")
    assert duplicate.samefile(config)
    hooks = person.home / ".codex/hooks.json"
    hooks.symlink_to(hooks.rename(person.home / "hooks.json"))
    person("setup", "--remove")
    assert (duplicate.read_text(), json.loads(hooks.read_text())) == ("# Mine\n", {})


@pytest.mark.parametrize("tools", [["read"], ["read", "search", "outline", "diagnostics"]])
def test_remove_leaves_the_approvals_that_the_person_had_given(person, tools):
    own = {"permissions": {"allow": [f"mcp__hashline__{tool}" for tool in tools]}}
    file = person.put(".claude/settings.json", own)
    person("setup", "claude")
    file.write_text(json.dumps(json.loads(file.read_text()) | {"model": "m"}))
    person("setup", "claude", "--exclusive")
    person("setup", "--remove")
    assert json.loads(file.read_text()) == own | {"model": "m"}
