"""An abort takes back what git had brought, so it is git's. Only the other work that it wipes out is the agent's."""

import pytest

from tests.reliability.commands import run
from tests.support.git import git
from tests.workspace.history.test_commands import command, commit
from tests.workspace.history.test_stashes import insist
from tests.workspace.texts import numbered_lines

TEXT = numbered_lines(20)
OURS = TEXT.replace("line 2\n", "ours\n")
ABORTS = [(f"git {verb} up", f"git {verb} --abort") for verb in ("merge", "rebase", "cherry-pick")]


@pytest.fixture(autouse=True)
def rivals(file, root, put, claude):
    """The branch `up` conflicts with the agent's commit in a.txt. It also changes one file, and adds another."""
    put("o.txt", TEXT), commit(root), git(root, "checkout", "-b", "up")
    run(root, "sed -i 's/line 2$/theirs/; s/line 9/nine/' a.txt o.txt; mkdir new; echo n > new/n.txt")
    commit(root), git(root, "checkout", "main")
    claude.edit("a.txt", "line 2\n", "ours\n"), commit(root)


def assert_nothing_is_pending(root, claude, person):
    assert person.call("review").details["hunks"] == []
    claude.write("later.txt", "later\n")
    person.call("undo", by=claude.session, shell=True)
    assert git(root, "status", "--short") == ""


@pytest.mark.parametrize(
    "scripts",
    [
        *ABORTS,
        ("git merge up", "git reset --hard"),
        ("git rebase up", "git rebase --skip"),
        ("git cherry-pick up", "git cherry-pick --skip"),
        ("git merge -X ours --no-commit up", "git merge --abort"),
        ("git merge up", "git merge --abort; git rebase up", "git rebase --abort"),
    ],
    ids="; ".join,
)
def test_an_abort_is_gits(root, claude, person, entries, scripts):
    insist(claude, *scripts)
    assert "shell" not in [entry["kind"] for entry in entries()]
    assert_nothing_is_pending(root, claude, person)


def test_so_is_the_abort_of_the_persons_merge(root, claude, person):
    run(root, "git merge up"), command(claude, "git merge --abort")
    assert_nothing_is_pending(root, claude, person)


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize(("start", "abort"), ABORTS)
def test_an_agent_that_gives_up_its_own_resolution_leaves_nothing(root, claude, person, start, abort, ending):
    if ending == "\r\n":
        run(root, "git config core.autocrlf true; rm a.txt; git checkout a.txt")
    insist(claude, start, "sed -i '/^[<=>]/d' a.txt; echo more >> new/n.txt; git add .", abort)
    assert_nothing_is_pending(root, claude, person)


@pytest.mark.parametrize(("start", "abort"), ABORTS)
def test_what_the_command_does_next_is_the_agents(file, claude, person, start, abort):
    insist(claude, start, f"{abort} && sed -i s/ours/again/ a.txt")
    assert [hunk["removedLines"] for hunk in person.call("review").details["hunks"]] == [["ours"]]
    person.call("undo", by=claude.session, shell=True)
    assert file.read_text() == OURS


@pytest.mark.parametrize(("start", "abort"), ABORTS)
@pytest.mark.parametrize(
    ("work", "name", "text"),
    [
        ("sed -i s/line.15/mine/ a.txt", "a.txt", OURS.replace("line 15", "mine")),
        ("sed -i '/^[<=>]/d; /theirs/d; s/ours/mine/' a.txt", "a.txt", TEXT.replace("line 2\n", "mine\n")),
        ("echo mine >> new/n.txt", "new/n.txt", "n\nmine\n"),
    ],
    ids=["beside the conflict", "its resolution", "in a new file"],
)
def test_the_persons_work_that_an_abort_wipes_out_comes_back(root, claude, person, start, abort, work, name, text):
    command(claude, start), run(root, f"{work}; git add ."), command(claude, abort)
    [hunk] = person.call("review").details["hunks"]
    assert hunk["session"] == claude.session and "mine" in hunk["removedLines"]
    person.call("undo", by=claude.session, shell=True)
    assert (root / name).read_text() == text


def test_an_abort_of_the_agents_own_revert_comes_to_nothing(root, claude, person):
    insist(claude, "git revert -n HEAD", "git revert --abort")
    assert_nothing_is_pending(root, claude, person)


def test_a_finished_rebase_leaves_nothing_to_abort(file, root, claude, person):
    run(root, "git rebase up; sed -i '/^[<=>]/d' a.txt; git add .; git rebase --continue")
    file.write_text(mine := file.read_text() + "mine\n")
    command(claude, "git reset --hard")
    assert [hunk["removedLines"] for hunk in person.call("review").details["hunks"]] == [["mine"]]
    person.call("undo", by=claude.session, shell=True)
    assert file.read_text() == mine
