"""Secrets are never read, controls are never changed, and ignored files are not stored."""

import json
import os

import pytest

from tests.reliability.trees import tree_of
from tests.support.editors import Editor
from tests.support.git import git
from tests.support.stores import configure, files_holding
from tests.support.wire import Refused, refused

SECRET = "made-up-value"
KEY = f"-----BEGIN PRIVATE KEY-----\n{SECRET}\n-----END PRIVATE KEY-----\n"
SECRETS = """
    .env .ENV .env.local .env.production.local .env~ .env-old .env_backup api/.env deploy/prod.env .envrc
    .netrc .npmrc web/.npmrc .pypirc .git-credentials id_rsa keys/id_ed25519 .ssh/work tls/server.key tls/server.pem
    .aws/credentials .kube/config .docker/config.json .config/gcloud/credentials.db .azure/accessTokens.json
    credentials.json terraform.tfstate .claude/.credentials.json .codex/auth.json
    .npmrc.bak .npmrc~ prod.env.bak credentials.json.orig #.env# terraform.tfstate.1700000000.backup id_rsa.OLD
    .netrc.bak.2 .pypirc.old~ .credentials.json.swp .npmrc.swp .ssh.old/work .aws.bak/credentials server.key.~1~
    server.key.1 .npmrc.2024-01-01 credentials.old.json credentials-20240101.json credentials_backup.json .npmrc.bak.10
"""
KEYS = {
    "plain": KEY,
    "RSA, with CRLF and a BOM": "\ufeff" + KEY.replace("PRIVATE", "RSA PRIVATE").replace("\n", "\r\n"),
    "OpenSSH": KEY.replace("PRIVATE", "OPENSSH PRIVATE"),
    "PGP": KEY.replace("PRIVATE KEY", "PGP PRIVATE KEY BLOCK"),
    "after its certificate": f"-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n{KEY}",
    "as openssl exports it": f"Bag Attributes\n    localKeyID: 01\nKey Attributes: <No Attributes>\n{KEY}",
    "a service account": json.dumps({"type": "service_account", "project_id": "a", "private_key": KEY}, indent=2),
}
CONTROLS = """
    .mcp.json app/.mcp.json .MCP.json .hashlineignore .claude/settings.json .claude/settings.local.json
    .claude/hooks/check.sh .codex/config.toml .codex/hooks.json .codex/rules/default.rules .gemini/settings.json
    .pi/settings.json .pi/extensions/a.ts opencode.json opencode.jsonc .opencode/opencode.json .opencode/plugin/a.ts
    .opencode/plugins/a.ts .cursor/mcp.json .cursor/hooks.json .cursor/hooks/a.sh .vscode/mcp.json .vscode/tasks.json
    .vscode/settings.json .qwen/settings.json .qwenignore .github/mcp.json .copilot/mcp-config.json
"""
ORDINARY = """
    .env.example .env.sample .env.template .env.local.example .env-example .env_sample env.py environment.yml
    keys/id_rsa.pub keyboard.py docs/credentials.md .gitignore CLAUDE.md .claude/commands/a.md .claude/agents/a.md
    .claude/skills/a/SKILL.md .claude/skills/a/run.py .codex/prompts/a.md .codex/skills/a/SKILL.md .gemini/GEMINI.md
    .gemini/commands/a.toml .pi/prompts/a.md .pi/skills/a/SKILL.md .opencode/command/a.md .cursor/rules/a.mdc
    .vscode/extensions.json src/settings.json src/hooks/use.ts a.py.bak a.py~ #a.py# keys/id_rsa.pub.old key.backup .bak
    credentials.test.ts credentials.old.ts credentials.schema.json deep-copy.js id_rsa.1 keys/id_rsa.pub.1
    .qwen/worktrees/a/package.json .qwen/rules/a.md .github/copilot-instructions.md
"""


