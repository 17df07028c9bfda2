"""The paths that Claude Code keeps its own tools from, or asks about."""

from collections.abc import Iterator, Sequence

from hashline_server.hosts.claude.settings import ClaudeSettings, Layer
from hashline_server.hosts.rules import CallSite, Rule, gitignore_rule, outside_rule
from hashline_server.hosts.settings_files import listed_patterns, strings_at, table_at
from hashline_server.system.files.patterns import Patterns
from hashline_server.system.files.repositories import main_checkout_of
from hashline_server.system.files.spelling import real_path

EDIT_TOOLS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
WORKTREES = "/.claude/worktrees/"  # Where it makes worktrees, whose files are ordinary ones.

# It asks before it changes any of these, at any depth, even when edits are accepted.
_FOLDERS = """
    .claude .vscode .idea .devcontainer .cargo .yarn .mvn .husky .lefthook .lefthook-local
    **/.config/git **/.config/lefthook **/.config/lefthook-local
"""
_FILES = """
    .gitconfig .gitmodules .ripgreprc .devcontainer.json pyrightconfig.json .mcp.json .claude.json
    .bashrc .bash_profile .bash_login .bash_aliases .bash_logout .profile .envrc
    .zshrc .zprofile .zshenv .zlogin .zlogout
    .npmrc .yarnrc .yarnrc.yml .pnp.cjs .pnp.js .pnp.data.json .pnp.loader.mjs .pnpmfile.cjs .pnpmfile.mjs
    bunfig.toml .bunfig.toml .bazelrc .bazelversion .bazeliskrc gradle-wrapper.properties maven-wrapper.properties
    .pre-commit-config.yaml .pre-commit-config.yml prek.toml
"""
_LEFTHOOK_FILES = [
    f"{name}.{ending}"
    for name in ("lefthook", "lefthook-local", ".lefthook", ".lefthook-local")
    for ending in ("yml", "yaml", "toml", "json", "jsonc")
]
ALWAYS_ASKED = [*_FOLDERS.split(), *_FILES.split(), *_LEFTHOOK_FILES]
_ALWAYS_ASKED = Patterns(ALWAYS_ASKED, fold_case=True)


def unreadable(settings: ClaudeSettings) -> list[Rule]:
    """Returns the rules for the paths that Claude Code may not read, or would ask about."""
    return [*_listed(settings, ["Read"]), *_outside(settings, "blockReadsOutsideWorkingDirectories")]


def unchangeable(settings: ClaudeSettings) -> list[Rule]:
    """Returns the rules for the paths that Claude Code may not change, or would ask about."""
    outside = _outside(settings, "blockWritesOutsideWorkingDirectories")
    return [*_listed(settings, EDIT_TOOLS), *outside, *_isolation(settings.place), _always_asked]


def _always_asked(path: str) -> str | None:
    pattern = _ALWAYS_ASKED.match(path.replace(WORKTREES, "/").lstrip("/"))
    return pattern and f"Claude Code's rule to ask about `{pattern.removeprefix('**/')}`"


def _listed(settings: ClaudeSettings, tools: Sequence[str]) -> Iterator[Rule]:
    """Yields the rules under `deny` and `ask`. One that names no path only switches off that tool of Claude Code's."""
    for layer in settings.layers:
        for entries in (strings_at(layer.settings, "permissions", verdict) for verdict in ("deny", "ask")):
            for tool in tools:
                yield from _rules_of_list(settings, layer, tool, listed_patterns(entries, tool))


def _rules_of_list(settings: ClaudeSettings, layer: Layer, tool: str, patterns: list[str]) -> Iterator[Rule]:
    """Yields a rule for each pattern of one list of permissions.

    A `!` makes an exception only to the relative patterns that come before it in the same list.
    """
    starts = {"//": ["/"], "~/": [settings.place.home], "/": layer.tops}
    for index, pattern in enumerate(patterns):
        name = f"`{tool}({pattern})` in {layer.file}"
        if start := next(filter(pattern.startswith, starts), None):
            yield gitignore_rule(name, _as_folder(f"/{pattern[len(start) :]}"), starts[start])
        elif pattern and not pattern.startswith("!"):
            negations = [_as_folder(later) for later in patterns[index:] if later.startswith("!")]
            yield gitignore_rule(name, _as_folder(pattern.removeprefix("./")), settings.projects, negations)


def _as_folder(pattern: str) -> str:
    """Drops a final `/**`, as Claude Code does. So `secrets/**` holds at any depth, and has no exceptions inside."""
    return pattern.removesuffix("/**") or pattern


def _outside(settings: ClaudeSettings, key: str) -> Iterator[Rule]:
    """Yields the rule of a setting that confines tools to the working folders. It holds if any file sets it."""
    place = settings.place
    if files := [layer.file for layer in settings.layers if table_at(layer.settings, "permissions").get(key) is True]:
        more = [strings_at(layer.settings, "permissions", "additionalDirectories") for layer in settings.layers]
        folders = [real_path(place.started_in), place.working_folder, *place.added_folders]
        folders += [place.path_of(written) for listed in more for written in listed]
        yield outside_rule(f"`{key}` in {files[0]}", folders)


def _isolation(place: CallSite) -> Iterator[Rule]:
    """Yields the rule that keeps an agent with a worktree of its own out of the checkouts that others use."""
    own = place.agents_worktree
    is_isolated = own and (own != place.worktree or WORKTREES in own)
    if not (own and is_isolated and (main := main_checkout_of(own))):
        return
    checkouts = [main, place.worktree] if place.worktree and place.working_folder == own else [main]
    shared, outside_own = tuple(f"{each}/" for each in checkouts), outside_rule(f"your isolation in {own}", [own])
    yield lambda path: outside_own(path) if path.startswith(shared) else None
