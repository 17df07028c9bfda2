"""A person at an editor takes back a Keep, undoes what they had kept, and brings back work that has been lost."""

from tests.support.claude import Claude
from tests.support.daemons import wait_for
from tests.support.editors import Editor
from tests.support.git import git
from tests.workspace.texts import numbered_lines

TEXT = numbered_lines(20)


def insist(agent, command):
    """The guard of a shared tree may stop a command once."""
    denial, end = agent.begin("Bash", command=command)
    if denial:
        _, end = agent.begin("Bash", command=command)
    agent.shell(command)
    end()


def test_a_keep_is_taken_back_without_the_earlier_ones(file, you, alice):
    alice.change("line 2", "two")
    you.run("keep")
    entry = alice.change("line 9", "nine")
    [hunk] = you.hunks()
    kept = you.run("keep", sessions=[alice.name])["kept"]
    assert (you.hunks(), you.timeline()[0]["isKept"]) == ([], True)
    you.run("unkeep", hunks=kept)
    assert (you.hunks(), you.timeline()[0]["isKept"]) == ([hunk], False)
    you.run("keep")
    you.run("unkeep", entries=[entry])
    assert you.hunks() == [hunk]


def test_undoing_an_agent_names_what_was_kept_and_how_to_undo_that_too(file, you, alice, bob):
    alice.change("line 2", "two")
    bob.change("line 5", "five")
    you.run("keep")
    alice.change("line 9", "nine")
    undo = you.run("undo", sessions=[alice.name])
    assert undo["left"] == ["1 change that you had kept stays in a.txt."]
    assert you.run("undo", hunks=undo["keptToo"])["left"] == []
    assert file.read_text() == TEXT.replace("line 5\n", "five\n")


def test_undoing_kept_work_in_one_file_leaves_other_files_and_the_persons_own(file, put, you, alice):
    other = put("b.txt", TEXT)
    alice.call("search", pattern="line 5")
    alice.edit({"glob": "*.txt", "old": "line 5\n", "new": "five\n", "all": True})
    file.write_text(file.read_text() + "mine\n")
    you.run("keep")
    you.run("undo", paths=[str(file)], kept=True)
    assert (file.read_text(), "five\n" in other.read_text()) == (TEXT + "mine\n", True)


def test_what_an_agents_checkout_wiped_out_is_named_and_brought_back(file, you, alice, claude):
    alice.change("line 2", "two")
    you.run("keep")
    alice.change("line 9", "nine")
    file.write_text(wanted := file.read_text() + "mine\n")
    claude.edit("a.txt", "line 14\n", "its own\n")
    insist(claude, "git checkout .")
    [loss] = you.losses()
    losers = f"{alice.name} and another program"
    assert loss["message"] == f"{claude.session} ran git checkout, and wiped out uncommitted work by {losers} in a.txt."
    assert you.run("bringBack", hunks=loss["hunks"])["done"] == "Brought back the changes in a.txt."
    assert (file.read_text(), you.losses()) == (wanted, [])
    assert [hunk["removedLines"] for hunk in you.hunks()] == [["line 9"]]


def test_a_new_file_that_another_agent_removed_is_brought_back(root, file, you, alice, claude):
    alice.write("new.txt", "made\n")
    insist(claude, "git clean -f")
    [loss] = you.losses()
    you.run("bringBack", hunks=loss["hunks"])
    assert (root / "new.txt").read_text() == "made\n"


def test_no_loss_is_told_of_own_undone_or_committed_work(daemon, root, file, you, alice, claude):
    alice.change("line 2", "two")
    git(root, "commit", "-am", "two")
    claude.edit("a.txt", "two\n", "line 2\n")
    alice.change("line 9", "nine")
    you.run("undo", sessions=[alice.name])
    subagent = Claude(daemon, root, is_direct=True, session_id=claude.about["session_id"], agent_id="sub")
    insist(subagent, "git checkout .")
    assert you.losses() == []


def test_an_edit_that_was_dropped_with_unsaved_text_is_brought_back_without_the_typing(daemon, root, file, you, alice):
    with Editor(daemon, root) as editor:
        editor.open("a.txt")
        editor.type("a.txt", 0, "typed\n")
        alice.change("line 9", "nine")
        assert you.losses() == []
        editor.close("a.txt")
    [loss] = you.losses()
    assert loss["message"] == f"The unsaved text of a.txt that you dropped had changes by {alice.name}."
    assert you.run("bringBack", hunks=loss["hunks"])["left"] == []
    assert (file.read_text(), you.losses()) == (TEXT.replace("line 9\n", "nine\n"), [])
    assert [hunk["session"] for hunk in you.hunks()] == [alice.name]
    you.run("undo")
    assert file.read_text() == TEXT


def test_a_save_is_the_persons_even_if_the_disk_is_seen_before_the_editor_tells_of_it(daemon, root, file, you, alice):
    alice.change("line 9", "nine")
    with Editor(daemon, root) as editor:
        editor.open("a.txt")
        editor.type("a.txt", 0, "typed\n")
        wait_for(lambda: "typed" in alice.read("a.txt").text)
        file.write_text(editor.texts["a.txt"])
        assert [entry["author"] for entry in you.timeline()] == ["you", alice.name]


def test_a_dropped_edit_of_a_typed_line_is_named_and_keeps_no_other_from_coming_back(
    daemon, root, file, you, alice, bob
):
    with Editor(daemon, root) as editor:
        editor.open("a.txt")
        editor.type("a.txt", 0, "draft\n")
        alice.change("draft", "draft mended")
        alice.change("line 5", "five")
        bob.change("line 9", "nine")
        bob.change("nine", "NINE")
        editor.close("a.txt")
    [loss] = you.losses()
    verdict = you.run("bringBack", hunks=loss["hunks"])
    assert file.read_text() == TEXT.replace("line 5\n", "five\n").replace("line 9\n", "NINE\n")
    assert (verdict["done"], verdict["left"]) == (
        "Brought back the changes in a.txt.",
        [f"Not redone in a.txt: a change by {alice.name} builds on unsaved lines that were dropped."],
    )
    assert [hunk["session"] for hunk in you.hunks()] == [alice.name, bob.name]


def test_wiped_out_work_comes_back_but_for_the_lines_that_were_changed_since(file, you, alice, bob, claude):
    alice.change("line 2", "two")
    alice.change("line 9", "nine")
    insist(claude, "git checkout .")
    bob.change("line 2", "second")
    [loss] = you.losses()
    left = you.run("bringBack", hunks=loss["hunks"])["left"]
    assert left == [f"Not redone in a.txt: {bob.name} changed the same lines afterwards."]
    assert file.read_text() == TEXT.replace("line 2\n", "second\n").replace("line 9\n", "nine\n")
