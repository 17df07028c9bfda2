"""What an editor is told just before it saves, and how one whose window is gone is treated."""

import pytest

from tests.rpc.test_editor import replace_line


def disk_before_saving(editor):
    return editor.request("hashline/willSave", {"textDocument": {"uri": editor.uri("a.txt")}}).disk


def test_an_ordinary_save_replaces_what_the_editor_loaded(editor, agent, file):
    editor.open("a.txt")
    replace_line(agent, "two", ["2"])
    editor.reload("a.txt")
    editor.hints("a.txt")
    editor.retype("a.txt", "one", "typed")

    assert disk_before_saving(editor) == "loaded"


@pytest.mark.parametrize("first_line", ["one", "typed"])
def test_a_buffer_that_is_behind_gets_the_agents_edit_before_it_is_saved(editor, agent, file, first_line):
    editor.open("a.txt")
    replace_line(agent, "three", ["3"])
    editor.retype("a.txt", "one", first_line)

    assert disk_before_saving(editor) == "merged"
    assert editor.texts["a.txt"] == f"{first_line}\ntwo\n3\nfour\n"
    editor.save("a.txt")
    assert disk_before_saving(editor) == "loaded"
    assert replace_line(agent, "four", ["4"]).details["target"] == "disk"


def test_a_save_over_a_clash_is_called_unmerged(editor, agent, file):
    editor.open("a.txt")
    replace_line(agent, "one", ["1"])
    editor.retype("a.txt", "one", "typed")

    assert disk_before_saving(editor) == "unmerged"


def test_a_save_over_another_programs_write_is_called_unmerged(editor, file):
    editor.open("a.txt")
    editor.retype("a.txt", "one", "typed")
    file.write_text("one\ntwo\nthree\n4\n")

    assert disk_before_saving(editor) == "unmerged"
