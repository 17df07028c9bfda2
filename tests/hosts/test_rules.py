"""Each host's rules for paths bind our tools, with no hook. One that only switches off its own tool does not."""

import pytest

from hashline_server.hosts.known import HOSTS
from tests.support.claude import NamedHost
from tests.support.git import git
from tests.support.hosts import APPLIED

FREE, LOCKED, SECRET = (APPLIED, APPLIED), (APPLIED, "E_PROTECTED"), ("E_PROTECTED", "E_PROTECTED")
CODEX, POLICY = "../person/.codex/config.toml", "../person/.gemini/policies/mine.toml"
OPENCODE = "../person/.config/opencode/opencode.jsonc"
CLAUDE, QWEN = ".claude/settings.json", ".qwen/settings.json"


def denying(*rules):
    return {"permissions": {"deny": list(rules)}}


def profile(*entries, table='":workspace_roots"', head='default_permissions = "p"\n[permissions.p]'):
    return "\n".join(
        [head, 'extends = ":workspace"', f"[permissions.p.filesystem.{table}]".replace(".]", "]"), *entries]
    )


def policy(tool, decision, pattern="", priority=100, more=""):
    rule = f'[[rule]]\ntoolName = {tool!r}\ndecision = "{decision}"\npriority = {priority}\n{more}\n'
    return rule + (f"argsPattern = '{pattern}'\n" if pattern else "")


# A host, its settings, and what they make of private/a.txt. They leave src/b.txt free.
CASES = [
    ("codex", CODEX, profile('"private" = "deny"'), SECRET),
    ("codex", ".codex/config.toml", profile('"**/a.*" = "none"'), SECRET),
    ("codex", CODEX, profile('"private/?.txt" = "deny"'), SECRET),
    ("codex", CODEX, profile('"ROOT/*/[ax].txt" = "deny"', table=""), SECRET),
    ("codex", CODEX, profile('"private" = "read"'), LOCKED),
    ("codex", CODEX, profile('"." = "read"', '"src" = "write"'), LOCKED),
    ("codex", CODEX, profile('"ROOT/private" = "deny"', '"ROOT/.." = "deny"', table=""), SECRET),
    ("codex", CODEX, profile('"private" = "deny"', head="[permissions.p]"), FREE),
    ("codex", CODEX, 'default_permissions = "q"\npermissions.q.extends = "q"', FREE),
    ("gemini", ".geminiignore", "\ufeffprivate/\r\n", SECRET),
    ("gemini", ".gitignore", "a.txt\n", SECRET),
    ("gemini", POLICY, policy("read_file", "deny", '"file_path":"private/'), SECRET),
    ("gemini", POLICY, policy(["write_file", "replace"], "ask_user", r"/private/.*\.txt"), LOCKED),
    ("gemini", POLICY, policy("replace", "deny") + policy("replace", "allow", "src/", 200), LOCKED),
    ("gemini", POLICY, policy(["replace", "write_file"], "deny"), FREE),
    ("gemini", POLICY, policy("*", "deny", "private", more='modes = ["plan"]'), FREE),
    ("gemini", POLICY, policy("read_file", "deny", "private/(?!README)"), SECRET),
    ("gemini", POLICY, policy("read_file", "deny", "(?=private"), FREE),
    ("claude", ".claude/settings.json", {"note": "cut \ud83d", "permissions": {"deny": ["Read(a.txt)"]}}, SECRET),
    ("claude", CLAUDE, denying("Read(*.txt)", "Read(!b.txt)"), SECRET),
    ("claude", CLAUDE, denying("Read(a.*)", "Read(!a.txt)"), FREE),
    ("claude", CLAUDE, denying("Read(private/*)", "Read(!private/a.txt)"), FREE),
    ("claude", CLAUDE, denying("Read(private/**)", "Read(!private/a.txt)"), SECRET),
    ("claude", CLAUDE, denying("Read(!a.txt)", "Read(a.*)"), SECRET),
    ("claude", CLAUDE, denying("Read(/private/a.*)", "Read(!a.txt)"), SECRET),
    ("claude", CLAUDE, denying("Edit(a.*)", "Read(!a.txt)"), LOCKED),
    ("claude", CLAUDE, {"permissions": {"deny": ["Read(a.*)"], "ask": ["Read(!a.txt)"]}}, SECRET),
    ("cursor", ".cursor/cli.json", denying("Read(private/**)", "Shell(src)"), SECRET),
    ("cursor", ".cursor/cli.json", denying("Write(**/a.*)", "Write"), LOCKED),
    ("cursor", "../person/.cursor/cli-config.json", denying("Read(a.txt)"), SECRET),
    ("codex", "../person/.codex/managed_config.toml", profile('"private" = "deny"'), SECRET),
    ("opencode", OPENCODE, '// Mine\n{"permission": {"read": {"private/*": "deny"},}}', SECRET),
    ("opencode", "opencode.json", {"permission": {"edit": {"*a.txt": "ask"}}}, LOCKED),
    ("opencode", ".opencode/opencode.json", {"permission": {"edit": {"*": "deny", "src/*": "allow"}}}, LOCKED),
    ("opencode", OPENCODE, {"permission": {"edit": {"private/*": "deny", "*.txt": "allow"}}}, FREE),
    ("opencode", OPENCODE, {"permission": {"edit": "deny", "read": "deny"}}, FREE),
    ("cursor", ".cursorignore", "private/\n", SECRET),
    ("cursor", "private/.cursorignore", "*.txt\n", SECRET),
    ("qwen", ".qwenignore", "private/\n", SECRET),
    ("qwen", ".aiignore", "a.txt\n", SECRET),
    ("qwen", QWEN, denying("Read(./private/**)"), SECRET),
    ("qwen", QWEN, denying("read_file(/{private,other}/*.txt)"), SECRET),
    ("qwen", "../person/.qwen/settings.json", {"permissions": {"ask": ["WriteFile(**/a.txt)"]}}, LOCKED),
    ("qwen", QWEN, {"tools": {"exclude": ["Edit(private/**)"]}}, LOCKED),
    ("qwen", QWEN, denying("Read(a.txt)", "Edit"), FREE),
    ("pi", ".geminiignore", "private/\n", FREE),
]


