"""Hosts' edit tools do not take their arguments to the letter. What they do is still all the agent's."""

import json
import secrets

import pytest

from tests.client.rigs import Shell
from tests.support.claude import Claude
from tests.support.git import git
from tests.support.stores import files_holding
from tests.support.wire import refused

THREE_RETURNS = "".join(f"def {name}():\n    return None\n" for name in ("load", "save", "drop"))
LOGGING = "def load():\n    log(x)\n    use(y)\n    return a > 1\n\n\ndef save():\n    log(x)\n    return b > 2\n"


@pytest.fixture
def claude(daemon, root):
    return Claude(daemon, root, is_direct=True)


@pytest.fixture
def patch(daemon, root):
    """Sends Codex's events around a function that does what its tool would. Gives a denial."""
    about = {"session_id": secrets.token_hex(8), "cwd": str(root), "tool_name": "apply_patch", "tool_use_id": "call"}

    def patch(rows, apply):
        given = {"command": "\n".join(["*** Begin Patch", *rows, "*** End Patch"])}

        def send(event):
            payload = json.dumps({"hook_event_name": event, "tool_input": given, **about})
            return Shell(daemon, root)("hook", "codex", stdin=payload).text

        if "deny" in (answer := send("PreToolUse")):
            return answer
        apply(), send("PostToolUse")
        return None

    return patch


def kinds_and_counts(agent):
    return [(entry["kind"], entry["added"], entry["removed"]) for entry in agent.call("history").details["edits"]]


@pytest.mark.parametrize(
    ("before", "old", "new", "after", "counts"),
    [
        ("a\nClick “Save”.\n", 'Click "Save".', 'Click "Apply".', "a\nClick “Apply”.\n", (1, 1)),
        ("It’s old.\nb\n", "It's old.", "It's Ann's.", "It’s Ann’s.\nb\n", (1, 1)),
        ("one\ntwo\nthree\n", "two", "", "one\nthree\n", (0, 1)),
        ("one\r\ntwo\r\nthree\r\n", "two", "", "one\r\nthree\r\n", (0, 1)),
        ("one\ntwo\nthree\n", "two", "", "one\n\nthree\n", (1, 1)),
        (THREE_RETURNS, "None", "True", THREE_RETURNS.replace("None", "True"), (3, 3)),
    ],
    ids=["quotes", "apostrophes", "the newline goes too", "CRLF", "the newline stays", "each place"],
)
def test_an_edit_is_one_entry(claude, put, agent, before, old, new, after, counts):
    file = put("a.txt", before)
    _, end = claude.begin("Edit", file_path=str(file), old_string=old, new_string=new)
    put("a.txt", after), end()
    assert kinds_and_counts(agent) == [("host", *counts)]


@pytest.mark.parametrize(
    ("before", "rows", "after", "counts"),
    [
        (
            "import os  # local \u2013 no cycle\n\nrun()\n",
            ["@@", "-import os  # local - no cycle", "+import sys", "@@", "-run()", "+run(sys.argv)"],
            "import sys\n\nrun(sys.argv)\n",
            (2, 2),
        ),
        (
            THREE_RETURNS,
            ["@@ def save():", "-    return None", "+    return True", "@@", " def drop():", "+    one(two, three)"],
            THREE_RETURNS.replace("None\ndef drop():\n", "True\ndef drop():\n    one(two, three)\n"),
            (2, 1),
        ),
    ],
    ids=["a dash", "one of several places"],
)
def test_a_patch_is_one_entry(patch, put, agent, before, rows, after, counts):
    put("a.txt", before)
    patch(["*** Update File: a.txt", *rows], lambda: put("a.txt", after))
    assert kinds_and_counts(agent) == [("host", *counts)]


@pytest.mark.parametrize("order", ["before", "before, unseen", "after"])
@pytest.mark.parametrize(
    ("theirs", "new"),
    [
        (("    log(x)\n", ""), "    return b > 3"),
        (("    log(x)\n", ""), "    return b >= 2"),
        (("    use(y)\n", ""), "    use(y)\n    return b > 2"),
        (("log(x)", "log(b)"), "    return b > 3"),
    ],
    ids=["a quoted line goes", "the call changes a sign", "the call's new line goes", "a quoted word comes"],
)
def test_anothers_change_in_the_calls_own_words_stays_theirs(claude, put, agent, theirs, new, order):
    file, old = put("a.txt", LOGGING), "    return b > 2"
    _, end = claude.begin("Edit", file_path=str(file), old_string=f"log(x)\n{old}", new_string=f"log(x)\n{new}")
    only_theirs = LOGGING.replace(*theirs, 1)
    if order != "before, unseen":
        put("a.txt", only_theirs if order == "before" else LOGGING.replace(old, new)), agent.read("a.txt")
    put("a.txt", only_theirs.replace(old, new)), end()
    agent.call("undo", by=claude.session)
    assert file.read_text() == only_theirs


