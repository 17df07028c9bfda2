"""An agent's edit that went to an editor's unsaved text stays that agent's, in the file's own form."""

from contextlib import ExitStack

import pytest

from tests.support.claude import Claude
from tests.support.daemons import wait_for
from tests.support.editors import Editor
from tests.support.git import git
from tests.support.reviewer import Reviewer
from tests.support.wire import refused, request
from tests.workspace.texts import numbered_lines

TEXT = numbered_lines(20)
CRLF = TEXT.replace("\n", "\r\n")


@pytest.fixture
def editor(daemon, root, file):
    with Editor(daemon, root) as editor:
        yield editor


def commit_and_open(editor, file, text):
    file.write_bytes(text.encode())
    git(file.parent, "commit", "--allow-empty", "-am", "endings")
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


def saves_in(agent):
    return [entry for entry in agent.call("history").details["edits"] if entry.get("program") == "editor"]


def assert_the_save_is_only_the_typing(daemon, root, file, saved):
    """The typing is one line at the top. All else must outlast its undo."""
    assert file.read_bytes().decode() == saved
    [save] = saves_in(daemon.connect(root))
    assert (save["added"], save["removed"]) == (1, 0)
    assert Reviewer(daemon, root).run("undo", entries=[save["id"]])["left"] == []
    assert file.read_bytes().decode() == saved.split("\n", 1)[1]


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize("then", [[], ["command"], ["edit"], ["edit", "command"]], ids=" ".join)
def test_a_save_has_only_the_typing_though_a_command_was_merged_in(
    daemon, root, file, editor, you, alice, claude, ending, then
):
    file.write_bytes(TEXT.replace("\n", ending).encode())
    editor.open("a.txt")
    editor.type("a.txt", 0, "typed" + ending)
    alice.change("line 9", "nine")
    for number, step in enumerate(["command", *then], start=12):
        if step == "edit":
            alice.change(f"line {number}", f"changed {number}")
        else:
            claude.run(f"perl -pi -e 's/line {number}/changed {number}/' a.txt")
        wait_for(lambda number=number: f"changed {number}" in editor.texts["a.txt"])
    editor.save("a.txt")
    assert_the_save_is_only_the_typing(daemon, root, file, editor.texts["a.txt"])
    editor.close("a.txt")
    assert you.run("undo", sessions=[alice.name])["left"] == []
    assert "line 9" in file.read_text() and "changed 12" in file.read_text()


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize("edit_comes", ["no more", "while it is away", "once it is back"])
def test_a_save_has_only_the_typing_after_a_restart(own_daemon, root, file, ending, edit_comes):
    def change(old, new):
        agent = own_daemon.connect(root, session="alice")
        agent.read("a.txt")
        agent.edit({"path": "a.txt", "old": old, "new": new})

    file.write_bytes(TEXT.replace("\n", ending).encode())
    with Editor(own_daemon, root) as editor:
        editor.open("a.txt")
        editor.type("a.txt", 0, "typed" + ending)
        change("line 9", "nine")
    own_daemon.restart()
    if edit_comes == "while it is away":
        change("line 12", "twelve")
    with Editor(own_daemon, root) as back:
        back.open("a.txt", editor.texts["a.txt"])
        if edit_comes == "once it is back":
            change("line 12", "twelve")
        wait_for(lambda: edit_comes == "no more" or "twelve" in back.texts["a.txt"])
        back.save("a.txt")
        assert_the_save_is_only_the_typing(own_daemon, root, file, back.texts["a.txt"])


WITH_OTHER_LINES = [
    ("a\nb\nc", "A\nb\nc", "a\nb\nc\nd\n", "A\nb\nc\nd\n"),
    ("a\nb\nc", "A\nb\nc", "a\nb\n", "A\nb\n"),
    ("a\nb\nc", "A\nb\nc", "a\nb\nc\nd", "A\nb\nc\nd"),
    ("a\nb\nc\n", "A\nb\nc\n", "a\nb\nC", "A\nb\nC"),
    ("a\nb\nc\n\n", "A\nb\nc\n\n", "a\nb\nc", "A\nb\nc"),
    ("a\nb\nc", "a\nb\nC\n", "A\nb\nc", "A\nb\nC\n"),
    ("a\nb\nc\n", "a\nb\nC", "A\nb\nc\n", "A\nb\nC"),
]
BY_ITSELF = [("a\nb\nc", "A\nb\nc", "a\nb\nc\n", "A\nb\nc\n"), ("a\nb\nc\n", "A\nb\nc\n", "a\nb\nc", "A\nb\nc")]


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize("texts", WITH_OTHER_LINES + BY_ITSELF)
def test_the_final_newline_is_merged_like_a_line(file, editor, claude, ending, texts):
    base, typed, on_disk, merged = (text.replace("\n", ending) for text in texts)
    commit_and_open(editor, file, base)
    editor.retype("a.txt", base, typed)
    claude.read("a.txt")
    editor.hints("a.txt")
    claude.run(f"printf {on_disk!r} > a.txt")
    wait_for(lambda: editor.texts["a.txt"] != typed)
    editor.hints("a.txt")
    assert editor.texts["a.txt"] == merged


