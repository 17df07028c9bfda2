"""`details.patch` is what `git apply` needs to make the same change."""

import shutil
import subprocess
from random import Random

import pytest

TEXT = "".join(f"line é {number}\n" for number in range(12))
FORMS = {
    "LF": TEXT.encode(),
    "CRLF": TEXT.replace("\n", "\r\n").encode(),
    "CR": TEXT.replace("\n", "\r").encode(),
    "mixed": TEXT.replace("1\n", "1\r\n").replace("5\n", "5\r").encode(),
    "BOM": TEXT.encode("utf-8-sig"),
    "BOM, one line": "only".encode("utf-8-sig"),
    "BOM alone": "".encode("utf-8-sig"),
    "no final newline": TEXT.rstrip().encode(),
    "UTF-16": TEXT.encode("utf-16"),
    "legacy bytes": TEXT.encode("cp1252"),
    "empty": b"",
}
NAMES = [
    "a b.txt",
    "é.txt",
    'q"uote',
    "back\\slash",
    "tab\there",
    "new\nline",
    "-dash",
    "deep/er/a b",
    "end ",
]


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def assert_git_agrees(root, tmp_path):
    def check(change):
        duplicate = tmp_path / "duplicate"
        shutil.rmtree(duplicate, ignore_errors=True)
        shutil.copytree(root, duplicate)
        details = change().details
        patch = "".join(file["patch"] for file in details.get("files", [details]))
        command = ["git", "-c", "core.autocrlf=false", "--git-dir=none", "apply", "--whitespace=nowarn"]
        applied = subprocess.run(command, cwd=duplicate, input=patch.encode(), capture_output=True)
        assert applied.returncode == 0, (applied.stderr, patch)
        assert contents(duplicate) == contents(root), patch

    return check


@pytest.mark.parametrize("content", FORMS.values(), ids=FORMS)
def test_edits_anywhere_and_their_undo(agent, root, assert_git_agrees, content):
    (root / "a").write_bytes(content)
    anchors = agent.read("a").anchors
    places = [{"before": anchors[0]}, {"after": "$"}, *({"before": anchor} for anchor in anchors[1:5:3])]
    batches = [[{"op": "insert", "lines": ["new"], **place}] for place in places]
    batches.append([{"op": "replace", "first": anchors[0], "lines": ["new", "newer"]}])
    if anchors[1:]:
        batches += [[{"op": "replace", "first": anchors[at], "lines": []}] for at in (0, -1)]
        for picked in (Random(seed).sample(anchors, 3) for seed in range(4)):
            batches.append(
                [{"op": "replace", "first": at, "lines": ["new"] * count} for count, at in enumerate(picked)]
            )
    for batch in batches:
        assert_git_agrees(lambda batch=batch: agent.edit(*({"path": "a", **edit} for edit in batch)))
        assert_git_agrees(lambda: agent.undo("a"))


@pytest.mark.parametrize("content", FORMS.values(), ids=FORMS)
def test_whole_file_changes_and_their_undo(agent, root, assert_git_agrees, content):
    (root / "a").write_bytes(content)
    for change in (
        lambda: agent.write("a", "other\ntext", overwrite=True),
        lambda: agent.edit({"op": "delete", "path": "a", "overwrite": True}),
        lambda: agent.edit(
            {"op": "insert", "path": "a", "after": "$", "lines": ["new"]},
            {"op": "rename", "path": "a", "dest_path": "b"},
        ),
    ):
        assert_git_agrees(change)
        assert_git_agrees(lambda: agent.undo("a"))


@pytest.mark.parametrize("content", ["", "a\r\nb", "a\rb\r", "\ufeffa\n", "\n"])
def test_a_new_file(agent, assert_git_agrees, content):
    assert_git_agrees(lambda: agent.write("a", content))


@pytest.mark.parametrize("name", NAMES)
def test_odd_names(agent, assert_git_agrees, name):
    assert_git_agrees(lambda: agent.write(name, "a\n"))
    assert_git_agrees(lambda: agent.write(name, "b\n"))
    assert_git_agrees(lambda: agent.edit({"op": "rename", "path": name, "dest_path": f"{name}2"}))
    assert_git_agrees(lambda: agent.write(f"{name}2", ""))
    assert_git_agrees(lambda: agent.edit({"op": "delete", "path": f"{name}2"}))
    assert_git_agrees(lambda: agent.write(name, ""))


def test_a_huge_line_beside_an_edit_is_not_sent_as_context(agent, root, assert_git_agrees):
    (root / "a").write_bytes(b"x" * 17_000_000 + b"\nshort\n")
    short = agent.read("a").anchors[1]
    assert_git_agrees(lambda: agent.replace("a", short, short, ["changed"]))
    assert len(agent.undo("a").details["patch"]) < 1000
