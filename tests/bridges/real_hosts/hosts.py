"""Each host, set up as docs/agents.md says and pointed at a scripted model, with its telemetry off."""

import json
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple


class Machine:
    """An empty home folder, in which a host is set up and run."""

    def __init__(self, home: Path, project: Path, env: dict[str, str], model_url: str) -> None:
        self.home, self.project, self.model_url = home, project, model_url
        # The scripted model is the proxy too, and forwards nothing: a host cannot call home.
        proxies = dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"), model_url)
        self.env = {**env, **proxies, "NO_PROXY": "127.0.0.1", "HOME": str(home), "DO_NOT_TRACK": "1"}

    def write(self, path: str, content: object) -> None:
        file = self.home / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(content if isinstance(content, str) else json.dumps(content))

    def run(self, *command: str) -> str:
        return subprocess.check_output(
            command, cwd=self.project, env=self.env, stdin=subprocess.DEVNULL, text=True, timeout=150
        )


class Host(NamedTuple):
    converse: Callable[[Machine, list[str]], None]
    own_edit_tools: set[str]
    max_output_bytes: int


def pi(machine: Machine, server: list[str]) -> None:
    machine.env["PI_OFFLINE"] = "1"
    provider = {
        "baseUrl": machine.model_url,
        "api": "openai-completions",
        "apiKey": "x",
        "models": [{"id": "m"}],
    }
    machine.write(".pi/agent/models.json", {"providers": {"mock": provider}})

    machine.run("pi", "mcp", "add", "hashline", "--exposure", "direct", "--", *server)
    machine.write(".pi/agent/settings.json", {"defaultTools": ["-read", "-edit", "-write"]})

    machine.run("pi", "-p", "--no-session", "--model", "mock/m", "go")


def claude(machine: Machine, server: list[str]) -> None:
    machine.env |= {
        "ANTHROPIC_BASE_URL": machine.model_url,
        "ANTHROPIC_API_KEY": "x",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    }

    machine.run("claude", "mcp", "add", "hashline", "--", *server)
    permissions = {"allow": ["mcp__hashline"], "deny": ["Edit", "Write", "NotebookEdit"]}
    machine.write(".claude/settings.json", {"permissions": permissions})

    machine.run("claude", "-p", "go")


def codex(machine: Machine, server: list[str]) -> None:
    machine.write(".codex/config.toml", "")
    catalog = json.loads(machine.run("codex", "debug", "models", "--bundled"))
    for model in catalog["models"]:
        model["apply_patch_tool_type"] = None
    machine.write(".codex/models.json", catalog)
    machine.write(
        ".codex/config.toml",
        f"""
        model_catalog_json = "{machine.home}/.codex/models.json"
        model_provider = "mock"
        check_for_update_on_startup = false
        analytics.enabled = false
        feedback.enabled = false
        features.plugins = false
        model_providers.mock = {{ name = "mock", base_url = "{machine.model_url}" }}

        [mcp_servers.hashline]
        command = "{server[0]}"
        args = {json.dumps(server[1:])}
        required = true
        env_vars = ["HASHLINE_HOME"]
        omit_tools_from = ["deferred", "code_mode"]
        default_tools_approval_mode = "approve"
        """,
    )

    machine.run("codex", "exec", "--skip-git-repo-check", "go")


def gemini(machine: Machine, server: list[str]) -> None:
    machine.env |= {
        "GOOGLE_GEMINI_BASE_URL": machine.model_url,
        "GEMINI_API_KEY": "x",
        "GEMINI_CLI_TRUST_WORKSPACE": "true",
    }
    settings = {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "privacy": {"usageStatisticsEnabled": False},
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    }
    machine.write(".gemini/settings.json", settings)

    machine.run("gemini", "mcp", "add", "-s", "user", "--trust", "hashline", *server)
    policy = '[[rule]]\ntoolName = ["replace", "write_file"]\ndecision = "deny"\npriority = 500\n'
    machine.write(".gemini/policies/hashline.toml", policy)

    machine.run("gemini", "--model", "gemini-2.5-pro", "--approval-mode", "auto_edit", "-p", "go")


def opencode(machine: Machine, server: list[str]) -> None:
    for feature in ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD"):
        machine.env[f"OPENCODE_DISABLE_{feature}"] = "1"
    options = {"baseURL": machine.model_url, "apiKey": "x"}
    provider = {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"m": {}}}

    config = {"mcp": {"hashline": {"type": "local", "command": server}}, "permission": {"edit": "deny"}}
    machine.write(".config/opencode/opencode.json", {**config, "provider": {"mock": provider}, "share": "disabled"})

    machine.run("opencode", "run", "--model", "mock/m", "go")


HOSTS = {
    "pi": Host(pi, {"edit", "write"}, 20_000),
    "claude": Host(claude, {"Edit", "Write", "NotebookEdit"}, 50_000),
    "codex": Host(codex, {"apply_patch"}, 48_000),
    "gemini": Host(gemini, {"replace", "write_file"}, 40_000),
    "opencode": Host(opencode, {"edit", "write", "apply_patch"}, 50_000),
}
