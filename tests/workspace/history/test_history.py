"""history, show, undo and forget."""

from datetime import datetime

import pytest

from tests.support.stores import files_holding
from tests.support.wire import refused
from tests.workspace.texts import numbered_lines


def id_of(result):
    return result.details["editId"]


def ids(agent, **params):
    return [edit["id"] for edit in agent.call("history", **params).details["edits"]]


def test_history_lists_edits_newest_first(agent, root):
    written = id_of(agent.write("a", "1\n2\n"))
    undo = id_of(agent.undo("a"))
    history = agent.call("history")
    edits = history.details["edits"]
    assert all(datetime.fromisoformat(edit.pop("time")).tzinfo for edit in edits)
    shared = {"session": edits[0]["session"], "paths": [str(root / "a")], "fate": "landed", "kind": "edit"}
    assert [{key: edit[key] for key in ("id", "added", "removed", "undoes", "undone", *shared)} for edit in edits] == [
        {"id": undo, "added": 0, "removed": 2, "undoes": written, "undone": False, **shared},
        {"id": written, "added": 2, "removed": 0, "undoes": None, "undone": True, **shared},
    ]
    assert [row.split()[0] for row in history.text.split("\n")] == [undo, written]


def test_history_narrows_to_a_file_a_folder_or_a_limit(agent):
    first, second, third = (id_of(agent.write(name, "x\n")) for name in ("dir/a", "dir/é", "dirt"))
    assert ids(agent, path="dir") == [second, first]
    assert ids(agent, path="dir/é") == [second]
    assert ids(agent, limit=1) == [third]
    assert "earlier edits" in agent.call("history", limit=1).text


def test_roots_limit_history_show_and_undo(agent, daemon, root):
    (root / "inner").mkdir()
    edit = id_of(agent.edit(*({"op": "create", "path": path, "content": "x"} for path in ("a", "inner/a"))))
    confined = daemon.connect(root / "inner")
    assert ids(confined) == []
    for method in ("show", "undo"):
        with refused("E_OUTSIDE_ROOT"):
            confined.call(method, id=edit)


def test_show_gives_the_patch_of_the_edit(agent, other_agent):
    written = agent.write("a", "x\n").details
    shown = other_agent.call("show", id=written["editId"])
    assert shown.details["files"] == [{"path": written["path"], "patch": written["patch"]}]
    assert shown.text == written["patch"].rstrip()


@pytest.mark.parametrize("method", ["show", "undo"])
@pytest.mark.parametrize("edit", ["e1", "", "-1", "e" + "f" * 40, "é"])
def test_an_unknown_id_points_to_history(agent, method, edit):
    with refused("E_NOTHING_TO_UNDO", showing="history"):
        agent.call(method, id=edit)


def test_undo_and_redo_can_alternate(agent, seen):
    file, [anchor] = seen("a", "old\n")
    edit = id_of(agent.replace("a", anchor, anchor, ["new"]))
    for content in [b"old\n", b"new\n"] * 2:
        edit = id_of(agent.undo(id=edit))
        assert file.read_bytes() == content
    agent.undo("a")
    assert file.read_bytes() == b"old\n"


def test_an_edit_is_not_undone_twice(agent, seen):
    file, (a, _) = seen("a", "a\nb\n")
    edit = id_of(agent.replace("a", a, a, []))
    agent.undo(id=edit)
    with refused("E_UNDO_STALE", showing="already undone"):
        agent.undo(id=edit)
    assert file.read_bytes() == b"a\nb\n"


def test_an_older_edit_is_undone_by_id_under_later_ones(agent, seen):
    file, (a, _, c) = seen("a", "a\nb\nc\n")
    edit = id_of(agent.replace("a", c, c, []))
    agent.replace("a", a, a, ["x", "y"])
    agent.undo(id=edit)
    assert file.read_bytes() == b"x\ny\nb\nc\n"


@pytest.mark.parametrize(
    "versions",
    [["abCd"], ["abcd", "abCd"], ["abcd", "Abcd"], ["aBcd", "abcd", "abCd"], ["abcde", "abCde"]],
    ids=" then ".join,
)
def test_lines_that_someone_else_put_back_are_not_restored_again(agent, seen, put, versions):
    file, anchors = seen("a", "a\nb\nc\nd\n")
    agent.replace("a", anchors[1], anchors[1], [])
    for letters in versions:
        put("a", content := "".join(f"{letter}\n" for letter in letters))
        agent.read("a")
    with refused("E_UNDO_STALE"):
        agent.undo("a")
    assert file.read_text() == content


def test_undo_follows_a_conversion_of_the_endings(agent, seen, put):
    file, (_, b) = seen("a", "a\nb\n")
    agent.replace("a", b, b, ["x"])
    put("a", "a\r\nx\r\n")
    agent.undo("a")
    assert file.read_bytes() == b"a\r\nb\r\n"


