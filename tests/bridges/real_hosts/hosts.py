"""Each real host: how it is pointed at a scripted model with its telemetry off, and what its own tools take."""

import json
from pathlib import Path

from hashline_server.hosts.setup.recipes.codex import listed_hooks
from tests.bridges.real_hosts.machine import Machine
from tests.bridges.real_hosts.scripted_model import Use


class RealHost:
    """A feature that a host lacks is None."""

    name = ""
    page_bytes = 0
    our_tool = ""  # With {} for its name.
    command: tuple[str, ...] = ()  # The prompt follows.
    approving: tuple[str, ...] = ()  # The person lets every tool run.
    read_only: tuple[str, ...] = ()
    in_worktree: tuple[str, ...] | None = None
    trusting: tuple[str, ...] = ()  # The person trusts the project's own settings.
    can_write_over = True  # Whether its own tools replace a whole file that exists.
    deny = None
    subagent = None
    subagent_in_worktree = None
    subagents_end: tuple[Use, ...] = ()
    unrelated: Use  # A tool that does not concern hashline.

    def __init__(self, machine: Machine) -> None:
        self.machine, self.home = machine, machine.home

    def add_settings(self, more: dict[str, object]) -> None:
        """Adds to the person's own settings."""
        file = self.home / f".{self.name}/settings.json"
        self.machine.put(file, (json.loads(file.read_text()) if file.exists() else {}) | more)

    def approve_hooks(self) -> None:
        """As the person would."""

    def trust_project(self) -> None:
        """As the person would."""


class Pi(RealHost):
    name, page_bytes, our_tool = "pi", 20_000, "mcp__hashline__{}"
    command = ("pi", "--no-session", "--model", "mock/m", "--tools", "+ls", "-p")
    read_only = ("--tools", "read,grep,find,ls")
    trusting = ("--approve",)
    unrelated = ("ls", {})

    def prepare(self) -> None:
        self.machine.env["PI_OFFLINE"] = "1"
        mock = {"baseUrl": self.machine.model_url, "api": "openai-completions", "apiKey": "x", "models": [{"id": "m"}]}
        self.machine.put(self.home / ".pi/agent/models.json", {"providers": {"mock": mock}})

    def add_by_hand(self, *server: str) -> None:
        self.machine.run("pi", "mcp", "add", "hashline", "--exposure", "direct", "--", *server)

    def read(self, path: Path, line: int | None = None) -> Use:
        return "read", {"path": str(path)} | ({"offset": line, "limit": 1} if line else {})

    def write(self, path: Path, content: str) -> Use:
        return "write", {"path": str(path), "content": content}

    def edit(self, path: Path, old: str, new: str) -> Use:
        return "edit", {"path": str(path), "edits": [{"oldText": old, "newText": new}]}

    def shell(self, command: str) -> Use:
        return "bash", {"command": command}


class Claude(RealHost):
    name, page_bytes, our_tool = "claude", 50_000, "mcp__hashline__{}"
    command = ("claude", "-p")
    approving = ("--allowedTools=Bash,Edit,Write,mcp__hashline",)
    read_only = ("--permission-mode", "plan")
    in_worktree = ("--worktree=other",)
    unrelated = ("ListAgents", {})

    def prepare(self) -> None:
        self.machine.env |= {"ANTHROPIC_BASE_URL": self.machine.model_url, "ANTHROPIC_API_KEY": "x"}
        self.machine.env["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"] = "1"
        self.machine.put(self.home / ".claude/settings.json", {"permissions": {"deny": ["WebFetch"]}})

    def add_by_hand(self, *server: str) -> None:
        self.machine.run("claude", "mcp", "add", "hashline", "--", *server)

    def trust_project(self) -> None:
        trust = {"hasTrustDialogAccepted": True, "enabledMcpjsonServers": ["hashline"]}
        state = json.loads(file.read_text()) if (file := self.home / ".claude.json").exists() else {}
        self.machine.put(file, state | {"projects": {str(self.machine.project): trust}})

    def deny(self, name: str) -> None:
        self.machine.put(".claude/settings.local.json", {"permissions": {"deny": [f"Read(./{name})"]}})

    def read(self, path: Path, line: int | None = None) -> Use:
        return "Read", {"file_path": str(path)} | ({"offset": line, "limit": 1} if line else {})

    def write(self, path: Path, content: str) -> Use:
        return "Write", {"file_path": str(path), "content": content}

    def edit(self, path: Path, old: str, new: str) -> Use:
        return "Edit", {"file_path": str(path), "old_string": old, "new_string": new}

    def shell(self, command: str) -> Use:
        return "Bash", {"command": command}

    def subagent(self, prompt: str, **more: str) -> Use:
        return "Agent", {"prompt": prompt, "description": "Help", "run_in_background": False, **more}

    def subagent_in_worktree(self, prompt: str) -> Use:
        return self.subagent(prompt, isolation="worktree")


