"""An editor that attaches hides no work on the disk, and saving loses neither its typing nor an agent's edit."""

import pytest

from tests.support.daemons import wait_for
from tests.support.editors import Editor
from tests.support.wire import refused

BASE = "one\ntwo\nthree\nfour\nfive\n"
TYPED = BASE.replace("five", "five, typed")


class Desk:
    """One file, an agent, and an editor that comes and goes."""

    def __init__(self, daemon, root):
        self.daemon, self.root, self.file = daemon, root, root / "a.txt"
        self.file.write_text(BASE)
        self.agent, self.editor = daemon.connect(root, session="s"), None

    @property
    def text(self):
        return self.editor.texts["a.txt"]

    def attach(self, text=None, dirty=None, **options):
        self.editor = Editor(self.daemon, self.root, **options)
        if dirty is not None:
            self.say_dirty(dirty)
        self.editor.open("a.txt", text)

    def say_dirty(self, dirty):
        self.editor.notify("hashline/dirty", {"uri": self.editor.uri("a.txt"), "dirty": dirty})

    def type(self, text):
        self.editor.type("a.txt", 0, text, len(self.text))

    def leave(self, how="quits"):
        if how == "closes the tab":
            self.editor.close("a.txt")
        self.editor.quit()
        if how == "quits, and the daemon restarts":
            self.restart()

    def restart(self, kill=False):
        self.daemon.restart(kill)
        self.agent = self.daemon.connect(self.root, session="s")

    def change(self, old, *new):
        anchor = self.agent.read("a.txt").anchor_of(old)
        return self.agent.replace("a.txt", anchor, anchor, new)

    def standing(self):
        entries = self.agent.call("history").details["edits"]
        return [entry["id"] for entry in entries if entry["kind"] == "edit" and not entry["undone"]]

    def assert_conflict(self):
        with refused("E_BUFFER_CONFLICT"):
            self.agent.write("a.txt", "x\n", overwrite=True)
        wait_for(lambda: self.editor.problems("a.txt") == ["E_BUFFER_CONFLICT"])


@pytest.fixture
def desk(launch, root):
    desk = Desk(launch(), root)
    yield desk
    if desk.editor:
        desk.editor.quit()


every_absence = pytest.mark.parametrize("how", ["quits", "closes the tab", "quits, and the daemon restarts"])


@pytest.mark.parametrize("restart", [None, "stop", "kill"])
@pytest.mark.parametrize("endings", ["\n", "\r\n"], ids=repr)
def test_a_text_that_the_disk_had_earlier_is_clean_and_behind(desk, restart, endings):
    desk.change("one", "ONE")
    earlier = desk.file.read_text()
    desk.change("two", "TWO")
    if restart:
        desk.restart(kill=restart == "kill")
    desk.attach(earlier.replace("\n", endings))

    assert desk.change("three", "THREE").details["target"] == "disk"
    assert desk.file.read_text() == "ONE\nTWO\nTHREE\nfour\nfive\n"


@every_absence
@pytest.mark.parametrize(
    ("typed", "old", "new", "merged"),
    [
        pytest.param(TYPED, "one", ["ONE"], TYPED.replace("one", "ONE"), id="apart"),
        pytest.param(TYPED, "four", ["FOUR"], TYPED.replace("four", "FOUR"), id="on the next line"),
        pytest.param(TYPED, "two", [], TYPED.replace("two\n", ""), id="a deletion"),
        pytest.param("é🙂\n" + BASE[:-1], "five", ["five", "six"], f"é🙂\n{BASE}six", id="at an unended last line"),
        pytest.param(
            TYPED.replace("\n", "\r\n"),
            "one",
            ["a", "b"],
            TYPED.replace("one", "a\nb").replace("\n", "\r\n"),
            id="CRLF",
        ),
        pytest.param(
            BASE.replace("two", "TWO") + "x\n", "two", ["TWO"], BASE.replace("two", "TWO") + "x\n", id="alike"
        ),
    ],
)
def test_an_edit_made_while_the_editor_was_away_is_brought_into_its_unsaved_text(desk, how, typed, old, new, merged):
    desk.attach()
    desk.type(typed)
    desk.leave(how)
    desk.change(old, *new)

    desk.attach(typed)

    wait_for(lambda: desk.text == merged)
    assert desk.change("three", "THREE").details["target"] == "buffer"
    assert desk.text == merged.replace("three", "THREE")


