"""Batches: each operation, and how they go together."""

import pytest

from tests.support.wire import refused
from tests.workspace.texts import numbered_lines


def op(name, path="a", **fields):
    return {"op": name, "path": path, **fields}


@pytest.fixture
def abcd(seen):
    return seen("a", "a\nb\nc\nd\n")


@pytest.mark.parametrize(
    ("edits", "after"),
    [
        ([op("replace", first=1, last=2, lines=["x"])], "axd"),
        ([op("insert", before=0, lines=["x"]), op("insert", after="$", lines=["y"])], "xabcdy"),
        ([op("insert", after=3, lines=["x"]), op("insert", after="$", lines=["y"])], "abcdxy"),
        ([op("insert", before=2, lines=["x"]), op("insert", after=1, lines=["y"])], "abxycd"),
        ([op("insert", after=2, lines=["y"]), op("replace", first=1, last=2, lines=["x"])], "axyd"),
        ([op("replace", first=1, last=2, lines=[]), op("insert", before=1, lines=["x"])], "axd"),
        ([op("replace", first=0, last=3, lines=[]), op("insert", after="$", lines=["x"])], "x"),
        ([op("substitute", first=0, last=3, old=old, new=new) for old, new in ("bx", "cy")], "axyd"),
        ([op("move", first=0, last=1, after="$")], "cdab"),
        ([op("move", first=3, before=0), op("move", first=0, after=3)], "dbca"),
        ([op("move", first=1, before=1)], "abcd"),
        ([op("copy", first=0, last=2, after=0)], "aabcbcd"),
        ([op("replace", first=0, lines=["x"]), op("copy", first=0, after="$")], "xbcda"),
    ],
)
def test_what_a_batch_leaves(agent, abcd, edits, after):
    file, anchors = abcd
    agent.edit(*({key: anchors[at] if type(at) is int else at for key, at in edit.items()} for edit in edits))
    assert file.read_text() == "".join(f"{letter}\n" for letter in after)


@pytest.mark.parametrize(
    "edits",
    [
        lambda a, b, c, d: [op("replace", first=a, last=c, lines=["x"]), op("insert", after=a, lines=["y"])],
        lambda a, b, c, d: [op("move", first=a, last=c, after=b)],
        lambda a, b, c, d: [op("move", first=a, after=d), op("replace", first=a, lines=["x"])],
        lambda a, b, c, d: [op("delete"), op("replace", first=a, lines=["x"])],
        lambda a, b, c, d: [op("delete"), op("rename", dest_path="b")],
        lambda a, b, c, d: [op("rename", dest_path="b"), op("rename", dest_path="c")],
        lambda a, b, c, d: [op("rename", dest_path="b"), op("create", "b", content="x")],
        lambda a, b, c, d: [op("create", "b", content="x"), op("create", "./b", content="y")],
    ],
)
def test_edits_that_contradict_each_other_overlap(agent, abcd, root, edits):
    file, anchors = abcd
    with refused("E_OVERLAP", showing="edits[0]"):
        agent.edit(*edits(*anchors))
    assert (list(root.iterdir()), file.read_bytes()) == ([file], b"a\nb\nc\nd\n")


def test_a_refusal_names_every_edit_that_failed_and_no_other(agent, abcd):
    file, (a, b, c, _) = abcd
    with refused("E_NO_MATCH") as caught:
        agent.edit(
            op("replace", first=a, lines=["fine"]),
            op("substitute", first=b, old="z", new="y"),
            op("replace", first="12", lines=["x"]),
            op("create", content="x"),
            op("delete", "missing"),
            op("replace", first=c, block=True, lines=["x"]),
        )
    for index, code in enumerate(["E_BAD_REF", "E_EXISTS", "E_NOT_FOUND", "E_NO_BLOCK"], 2):
        assert f"edits[{index}] ({code})" in caught.value.text
    assert "edits[1]" in caught.value.text
    assert "edits[0]" not in caught.value.text
    assert file.read_bytes() == b"a\nb\nc\nd\n"


def test_an_edit_whose_file_cannot_be_loaded_is_named_too(agent, abcd, root):
    (root / "folder").mkdir()
    with refused("E_NOT_TEXT", showing="edits[1]"):
        agent.edit(op("insert", after="$", lines=["x"]), op("insert", "folder", after="$", lines=["x"]))


def test_one_refusal_carries_the_retry_for_every_file(agent, seen, put):
    ends = {name: seen(name, "1\n2\n3\n")[1][::2] for name in "ab"}
    files = [put(name, f"1\nnew in {name}\n3\n") for name in "ab"]
    edits = [op("replace", name, first=first, last=last, lines=["x"]) for name, (first, last) in ends.items()]
    with refused("E_RANGE_STALE") as caught:
        agent.edit(*edits)
    assert {"new in a", "new in b"} <= set(caught.value.lines)
    agent.edit(*edits)
    assert [file.read_bytes() for file in files] == [b"x\n", b"x\n"]


def test_a_moved_line_keeps_its_anchor_but_others_must_see_it_again(agent, other_agent, abcd):
    file, (a, b, c, d) = abcd
    other_agent.read("a")
    agent.edit(op("move", first=a, after=c))
    with refused("E_RANGE_STALE", showing=f"{a}│a"):
        other_agent.replace("a", a, a, ["x"])
    assert agent.read("a").anchors == [b, c, a, d]
    other_agent.replace("a", a, a, ["x"])
    assert file.read_bytes() == b"b\nc\nx\nd\n"