class Codex(RealHost):
    name, page_bytes, our_tool = "codex", 11_000, "mcp__hashline.{}"
    command = ("codex", "exec")
    approving = ("-c", 'mcp_servers.hashline.default_tools_approval_mode="approve"')
    read_only = ("--sandbox", "read-only")
    in_worktree = ("--worktree",)
    unrelated = ("collaboration.list_agents", {})

    def prepare(self) -> None:
        self._config = self.machine.put(
            self.home / ".codex/config.toml",
            f"""# The person's own.
model_provider = "mock"
default_permissions = "mine"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features.plugins = false
model_providers.mock = {{ name = "mock", base_url = "{self.machine.model_url}" }}

[permissions.mine]
extends = ":workspace"
""",
        )

    def add_by_hand(self, command: str, *args: str) -> None:
        exposure = 'env_vars = ["HASHLINE_HOME"]\nomit_tools_from = ["deferred", "code_mode"]'
        self._add(f'[mcp_servers.hashline]\ncommand = "{command}"\nargs = {json.dumps(args)}\n{exposure}')

    def approve_hooks(self) -> None:
        for hook in listed_hooks(str(self.machine.project), self.machine.env):
            self._add(f'[hooks.state.{json.dumps(hook["key"])}]\ntrusted_hash = "{hook["currentHash"]}"')

    def trust_project(self) -> None:
        self._add(f'[projects.{json.dumps(str(self.machine.project))}]\ntrust_level = "trusted"')

    def deny(self, name: str) -> None:
        self._add(f'[permissions.mine.filesystem.":workspace_roots"]\n"{name}" = "deny"')

    def read(self, path: Path, line: int | None = None) -> Use:
        return self.shell(f"sed -n {line or ''}p {path}")

    def write(self, path: Path, content: str) -> Use:
        return self._patch(f"*** Add File: {path}", *(f"+{line}" for line in content.splitlines()))

    def edit(self, path: Path, old: str, new: str) -> Use:
        return self._patch(f"*** Update File: {path}", "@@", f"-{old}", f"+{new}")

    def shell(self, command: str) -> Use:
        return self._script("exec_command", {"cmd": command})

    def subagent(self, prompt: str) -> Use:
        return "collaboration.spawn_agent", {"task_name": f"task_{prompt[-9:-1]}", "message": prompt}

    def _patch(self, *rows: str) -> Use:
        return self._script("apply_patch", "\n".join(["*** Begin Patch", *rows, "*** End Patch"]))

    def _script(self, tool: str, given: object) -> Use:
        return "functions.exec", f"text(await tools.{tool}({json.dumps(given)}))"

    def _add(self, table: str) -> None:
        self._config.write_text(f"{self._config.read_text()}\n{table}\n")


class Gemini(RealHost):
    name, page_bytes, our_tool = "gemini", 40_000, "mcp_hashline_{}"
    command = ("gemini", "--model", "gemini-2.5-pro", "-p")
    approving = ("--allowed-tools=replace,write_file,run_shell_command,mcp_hashline_*",)
    read_only = ("--approval-mode", "plan")
    in_worktree = ("--worktree=other",)
    subagents_end = (("complete_task", {"result": {"response": "Done."}}),)
    unrelated = ("list_directory", {"dir_path": "."})

    def prepare(self) -> None:
        self.machine.env |= {"GOOGLE_GEMINI_BASE_URL": self.machine.model_url, "GEMINI_API_KEY": "x"}
        self.machine.env["GEMINI_CLI_TRUST_WORKSPACE"] = "true"
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "experimental": {"worktrees": True},
        }
        self.machine.put(self.home / ".gemini/settings.json", settings)

    def add_by_hand(self, command: str, *args: str) -> None:
        self.machine.run("gemini", "mcp", "add", "-s", "user", "--trust", "hashline", command, "--", *args)

    def deny(self, name: str) -> None:
        self.machine.put(".geminiignore", f"{name}\n")

    def read(self, path: Path, line: int | None = None) -> Use:
        return "read_file", {"file_path": str(path)} | ({"start_line": line, "end_line": line} if line else {})

    def write(self, path: Path, content: str) -> Use:
        return "write_file", {"file_path": str(path), "content": content}

    def edit(self, path: Path, old: str, new: str) -> Use:
        return "replace", {"file_path": str(path), "old_string": old, "new_string": new, "instruction": "Change it."}

    def shell(self, command: str) -> Use:
        return "run_shell_command", {"command": command}

    def subagent(self, prompt: str) -> Use:
        return "invoke_agent", {"agent_name": "generalist", "prompt": prompt}


