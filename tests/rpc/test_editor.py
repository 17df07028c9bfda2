"""Where an agent's edit goes while a person has the file open."""

import fcntl
import os
import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.daemons import wait_for
from tests.support.wire import refused

ON_DISK = b"one\ntwo\nthree\nfour\n"


def replace_line(agent, old, new, name="a.txt"):
    anchor = agent.read(name).anchor_of(old)
    return agent.replace(name, anchor, anchor, new)


@pytest.fixture
def unsaved(editor, file):
    editor.open("a.txt")
    editor.retype("a.txt", "one", "one, typed")


def test_an_edit_of_a_clean_file_goes_to_the_disk_and_the_editor_is_told(editor, agent, file):
    editor.open("a.txt")
    result = replace_line(agent, "two", ["2", "2b"])

    assert result.details["target"] == "disk"
    assert file.read_bytes() == b"one\n2\n2b\nthree\nfour\n"
    [change] = wait_for(lambda: editor.changes)
    assert (change.editId, change.target, tuple(change.ranges[0])) == (
        result.details["editId"],
        "disk",
        (2, 3),
    )
    assert editor.edits_asked == 0


def test_a_buffer_that_reloads_late_or_never_is_still_clean(editor, agent, file):
    editor.open("a.txt")
    replace_line(agent, "two", ["2"])
    between = file.read_text()
    replace_line(agent, "three", ["3"])
    editor.type("a.txt", 0, between, len(ON_DISK))

    assert editor.hints("a.txt") == []
    assert replace_line(agent, "four", ["4"]).details["target"] == "disk"
    editor.reload("a.txt")
    assert editor.hints("a.txt") == agent.read("a.txt").anchors


@pytest.mark.parametrize(
    ("on_disk", "in_editor"),
    [
        (b"one\r\ntwo\n", "one\ntwo\n"),
        (b"\xef\xbb\xbfone\ntwo", "one\ntwo\n"),
        ("\ufeffone\r\ntwo\r\n".encode("utf-16-le"), "one\r\ntwo\r\n"),
        (b"caf\xe9\ntwo\n", "café\ntwo\n"),
    ],
)
def test_what_an_editor_changes_by_itself_leaves_a_buffer_clean(editor, agent, file, on_disk, in_editor):
    file.write_bytes(on_disk)
    editor.open("a.txt", in_editor)
    assert replace_line(agent, "two", ["2"]).details["target"] == "disk"


def test_an_unsaved_buffer_is_read_searched_and_edited_and_the_disk_is_left(editor, agent, file, unsaved):
    assert agent.read("a.txt").details["source"] == "buffer"
    assert agent.call("search", pattern="one").lines == ["one, typed"]
    result = replace_line(agent, "three", ["3"])

    assert result.details["target"] == "buffer"
    assert "disk is behind" in result.text
    assert editor.texts["a.txt"] == "one, typed\ntwo\n3\nfour\n"
    assert file.read_bytes() == ON_DISK


def test_anchors_outlive_the_save_and_the_edit_is_undone_on_disk(editor, agent, file, unsaved):
    replace_line(agent, "three", ["3"])
    anchors = agent.read("a.txt").anchors
    editor.save("a.txt")

    page = agent.read("a.txt")
    assert (page.anchors, page.details["source"]) == (anchors, "disk")
    agent.undo("a.txt")
    assert file.read_bytes() == b"one, typed\ntwo\nthree\nfour\n"


def test_typing_on_after_a_save_is_no_conflict(editor, agent, unsaved):
    editor.save("a.txt")
    editor.retype("a.txt", "four", "four, typed")
    assert replace_line(agent, "two", ["2"]).details["target"] == "buffer"


def test_unsaved_text_over_a_changed_disk_takes_no_edit_until_it_is_saved(editor, agent, file, unsaved):
    editor.hints("a.txt")
    file.write_bytes(ON_DISK + b"five\n")

    with refused("E_BUFFER_CONFLICT", showing="save or reload"):
        replace_line(agent, "two", ["2"])
    wait_for(lambda: editor.problems("a.txt") == ["E_BUFFER_CONFLICT"])
    editor.save("a.txt")
    wait_for(lambda: editor.problems("a.txt") == [])
    assert replace_line(agent, "two", ["2"]).details["target"] == "disk"


