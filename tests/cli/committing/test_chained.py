"""`CHANGE && hashline …` in one shell command takes in the change, or says why not."""

import pytest

from tests.support.claude import Claude
from tests.support.git import git, in_index
from tests.workspace.texts import numbered_lines

START = numbered_lines(20)
SED = "sed -i s/line.5/five/ a.txt"


@pytest.fixture
def agent(daemon, root, repository):
    """An agent that has changed nothing yet."""
    return Claude(daemon, root, is_direct=True)


def begun(agent, change, then="hashline commit --by me -m x"):
    """Runs the first part of a command, and gives the function that ends the command."""
    _, end = agent.begin("Bash", command=f"{change} && {then}")
    agent.shell(change)
    return end


@pytest.mark.parametrize("change", [SED, "echo new > new.txt", "git mv b.txt c.txt", "rm b.txt"])
def test_the_change_is_committed(daemon, root, agent, commit, change):
    end = begun(agent, change)
    assert commit(agent, "-m", "x").code == 0
    end()
    assert git(root, "status", "--short") == ""
    assert daemon.connect(root).call("review").details["hunks"] == []


def test_what_follows_the_commit_is_pending(daemon, root, agent, commit):
    end = begun(agent, SED)
    commit(agent, "-m", "x"), agent.shell("sed -i s/line.9/nine/ a.txt"), end()
    git(root, "checkout", "-b", "other")
    [hunk] = daemon.connect(root).call("review").details["hunks"]
    assert (hunk["session"], hunk["removedLines"]) == (agent.session, ["line 9"])


def test_the_other_commands_see_the_change_by_a_part_of_the_name(daemon, root, agent):
    call, by = daemon.connect(root).call, agent.session[-6:]
    end = begun(agent, SED, "hashline diff")
    assert "+five" in call("diff", by=by).text
    agent.shell("echo one > one.txt")
    assert len(call("review").details["hunks"]) == 2
    agent.shell("echo two > two.txt"), call("stage", by=by)
    assert in_index(root, "two.txt") == "two\n"
    agent.shell("echo three > three.txt"), call("undo", by=by, shell=True), end()
    assert (root / "a.txt").read_text() == START and not (root / "three.txt").exists()
    assert call("review").details["hunks"] == []


def test_what_git_brought_is_still_gits(daemon, root, agent):
    agent.shell("git checkout -b up; echo up > up.txt; git add .; git commit -m up; git checkout main")
    end = begun(agent, f"git merge up && {SED}")
    files = daemon.connect(root).call("diff", by=agent.session).details["files"]
    end()
    assert [each["path"] for each in files] == [str(root / "a.txt")]


def test_a_change_in_doubt_is_named(root, alice, agent, commit):
    _, end_other = agent.begin("Bash", command="pytest")
    end = begun(alice, "echo new > new.txt")
    done = commit(alice, "-m", "x")
    end(), end_other()
    assert "another agent's command was running too" in done.text + done.stderr
    assert git(root, "status", "--short") == "?? new.txt\n"


def test_a_command_that_calls_through_a_script_is_told_what_is_left_out(root, alice, commit):
    end = begun(alice, "echo new > new.txt", "./ship")
    done = commit(alice, "-m", "x")
    end()
    assert "is still running" in done.text + done.stderr


def test_nobody_else_has_a_command_credited_that_may_have_been_denied(daemon, root, alice, agent):
    agent.begin("Bash", command="hashline commit --by me -m x")
    (root / "b.txt").write_text("the person's\n")
    daemon.connect(root, isPerson=True).call("diff", by=agent.session)
    daemon.connect(root).call("diff", by=alice.session)
    agent.hook("Stop")
    assert daemon.connect(root).call("history").details["edits"][0]["kind"] == "outside"
