"""An editor shows agents by their titles, with their subagents, and with what they have left to commit."""

import pytest

from tests.support.claude import Claude
from tests.support.git import git
from tests.workspace.texts import numbered_lines

TEXT = numbered_lines(20)


@pytest.fixture
def subagent(daemon, root, claude):
    return Claude(daemon, root, is_direct=True, session_id=claude.about["session_id"], agent_id="sub")


def test_an_agent_is_called_by_its_first_prompt(file, you, claude):
    for turn, prompt in enumerate(["Mend the rounding of the totals in every cart", "And", "the", "rest"], 1):
        claude.hook("UserPromptSubmit", prompt=prompt)
        claude.edit("a.txt", "line 2", f"line 2 {turn}")
    [review] = you.files()
    assert review["hunks"][0]["author"] == "“Mend the rounding of the totals…” in 4 turns"
    assert [share["prompt"] for share in review["shares"]][1:] == ["And", "the", "rest"]
    assert you.timeline()[0]["title"] == you.agents("knownAgents")[0]["title"] == review["shares"][0]["prompt"]


def test_an_agent_takes_in_its_subagents_unless_they_are_left_out(file, you, claude, subagent, alice):
    claude.edit("a.txt", "line 2\n", "two\n")
    subagent.edit("a.txt", "line 5\n", "five\n")
    alice.change("line 9", "nine")
    assert "five" in you.before(sessions=[claude.session], subagents=False)
    assert "two" in you.before(sessions=[subagent.session])
    assert [entry["session"] for entry in you.timeline(agent=claude.session)] == [subagent.session, claude.session]
    you.run("undo", sessions=[claude.session])
    assert file.read_text() == TEXT.replace("line 9\n", "nine\n")


def test_a_change_with_two_candidates_is_chosen_by_both_and_left_by_either(daemon, root, file, you, claude):
    other = Claude(daemon, root, is_direct=True)
    ends = [agent.begin("Bash", command="make")[1] for agent in (claude, other)]
    file.write_text(TEXT.replace("line 5\n", "five\n"))
    for end in ends:
        end()
    both = sorted([claude.session, other.session])
    assert [hunk["author"] for hunk in you.hunks()] == [" or ".join(both)]
    assert you.run("undo", sessions=[claude.session])["left"] == [
        "Not undone in a.txt: changes that another agent may have made. Assign them first."
    ]
    you.run("undo", candidates=both)
    assert file.read_text() == TEXT


def test_a_rename_has_its_old_name_and_a_binary_file_is_no_text(root, file, you, claude):
    claude.run("mv a.txt b.txt; touch empty.txt; printf '\\0\\1' > logo.bin")
    assert [(review["oldUri"], review["isText"]) for review in you.files()] == [
        (file.as_uri(), True),
        (None, True),
        (None, False),
    ]


def test_kept_work_is_left_to_commit_and_an_editor_is_told_of_the_commit(root, file, you, alice):
    alice.change("line 2", "two")
    you.run("keep")
    assert you.files() == []
    assert [(agent["session"], agent["added"]) for agent in you.agents("uncommitted")] == [(alice.name, 1)]
    git(root, "commit", "-am", "two")
    you.wire.notification("hashline/headMoved")
    assert you.agents("uncommitted") == []