def change_as(daemon, root, session, old, new):
    agent = daemon.connect(root, session=session)
    agent.read("a.txt")
    agent.edit({"path": "a.txt", "old": old, "new": new})


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize("then", ["save", "edit", "restart and edit", "edit and restart"])
@pytest.mark.parametrize("drop", ["close", "revert", "revert with no look"])
def test_dropped_typing_is_no_part_of_a_later_save(own_daemon, root, file, drop, then, ending):
    text = TEXT.replace("\n", ending)
    with ExitStack() as stack:
        editor = stack.enter_context(Editor(own_daemon, root))
        commit_and_open(editor, file, text)
        editor.retype("a.txt", "line 5", "dropped")
        change_as(own_daemon, root, "alice", "line 9", "nine")
        if drop == "close":
            editor.close("a.txt")
            editor.open("a.txt")
        else:
            editor.reload("a.txt")
        if drop == "revert":
            editor.hints("a.txt")
        editor.type("a.txt", 0, "typed" + ending)
        for step in then.split(" and "):
            if step == "edit":
                change_as(own_daemon, root, "bob", "line 12", "twelve")
            elif step == "restart":
                editor.hints("a.txt")
                editor.quit()
                own_daemon.restart()
                typed, editor = editor.texts["a.txt"], stack.enter_context(Editor(own_daemon, root))
                editor.open("a.txt", typed)
        editor.hints("a.txt")  # So that the save is known as one even before it is reported.
        editor.save("a.txt")
        assert len(Reviewer(own_daemon, root).losses()) == 1
        saved = "typed" + ending + (text if then == "save" else text.replace("line 12", "twelve"))
        assert_the_save_is_only_the_typing(own_daemon, root, file, saved)


@pytest.mark.parametrize("restarts", [False, True])
@pytest.mark.parametrize("typed_line", ["line 5", "line 9"])
@pytest.mark.parametrize("route", ["tool", "command", "edit"])
def test_an_agent_that_repeats_a_dropped_edit_saves_nothing(own_daemon, root, file, route, typed_line, restarts):
    with Editor(own_daemon, root) as editor:
        editor.open("a.txt")
        editor.retype("a.txt", typed_line, typed_line + " dropped")
        change_as(own_daemon, root, "alice", "line 9", "nine")
        editor.close("a.txt")
    if restarts:
        own_daemon.restart()
    claude = Claude(own_daemon, root, is_direct=True)
    claude.read("a.txt")
    if route == "tool":
        claude.edit("a.txt", "line 9", "nine")
    elif route == "command":
        claude.run("perl -pi -e 's/line 9/nine/' a.txt")
    else:
        change_as(own_daemon, root, claude.session, "line 9", "nine")
    person, you = own_daemon.connect(root), Reviewer(own_daemon, root)
    latest, _ = person.call("history").details["edits"]
    assert (latest["session"], latest["added"], latest["removed"]) == (claude.session, 1, 1)
    assert you.run("undo", entries=[latest["id"]])["left"] == []
    assert file.read_text() == TEXT


@pytest.mark.parametrize("repeated", ["line 9", "line 12"])
def test_a_command_that_repeats_an_unsaved_edit_saves_nothing(daemon, root, file, editor, you, alice, claude, repeated):
    editor.open("a.txt")
    editor.type("a.txt", 0, "typed\n")
    for line in ("line 9", "line 12"):
        alice.change(line, line.upper())
    claude.run(f"perl -pi -e 's/{repeated}/{repeated.upper()}/' a.txt")
    assert saves_in(alice) == []
    editor.save("a.txt")
    assert_the_save_is_only_the_typing(daemon, root, file, editor.texts["a.txt"])


@pytest.mark.parametrize("way", ["revert", "revert with no look", "away", "during a command"])
def test_a_buffer_that_comes_back_is_saved_with_its_edit(daemon, root, file, editor, you, alice, claude, way):
    editor.open("a.txt")
    editor.type("a.txt", 0, "typed\n")
    alice.change("line 9", "nine")
    unsaved = editor.texts["a.txt"]
    if way == "away":
        editor.quit()
        wait_for(you.losses)
        file.write_text(unsaved)
    elif way == "during a command":
        _, end = claude.begin("Bash", command="make")
        editor.save("a.txt")
        end()
    else:
        editor.reload("a.txt")
        assert way != "revert" or you.losses()
        editor.retype("a.txt", TEXT, unsaved)
        editor.save("a.txt")
    assert you.losses() == []
    assert you.run("undo", sessions=[alice.name])["left"] == []
    assert file.read_text() == "typed\n" + TEXT


def test_a_save_keeps_the_agents_edit_its_own_though_the_typing_was_deleted(file, editor, you, alice):
    editor.open("a.txt")
    editor.type("a.txt", 0, "typed\n" * 5)
    alice.change("line 9", "nine")
    editor.retype("a.txt", "typed\n" * 5, "")
    editor.save("a.txt")
    assert you.run("undo", sessions=[alice.name])["left"] == []
    assert file.read_text() == TEXT


