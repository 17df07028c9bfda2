"""No call reaches outside its roots or writes in .git, and no file's text reaches the log."""

import shutil
from contextlib import suppress

import pytest

from tests.reliability.trees import plant, tree_of
from tests.support.daemons import wait_for
from tests.support.wire import Refused, refused

SECRET = "hunter2-is-the-password"

WAYS_OUT = [
    "../outside/secret.txt",
    "../outside/new.txt",
    "lib/../../outside/secret.txt",
    "missing/../../outside/secret.txt",
    "{outside}/secret.txt",
    "{root}/../outside/secret.txt",
    "{root}-sibling/secret.txt",
    "link-to-file",
    "link-to-link",
    "link-to-nothing",
    "link-to-folder/secret.txt",
    "link-to-folder/new/new.txt",
    "link-to-folder/../outside/secret.txt",
    "loop/../link-to-file",
    "loop/../link-to-folder/secret.txt",
    "loop/../link-to-folder/new.txt",
]
WAYS_INTO_GIT = [
    ".git",
    ".git/config",
    ".git/hooks/pre-commit",
    "./.git//config",
    "lib/../.git/config",
    "{root}/.git/config",
    "lib/.git",
    "lib/.git/config",
    ".GIT/config",
    ".git./config",
    ".git /config",
    "GIT~1/config",
    ".g\u200cit/config",
    "link-to-git/config",
    "link-to-config",
    "loop/../link-to-git/config",
]


@pytest.fixture
def outside(root):
    """A folder beside the workspace, to which the workspace has every kind of link."""
    outside = root.with_name("outside")
    plant(root.parent, dict.fromkeys(["outside/secret.txt", f"{root.name}-sibling/secret.txt"], f"{SECRET}\n"))
    plant(root, {"a.txt": "one\ntwo\n", "lib/b.txt": "one\n", ".git/config": "[core]\n"})
    links = {
        "link-to-file": outside / "secret.txt",
        "link-to-link": "link-to-file",
        "link-to-nothing": outside / "new.txt",
        "link-to-folder": "../outside",
        "link-to-git": ".git",
        "link-to-config": ".git/config",
        "loop": "loop",
    }
    for name, target in links.items():
        (root / name).symlink_to(target)
    return outside


def changing_calls(agent, path):
    """Every way to name `path` as a file to change."""
    anchor, tag = agent.read("a.txt").anchors[0], agent.read("a.txt", format="numbered").details["tag"]
    edits = [
        {"op": "replace", "path": path, "first": anchor, "lines": ["x"]},
        {"op": "insert", "path": path, "after": "$", "lines": ["x"]},
        {"op": "substitute", "path": path, "first": anchor, "old": "o", "new": "x"},
        {"op": "move", "path": path, "first": anchor, "dest_path": "a.txt", "after": "$"},
        {"op": "move", "path": "a.txt", "first": anchor, "dest_path": path, "after": "$"},
        {"op": "copy", "path": "a.txt", "first": anchor, "dest_path": path, "after": "$"},
        {"op": "create", "path": path, "content": "x"},
        {"op": "delete", "path": path, "overwrite": True},
        {"op": "rename", "path": path, "dest_path": "taken.txt"},
        {"op": "rename", "path": "a.txt", "dest_path": path},
    ]
    patches = [f"[{path}#{tag}]\nPUT 1:\n+x", f"[{path}#{tag}]\nREM", f"[a.txt#{tag}]\nMV {path}"]
    return [
        ("replace", {"path": path, "remove_from": anchor, "remove_to": anchor, "replacement_lines": ["x"]}),
        ("write", {"path": path, "content": "x", "overwrite": True}),
        ("write", {"file_path": path, "content": "x", "overwrite": True}),
        ("undo", {"path": path}),
        *(("edit", {"edits": [edit], "dry_run": dry_run}) for edit in edits for dry_run in (False, True)),
        *(("patch", {"patch": patch}) for patch in patches),
    ]


def reading_calls(path):
    copy = {"op": "copy", "path": path, "first": "abc", "dest_path": "a.txt", "after": "$"}
    return [
        *((method, {"path": path}) for method in ("read", "outline", "diagnostics", "history", "forget")),
        ("search", {"pattern": ".", "path": path}),
        ("edit", {"edits": [copy]}),
    ]


def assert_all_are_refused(agent, calls, codes, folder):
    before = tree_of(folder)
    for method, params in calls:
        with pytest.raises(Refused) as refusal:
            agent.call(method, **params)
        assert refusal.value.code in codes, (method, params)
        assert SECRET not in refusal.value.text
    assert tree_of(folder) == before


@pytest.mark.parametrize("spelling", WAYS_OUT)
def test_no_method_reaches_outside_the_root(agent, root, outside, spelling):
    path = spelling.format(root=root, outside=outside)
    calls = reading_calls(path) + changing_calls(agent, path)
    # A path through a loop of symlinks leads nowhere.
    codes = {"E_OUTSIDE_ROOT", "E_ACCESS", "E_NOT_FOUND"} if path.startswith("loop") else {"E_OUTSIDE_ROOT"}

    assert_all_are_refused(agent, calls, codes, root.parent)


