"""The changes that the sweeps interrupt. Each reads what it needs, and gives the call to make."""

import os

from tests.reliability.trees import plant

# Of another length than the line that it replaces, so that a cut-off write in place tears the file.
LONGER = ["a line that is a good deal longer than the one that stood here"]


def plant_workspace(root):
    names = ["a.txt", "b.txt", "linked.txt", "lib/c.txt", "lib/target.txt", "old.txt", "doomed.txt"]
    plant(root, {name: "".join(f"line {number} of {name}\n" for number in range(8)) for name in names})
    (root / "a.txt").chmod(0o751)
    (root / "doomed.txt").chmod(0o600)
    os.link(root / "linked.txt", root / "lib/other-name.txt")
    (root / "symlink.txt").symlink_to("lib/target.txt")


def replace(agent):
    return _replace_in(agent, "a.txt", LONGER)


def replace_through_a_symlink(agent):
    return _replace_in(agent, "symlink.txt", LONGER)


def lengthen_a_hard_linked_file(agent):
    return _replace_in(agent, "linked.txt", LONGER)


def shorten_a_hard_linked_file(agent):
    return _replace_in(agent, "linked.txt", [])


def write_over_a_file(agent):
    agent.read("a.txt")
    return "write", {"path": "a.txt", "content": "all new\n"}


def write_in_new_folders(agent):
    return "write", {"path": "new/deep/file.txt", "content": "all new\n"}


def edit_three_files(agent):
    return "edit", {"edits": [_edit_of(agent, name) for name in ("a.txt", "b.txt", "lib/c.txt")]}


def edit_rename_create_and_delete(agent):
    agent.read("doomed.txt")
    edits = [_edit_of(agent, name) for name in ("a.txt", "linked.txt", "symlink.txt", "old.txt")]
    edits += [
        {"op": "rename", "path": "old.txt", "dest_path": "moved/new.txt"},
        {"op": "delete", "path": "doomed.txt"},
        {"op": "create", "path": "lib/born.txt", "content": "born\n"},
    ]
    return "edit", {"edits": edits}


def edit_and_change_the_case_of_a_name(agent):
    return "edit", {"edits": [_edit_of(agent, "old.txt"), {"op": "rename", "path": "old.txt", "dest_path": "OLD.txt"}]}


def substitute_by_glob_and_indent(agent):
    agent.call("search", pattern="line 3", glob="lib/[ct]*.txt")
    first, *_, last = agent.read("b.txt").anchors
    substitute = {"op": "substitute", "glob": "lib/[ct]*.txt", "old": r"line (3)", "new": "row\n$1", "regex": True}
    indent = {"op": "indent", "path": "b.txt", "first": first, "last": last, "by": 1}
    return "edit", {"edits": [substitute | {"all": True}, indent]}


def undo_a_replace(agent):
    return _undo_of(agent, replace)


def undo_a_batch(agent):
    return _undo_of(agent, edit_rename_create_and_delete)


CHANGES = [
    replace,
    replace_through_a_symlink,
    lengthen_a_hard_linked_file,
    shorten_a_hard_linked_file,
    write_over_a_file,
    write_in_new_folders,
    edit_three_files,
    edit_rename_create_and_delete,
    edit_and_change_the_case_of_a_name,
    substitute_by_glob_and_indent,
    undo_a_replace,
    undo_a_batch,
]


def _replace_in(agent, path, lines):
    anchor = agent.read(path).anchors[1]
    return "replace", {"path": path, "remove_from": anchor, "remove_to": anchor, "replacement_lines": lines}


def _edit_of(agent, path):
    return {"op": "replace", "path": path, "first": agent.read(path).anchors[1], "lines": LONGER}


def _undo_of(agent, change):
    method, params = change(agent)
    return "undo", {"id": agent.call(method, **params).details["editId"]}