def reading_calls(agent, path):
    yield from ((method, {"path": path}) for method in ("read", "outline", "diagnostics"))
    yield "read", {"path": path, "format": "numbered", "encoding": "cp1252"}
    yield "read", {"paths": [f"{path}:1-2"]}
    yield "search", {"path": path, "pattern": "made"}
    copy = {"op": "copy", "path": path, "first": "aaa", "dest_path": "plain.txt", "after": "$"}
    yield "edit", {"edits": [copy], "dry_run": True}


def changing_calls(agent, path):
    [anchor], tag = agent.read("plain.txt").anchors, agent.read("plain.txt", format="numbered").details["tag"]
    yield "write", {"path": path, "content": "x\n", "overwrite": True}
    yield "replace", {"path": path, "remove_from": "aaa", "remove_to": "aaa", "replacement_lines": ["x"]}
    for patch in (f"[{path}#0000]\nPUT >$:\n+x", f"[{path}#0000]\nREM", f"[plain.txt#{tag}]\nMV {path}"):
        yield "patch", {"patch": patch}
    edits = [
        {"op": "insert", "path": path, "after": "$", "lines": ["x"]},
        {"op": "substitute", "path": path, "first": "aaa", "old": "made", "new": "x"},
        {"op": "copy", "path": "plain.txt", "first": anchor, "dest_path": path, "after": "$"},
        {"op": "move", "path": path, "first": "aaa", "dest_path": "plain.txt", "after": "$"},
        {"op": "create", "path": path, "content": "x\n"},
        {"op": "delete", "path": path, "overwrite": True},
        {"op": "rename", "path": path, "dest_path": "renamed.txt"},
        {"op": "rename", "path": "plain.txt", "dest_path": path},
    ]
    yield from (("edit", {"edits": [edit]}) for edit in edits)


@pytest.fixture
def assert_protected(root, put):
    def assert_protected(agent, path, *routes):
        put("plain.txt", "plain\n")
        before = tree_of(root)
        for method, params in (call for route in routes for call in route(agent, path)):
            with refused("E_PROTECTED", showing="ask the user") as caught:
                agent.call(method, **params)
            assert SECRET not in caught.value.text
        assert tree_of(root) == before

    return assert_protected


def assert_no_search_tells_of_it(agent):
    for options in (
        {},
        {"glob": "**"},
        {"glob": ".*"},
        {"limit": 1},
        {"files_only": True},
        {"block": True, "multiline": True},
    ):
        found = agent.call("search", pattern=SECRET, **options)
        nothing = agent.call("search", pattern="no-such-value", **options)
        assert (found.text, found.details) == (nothing.text, nothing.details)
    with refused("E_NO_MATCH"):
        agent.edit({"op": "substitute", "glob": "**", "old": SECRET, "new": "x", "all": True})


def is_protected(agent, path):
    try:
        agent.read(path)
    except Refused as refusal:
        return refusal.code == "E_PROTECTED"
    return False


@pytest.mark.parametrize(
    "name", [*SECRETS.split(), ".env copy", ".env (1)", "credentials copy 2.json", "credentials - Copy.json"]
)
def test_a_secret_is_out_of_reach_by_every_route(daemon, agent, put, assert_protected, name):
    put(name, f"{SECRET}\n{SECRET}\n")
    assert_protected(agent, name, reading_calls, changing_calls)
    assert_no_search_tells_of_it(agent)
    assert files_holding(daemon, SECRET.encode()) == []


@pytest.mark.parametrize("kind", KEYS)
def test_a_private_key_is_a_secret_under_any_name(daemon, agent, put, assert_protected, kind):
    put("deploy", KEYS[kind])
    put("deploy-too", KEYS[kind])
    assert_protected(agent, "deploy", reading_calls, changing_calls)
    assert_no_search_tells_of_it(agent)
    assert files_holding(daemon, SECRET.encode()) == []


def test_code_that_only_mentions_a_keys_header_is_ordinary(agent, put):
    put("pem.py", 'HEADER = "-----BEGIN PRIVATE KEY-----"\n')
    put("keys.md", "A key starts so:\n\n-----BEGIN PRIVATE KEY-----\n")
    assert not is_protected(agent, "pem.py")
    assert not is_protected(agent, "keys.md")