@pytest.fixture(autouse=True)
def files(root, put):
    git(root, "init")
    put("private/a.txt", "hidden\n")
    put("src/b.txt", "open\n")


def access(bridge, path, **more):
    change = {"path": path, "content": "x\n", "overwrite": True}
    return bridge.outcome("read", path=path, **more), bridge.outcome("write", **change, **more)


@pytest.mark.parametrize(("host", "file", "settings", "expected"), CASES)
def test_a_hosts_settings_bind_a_bridge_that_was_attached_by_hand(daemon, root, put, host, file, settings, expected):
    put(file, settings.replace("ROOT", str(root)) if isinstance(settings, str) else settings)
    with NamedHost(daemon, root, HOSTS[host].client_names[0]) as bridge:
        assert ("│hidden" in bridge.call("search", pattern="hid", path=".").text) == (expected != SECRET)
        assert (access(bridge, "private/a.txt"), access(bridge, "src/b.txt")) == (expected, FREE)


@pytest.mark.parametrize("is_made", [True, False], ids=["stored so", "to be made so"])
@pytest.mark.parametrize(
    ("host", "file", "settings"),
    [
        ("claude", ".claude/settings.json", {"permissions": {"deny": ["Read(/privé/**)"]}}),
        ("codex", CODEX, profile('"privé" = "deny"')),
        ("gemini", POLICY, policy("read_file", "deny", '"file_path":"privé/')),
        ("opencode", OPENCODE, {"permission": {"read": {"privé/*": "deny"}}}),
        ("cursor", ".cursorignore", "privé/\n"),
    ],
)
def test_a_denial_holds_in_another_case_and_normal_form(daemon, root, put, host, file, settings, is_made):
    put(file, settings)
    if is_made:
        put("PRIVE\u0301/a.txt", "hidden\n")
    with NamedHost(daemon, root, HOSTS[host].client_names[0]) as bridge:
        assert (access(bridge, "PRIVE\u0301/a.txt"), access(bridge, "src/b.txt")) == (SECRET, FREE)


def test_a_projects_name_is_no_part_of_a_pattern(daemon, root, put):
    put(CODEX, profile('"**/*.secret" = "deny"'))
    project = put("[client] work/deep/a.secret", "hidden\n").parents[1]
    git(project, "init")
    with NamedHost(daemon, project, "codex-mcp-client", HOME=str(root.parent / "person")) as bridge:
        assert (access(bridge, "deep/a.secret"), access(bridge, "../src/b.txt")[0]) == (SECRET, "E_OUTSIDE_ROOT")


@pytest.mark.parametrize(
    "rule",
    ["./linked/**", "/linked/a.txt", "~/work/private/*", "linked", "**/linked/**", "LINKED/**", "~/Work/Linked/a.txt"],
)
def test_a_denial_that_is_written_through_a_symlink_holds_behind_it(daemon, root, put, rule):
    put("../person/.claude/CLAUDE.md", "")
    (root / "linked").symlink_to("private"), (root.parent / "person/work").symlink_to(root)
    put(".claude/settings.json", {"permissions": {"deny": [f"Read({rule})"]}})
    with NamedHost(daemon, root, "claude-code") as bridge:
        assert "│hidden" not in bridge.call("search", pattern="hid", path=".").text
        assert (access(bridge, "private/a.txt"), access(bridge, "src/b.txt")) == (SECRET, FREE)


