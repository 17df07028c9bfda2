"""The files that are protected by default, as gitignore patterns. They match in any case."""

import re

from hashline_server.system.files.patterns import Patterns

_SECRETS = """
    .env .env.* .env[-_]* *.env .envrc .dev.vars .dev.vars.*
    id_rsa id_dsa id_ecdsa id_ecdsa_sk id_ed25519 id_ed25519_sk **/.ssh/** **/.gnupg/**
    *.pem *.key *.p8 *.p12 *.pfx *.ppk *.jks *.keystore *.kdbx
    .netrc _netrc .npmrc .pypirc .pgpass .my.cnf .htpasswd .git-credentials .vault-token .s3cfg .boto .terraformrc
    **/.aws/credentials **/.aws/sso/** **/.aws/cli/** **/.azure/** **/.config/gcloud/** **/.oci/**
    **/.kube/config *.kubeconfig **/.docker/config.json **/.config/gh/hosts.yml
    **/.cargo/credentials* **/.gem/credentials credentials.tfrc.json *.tfstate
    credentials.json .credentials.json application_default_credentials.json client_secret*.json
    service-account*.json service_account*.json serviceAccountKey.json secrets.toml
    **/.codex/auth.json **/.gemini/oauth_creds.json **/.pi/agent/auth.json **/opencode/auth.json
    **/.qwen/oauth_creds.json **/.qwen/mcp-oauth-tokens*.json **/.copilot/config.json **/.copilot/mcp-oauth-config/**
    !*.example !*.sample !*.template !*.pub !.env[-_]example !.env[-_]sample !.env[-_]template
"""

_CONTROLS = """
    .hashlineignore .cursorignore .geminiignore .qwenignore .agentignore .aiignore .mcp.json
    .claude.json **/.claude/settings*.json **/.claude/hooks/** **/.claude/plugins/**
    **/.claude/skills/*/.claude-plugin/** **/.claude/skills/*/hooks/**
    **/.codex/** **/.gemini/** **/.pi/**
    opencode.json opencode.jsonc **/.opencode/plugin*/** **/.opencode/tool*/** **/.opencode/package.json
    **/.config/opencode/plugin*/** **/.config/opencode/tool*/**
    **/.cursor/*.json **/.cursor/hooks/** **/.cursor/plugins/**
    **/.vscode/mcp.json **/.vscode/tasks.json **/.vscode/launch.json **/.vscode/settings.json *.code-workspace
    **/.github/hooks/** **/.github/mcp.json **/.github/copilot/settings*.json **/.github/extensions/**
    **/.copilot/*.json **/.copilot/hooks/** **/.copilot/extensions/** **/.copilot/installed-plugins/**
    **/.copilot/session-state/*/events.jsonl **/.qwen/*.json **/.qwen/hooks/** **/.qwen/extensions/**
"""

# These are only words for a model to read.
_PROMPTS = [
    f"!**/{host}/{words}"
    for host in (".codex", ".gemini", ".pi", ".pi/agent")
    for words in ("prompts/**", "commands/**", "skills/**", "*.md")
]

SECRETS = Patterns(_SECRETS.split(), fold_case=True)
# Those that name a folder, and so also hold for a project that is that folder or lies in it.
SECRET_PLACES = Patterns([each for each in _SECRETS.split() if each.startswith(("**/", "!"))], fold_case=True)
CONTROLS = Patterns(_CONTROLS.split() + _PROMPTS, fold_case=True)

# A file that is a key, and not one that speaks of keys. It shows within the first KEY_BYTES.
KEY_BYTES = 32_768
PRIVATE_KEY = re.compile(
    rb"""(?: \xef\xbb\xbf )? \s* (?:
        (?: (?: -----BEGIN | Bag[ ]Attributes | Key[ ]Attributes ) .*? \n )?  # Certificates may come first.
        -----BEGIN[ ][A-Z0-9 ]*PRIVATE[ ]KEY[A-Z ]*-----\s
        | PuTTY-User-Key-File-\d:
        | \{ [^{]*? "private_key" \s*:\s* "-----BEGIN  # A cloud's service account.
    )""",
    re.VERBOSE | re.DOTALL,
)