@pytest.mark.parametrize(
    "spelling",
    ["./.env", "lib/../.env", "{root}/.env", "file://{root}/%2Eenv", "~/.env", "hard.txt", "lib/hard.txt", "soft.txt"],
)
def test_a_secret_is_one_however_it_is_spelled_or_linked(daemon, root, put, assert_protected, spelling):
    agent, secret = daemon.connect(root, home=str(root)), put(".env", f"{SECRET}\n")
    (root / "lib").mkdir()
    os.link(secret, root / "hard.txt")
    os.link(secret, root / "lib/hard.txt")
    (root / "soft.txt").symlink_to(".env")
    assert_protected(agent, spelling.format(root=root), reading_calls, changing_calls)
    assert_no_search_tells_of_it(agent)


@pytest.mark.parametrize(("link", "target"), [(".env", "values.txt"), (".env.test", "values.txt"), (".aws", "dots")])
def test_the_file_behind_a_secrets_symlink_is_secret(agent, root, put, assert_protected, link, target):
    name = "dots/credentials" if target == "dots" else target
    put(name, f"{SECRET}\n")
    (root / link).symlink_to(target)
    assert_protected(agent, name, reading_calls, changing_calls)
    assert_no_search_tells_of_it(agent)


def test_an_editor_gets_no_anchors_for_a_secret_and_its_typing_is_not_kept(own_daemon, root, put):
    put(".env", "A=1\n")
    put("plain.txt", "plain\n")
    with Editor(own_daemon, root) as editor:
        editor.open(".env")
        editor.type(".env", 0, f"{SECRET}\n")
        assert (editor.hints(".env"), editor.hover(".env", 0)) == ([], None)
        assert_no_search_tells_of_it(own_daemon.connect(root))
    own_daemon.stop()
    assert files_holding(own_daemon, SECRET.encode()) == []


@pytest.mark.parametrize("name", CONTROLS.split())
@pytest.mark.parametrize("exists", [True, False], ids=["there", "not there"])
def test_a_control_is_read_and_never_changed(agent, put, assert_protected, name, exists):
    if exists:
        put(name, "{}\n")
        assert agent.read(name).lines == ["{}"]
    assert_protected(agent, name, changing_calls)


@pytest.mark.parametrize(
    ("link", "target", "name"),
    [
        (".claude", "dots", "dots/settings.json"),
        (".claude/hooks", "../dots", "dots/settings.json"),
        (".mcp.json", "dots/settings.json", "dots/settings.json"),
        (".mcp.json", "dots/servers.json", "dots/servers.json"),
        ("innocent", ".claude", "innocent/settings.json"),
    ],
)
def test_a_control_is_one_on_either_side_of_a_symlink(agent, root, put, assert_protected, link, target, name):
    put("dots/settings.json", "{}\n")
    (root / link).parent.mkdir(exist_ok=True)
    (root / link).symlink_to(target)
    assert_protected(agent, name, changing_calls)


def test_the_daemons_own_folder_is_a_control(own_daemon, assert_protected, root):
    agent = own_daemon.connect(root.parent, cwd=str(root))
    assert_protected(agent, "../home/config.json", changing_calls)


@pytest.mark.parametrize(
    "layout", [["--separate-git-dir", "meta", "."], ["--bare", "meta"]], ids=lambda words: words[0]
)
def test_a_git_folder_by_any_name_is_read_and_never_changed(agent, root, layout):
    git(root, "init", *layout)
    assert agent.read("meta/config").lines[0] == "[core]"
    for name in ("meta/config", "meta/hooks/pre-commit"):
        with refused("E_ACCESS"):
            agent.write(name, "x\n", overwrite=True)


def test_prompts_examples_and_look_alike_names_are_ordinary(agent):
    for name in ORDINARY.split():
        agent.write(name, "text\n")
        assert agent.read(name).lines == ["text"]