@pytest.mark.parametrize("content", ["a\nb", "a\nb\n"])
def test_undo_keeps_lines_that_were_appended_since(agent, seen, put, content):
    file, (_, b) = seen("a", content)
    agent.replace("a", b, b, ["x"])
    put("a", "a\nx\nc\n")
    agent.undo("a")
    assert file.read_bytes() == b"a\nb\nc\n"


def test_undo_restores_bytes_that_were_edited_before_their_encoding_was_named(agent, seen):
    file, (first, _) = seen("a", b"\xe9\nb\n")
    agent.replace("a", first, first, ["x"])
    agent.read("a", encoding="cp1252")
    agent.undo("a")
    assert file.read_bytes() == b"\xe9\nb\n"


def test_an_edit_that_starts_the_file_with_a_bom_can_be_undone_after_a_restart(own_daemon, root, put):
    file, agent = put("a", "a\n\ufeffb\n"), own_daemon.connect(root, session="lasting")
    first, _ = agent.read("a").anchors
    agent.replace("a", first, first, [])
    own_daemon.restart()
    own_daemon.connect(root, session="lasting").undo("a")
    assert file.read_text() == "a\n\ufeffb\n"


def test_undo_of_a_delete_restores_the_mode_and_the_anchors(agent, seen):
    file, anchors = seen("a", "a\nb\n")
    file.chmod(0o750)
    agent.edit({"op": "delete", "path": "a"})
    agent.undo("a")
    assert (file.stat().st_mode & 0o777, agent.read("a").anchors) == (0o750, anchors)


def test_undo_of_a_create_removes_only_the_folders_that_it_made(agent, root):
    (root / "old").mkdir()
    agent.write("old/new/newer/a", "x\n")
    agent.undo("old/new/newer/a")
    assert list(root.rglob("*")) == [root / "old"]


def test_an_edit_is_undone_after_its_file_was_renamed_and_renamed_back(agent, seen):
    file, (a, _) = seen("a", "a\nb\n")
    agent.replace("a", a, a, ["x"])
    agent.edit({"op": "rename", "path": "a", "dest_path": "b"})
    agent.undo("b")
    agent.undo("a")
    assert (file.read_bytes(), agent.read("a").anchors[0]) == (b"a\nb\n", a)


def test_undo_of_a_rename_keeps_later_changes(agent, put):
    file = put("a", "a\n")
    agent.edit({"op": "rename", "path": "a", "dest_path": "b"})
    renamed = put("b", "changed\n")
    agent.undo("b")
    assert (file.read_bytes(), renamed.exists()) == (b"changed\n", False)


@pytest.mark.parametrize("touched", ["created", "deleted", "renamed", "edited"])
def test_a_batch_is_not_undone_at_all_if_one_file_stands_in_the_way(agent, put, root, touched):
    for name in ("deleted", "renamed", "edited"):
        put(name, "old\n")
    agent.edit(
        {"op": "create", "path": "created", "content": "x\n"},
        {"op": "delete", "path": "deleted", "overwrite": True},
        {"op": "rename", "path": "renamed", "dest_path": "elsewhere"},
        {"op": "insert", "path": "edited", "after": "$", "lines": ["x"]},
    )
    put(touched, "someone's work\n")
    before = {path: path.read_bytes() for path in root.iterdir()}
    with refused("E_UNDO_STALE", showing=touched):
        agent.undo("created")
    assert {path: path.read_bytes() for path in root.iterdir()} == before


def test_undo_does_not_bring_back_a_file_that_someone_removed(agent, seen):
    file, [anchor] = seen("a", "a\n")
    agent.replace("a", anchor, anchor, ["x"])
    file.unlink()
    with refused("E_UNDO_STALE", showing="removed"):
        agent.undo("a")


@pytest.mark.parametrize("forgotten", ["keys/new", "keys"])
def test_forget_leaves_no_trace_in_the_store(own_daemon, root, forgotten):
    agent = own_daemon.connect(root, session="lasting")
    kept = id_of(agent.write("kept", "x\n"))
    tag = agent.write("old", numbered_lines(500, "hunter2 {}"), format="numbered").details["tag"]
    agent.patch(f"[old#{tag}]\nCUT 1 @secret\nMV keys/new")
    own_daemon.restart()
    agent = own_daemon.connect(root, session="lasting")
    agent.write("keys/new", "hunter2 again\n", overwrite=True)
    assert files_holding(own_daemon, b"hunter2")

    assert agent.call("forget", path=forgotten).details["edits"] == 3
    assert files_holding(own_daemon, b"hunter2") == []
    assert ids(agent) == [kept]
    own_daemon.stop()
    assert files_holding(own_daemon, b"hunter2") == []
    assert (root / "keys/new").read_bytes() == b"hunter2 again\n"