@pytest.mark.parametrize("makes_a_backup", [False, True])
def test_a_look_in_the_middle_of_a_save_does_not_split_it(root, file, editor, alice, bob, entries, makes_a_backup):
    editor.open("a.txt")
    editor.type("a.txt", 0, "typed\n")
    alice.change("line 9", "nine")

    file.rename(root / "a.txt~") if makes_a_backup else file.write_text("")
    bob.send(**request("mid-save", "history", {}))
    for _ in range(10):  # Each lets the daemon get further with that call.
        alice.request("hashline/status")
    editor.save("a.txt")
    bob.replies(1)

    counts = [(entry["session"], entry["added"], entry["removed"]) for entry in entries()]
    assert sorted(counts, key=str) == [(alice.name, 1, 1), (None, 1, 0)]


FORMS = {
    "lf": ("\n", "utf-8"),
    "crlf": ("\r\n", "utf-8"),
    "bom": ("\n", "utf-8-sig"),
    "utf-16": ("\r\n", "utf-16"),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("write", ["save", "command"])
@pytest.mark.parametrize("later", ["", "more "], ids=["", "typed on"])
def test_the_disks_text_is_known_after_a_stop_under_typing(own_daemon, root, file, form, write, later):
    ending, encoding = FORMS[form]
    text = TEXT.replace("\n", ending)
    file.write_bytes(text.encode(encoding))
    with Editor(own_daemon, root) as editor:
        editor.open("a.txt", text)
        editor.type("a.txt", 0, "typed" + ending)
        change_as(own_daemon, root, "alice", "line 9", "nine")
        if later:
            editor.type("a.txt", 0, later)
        own_daemon.stop()
    if write == "save":
        file.write_bytes(editor.texts["a.txt"].encode(encoding))
    own_daemon.start()
    if write == "save":
        author, left = "alice", later + "typed" + ending + text
    else:
        claude = Claude(own_daemon, root, is_direct=True)
        _, end = claude.begin("Bash", command="make")
        file.write_bytes(text.replace("line 12", "twelve").encode(encoding))
        end()
        author, left = claude.session, text
    assert Reviewer(own_daemon, root).run("undo", sessions=[author])["left"] == []
    assert file.read_bytes() == left.encode(encoding)


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize("then", ["save", "close late", "restart", "edit", "rename again", "rename back"])
def test_an_unsaved_edit_follows_its_file_through_a_rename(own_daemon, root, file, then, ending):
    def rename(old, new):
        (root / old).rename(root / new)
        if then == "close late":
            Reviewer(own_daemon, root).losses()  # It has the rename recorded.
        unsaved = editor.texts[old]
        editor.close(old)
        editor.open(new, unsaved)
        assert Reviewer(own_daemon, root).losses() == []
        return new

    text = TEXT.replace("\n", ending)
    with ExitStack() as stack:
        editor = stack.enter_context(Editor(own_daemon, root))
        commit_and_open(editor, file, text)
        editor.type("a.txt", 0, "typed" + ending)
        change_as(own_daemon, root, "alice", "line 9", "nine")
        name = rename("a.txt", "b.txt")
        if then == "restart":
            own_daemon.restart()
            unsaved, editor = editor.texts[name], stack.enter_context(Editor(own_daemon, root))
            editor.open(name, unsaved)
        elif then == "edit":
            bob = own_daemon.connect(root, session="bob")
            bob.read(name)
            bob.edit({"path": name, "old": "line 12", "new": "twelve"})
            text = text.replace("line 12", "twelve")
        elif then.startswith("rename"):
            name = rename(name, "a.txt" if then == "rename back" else "c.txt")
        editor.save(name)
        you = Reviewer(own_daemon, root)
        assert you.losses() == []
        assert_the_save_is_only_the_typing(own_daemon, root, root / name, editor.texts[name])
        assert you.run("undo", sessions=["alice"])["left"] == []
        assert (root / name).read_bytes().decode() == text


@pytest.mark.parametrize(("old", "new"), [(TEXT, CRLF), (CRLF, TEXT)], ids=["to crlf", "to lf"])
def test_an_edit_has_the_line_ending_that_the_buffer_was_switched_to(file, editor, alice, old, new):
    commit_and_open(editor, file, old)
    editor.retype("a.txt", old, "typed " + new)
    alice.change("line 9", "nine")
    assert editor.texts["a.txt"] == "typed " + new.replace("line 9", "nine")


def test_a_conflict_in_a_file_that_once_had_the_name_does_not_hold_up_an_undo(root, file, editor, alice):
    alice.undo(id=alice.edit({"op": "rename", "path": "a.txt", "dest_path": "b.txt"}).details["editId"])
    alice.write("b.txt", "one\n")
    edit_id = alice.change("one", "two", path="b.txt")
    editor.open("a.txt"), editor.type("a.txt", 0, "typed\n"), editor.hints("a.txt")
    file.write_text("changed on the disk\n")
    with refused("E_BUFFER_CONFLICT"):
        alice.change("line 3", "three")

    alice.undo(id=edit_id)
    assert (root / "b.txt").read_text() == "one\n"
