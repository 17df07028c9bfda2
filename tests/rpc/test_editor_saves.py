"""What an editor is told just before it saves, and how one whose window is gone is treated."""

import asyncio
import threading

import pytest

from tests.rpc.test_editor import replace_line
from tests.support.daemons import wait_for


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


def test_an_editor_without_its_window_stays_away_whatever_it_asks(editor, agent, file):
    pings, window_is_back = [], threading.Event()

    @editor.client.feature("$/hashline/ping")
    async def answer_from_the_window(params):
        pings.append(params)
        await asyncio.to_thread(window_is_back.wait, 30)

    editor.open("a.txt")
    editor.retype("a.txt", "one", "typed")
    for line in ("three", "four"):
        assert replace_line(agent, line, [line.upper()]).details["target"] == "disk"
        assert editor.hints("a.txt") == []
    assert (len(pings), editor.edits_asked) == (1, 0)

    window_is_back.set()
    wait_for(lambda: editor.texts["a.txt"] == "typed\ntwo\nTHREE\nFOUR\n")