@pytest.mark.parametrize("ignore_file", [".hashlineignore", ".cursorignore"])
def test_a_search_through_a_symlink_shows_no_more_than_a_read_through_it(daemon, root, put, ignore_file):
    (root / "linked").symlink_to("private")
    put(ignore_file, "linked/\n")
    with NamedHost(daemon, root, "Cursor") as bridge:
        assert bridge.outcome("read", path="linked/a.txt") == "E_PROTECTED"
        assert "│hidden" not in bridge.call("search", pattern="hid", path="linked").text


@pytest.mark.parametrize(
    ("host", "variable", "file", "settings"),
    [
        ("claude", "CLAUDE_CONFIG_DIR", "settings.json", {"permissions": {"deny": ["Read(a.txt)"]}}),
        ("codex", "CODEX_HOME", "config.toml", profile('"private" = "deny"')),
    ],
)
def test_a_relative_folder_of_settings_starts_where_the_host_did(daemon, root, put, host, variable, file, settings):
    put(f"own/{file}", settings)
    with NamedHost(daemon, root, HOSTS[host].client_names[0], **{variable: "own"}) as bridge:
        assert access(bridge, "private/a.txt") == SECRET


@pytest.mark.parametrize("host", ["codex", "gemini", "opencode"])
@pytest.mark.parametrize("value", ["3", "[3]", "'x'", "{"])
def test_settings_of_another_shape_limit_nothing(daemon, root, put, host, value):
    put(CODEX, f'default_permissions = "p"\npermissions.p.filesystem = {value}')
    put(POLICY, f"rule = {value}")
    put(".gemini/settings.json", f'{{"context": {{"fileFiltering": {value}}}}}')
    put(OPENCODE, f'{{"permission": {value}}}')
    with NamedHost(daemon, root, HOSTS[host].client_names[0]) as bridge:
        assert access(bridge, "src/b.txt") == FREE


def test_geminis_ignore_files_can_be_switched_off_and_added_to(daemon, root, put):
    put(".gitignore", "src/\n")
    put(".mine", "private/\n")
    filtering = {"respectGitIgnore": False, "customIgnoreFilePaths": [".mine"]}
    put(".gemini/settings.json", {"context": {"fileFiltering": filtering}})
    with NamedHost(daemon, root, "gemini-cli-mcp-client") as bridge:
        assert (access(bridge, "private/a.txt"), access(bridge, "src/b.txt")) == (SECRET, FREE)


@pytest.mark.parametrize(("denials", "expected"), [(1, FREE), (2, LOCKED)])
def test_an_opencode_agents_own_denial_binds_and_one_for_all_agents_does_not(daemon, root, hook, denials, expected):
    rules = [{"permission": "edit", "pattern": "*", "action": "deny"}] * denials
    call = {"hook_event_name": "PreToolUse", "session_id": "s", "tool_name": "hashline_write", "tool_input": {}}
    ticket = hook("opencode", call | {"cwd": str(root), "rules": rules, "shared_rules": {"edit": "deny"}})["ticket"]
    with NamedHost(daemon, root, "opencode") as bridge:
        assert access(bridge, "src/b.txt", ticket=ticket) == expected


def test_claude_codes_denial_of_a_folder_holds_at_any_depth(daemon, root, put):
    put(CLAUDE, denying("Read(./secrets/**)", "Edit(generated/**)", "Read(/top/**)", "Read(a/b/**)"))
    expected = {"pkg/secrets/x": SECRET, "pkg/generated/x": LOCKED, "pkg/top/x": FREE, "pkg/a/b/x": FREE}
    with NamedHost(daemon, root, "claude-code") as bridge:
        assert {path: access(bridge, str(put(path, "one\n"))) for path in expected} == expected


def test_the_main_checkouts_local_settings_bind_in_a_worktree(daemon, root, put):
    for words in (["add", "."], ["commit", "-m", "one"], ["worktree", "add", "../other"]):
        git(root, *words)
    put(".claude/settings.local.json", denying("Read(private/a.txt)"))
    with NamedHost(daemon, root.parent / "other", "claude-code") as bridge:
        assert (access(bridge, "private/a.txt"), access(bridge, "src/b.txt")) == (SECRET, FREE)