def test_two_editors_with_different_unsaved_text_take_no_edit(editor, new_editor, agent, unsaved):
    second = new_editor()
    second.open("a.txt")
    assert replace_line(agent, "two", ["2"]).details["target"] == "buffer"
    assert second.texts["a.txt"] == ON_DISK.decode()

    second.retype("a.txt", "four", "FOUR")
    with refused("E_BUFFER_CONFLICT", showing="two editors"):
        replace_line(agent, "three", ["3"])
    second.quit()
    replace_line(agent, "three", ["3"])
    assert editor.texts["a.txt"] == "one, typed\n2\n3\nfour\n"


def test_two_editors_with_the_same_unsaved_text_both_get_the_edit(editor, new_editor, agent, unsaved):
    second = new_editor(encoding="utf-8")
    second.open("a.txt", editor.texts["a.txt"])
    replace_line(agent, "two", ["2"])
    assert editor.texts["a.txt"] == second.texts["a.txt"] == "one, typed\n2\nthree\nfour\n"
    assert editor.hints("a.txt") == second.hints("a.txt") == agent.read("a.txt").anchors


def test_an_editor_that_declines_is_a_conflict_and_leaves_no_history(editor, agent, file, unsaved):
    editor.on_edit = lambda params: False
    with refused("E_BUFFER_CONFLICT"):
        replace_line(agent, "two", ["2"])
    assert file.read_bytes() == ON_DISK
    assert agent.call("history").details["edits"] == []


@pytest.mark.parametrize(("options", "version"), [({"versioned_edits": False}, 1), ({}, 0)])
def test_an_editor_that_would_not_check_the_version_is_never_asked(new_editor, agent, file, options, version):
    editor = new_editor(**options)
    editor.open("a.txt", "typed\ntwo\n", version)
    with refused("E_BUFFER_CONFLICT"):
        replace_line(agent, "two", ["2"])
    assert editor.edits_asked == 0


@pytest.mark.parametrize(
    "other_edit",
    [
        {"op": "create", "path": "b.txt", "content": "b\n"},
        {"op": "rename", "path": "a.txt", "dest_path": "b.txt"},
    ],
)
def test_a_batch_may_do_nothing_else_beside_an_unsaved_buffer(editor, agent, root, unsaved, other_edit):
    anchor = agent.read("a.txt").anchors[1]
    with refused("E_BUFFER_CONFLICT"):
        agent.edit({"op": "replace", "path": "a.txt", "first": anchor, "lines": ["2"]}, other_edit)
    with refused("E_BUFFER_CONFLICT"):
        agent.edit({"op": "delete", "path": "a.txt"})
    assert [path.name for path in root.iterdir()] == ["a.txt"]


@pytest.mark.parametrize("answer", [False, True], ids=["says declined", "says applied"])
def test_an_edit_is_planned_again_when_the_person_typed_first(editor, agent, unsaved, answer):
    def type_first(params):
        editor.change("a.txt", 0, 0, "zero\n")
        editor.on_edit = editor.apply
        return answer

    editor.on_edit = type_first
    replace_line(agent, "three", ["3"])
    assert editor.texts["a.txt"] == "zero\none, typed\ntwo\n3\nfour\n"


def test_an_edit_is_refused_when_the_person_typed_first_on_its_line(editor, agent, unsaved):
    def type_first(params):
        at = editor.texts["a.txt"].index("three")
        editor.change("a.txt", at, at, "mine: ")
        return False

    editor.on_edit = type_first
    with refused("E_STALE_ANCHOR", showing="mine: three"):
        replace_line(agent, "three", ["3"])


def test_an_editor_that_says_applied_and_shows_nothing_is_an_unknown_outcome(editor, agent, unsaved):
    editor.on_edit = lambda params: True
    with refused("E_OUTCOME_UNKNOWN", showing="Read a.txt"):
        replace_line(agent, "two", ["2"])


