"""What the commands that a host runs tell the daemon of that host."""

import os

HOST_NAMES = ("claude", "codex", "gemini", "opencode", "pi", "copilot", "qwen", "cursor")
EXCLUSIVE = "--exclusive"
UNNAMED_SHELL = "sh-"  # How the session of a command begins, if it names none.
# A host sets one of these for its shell, which may have a terminal all the same.
SHELL_MARKS = (
    "CLAUDECODE",
    "CODEX_THREAD_ID",
    "CODEX_SANDBOX",
    "GEMINI_CLI",
    "OPENCODE",
    "PI_SESSION_ID",
    "CURSOR_AGENT",
    "COPILOT_AGENT_SESSION_ID",
    "QWEN_CODE_SESSION_ID",
)

# Those that say where a host keeps its rules, or who is calling. No other leaves the process: one may be a secret.
VARIABLES = ("CLAUDE_CODE_SESSION_ID", "COPILOT_AGENT_SESSION_ID", "OPENCODE_PERMISSION", "QWEN_CODE_SESSION_ID")
PATH_VARIABLES = (
    "CLAUDE_CONFIG_DIR",
    "CLAUDE_PROJECT_DIR",
    "CODEX_HOME",
    "COPILOT_HOME",
    "CURSOR_CONFIG_DIR",
    "GEMINI_CLI_HOME",
    "GEMINI_CLI_SYSTEM_DEFAULTS_PATH",
    "GEMINI_CLI_SYSTEM_SETTINGS_PATH",
    "GEMINI_PLANS_DIR",
    "OPENCODE_CONFIG",
    "OPENCODE_CONFIG_DIR",
    "PI_CODING_AGENT_DIR",
    "QWEN_CODE_SYSTEM_DEFAULTS_PATH",
    "QWEN_CODE_SYSTEM_SETTINGS_PATH",
    "QWEN_HOME",
    "QWEN_PROJECT_DIR",
    "XDG_CONFIG_HOME",
)


def is_in_agents_shell() -> bool:
    return any(map(os.environ.get, SHELL_MARKS))


def host_variables() -> dict[str, str]:
    """With each path absolute, since the daemon works in another folder."""
    paths = {name: _absolute(name, path) for name in PATH_VARIABLES if (path := os.environ.get(name))}
    return paths | {name: os.environ[name] for name in VARIABLES if name in os.environ}


def _absolute(name: str, path: str) -> str:
    """Only pi and Qwen Code read a `~` as a shell would."""
    return os.path.abspath(os.path.expanduser(path) if name in ("PI_CODING_AGENT_DIR", "QWEN_HOME") else path)