def test_a_range_takes_no_anchor_from_outside_itself(agent, abcd):
    _, anchors = abcd
    agent.replace("a", anchors[0], anchors[0], ["d"])
    first, *rest = agent.read("a").anchors
    assert (first in anchors, rest) == (False, anchors[1:])


def test_lines_move_out_of_a_file_that_the_batch_deletes(agent, abcd, seen):
    file, (a, _, _, d) = abcd
    other, _ = seen("b", "x\n")
    agent.edit(op("move", first=a, last=d, dest_path="b", after="$"), op("delete"))
    assert (file.exists(), other.read_bytes()) == (False, b"x\na\nb\nc\nd\n")


def test_a_file_is_edited_and_renamed_under_its_old_path(agent, abcd, root):
    file, (a, b, _, _) = abcd
    agent.edit(op("rename", dest_path="new/b"), op("replace", first=a, lines=["x"]))
    agent.replace("new/b", b, b, ["y"])
    assert (file.exists(), (root / "new/b").read_bytes()) == (False, b"x\ny\nc\nd\n")


def test_a_binary_file_can_be_renamed_and_deleted_and_comes_back(agent, put, root):
    file = put("a", b"\0\xff")
    agent.edit(op("rename", dest_path="b"))
    with refused("E_NOT_TEXT", showing="overwrite"):
        agent.edit(op("delete", "b"))
    agent.edit(op("delete", "b", overwrite=True))
    agent.undo("b")
    agent.undo("b")
    assert (list(root.iterdir()), file.read_bytes()) == ([file], b"\0\xff")


@pytest.mark.parametrize("paths", [("a", "a/b"), ("a/b/c", "a")])
def test_a_file_cannot_be_created_below_another_of_the_batch(agent, root, paths):
    with refused("E_OVERLAP", "both a file and a folder"):
        agent.edit(*(op("create", path, content="x") for path in paths))
    assert list(root.iterdir()) == []


def test_substitute_counts_overlapping_matches_as_several(agent, seen):
    _, [anchor] = seen("a", "aaa\n")
    with refused("E_NO_MATCH", showing="2 times"):
        agent.edit(op("substitute", first=anchor, old="aa", new="b"))


def test_an_inferred_path_follows_a_rename(agent, abcd):
    file, (a, _, _, _) = abcd
    agent.edit(op("rename", dest_path="b"))
    assert "W_PATH_INFERRED" in agent.replace(None, a, a, ["x"]).warnings
    assert file.with_name("b").read_bytes() == b"x\nb\nc\nd\n"


def test_a_dry_run_leaves_no_history_and_shows_added_rows_without_anchors(agent, abcd, root):
    file, (a, _, _, _) = abcd
    result = agent.edit(op("replace", first=a, lines=["x"]), op("create", "new/b", content="y\n"), dry_run=True)
    assert "+   │x" in result.text
    assert "+   │y" in result.text
    assert result.details["editId"] is None
    assert (list(root.iterdir()), agent.call("history").details["edits"]) == ([file], [])


def test_a_dry_run_refuses_what_the_real_one_would(agent, abcd):
    file, (a, _, _, _) = abcd
    file.chmod(0o444)
    with refused("E_ACCESS", showing="read-only"):
        agent.edit(op("replace", first=a, lines=["x"]), dry_run=True)


def test_a_syntax_error_is_applied_with_rows_that_can_mend_it(agent, seen):
    file, [anchor] = seen("a.py", "x = 1\n")
    result = agent.replace("a.py", anchor, anchor, ["x = (1"])
    assert (result.warnings, file.read_bytes()) == (["W_SYNTAX"], b"x = (1\n")
    assert agent.replace("a.py", result.anchors[-1], result.anchors[-1], ["x = (1)"]).warnings == []


def test_anchors_that_fit_two_files_need_a_path(agent, seen):
    # Two files this long are all but sure to have a name in common.
    (_, in_a), (_, in_b) = (seen(name, numbered_lines(3000)) for name in "ab")
    anchor = min(set(in_a) & set(in_b))
    with refused("E_AMBIGUOUS_ANCHOR", showing="b, a"):
        agent.replace(None, anchor, anchor, ["x"])


@pytest.mark.parametrize(
    ("edit", "after"),
    [
        (lambda row: op("replace", first=row, lines=[]), b""),
        (lambda row: op("replace", first=row, lines=[""]), b"\n"),
        (lambda row: op("insert", before=row, lines=["x"]), b"x\n"),
        (lambda row: op("insert", after=row, lines=["x"]), b"x\n"),
        (lambda row: op("insert", after="$", lines=[]), b""),
    ],
)
def test_the_row_of_an_empty_file_is_no_line(agent, seen, edit, after):
    file, [row] = seen("a", "")
    agent.edit(edit(row))
    assert file.read_bytes() == after


def test_one_batch_creates_a_file_and_moves_lines_into_it(agent, abcd, root):
    file, (a, b, _, _) = abcd
    agent.edit(op("create", "new", content="top"), op("move", first=a, last=b, dest_path="new", after="$"))
    assert (file.read_bytes(), (root / "new").read_bytes()) == (b"c\nd\n", b"top\na\nb\n")


def test_lines_move_between_encodings_as_text(agent, seen, put):
    (_, (first, _)), (wide, _) = seen("a", "é\nb\n"), seen("wide", "x\r\n".encode("utf-16"))
    agent.edit(op("move", first=first, dest_path="wide", after="$"))
    assert wide.read_bytes() == "x\r\né\r\n".encode("utf-16")

    _, [legacy] = seen("legacy", b"\xe9\n")
    with refused("E_ENCODING"):
        agent.edit(op("copy", "legacy", first=legacy, dest_path="a", after="$"))
