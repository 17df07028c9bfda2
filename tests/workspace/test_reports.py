"""What the result of an edit says."""

import pytest

from hashline_server.system.settings import SettingsFile
from tests.workspace.texts import numbered_lines


def test_a_replace_gives_its_diff_and_metrics(agent, seen):
    file, (a, b, c) = seen("a", "a\nb\nc\n")
    result = agent.replace("a", b, b, ["x", "y"])
    page = agent.read("a")
    _, x, y, _ = page.anchors
    diff = f" {a}│a\n-{b}│b\n+{x}│x\n+{y}│y\n {c}│c"
    assert result.text == f"Edited a (+2 -1). Edit id: {result.details['editId']}.\n{diff}"
    assert result.details == {
        "path": str(file),
        "editId": agent.call("history").details["edits"][0]["id"],
        "classification": "applied",
        "diff": diff,
        "patch": "diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -1,3 +1,4 @@\n a\n-b\n+x\n+y\n c\n",
        "firstChangedLine": 2,
        "snapshotId": page.details["snapshotId"],
        "target": "disk",
        "metrics": {
            "edits_attempted": 1,
            "edits_noop": 0,
            "warnings": 0,
            "classification": "applied",
            "changed_lines": {"first": 2, "last": 3},
            "added_lines": 2,
            "removed_lines": 1,
        },
        "warnings": [],
    }


def test_a_noop_touches_nothing_and_has_no_id(agent, seen):
    file, [anchor] = seen("a", "a\n")
    before = file.stat()
    result = agent.replace("a", anchor, anchor, ["a"])
    details = result.details
    assert "already has this text" in result.text
    assert (details["classification"], details["editId"], details["patch"]) == ("noop", None, "")
    assert (details["metrics"]["edits_noop"], details["metrics"]["changed_lines"]) == (1, None)
    assert (file.stat().st_ino, file.stat().st_ctime_ns) == (before.st_ino, before.st_ctime_ns)


def test_a_batch_counts_its_edits_and_noops_by_file(agent, seen):
    (_, (a, b, c)), (_, [z]) = seen("a", "a\nb\nc\n"), seen("z", "z\n")
    result = agent.edit(
        {"op": "replace", "path": "a", "first": a, "lines": ["a"]},
        {"op": "substitute", "path": "a", "first": b, "last": c, "old": "c", "new": "x"},
        {"op": "replace", "path": "z", "first": z, "lines": ["z"]},
    )
    metrics = [file["metrics"] for file in result.details["files"]]
    assert [(m["classification"], m["edits_attempted"], m["edits_noop"]) for m in metrics] == [
        ("applied", 2, 1),
        ("noop", 1, 1),
    ]


@pytest.mark.parametrize(("lines", "counts"), [(["b", "c"], (1, 0)), ([], (0, 1))], ids=["append", "delete"])
def test_a_line_that_only_gains_or_loses_its_ending_is_not_counted(agent, seen, lines, counts):
    _, (_, b) = seen("a", "a\nb")
    metrics = agent.replace("a", b, b, lines).details["metrics"]
    assert (metrics["added_lines"], metrics["removed_lines"]) == counts


def test_nearby_hunks_share_their_context_and_distant_ones_are_set_apart(agent, seen):
    _, anchors = seen("a", numbered_lines(20, "{}"))
    result = agent.edit(*({"op": "replace", "path": "a", "first": anchors[at], "lines": ["x"]} for at in (0, 3, 19)))
    assert result.lines == ["x", "2", "3", "x", "5", "6", "18", "19", "x"]
    assert result.text.count("\n…\n") == 1


def test_a_change_elsewhere_is_mentioned_with_its_place(agent, seen, put):
    content = numbered_lines(20)
    _, anchors = seen("a", content)
    put("a", content.replace("line 15\n", "changed\n"))
    result = agent.replace("a", anchors[0], anchors[0], ["x", "y"])
    assert result.warnings == ["W_CHANGED_OUTSIDE"]
    assert "line 16" in result.text
    assert agent.replace("a", anchors[1], anchors[1], ["z"]).warnings == []


def test_without_auto_read_there_are_no_rows_but_written_lines_count_as_seen(own_daemon, root):
    agent = own_daemon.connect(root)
    SettingsFile(own_daemon.locations.settings).set("autoRead", False)
    assert agent.write("a", "a\nb\nc\n").rows == []
    a, b, c = agent.read("a").anchors
    result = agent.replace("a", b, b, ["x"])
    assert (result.rows, "│x" in result.details["diff"]) == ([], True)
    agent.replace("a", a, c, ["y"])
    assert (root / "a").read_bytes() == b"y\n"


def test_a_long_run_is_given_by_its_ends_and_details_keep_all_of_it(agent, seen):
    file, anchors = seen("a.txt", numbered_lines(60, "old {}"))
    result = agent.replace("a.txt", anchors[0], anchors[49], numbered_lines(30, "new {}"))
    assert [row.text for row in result.rows if row.text.startswith("new")] == ["new 1", "new 30"]
    assert all(note in result.text for note in ("-… 50 lines in all", "+… 30 lines in all"))
    assert "│new 15\n" in result.details["diff"]
    agent.edit({"op": "substitute", "path": "a.txt", "old": "new 15", "new": "middle"})
    assert "new 14\nmiddle\n" in file.read_text()


def test_a_long_write_is_sent_back_only_to_a_client_that_is_not_brief(agent, daemon, root):
    assert len(agent.write("a.txt", numbered_lines(50)).rows) == 2
    assert len(daemon.connect(root, brief=False).write("b.txt", numbered_lines(50)).rows) == 50