@pytest.mark.parametrize("dirty", [None, True], ids=["not saying", "saying that it is dirty"])
def test_typing_that_went_on_while_the_editor_was_away_gets_every_edit_since(desk, dirty):
    desk.attach()
    desk.type(TYPED)
    desk.leave("quits, and the daemon restarts")
    desk.change("one", "ONE")
    desk.change("two", "TWO")

    desk.attach(f"{TYPED}more\n", dirty)

    wait_for(lambda: desk.text == "ONE\nTWO\nthree\nfour\nfive, typed\nmore\n")


def test_unsaved_text_is_understood_after_the_daemon_was_killed(desk):
    desk.attach()
    desk.type(TYPED)
    desk.restart(kill=True)
    desk.editor.quit()
    desk.change("one", "ONE")

    desk.attach(TYPED)

    wait_for(lambda: desk.text == TYPED.replace("one", "ONE"))


def test_an_edit_that_lands_just_before_the_first_keystroke_is_brought_in(desk):
    desk.attach()
    edit_id = desk.change("one", "ONE").details["editId"]
    desk.type(TYPED)

    wait_for(lambda: desk.text == TYPED.replace("one", "ONE"))
    desk.agent.undo(id=edit_id)
    assert desk.text == TYPED


def test_a_merge_that_comes_back_after_another_absence_is_not_made_twice(desk):
    desk.attach()
    desk.type(TYPED)
    for number in range(3):
        text = desk.text
        desk.leave()
        desk.change("one", "one", f"added {number}")
        desk.attach(text)
        wait_for(lambda text=text: desk.text != text)
    assert desk.text == TYPED.replace("one", "one\nadded 2\nadded 1\nadded 0")


@every_absence
@pytest.mark.parametrize("new", [["FIVE"], []], ids=["changed", "deleted"])
def test_a_clash_is_a_conflict_that_the_person_is_shown_and_hides_nothing(desk, how, new):
    desk.attach()
    desk.type(TYPED)
    desk.leave(how)
    desk.change("five", *new)

    desk.attach(TYPED)

    desk.assert_conflict()
    assert desk.text == TYPED
    assert desk.agent.read("a.txt").lines == desk.file.read_text().splitlines()
    desk.editor.save("a.txt")
    desk.change("one", "ONE")
    wait_for(lambda: desk.editor.problems("a.txt") == [])


@pytest.mark.parametrize("dirty", [None, True], ids=["not saying", "saying that it is dirty"])
@pytest.mark.parametrize("edits", [["one"], ["one", "two"]], ids=len)
def test_typing_on_a_base_that_no_editor_has_shown_hides_no_edit(desk, dirty, edits):
    for line in edits:
        desk.change(line, line.upper())
    desk.attach(TYPED, dirty)
    desk.assert_conflict()
    assert "ONE" in desk.agent.read("a.txt").lines


def test_typing_on_the_disks_latest_text_is_unsaved_though_no_editor_has_shown_its_base(desk):
    desk.change("one", "ONE")
    desk.attach(TYPED.replace("one", "ONE"))
    assert desk.change("two", "TWO").details["target"] == "buffer"


def test_an_editor_that_takes_no_edits_is_shown_a_conflict_in_place_of_a_merge(desk):
    desk.attach(versioned_edits=False)
    desk.change("one", "ONE")
    desk.type(TYPED)
    desk.assert_conflict()


def test_a_switch_of_branch_is_not_brought_into_unsaved_text(desk):
    desk.attach()
    desk.type(TYPED)
    desk.leave()
    desk.file.write_text(BASE.replace("one", "another branch"))
    desk.attach(TYPED)
    desk.assert_conflict()
    assert desk.text == TYPED


def test_a_text_that_the_editor_calls_clean_is_behind_though_the_disk_was_never_seen_with_it(desk):
    desk.attach("something else\n", dirty=False)
    assert desk.change("one", "ONE").details["target"] == "disk"


def test_a_text_that_the_editor_calls_dirty_takes_the_edit_though_it_is_the_disks(desk):
    desk.attach(dirty=True)
    assert desk.change("one", "ONE").details["target"] == "buffer"
    desk.editor.save("a.txt")
    desk.say_dirty(False)
    assert desk.change("two", "TWO").details["target"] == "disk"