def test_a_change_before_a_loose_patch_stays_anothers(patch, put, agent):
    file, theirs = put("a.txt", LOGGING), LOGGING.replace("    log(x)\n", "", 1)

    def save_and_apply():
        put("a.txt", theirs), agent.read("a.txt"), put("a.txt", theirs.replace("> 2", "> 3"))

    patch(["*** Update File: a.txt", "@@", " log(x)  ", "-    return b > 2", "+    return b > 3"], save_and_apply)
    assert kinds_and_counts(agent) == [("host", 1, 1), ("outside", 0, 1)]
    agent.undo(id=agent.call("history").details["edits"][0]["id"])
    assert file.read_text() == theirs


def move(patch, put, source, name="conf.txt"):
    text = source.read_text().replace("x=1", "x=2")
    rows = [f"*** Update File: {source.name}", f"*** Move to: {name}", "@@", "-x=1", "+x=2"]
    return patch(rows, lambda: (put(name, text), source.unlink()))


def test_a_file_that_one_patch_copies_and_the_next_deletes_has_moved(patch, put, agent):
    original = put("old.txt", "x=1\n")
    patch(["*** Add File: new.txt", "+x=1"], lambda: put("new.txt", "x=1\n"))
    patch(["*** Delete File: old.txt"], original.unlink)
    assert [hunk["action"] for hunk in agent.call("review").details["hunks"]] == ["renamed"]


def test_an_undo_spares_all_that_is_left_of_an_ignored_file(patch, put, root, agent):
    git(root, "init"), put(".gitignore", "local.cfg\n")
    ignored = put("local.cfg", "x=1\nmine=2\n")
    rows = ["*** Delete File: local.cfg", "*** Add File: conf.txt", "+x=2", "+mine=2"]
    patch(rows, lambda: (put("conf.txt", "x=2\nmine=2\n"), ignored.unlink()))
    with refused("E_NOTHING_TO_UNDO", "conf.txt"):
        agent.undo(id=agent.call("history").details["edits"][0]["id"])
    assert (root / "conf.txt").read_text() == "x=2\nmine=2\n"


def test_a_patch_moves_an_ignored_file_only_to_an_ignored_name(daemon, patch, put, root):
    git(root, "init"), put(".gitignore", "*.cfg\n")
    password = secrets.token_hex(12)
    ignored = put("local.cfg", f"x=1\nmine={password}\n")
    assert "git ignores local.cfg but not conf.txt" in move(patch, put, ignored)
    assert not move(patch, put, ignored, "other.cfg")
    assert not files_holding(daemon, password.encode())


def test_a_patch_moves_a_secret_only_to_a_secrets_name(daemon, patch, put, root):
    key = f"sk_{secrets.token_hex(12)}"
    secret = put(".env", f"x=1\nAPI_KEY={key}\n")
    assert "the built-in rule" in move(patch, put, secret)
    assert not move(patch, put, secret, ".env.local")
    assert not files_holding(daemon, key.encode())


def test_an_undo_of_a_write_removes_the_folders_that_it_made(claude, root, agent):
    (root / "old").mkdir()
    _, end = claude.begin("Write", file_path=str(file := root / "old/new/deep/a.txt"), content="a\n")
    file.parent.mkdir(parents=True), file.write_text("a\n"), end()
    agent.undo(id=agent.call("history").details["edits"][0]["id"])
    assert list(root.rglob("*")) == [root / "old"]


@pytest.mark.parametrize("others", [[], ["new/mine.txt"]])
def test_an_undo_of_a_patch_removes_the_folders_that_it_made_and_leaves_empty(patch, put, root, agent, others):
    source = put("conf.txt", "x=1\ny=1\nz=1\n")
    rows = ["*** Add File: new/a/a.txt", "+a", "*** Add File: new/b/b.txt", "+b"]
    rows += ["*** Update File: conf.txt", "*** Move to: moved/conf.txt", "@@", "-x=1", "+x=2"]
    texts = {"new/a/a.txt": "a\n", "new/b/b.txt": "b\n", "moved/conf.txt": "x=2\ny=1\nz=1\n"}
    patch(rows, lambda: ([put(name, text) for name, text in texts.items()], source.unlink()))
    entry = agent.call("history").details["edits"][0]
    kept = {path for name in others for path in (put(name, "mine\n"), root / "new")}
    agent.undo(id=entry["id"])
    assert set(root.rglob("*")) == {source, *kept}