class Opencode(RealHost):
    name, page_bytes, our_tool = "opencode", 50_000, "hashline_{}"
    command = ("opencode", "run", "--model", "mock/m")
    read_only = ("--agent", "plan")
    unrelated = ("todowrite", {"todos": []})

    def prepare(self) -> None:
        for feature in ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD"):
            self.machine.env[f"OPENCODE_DISABLE_{feature}"] = "1"
        self.machine.env["npm_config_offline"] = "true"  # It tries to fetch its own package for plugins.
        options = {"baseURL": self.machine.model_url, "apiKey": "x"}
        provider = {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"m": {}, "gpt-5": {}}}
        config = {"$schema": "https://opencode.ai/config.json", "provider": {"mock": provider}, "share": "disabled"}
        self.machine.put(self.home / ".config/opencode/opencode.json", config)

    def add_by_hand(self, *server: str) -> None:
        self.machine.put("opencode.json", {"mcp": {"hashline": {"type": "local", "command": server}}})

    def deny(self, name: str) -> None:
        self.machine.put("opencode.json", {"permission": {"read": {name: "deny"}}})

    def read(self, path: Path, line: int | None = None) -> Use:
        return "read", {"filePath": str(path)} | ({"offset": line, "limit": 1} if line else {})

    def write(self, path: Path, content: str) -> Use:
        return "write", {"filePath": str(path), "content": content}

    def edit(self, path: Path, old: str, new: str) -> Use:
        return "edit", {"filePath": str(path), "oldString": old, "newString": new}

    def shell(self, command: str) -> Use:
        return "bash", {"command": command, "description": "Run it"}

    def subagent(self, prompt: str) -> Use:
        return "task", {"prompt": prompt, "description": "Help", "subagent_type": "general"}


class Copilot(RealHost):
    name, page_bytes, our_tool = "copilot", 20_000, "hashline-{}"
    command = ("copilot", "--disallow-temp-dir", "-p")  # Or all of a test's folders would be open to it.
    approving = ("--allow-all-tools",)
    read_only = ("--plan",)
    trusting = ("--trust-folder",)
    can_write_over = False
    unrelated = ("list_agents", {})

    def prepare(self) -> None:
        self.machine.env |= {"COPILOT_OFFLINE": "true", "COPILOT_AUTO_UPDATE": "false"}
        self.machine.env |= {"COPILOT_PROVIDER_BASE_URL": self.machine.model_url, "COPILOT_MODEL": "m"}
        # It unpacks itself there, which takes seconds.
        self.machine.env["COPILOT_CACHE_HOME"] = str(self.machine.folder.parent / "copilot-cache")
        self.machine.put(self.home / ".copilot/settings.json", {"banner": "never"})

    def add_by_hand(self, *server: str) -> None:
        self.machine.run("copilot", "mcp", "add", "hashline", "--", *server)

    def deny(self, name: str) -> None:
        permissions = {"deny": [f"Read({name})"], "allow": ["Read(**)"]}
        self.machine.put_in_etc("github-copilot/managed-settings.json", {"permissions": permissions})

    def read(self, path: Path, line: int | None = None) -> Use:
        return "view", {"path": str(path)} | ({"view_range": [line, line]} if line else {})

    def write(self, path: Path, content: str) -> Use:
        return "create", {"path": str(path), "file_text": content}

    def edit(self, path: Path, old: str, new: str) -> Use:
        return "edit", {"path": str(path), "old_str": old, "new_str": new}

    def shell(self, command: str) -> Use:
        return "bash", {"command": command, "description": "Run it"}

    def subagent(self, prompt: str, agent_type: str = "general-purpose") -> Use:
        return "task", {"prompt": prompt, "description": "Help", "name": prompt[-9:-1], "agent_type": agent_type}


class Qwen(RealHost):
    name, page_bytes, our_tool = "qwen", 25_000, "mcp__hashline__{}"
    command = ("qwen", "-p")
    approving = ("--allowed-tools=edit,write_file,run_shell_command,agent,mcp__hashline",)
    read_only = ("--approval-mode=plan",)
    in_worktree = ("--worktree=other",)
    unrelated = ("list_agents", {})

    def prepare(self) -> None:
        self.machine.env |= {"OPENAI_BASE_URL": self.machine.model_url, "OPENAI_API_KEY": "x", "OPENAI_MODEL": "m"}
        settings = {
            "$version": 4,  # Or it would add that.
            "security": {"auth": {"selectedType": "openai"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False},
            "tools": {"approvalMode": "default"},
        }
        self.add_settings(settings)

    def add_by_hand(self, command: str, *args: str) -> None:
        self.add_settings({"mcpServers": {"hashline": {"command": command, "args": args, "alwaysLoadTools": True}}})

    def trust_project(self) -> None:
        self.machine.run("qwen", "mcp", "approve", "hashline")

    def deny(self, name: str) -> None:
        self.machine.put(".qwenignore", f"{name}\n")

    def read(self, path: Path, line: int | None = None) -> Use:
        return "read_file", {"file_path": str(path)} | ({"offset": line - 1, "limit": 1} if line else {})

    def write(self, path: Path, content: str) -> Use:
        return "write_file", {"file_path": str(path), "content": content}

    def edit(self, path: Path, old: str, new: str) -> Use:
        return "edit", {"file_path": str(path), "old_string": old, "new_string": new}

    def shell(self, command: str) -> Use:
        return "run_shell_command", {"command": command}

    def subagent(self, prompt: str, **more: str) -> Use:
        fixed = {"description": "Help", "subagent_type": "general-purpose", "run_in_background": False}
        return "agent", {"prompt": prompt, **fixed, **more}


REAL_HOSTS = {host.name: host for host in (Pi, Claude, Codex, Gemini, Opencode, Copilot, Qwen)}