def test_a_person_who_takes_an_edit_back_by_hand_before_a_reload_of_the_window_is_not_overruled(desk):
    desk.attach()
    desk.change("one", "ONE")
    desk.editor.reload("a.txt")
    desk.type(BASE)
    assert desk.agent.read("a.txt").details["source"] == "buffer"
    desk.leave()

    desk.attach(BASE, dirty=True)

    assert desk.change("two", "TWO").details["target"] == "buffer"
    assert desk.text == BASE.replace("two", "TWO")


def test_a_silent_editor_loses_its_hold_and_gets_the_edit_when_it_is_back(desk):
    desk.attach()
    desk.type(TYPED)
    with desk.editor.frozen():
        assert desk.change("one", "ONE").details["target"] == "disk"
        desk.change("two", "TWO")
    wait_for(lambda: desk.text == TYPED.replace("one\ntwo", "ONE\nTWO"))


@every_absence
def test_edits_of_a_discarded_buffer_no_longer_stand_and_undo_passes_over_them(desk, how):
    on_disk = desk.change("one", "ONE").details["editId"]
    desk.attach()
    desk.editor.retype("a.txt", "five", "typed")
    lost = desk.change("two", "two", "debug()").details["editId"]
    desk.change("three", "THREE")
    desk.change("debug()")
    desk.change("four")
    desk.leave(how)
    desk.file.write_text("ONE\ntwo\nthree\nFOUR\nfive\n")

    assert desk.standing() == [on_disk]
    with refused("E_UNDO_STALE", showing="discarded"):
        desk.agent.undo(id=lost)
    desk.agent.undo("a.txt")
    assert desk.file.read_text() == BASE.replace("four", "FOUR")


@every_absence
def test_an_edit_is_undone_after_typing_was_saved_while_the_editor_was_away(desk, how):
    desk.change("one", "ONE")
    desk.attach()
    desk.editor.retype("a.txt", "five", "typed")
    desk.agent.read("a.txt")
    desk.leave(how)
    desk.file.write_text(BASE.replace("one", "ONE").replace("five", "typed on"))

    desk.agent.undo("a.txt")
    assert desk.file.read_text() == BASE.replace("five", "typed on")


@every_absence
@pytest.mark.parametrize("saves_while_away", [False, True], ids=["comes back", "saves while away"])
def test_edits_of_a_buffer_stand_again_when_its_text_comes_back(desk, how, saves_while_away):
    desk.attach()
    desk.type(TYPED)
    edits = [desk.change("one", "ONE"), desk.change("ONE", "1"), desk.change("three"), desk.change("1", "one")]
    text = desk.text
    desk.leave(how)
    assert desk.standing() == []

    desk.file.write_text(text) if saves_while_away else desk.attach(text)

    assert desk.standing() == [edit.details["editId"] for edit in reversed(edits)]
    for _ in edits:
        desk.agent.undo("a.txt")
    assert desk.agent.read("a.txt").lines == TYPED.splitlines()


@pytest.mark.parametrize("is_reported_late", [False, True])
def test_an_edit_that_was_typed_over_and_saved_stands(desk, is_reported_late):
    desk.attach()
    desk.type(TYPED)
    edit_id = desk.change("one", "ONE").details["editId"]
    desk.editor.retype("a.txt", "ONE", "mine")
    if is_reported_late:
        desk.editor.hover("a.txt", 0)  # By its answer, the typing has arrived.
        desk.file.write_text(desk.text)
        desk.agent.read("a.txt")
    desk.editor.save("a.txt")
    desk.leave()
    assert desk.standing() == [edit_id]


@pytest.mark.parametrize("lands_late", [False, True], ids=["never", "late"])
def test_an_edit_that_the_editor_has_not_shown_stands_only_if_it_lands(desk, lands_late):
    desk.attach()
    desk.type(TYPED)
    desk.editor.on_edit = lambda _: True
    with refused("E_OUTCOME_UNKNOWN"):
        desk.change("one", "ONE")
    assert desk.standing() == []
    desk.editor.on_edit = desk.editor.apply

    desk.editor.retype("a.txt", "one", "ONE" if lands_late else "mine")
    desk.editor.save("a.txt")

    assert len(desk.standing()) == lands_late
