"""An agent's edit that went to an editor's unsaved text stays that agent's, in the file's own form."""

import pytest

from tests.support.editors import Editor
from tests.support.git import git
from tests.workspace.texts import numbered_lines

TEXT = numbered_lines(20)
CRLF = TEXT.replace("\n", "\r\n")


@pytest.fixture
def editor(daemon, root, file):
    with Editor(daemon, root) as editor:
        yield editor


def commit_and_open(editor, file, text):
    file.write_bytes(text.encode())
    git(file.parent, "commit", "-am", "endings")
    editor.open("a.txt")


def staged(root, agent):
    agent.call("stage", by=[agent.name])
    git(root, "checkout-index", "-f", "--prefix=built/", "a.txt")
    return (root / "built/a.txt").read_bytes().decode()


@pytest.mark.parametrize("text", [CRLF, CRLF.replace("line 15\r", "line 15")], ids=["crlf", "mixed"])
@pytest.mark.parametrize("is_typing_left", [True, False])
def test_a_dropped_edit_comes_back_with_the_files_line_ending(root, file, editor, you, alice, text, is_typing_left):
    commit_and_open(editor, file, text)
    editor.type("a.txt", 0, "typed\r\n")
    alice.change("line 9", "nine")
    if not is_typing_left:
        editor.retype("a.txt", "typed\r\n", "")
    alice.change("nine", "nine", "more")
    editor.close("a.txt")
    [loss] = you.losses()
    you.run("bringBack", hunks=loss["hunks"])
    assert file.read_bytes().decode() == staged(root, alice) == text.replace("line 9\r", "nine\r\nmore\r")
    you.run("undo")
    assert file.read_bytes().decode() == text


@pytest.mark.parametrize("saves_at", ["the end", "the edit", "the undo", "the redo"])
def test_undo_redo_stage_and_diff_keep_crlf_whenever_it_is_saved(root, file, editor, you, alice, saves_at):
    def text_after(step):
        if step == saves_at:
            editor.save("a.txt")
        is_saved = saves_at in steps
        steps.append(step)
        return file.read_bytes().decode() if is_saved else editor.texts["a.txt"]

    steps, edited = [], CRLF.replace("line 9\r", "nine\r\nmore\r")
    commit_and_open(editor, file, CRLF)
    editor.type("a.txt", 0, "typed\r\n")
    alice.change("line 9", "nine", "more")
    assert text_after("the edit") == "typed\r\n" + edited
    undo = you.run("undo", sessions=[alice.name])
    assert text_after("the undo") == "typed\r\n" + CRLF
    you.run("undo", entries=undo["entries"])
    assert text_after("the redo") == "typed\r\n" + edited
    diff = alice.call("diff", by=[alice.name]).text
    changed = [line for line in diff.splitlines() if line[:1] in "+-" and "a.txt" not in line]
    assert [line[1:].split("│")[-1] for line in changed if line] == ["line 9", "nine", "more"]
    assert text_after("the end") == "typed\r\n" + edited  # Unsaved text is not staged.
    assert staged(root, alice) == edited
