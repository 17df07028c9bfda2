"""What the commands that a host runs tell the daemon of that host."""

import os

HOST_NAMES = ("claude", "codex", "gemini", "opencode", "pi", "cursor")
EXCLUSIVE = "--exclusive"

# Those that say where a host keeps its rules, or who is calling. No other leaves the process: one may be a secret.
VARIABLES = (
    "CLAUDE_CODE_SESSION_ID",
    "CLAUDE_CONFIG_DIR",
    "CLAUDE_PROJECT_DIR",
    "CODEX_HOME",
    "GEMINI_CLI_HOME",
    "GEMINI_PLANS_DIR",
    "OPENCODE_CONFIG",
    "OPENCODE_CONFIG_DIR",
    "OPENCODE_PERMISSION",
    "PI_CODING_AGENT_DIR",
    "XDG_CONFIG_HOME",
)


def host_variables() -> dict[str, str]:
    return {name: os.environ[name] for name in VARIABLES if name in os.environ}
