"""The paths that Gemini CLI keeps its own tools from, or asks about."""

import os
import re
from collections.abc import Iterator

from hashline_server.hosts.gemini.policies import policies_of, policy_rules
from hashline_server.hosts.rules import (
    CallSite,
    Rule,
    Rules,
    gitignore_rule,
    ignore_file_rule,
    outside_rule,
    patterns_rule,
)
from hashline_server.hosts.settings_files import Layers, strings_at, table_at
from hashline_server.system.files.repositories import Repositories

EDIT_TOOLS = ("write_file", "replace")
BUILT_IN = "a rule built into Gemini CLI"
BLOCKED = (".git", "node_modules", "gha-creds-*.json", ".env", ".env.*")
BLOCKED_BUT_FOR = ("!.env.example", "!.env.sample", "!.env.template", "!.env.dist")
ASKED_FOLDERS = (".gemini", ".vscode")
BUILD_FILE = re.compile(
    r"""BUILD | WORKSPACE | \.bazelrc | \.blazerc | [Mm]akefile | GNUmakefile | CMakeLists\.txt
    | .+\.(?i: bzl | bazel | bzlmod | mk | cmake )
    | package(-lock)?\.json | pnpm-lock\.yaml | yarn\.lock | bun\.lockb | setup\.(py|cfg) | pyproject\.toml
    | go\.(mod|sum) | Cargo\.(toml|lock) | pom\.xml | (build|settings)\.gradle(\.kts)? | (Docker|Container)file(\..*)?
    """,
    re.VERBOSE,
)


def path_rules(layers: Layers, place: CallSite) -> Rules:
    """Returns the rules for the paths that Gemini CLI may not read or change, or would ask about."""
    policies, workspace = policies_of(layers, place), (place.working_folder, *place.added_folders)
    included = [path for settings in layers.values() for path in strings_at(settings, "context", "includeDirectories")]
    unreadable = [
        outside_rule("the bounds of Gemini CLI's workspace", [*workspace, *map(place.path_of, included)]),
        patterns_rule(BUILT_IN, BLOCKED + BLOCKED_BUT_FOR, workspace),
        *_ignore_rules(layers, place),
        *policy_rules(policies, ["read_file"], place),
    ]
    unchangeable = [patterns_rule(BUILT_IN, ASKED_FOLDERS, workspace), _build_file]
    unchangeable += policy_rules(policies, EDIT_TOOLS, place)
    if plans := place.variables.get("GEMINI_PLANS_DIR"):
        unchangeable.append(gitignore_rule("plan mode, in which only Gemini CLI writes there", "*", [plans]))
    return Rules(unreadable, unchangeable)


def _build_file(path: str) -> str | None:
    return "Gemini CLI's rule to ask about build files" if BUILD_FILE.fullmatch(os.path.basename(path)) else None


def _ignore_rules(layers: Layers, place: CallSite) -> Iterator[Rule]:
    """Yields a rule for each kind of ignore file that the settings have Gemini CLI obey."""
    tables = [table_at(settings, "context", "fileFiltering") for settings in layers.values()]
    filtering = {key: value for table in tables for key, value in table.items()}
    yield from map(ignore_file_rule, strings_at(filtering, "customIgnoreFilePaths"))
    if filtering.get("respectGeminiIgnore", True):
        yield ignore_file_rule(".geminiignore")
    repositories = Repositories()
    if filtering.get("respectGitIgnore", True) and place.worktree:
        yield lambda path: "Gemini CLI's setting `respectGitIgnore`" if repositories.is_ignored(path) else None