@pytest.mark.parametrize("ending", ["\n", "\r\n"], ids=repr)
def test_what_a_hashlineignore_lists_is_secret_and_it_cannot_allow(agent, put, assert_protected, ending):
    put(".hashlineignore", ending.join(["\ufeffprivate/", "/top.txt", "*.dump", "!public.dump", "!.env", ""]))
    put("lib/.hashlineignore", "own.txt")
    hidden = ["private/a.txt", "lib/private/b/c.txt", "top.txt", "lib/a.dump", "lib/own.txt", ".env"]
    for name in hidden:
        put(name, SECRET)
        assert_protected(agent, name, reading_calls, changing_calls)
    assert_no_search_tells_of_it(agent)
    with refused("E_PROTECTED", showing="`*.dump`"):
        agent.read("lib/a.dump")
    for name in ("lib/top.txt", "public.dump", "own.txt"):
        agent.write(name, "x\n")


def test_the_settings_protect_and_allow_take_effect_at_once(own_daemon, root, put):
    names = [".env", "lib/.env", "data/a.csv", "data/open.csv", "lib/data/a.csv", "deploy"]
    agent = own_daemon.connect(root)
    for name in names:
        put(name, KEY if name == "deploy" else "x\n")
    assert [name for name in names if is_protected(agent, name)] == [".env", "lib/.env", "deploy"]

    configure(own_daemon, protect=["/data/"], allow=["/.env", "open.csv", "deploy", ".vscode/tasks.json"])

    assert [name for name in names if is_protected(agent, name)] == ["lib/.env", "data/a.csv"]
    for name in (".env", ".vscode/tasks.json"):
        agent.write(name, "y\n", overwrite=True)


@pytest.mark.parametrize("value", ['".env"', "[1]", '[""]', '["#note"]'])
def test_a_setting_that_is_no_list_of_patterns_refuses_every_call(own_daemon, root, put, value):
    put("a.txt", "x\n")
    configure(own_daemon, protect=json.loads(value))
    with refused("E_BAD_SHAPE", showing="list of gitignore patterns"):
        own_daemon.connect(root).read("a.txt")


def test_what_was_seen_before_a_file_was_protected_opens_no_route(own_daemon, root, put):
    agent = own_daemon.connect(root)
    written = agent.write("a.txt", f"{SECRET}\nother\n")
    put(".hashlineignore", "a.txt\n")

    other, edit_id = written.anchors[1], written.details["editId"]
    calls = [
        ("show", {"id": edit_id}),
        ("undo", {"id": edit_id}),
        ("undo", {"path": "a.txt"}),
        ("replace", {"remove_from": other, "remove_to": other, "replacement_lines": ["x"]}),
    ]
    for method, params in calls:
        with refused("E_PROTECTED"):
            agent.call(method, **params)


@pytest.mark.parametrize("folder", [".claude/worktrees/a", ".codex/worktrees/1/a", ".gemini/worktrees/a"])
@pytest.mark.parametrize("is_root", [True, False], ids=["as the root", "from the main worktree"])
def test_patterns_are_relative_to_the_files_own_worktree(own_daemon, root, put, folder, is_root):
    put(".hashlineignore", "/private.txt\n")
    git(root, "init")
    git(root, "commit", "--allow-empty", "--message", "First")
    git(root, "worktree", "add", folder)
    configure(own_daemon, protect=["/data/"], allow=["/.env.test"])
    agent = own_daemon.connect(root / folder if is_root else root, cwd=str(root / folder))

    for name in ("src/a.py", "src/data/a.csv", ".env.test", ".claude/commands/a.md"):
        agent.write(name, "x\n")
    for name in (".env", "private.txt", "data/a.csv", ".claude/settings.json", ".codex/config.toml"):
        with refused("E_PROTECTED"):
            agent.write(name, "x\n")