def test_a_session_is_told_when_its_edit_is_discarded_with_the_buffer(editor, agent, unsaved):
    two = agent.read("a.txt").anchor_of("two")
    written = agent.replace("a.txt", two, two, ["2"]).anchor_of("2")
    editor.close("a.txt")

    assert written in agent.notification("hashline/invalidated")["anchors"]
    assert agent.call("history").warnings == ["W_CHANGED_OUTSIDE"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-32"])
def test_positions_hold_with_emoji_and_crlf(new_editor, agent, file, encoding):
    file.write_bytes("🎉 é 🎉\r\nmiddle\r\nend 🐍".encode())
    editor = new_editor(encoding=encoding)
    editor.open("a.txt")
    editor.retype("a.txt", "é", "ü🌍")

    assert editor.capabilities.position_encoding == encoding
    assert agent.read("a.txt").lines == ["🎉 ü🌍 🎉", "middle", "end 🐍"]
    replace_line(agent, "end 🐍", ["end 🦀", "more"])
    assert editor.texts["a.txt"] == "🎉 ü🌍 🎉\r\nmiddle\r\nend 🦀\r\nmore"
    editor.save("a.txt")
    agent.undo("a.txt")
    assert file.read_bytes() == "🎉 ü🌍 🎉\r\nmiddle\r\nend 🐍".encode()


@pytest.mark.parametrize(("at", "typed", "kept"), [(2, "x\n", 2), (3, "\nx", 1)])
def test_a_line_typed_beside_its_duplicate_leaves_the_anchor_where_it_was(editor, agent, file, at, typed, kept):
    file.write_bytes(b"a\nx\nb\n")
    editor.open("a.txt")
    duplicate = agent.read("a.txt").anchors[1]
    editor.type("a.txt", at, typed)
    assert agent.read("a.txt").anchors.index(duplicate) == kept


@pytest.mark.parametrize("seed", range(4))
def test_the_daemon_has_the_editors_text_after_any_typing(editor, agent, file, seed):
    chance = random.Random(seed)
    editor.open("a.txt")
    for _ in range(120):
        size = len(editor.texts["a.txt"])
        start = chance.randint(0, size)
        stop = min(start + chance.choice([0, 0, 1, 3, size]), size)
        editor.type(
            "a.txt",
            start,
            "".join(chance.choices(["\n", "\n", "a", "🐍", " "], k=chance.randint(0, 5))),
            stop,
        )
        if chance.random() < 0.5:
            page = agent.read("a.txt")
            assert page.lines == (editor.texts["a.txt"].splitlines() or [""])
            assert editor.hints("a.txt") == page.anchors
            assert len(set(page.anchors)) == len(page.anchors)


def test_typing_straight_after_a_reload_is_no_conflict(editor, agent, file):
    editor.open("a.txt")
    file.write_bytes(ON_DISK + b"five\n")
    editor.reload("a.txt")
    editor.retype("a.txt", "one", "one, typed")
    assert replace_line(agent, "five", ["5"]).details["target"] == "buffer"


def test_a_line_that_only_gains_an_ending_is_not_announced_as_the_agents(editor, agent, file):
    editor.open("a.txt")
    editor.type("a.txt", len(ON_DISK), "mine")
    result = agent.edit({"op": "insert", "path": "a.txt", "after": "$", "lines": ["below"]})

    assert "(+1 -0)" in result.text
    assert list(map(tuple, wait_for(lambda: editor.changes)[0].ranges)) == [(6, 6)]
    assert editor.texts["a.txt"].endswith("four\nmine\nbelow")


@pytest.mark.parametrize("written", [None, b"one, typed\ntwo\nthree\nfour\n"], ids=["of a copy", "that comes late"])
def test_a_notice_of_a_save_does_not_make_later_typing_clean(editor, agent, file, unsaved, written):
    if written:
        file.write_bytes(written)
    editor.retype("a.txt", "two", "two, typed")
    editor.hints("a.txt")
    editor.notify("textDocument/didSave", {"textDocument": {"uri": editor.uri("a.txt")}})
    assert replace_line(agent, "two, typed", ["2"]).details["target"] == "buffer"


def test_typing_only_accents_into_a_legacy_file_is_unsaved_too(editor, agent, file):
    file.write_bytes("# да\nx\n".encode("cp1251"))
    editor.open("a.txt", "# да\nx\n")
    assert agent.read("a.txt").details["source"] == "disk"
    editor.retype("a.txt", "да", "нет")
    assert agent.read("a.txt").lines == ["# нет", "x"]


def test_an_edit_of_a_buffer_is_undone_on_disk_in_the_files_encoding(editor, agent, file):
    file.write_bytes("café\nx\n".encode("cp1252"))
    agent.read("a.txt", encoding="cp1252")
    editor.open("a.txt", "café\nx\n")
    editor.retype("a.txt", "x", "y")
    replace_line(agent, "café", ["tea"])
    editor.save("a.txt")
    agent.undo("a.txt")
    assert file.read_bytes() == "café\ny\n".encode("cp1252")


def test_an_edit_of_a_utf16_file_is_undone_in_its_buffer(editor, agent, file):
    file.write_bytes("a\nb\nç\nd\n".encode("utf-16"))
    replace_line(agent, "ç", [])
    editor.open("a.txt", "a\nb\nd\n")
    editor.retype("a.txt", "a", "typed")
    agent.undo("a.txt")
    assert editor.texts["a.txt"] == "typed\nb\nç\nd\n"


def test_a_buffer_with_a_stray_cr_takes_no_edit_until_it_is_saved(editor, agent, file):
    file.write_bytes(b"top\nx\ry\none\n")
    editor.open("a.txt")
    editor.retype("a.txt", "top", "top!")
    with refused("E_BUFFER_CONFLICT"):
        replace_line(agent, "one", ["1"])
    editor.save("a.txt")
    replace_line(agent, "one", ["1"])
    assert file.read_bytes() == b"top!\nx\ry\n1\n"


def test_a_deletion_that_comes_back_mixed_with_typing_is_not_called_refused_and_can_be_undone(editor, agent, unsaved):
    def merge_with_a_keystroke(params):
        editor.change("a.txt", 0, len(editor.texts["a.txt"]), "one, typed!\ntwo\nfour\n")
        editor.on_edit = editor.apply
        return True

    editor.on_edit = merge_with_a_keystroke
    with refused("E_OUTCOME_UNKNOWN"):
        replace_line(agent, "three", [])
    agent.undo("a.txt")
    assert editor.texts["a.txt"] == "one, typed!\ntwo\nthree\nfour\n"


@pytest.mark.parametrize(
    ("before", "lines", "after"),
    [("a b c", ["\tb"], "a \tb c"), ("a b b c", [], "a b c"), ("a   c", [], "a  c"), ("a b c", ["b", ""], "a b  c")],
    ids=["an indent", "one of two equal lines", "one of two blank lines", "a new blank line"],
)
def test_an_edit_with_no_new_words_that_comes_back_mixed_with_typing_is_sent_once(editor, agent, before, lines, after):
    def retype(words):
        editor.change("a.txt", 0, len(editor.texts["a.txt"]), words.replace(" ", "\n") + "\n")

    def merge_with_a_keystroke(params):
        retype(f"{after} end!")
        editor.on_edit = editor.apply
        return True

    (editor.root / "a.txt").write_text(before.replace(" ", "\n") + "\n")
    editor.open("a.txt")
    retype(f"{before} end")
    editor.hover("a.txt", 0)  # By its answer, the typing has arrived.
    second = agent.read("a.txt").anchors[1]
    editor.on_edit = merge_with_a_keystroke
    with refused("E_OUTCOME_UNKNOWN"):
        agent.replace("a.txt", second, second, lines)
    assert editor.texts["a.txt"] == f"{after} end! ".replace(" ", "\n")


def test_unsaved_text_under_another_name_of_the_file_refuses_the_edit(agent, root, file, unsaved):
    (root / "link.txt").hardlink_to(file)
    with refused("E_BUFFER_CONFLICT", showing="another name"):
        replace_line(agent, "two", ["2"], "link.txt")


@pytest.mark.parametrize("types_meanwhile", [True, False])
def test_what_changes_while_an_edit_waits_for_the_folder_is_kept(editor, agent, root, file, types_meanwhile):
    editor.open("a.txt")
    folder = os.open(root, os.O_RDONLY)
    fcntl.flock(folder, fcntl.LOCK_EX)
    with ThreadPoolExecutor() as pool:
        edit = pool.submit(replace_line, agent, "two", ["2"])
        wait_for(lambda: list(root.glob(".hashline-*")))
        file.chmod(0o755)
        if types_meanwhile:
            editor.retype("a.txt", "one", "typed")
        os.close(folder)
    assert edit.result().details["target"] == ("buffer" if types_meanwhile else "disk")
    assert file.stat().st_mode & 0o777 == 0o755
