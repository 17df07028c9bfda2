"""Copilot CLI's files of settings, and the paths that those keep its own tools from."""

from collections.abc import Iterator, Sequence

from hashline_server.hosts.rules import CallSite, Rule, Rules, gitignore_rule, outside_rule
from hashline_server.hosts.settings_files import listed_patterns, paths_in, settings_in, strings_at, table_at

MANAGED_FOLDERS = ("/etc/github-copilot", "/Library/Application Support/GitHubCopilot")
MANAGED_FILES = [f"{folder}/managed-settings.json" for folder in MANAGED_FOLDERS]
VERDICTS = ("deny", "ask", "allow")


def own_folder(place: CallSite) -> str:
    return place.variables.get("COPILOT_HOME") or f"{place.home}/.copilot"


def settings_files(place: CallSite) -> list[str]:
    """Lists the files of the user's and the project's settings. Copilot CLI takes Claude Code's for a project too."""
    folders = [f"{top}/{name}" for top in place.projects for name in (".claude", ".github/copilot")]
    in_projects = [f"{folder}/{name}" for folder in folders for name in ("settings.json", "settings.local.json")]
    return [f"{own_folder(place)}/settings.json", *in_projects]


def hook_files(place: CallSite) -> list[str]:
    folders = [f"{own_folder(place)}/hooks", *(f"{top}/.github/hooks" for top in place.projects)]
    folders += [f"{folder}/policy.d" for folder in MANAGED_FOLDERS]
    return [*settings_files(place), *(file for folder in folders for file in paths_in(folder, ".json"))]


def path_rules(place: CallSite) -> Rules:
    """Returns the rules for the paths that Copilot CLI may not read or change, or would ask about."""
    outside = outside_rule("the bounds of Copilot CLI's working folder", [place.working_folder, *place.added_folders])
    return Rules([outside, *_managed_rules(["Read"], place)], list(_managed_rules(["Edit", "Write"], place)))


def _managed_rules(tools: Sequence[str], place: CallSite) -> Iterator[Rule]:
    """Yields the rules of an administrator's file. Once that has any, Copilot CLI asks about all that none allows."""
    for file in MANAGED_FILES:
        permissions = table_at(settings_in(file), "permissions")
        denied, asked, allowed = (strings_at(permissions, verdict) for verdict in VERDICTS)
        yield from _rules_of([*denied, *asked], tools, file, place)
        if denied or asked or allowed:
            yield _unless_allowed(list(_rules_of(allowed, tools, file, place)), file)


def _rules_of(entries: list[str], tools: Sequence[str], file: str, place: CallSite) -> Iterator[Rule]:
    """Yields a rule for each entry that names one of these tools. An entry with no pattern takes in every path."""
    starts = {"//": "/", "~/": place.home, "/": place.worktree or place.started_in, "./": place.started_in}
    for tool in tools:
        for pattern in [*listed_patterns(entries, tool), *(["**"] if tool in entries else [])]:
            name = f"`{tool}({pattern})` in {file}"
            if start := next(filter(pattern.startswith, starts), None):
                yield gitignore_rule(name, f"/{pattern[len(start) :]}", [starts[start]])
            else:
                yield gitignore_rule(name, f"**/{pattern}", [place.working_folder, *place.added_folders])


def _unless_allowed(allowing: list[Rule], file: str) -> Rule:
    name = f"Copilot CLI's rule to ask about all that {file} does not allow"
    return lambda path: None if any(rule(path) for rule in allowing) else name