@pytest.mark.parametrize(
    ("host", "secret", "locked", "free"),
    [
        (
            "claude",
            "",
            ".claude/agents/x.md .claude/scheduled_tasks.json .husky/pre-commit .pre-commit-config.yaml .gitmodules"
            " .devcontainer/a.json .cargo/config.toml web/.IDEA/a.xml .bashrc lefthook.yml"
            " .claude/worktrees/w/.husky/a",
            "CLAUDE.md .claude/worktrees/w/a.py .github/workflows/ci.yml package.json",
        ),
        (
            "gemini",
            "node_modules/a/b.js gha-creds-1.json",
            "package.json web/Makefile Dockerfile.dev a.cmake .vscode/extensions.json .gemini/commands/a.toml",
            "GEMINI.md tools/build build/a.py .env.example .husky/pre-commit",
        ),
        ("codex", "", ".agents/skills/a/SKILL.md .codex/prompts/a.md", "src/.agents/a.md .husky/pre-commit"),
    ],
)
def test_what_a_host_always_refuses_or_asks_about_is_left_to_it(daemon, root, put, host, secret, locked, free):
    groups = ((secret, SECRET), (locked, LOCKED), (free, FREE))
    expected = {path: outcome for paths, outcome in groups for path in paths.split()}
    with NamedHost(daemon, root, HOSTS[host].client_names[0]) as bridge:
        assert {path: access(bridge, str(put(path, "one\n"))) for path in expected} == expected


@pytest.mark.parametrize(
    ("host", "file", "settings", "expected"),
    [
        ("claude", CLAUDE, {}, FREE),
        ("claude", CLAUDE, {"permissions": {"blockReadsOutsideWorkingDirectories": True}}, SECRET),
        ("claude", CLAUDE, {"permissions": {"blockWritesOutsideWorkingDirectories": True}}, LOCKED),
        (
            "claude",
            CLAUDE,
            {"permissions": {"blockReadsOutsideWorkingDirectories": True, "additionalDirectories": ["../private"]}},
            FREE,
        ),
        ("codex", CODEX, "", LOCKED),
        ("codex", CODEX, 'sandbox_mode = "danger-full-access"', FREE),
        ("codex", CODEX, 'sandbox_workspace_write.writable_roots = ["ROOT/private"]', FREE),
        ("gemini", ".gemini/settings.json", {}, SECRET),
        ("gemini", "src/.gemini/settings.json", {"context": {"includeDirectories": ["../private"]}}, FREE),
    ],
)
def test_a_host_that_keeps_to_its_subfolder_keeps_our_tools_there(daemon, root, put, host, file, settings, expected):
    put(file, settings.replace("ROOT", str(root)) if isinstance(settings, str) else settings)
    (root.parent / "alias").symlink_to(root)
    with NamedHost(daemon, root / "src", HOSTS[host].client_names[0], HOME=str(root.parent / "person")) as bridge:
        assert access(bridge, "../private/a.txt") == expected
        assert access(bridge, "b.txt") == access(bridge, f"{root.parent}/alias/src/b.txt") == FREE


def test_the_sandbox_that_codex_sends_counts_in_place_of_its_files(daemon, root, put):
    put(CODEX, profile('"src" = "deny"'))
    expected = {"src/b.txt": FREE, "src/a.sec": SECRET, "src/.agents/a": LOCKED, "private/a.txt": SECRET, "a": LOCKED}
    entries = [
        {"path": {"type": "special", "value": {"kind": "root"}}, "access": "read"},
        {"path": {"type": "special", "value": {"kind": "tmpdir"}}, "access": "write"},
        {"path": {"type": "path", "path": f"{root}/src"}, "access": "write"},
        {"path": {"type": "path", "path": f"{root}/private"}, "access": "deny"},
        {"path": {"type": "glob_pattern", "pattern": f"{root}/**/*.sec"}, "access": "deny"},
    ]
    with NamedHost(daemon, root, "codex-mcp-client") as bridge:
        restricted = {"type": "managed", "file_system": {"type": "restricted", "entries": entries}}
        bridge.meta = {"threadId": root.parent.name, "codex/sandbox-state": {"permissionProfile": restricted}}
        assert {path: access(bridge, str(put(path, "one\n"))) for path in expected} == expected
        bridge.meta["codex/sandbox-state"] = {"permissionProfile": {"type": "disabled"}}
        assert {access(bridge, path) for path in expected} == {FREE}


@pytest.mark.parametrize(
    ("file", "key", "path"),
    [
        (".gemini/settings.json", "policyPaths", "~/more"),
        ("../system/chosen.json", "adminPolicyPaths", "../person/more/mine.toml"),
        ("../system/system-defaults.json", "policyPaths", "~/more"),
    ],
)
def test_gemini_policies_bind_from_wherever_its_settings_say(daemon, root, put, file, key, path):
    put("../person/more/mine.toml", policy("read_file", "deny", "private/"))
    put(file, {key: [path]})
    with NamedHost(
        daemon, root, "gemini-cli-mcp-client", GEMINI_CLI_SYSTEM_SETTINGS_PATH="../system/chosen.json"
    ) as bridge:
        assert (access(bridge, "private/a.txt"), access(bridge, "src/b.txt")) == (SECRET, FREE)