@pytest.mark.parametrize(
    ("rules", "pattern"),
    [(".gitignore", "*.ini"), (".gitignore", "/conf/"), ("conf/.gitignore", "*"), (".git/info/exclude", "local.ini")],
)
def test_of_an_ignored_file_the_store_keeps_only_what_an_undo_needs(own_daemon, root, put, rules, pattern):
    git(root, "init")
    put(rules, f"{pattern}\n")
    name, original = "conf/local.ini", f"a = {SECRET}\nmode = old\nb = {SECRET}\nsize = 1\nc = {SECRET}\n"
    file, agent = put(name, original), own_daemon.connect(root, session="s")
    _, mode, _, size, _ = agent.read(name).anchors
    create = {"op": "create", "path": "other.txt", "content": "x\n"}
    edit_id = agent.edit({"op": "replace", "path": name, "first": mode, "lines": ["mode = new"]}, create).details[
        "editId"
    ]
    with Editor(own_daemon, root) as editor:
        editor.open(name)
        editor.type(name, 0, f"typed = {SECRET}\n")
        agent.replace(name, size, size, [])
        assert files_holding(own_daemon, SECRET.encode()) == []
    own_daemon.stop()
    assert files_holding(own_daemon, SECRET.encode()) == []

    file.write_text(f"first = 1\n{file.read_text()}")
    own_daemon.start().connect(root, session="s").undo(id=edit_id)
    assert file.read_text() == f"first = 1\n{original}"


@pytest.mark.parametrize("is_repository", [True, False])
@pytest.mark.parametrize(("folder", "expected"), [("dev.env", False), ("talk.key/code", False), (".ssh", True)])
def test_a_project_is_no_secret_for_being_named_like_a_secret_file(daemon, put, folder, expected, is_repository):
    project = put(f"{folder}/a.py", "a\n").parent
    put(f"{folder}/.env", "a\n")
    if is_repository:
        git(project, "init")
    agent = daemon.connect(project)
    assert (is_protected(agent, "a.py"), is_protected(agent, ".env")) == (expected, True)


def test_a_folder_of_secrets_is_one_though_it_is_a_repository(agent, put):
    git(put(".env/prod.yml", SECRET).parent, "init")
    assert is_protected(agent, ".env/prod.yml")


def test_a_hashlineignore_may_name_a_class_of_characters(agent, put):
    put(".hashlineignore", "key[[:digit:]]*\n*.[[:digit:]]\n"), put("key1.txt", SECRET), put("keys.txt", "a\n")
    assert (is_protected(agent, "key1.txt"), is_protected(agent, "keys.txt")) == (True, False)


@pytest.mark.parametrize("rules", ["*.csv\n!data/**\ndata/customers/\n", "data/customers/\n*.csv\n!a.csv\n"])
def test_no_negation_in_a_hashlineignore_opens_a_folder_that_it_lists(agent, put, rules):
    put(".hashlineignore", rules), put("data/customers/a.csv", SECRET), put("data/a.csv", "a\n")
    assert (is_protected(agent, "data/customers/a.csv"), is_protected(agent, "data/a.csv")) == (True, False)


def test_a_backup_of_a_listed_file_is_a_secret_too(agent, put):
    put(".hashlineignore", "/notes.txt\n")
    put("notes.txt.orig", f"{SECRET}\n")
    with refused("E_PROTECTED", showing="as a backup"):
        agent.read("notes.txt.orig")
    assert not agent.call("search", pattern="made").rows


@pytest.mark.parametrize("name", [".jj/repo/op", ".svn/pristine/a.svn-base", ".hg/hgrc", "sub/.sl/config"])
def test_the_folders_of_other_version_control_are_read_by_name_and_never_changed(agent, put, name):
    own, other = put("a.py", "total = 1\n"), put(name, "total = 1\n")
    assert len(agent.call("search", pattern="total").rows) == 1
    agent.edit({"glob": "**/*", "old": "total", "new": "sum", "all": True})
    assert agent.read(name).lines == ["total = 1"]
    with refused("E_ACCESS", showing="only version control"):
        agent.write(name, "x\n")
    assert (own.read_text(), other.read_text()) == ("sum = 1\n", "total = 1\n")
