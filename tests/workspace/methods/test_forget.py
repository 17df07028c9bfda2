"""`forget` follows a file through its renames, and spares other files that have had its names."""

import pytest

from tests.support.stores import files_holding

# Steps are `+name` (write), `-name` (delete), `old>new` and `undo`. The file that ends as `x` is forgotten.
# A step with `*` is that file's.
HISTORIES = {
    "a later file of its old name": "*+a *a>x +a -a",
    "an earlier file of its old name, deleted": "+a -a *+a *a>x",
    "an earlier file of its old name, renamed": "+a a>b *+a *a>x +b",
    "two renames": "*+a *a>b +a *b>x +b",
    "there and back": "*+x *x>a *+a *a>x +a",
    "deleted and brought back": "*+a *-a *undo *a>x +a",
    "a rename undone": "*+x *x>a *+a *undo *undo +a",
    "a swap of names": "*+a +b *a>t b>a *t>x +a",
}


def take(agent, step, content, edit_ids):
    if step == "undo":
        return agent.undo(id=edit_ids.pop())
    if step.startswith("+"):
        return agent.write(step[1:], content, overwrite=True)
    if step.startswith("-"):
        return agent.edit({"op": "delete", "path": step[1:], "overwrite": True})
    path, destination = step.split(">")
    return agent.edit({"op": "rename", "path": path, "dest_path": destination})


@pytest.mark.parametrize("history", HISTORIES)
def test_forget_takes_all_of_one_files_edits_and_none_of_anothers(launch, root, history):
    daemon = launch()
    agent, undoable, others = daemon.connect(root), [], []
    for number, step in enumerate(HISTORIES[history].split()):
        is_its = step.startswith("*")
        content = f"{'hunter2' if is_its else 'other'} {number}\n"
        edit_id = take(agent, step.removeprefix("*"), content, undoable).details["editId"]
        undoable += [] if step.endswith("undo") else [edit_id]
        others += [] if is_its else [edit_id]

    agent.call("forget", path="x")

    assert [edit["id"] for edit in agent.call("history").details["edits"]] == others[::-1]
    assert files_holding(daemon, b"hunter2") == []


@pytest.mark.parametrize(
    ("edit", "counts"),
    [
        ({"path": "a", "old": "one", "new": "1\n2"}, (2, 1)),
        ({"op": "create", "path": "c", "content": "1\n2\n"}, (2, 0)),
        ({"op": "delete", "path": "a"}, (0, 2)),
        ({"op": "rename", "path": "a", "dest_path": "c"}, (0, 0)),
    ],
)
def test_an_entry_counts_only_the_lines_of_the_files_that_it_still_has(agent, put, edit, counts):
    put("a", "one\ntwo\n"), put("b", "b\n")
    agent.call("read", paths=["a", "b"])
    agent.edit(edit, {"path": "b", "old": "b", "new": "2\n3\n4"})
    agent.call("forget", path="b")
    assert [(each["added"], each["removed"]) for each in agent.call("history").details["edits"]] == [counts]


@pytest.mark.parametrize(
    ("path", "said"),
    [
        ("src/a", "Forgot src/a, and 1 edit of it."),
        ("src", "Forgot the files in src, and 1 edit of them."),
        (".", "Forgot the files in this folder, and 1 edit of them."),
    ],
)
def test_forget_says_what_it_forgot(agent, path, said):
    agent.write("src/a", "one\n")
    assert agent.call("forget", path=path).text == said


def test_a_folder_that_takes_many_commits_is_forgotten_whole(launch, root):
    daemon = launch()
    agent = daemon.connect(root)
    secrets = [{"op": "create", "path": f"keys/{number}", "content": f"hunter2 {number}\n"} for number in range(150)]
    edit_id = agent.edit(*secrets, {"op": "create", "path": "other", "content": "other\n"}).details["editId"]

    assert agent.call("forget", path="keys").details["edits"] == 1

    assert files_holding(daemon, b"hunter2") == []
    agent.undo(id=edit_id)
    assert not (root / "other").exists()
    assert len(list((root / "keys").iterdir())) == 150