@pytest.mark.parametrize("spelling", WAYS_INTO_GIT)
def test_no_method_writes_in_git(agent, root, outside, spelling):
    path = spelling.format(root=root)
    codes = {"E_ACCESS", "E_NOT_FOUND"} if path.startswith("loop") else {"E_ACCESS"}

    assert_all_are_refused(agent, changing_calls(agent, path), codes, root)


def test_names_that_only_look_like_git_may_be_written(agent, root):
    for path in (".gitignore", ".github/ci.yml", "bare.git.txt"):
        agent.write(path, "text\n")
        assert (root / path).read_text() == "text\n"


@pytest.mark.parametrize(
    "glob",
    [
        None,
        "**",
        "../**",
        "../outside/*",
        "{outside}/*",
        "link-to-*",
        "link-to-folder/**",
        ".git/**",
        "**/config",
    ],
)
def test_no_glob_takes_a_search_outside_the_root_or_into_git(agent, root, outside, glob):
    found = agent.call("search", pattern=".", glob=glob and glob.format(outside=outside))

    paths = {match["path"] for match in found.details["matches"]}
    assert paths <= {str(root / "a.txt"), str(root / "lib/b.txt")}
    assert "secret" not in found.text


def test_an_edit_outside_the_root_can_be_neither_seen_nor_undone(daemon, agent, outside):
    edit_id = daemon.connect(outside).write("new.txt", f"{SECRET}\n").details["editId"]

    assert agent.call("history").details["edits"] == []
    calls = [("undo", {"id": edit_id}), ("show", {"id": edit_id})]
    assert_all_are_refused(agent, calls, {"E_OUTSIDE_ROOT"}, outside)


def test_a_session_does_not_carry_its_files_into_another_root(daemon, root, outside):
    [anchor] = daemon.connect(outside, session=root.parent.name).read("secret.txt").anchors
    agent = daemon.connect(root, session=root.parent.name)

    with pytest.raises(Refused):
        agent.replace(None, anchor, anchor, ["x"])

    assert (outside / "secret.txt").read_text() == f"{SECRET}\n"


def test_undo_does_not_follow_a_folder_that_became_a_link(agent, root, outside):
    edit_id = agent.write("lib/secret.txt", f"{SECRET}\n").details["editId"]
    (root / "lib").rename(root / "was-lib")
    (root / "lib").symlink_to(outside)

    assert_all_are_refused(agent, [("undo", {"id": edit_id})], {"E_UNDO_STALE"}, outside)


def test_the_store_is_out_of_reach_even_inside_a_root(daemon):
    with refused("E_ACCESS"):
        daemon.connect(daemon.home).read("store.sqlite3")


def test_no_text_of_a_file_or_a_call_reaches_the_log(launch, root):
    daemon = launch()
    agent = daemon.connect(root)
    plant(root, {"a.txt": f"{SECRET}\n", "a.py": f"def ({SECRET}\n"})
    document = {"uri": (root / "a.py").as_uri(), "languageId": "python", "version": 1, "text": SECRET}

    for method, params in [
        *reading_calls("a.py"),
        *changing_calls(agent, "a.py"),
        ("patch", {"patch": SECRET}),
    ]:
        for variant in (params, params | {SECRET: SECRET}):
            with suppress(Refused):
                agent.call(method, **variant)
    agent.send(method="textDocument/didOpen", params={"textDocument": document})
    agent.send(method="textDocument/didChange", params={"textDocument": document, "contentChanges": SECRET})
    agent.send(id=1, result=SECRET)
    agent.send(id=1, error={"code": 1, "message": SECRET})
    agent.send_body(SECRET.encode())
    wait_for(lambda: "Dropped" in daemon.log)
    daemon.stop()

    assert SECRET not in daemon.log


def test_forget_leaves_no_trace_in_the_daemons_folder(launch, root):
    daemon = launch()
    agent = daemon.connect(root, session="s")
    agent.write("a.txt", f"{SECRET}\n")
    agent.write("a.txt", "removed\n")

    def traces():
        return [path for path in daemon.home.iterdir() if path.is_file() and SECRET.encode() in path.read_bytes()]

    assert traces()
    agent.call("forget", path="a.txt")
    assert not traces()


def test_undo_brings_no_file_back_through_a_link(agent, root, outside):
    agent.write("lib/gone.txt", "gone\n")
    edit_id = agent.edit({"op": "delete", "path": "lib/gone.txt"}).details["editId"]
    shutil.rmtree(root / "lib", ignore_errors=True)
    (root / "lib").symlink_to(outside)

    assert_all_are_refused(agent, [("undo", {"id": edit_id})], {"E_UNDO_STALE"}, outside)
