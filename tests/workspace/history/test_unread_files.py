"""A person's lines in files that no agent has read stay the person's, whatever an agent's command does around them."""

import pytest

from hashline_server.workspace.watching.command_changes import MAX_DOCUMENT_BYTES, MAX_NEW_DOCUMENTS
from tests.reliability.commands import run
from tests.support.git import git
from tests.support.wire import refused
from tests.workspace.history.test_commands import TEXT, command, commit


def staged(root, person, claude):
    person.call("stage", by=claude.session)
    return git(root, "diff", "--cached", "--name-status").split()


@pytest.mark.parametrize(
    ("stashing", "script"),
    [
        ("git stash -u", "git stash pop"),
        ("git stash -u; echo newer > a.txt; git stash", "git stash apply 1"),
        ("git stash -u", "git stash; git stash pop"),
        ("git stash; git stash -u", "git stash pop && git stash pop"),
        ("git stash -u", "git stash branch wip"),
        ("git stash -u", "echo own > own.txt; git stash -u && git stash apply stash@{1}"),
        ("git stash -u; echo newer > a.txt; git stash", "git stash drop && git stash pop"),
        ("git stash", "git restore --source=stash@{0} a.txt"),
    ],
)
def test_your_stash_stays_yours_when_an_agent_pops_it(file, root, claude, person, stashing, script):
    run(root, f"sed -i 's/line 3$/mine/' a.txt; echo notes > notes.md; {stashing}")
    command(claude, f"{script} && echo agent > new.txt && echo agent >> a.txt")
    mine = TEXT.replace("line 3\n", "mine\n")

    assert staged(root, person, claude) == ["M", "a.txt", "A", "new.txt"]
    assert git(root, "show", ":a.txt") == TEXT + "agent\n"
    person.call("undo", by=claude.session, shell=True)
    assert (file.read_text(), (root / "notes.md").read_text()) == (mine, "notes\n")


def test_your_stash_stays_yours_when_an_agent_tries_it_before_it_pops_it(file, root, claude, person):
    run(root, "sed -i 's/line 3$/mine/' a.txt; git stash")
    for script in ("git stash apply", "git checkout .", "git stash pop"):
        command(claude, script)
    assert "mine" in file.read_text() and staged(root, person, claude) == []


def test_what_a_command_writes_and_stashes_is_its_agents_once_that_pops_it(file, root, claude, person):
    command(claude, "sed -i 's/line 3$/agent/' a.txt && git stash"), command(claude, "git stash pop")
    assert staged(root, person, claude) == ["M", "a.txt"]


def test_a_stash_that_stays_gets_nothing_of_a_command_that_pops_its_own(file, root, claude, person):
    run(root, "sed -i 's/line 3$/mine/' a.txt; git stash")
    command(claude, "sed -i 's/line 3$/mine/' a.txt; git stash -m own; git stash pop")
    assert staged(root, person, claude) == ["M", "a.txt"]


@pytest.mark.parametrize("is_looked_at_between", [False, True])
@pytest.mark.parametrize(
    ("script", "return_of_it"),
    [
        ("rm a.txt", "git restore a.txt; echo mine >> a.txt"),
        ("git stash -u", "git stash pop; echo more >> notes.md"),
        ("git clean -f", "echo notes > notes.md; echo more >> notes.md"),
    ],
)
def test_a_file_that_you_bring_back_and_change_is_not_its_removers(
    file, root, claude, person, script, return_of_it, is_looked_at_between
):
    run(root, "echo notes > notes.md")
    command(claude, f"{script}; echo agent > new.txt")
    if is_looked_at_between:
        person.call("review")
    run(root, return_of_it)
    assert staged(root, person, claude) == ["A", "new.txt"]


@pytest.mark.parametrize("is_read", [False, True])
def test_a_new_file_of_yours_is_not_staged_with_the_removal_of_its_namesake(file, root, claude, person, is_read):
    if is_read:
        person.read("a.txt")
    command(claude, "rm a.txt")
    file.write_text("mine\n")
    assert staged(root, person, claude) == ["D", "a.txt"]


def test_your_line_in_a_large_file_that_a_command_changed_is_not_staged(file, root, claude, person):
    file.write_text(text := TEXT + ("long " * 200 + "\n") * (MAX_DOCUMENT_BYTES // 1000))
    commit(root)
    command(claude, "sed -i 's/line 3$/agent/' a.txt")
    run(root, "echo mine >> a.txt")
    staged(root, person, claude)
    assert git(root, "show", ":a.txt") == text.replace("line 3\n", "agent\n")


def test_your_line_in_the_last_of_many_files_that_a_command_changed_is_not_staged(file, root, put, claude, person):
    *_, last = (put(f"many/{number:03}.txt", TEXT) for number in range(MAX_NEW_DOCUMENTS + 2))
    commit(root)
    command(claude, "sed -i 's/line 3$/agent/' many/*")
    last.write_text(last.read_text() + "mine\n")
    staged(root, person, claude)
    assert git(root, "show", f":many/{last.name}") == TEXT.replace("line 3\n", "agent\n")
    person.call("undo", by=claude.session, shell=True)
    assert last.read_text() == TEXT + "mine\n"


@pytest.mark.parametrize("script", ["mv a.txt b.txt", "mv a.txt b.txt; echo agent >> b.txt"])
@pytest.mark.parametrize(("then", "in_git"), [("git add b.txt", ["b.txt"]), ("git restore a.txt", ["a.txt", "b.txt"])])
def test_a_renamed_files_old_name_leaves_git_unless_you_restore_it(file, root, claude, person, script, then, in_git):
    command(claude, script), run(root, then)
    staged(root, person, claude)
    assert git(root, "ls-files", "*.txt").split() == in_git


@pytest.mark.parametrize("whose", ["yours", "bob's"])
@pytest.mark.parametrize(
    "resolving",
    ["sed -i '/^<<</,/^===/d; /^>>>/d' a.txt", "sed -i '/^<<</,/^===/d' a.txt", "git checkout --theirs a.txt"],
)
def test_an_agent_that_keeps_anothers_side_of_a_conflict_stages_no_hole(
    file, root, claude, bob, person, whose, resolving
):
    run(root, "git checkout -b up; sed -i 's/^line 3$/up/' a.txt; git commit -am up; git checkout main")
    bob.change("line 3", "kept") if whose == "bob's" else file.write_text(TEXT.replace("line 3\n", "kept\n"))
    for script in ("git stash", "git merge up", "git stash pop"):
        run(root, script), person.call("history")
    claude.begin("Bash", command=resolving)[1]()  # The guard of a shared tree stops a first attempt.
    command(claude, resolving), run(root, "sed -i '/^>>>/d' a.txt; git reset")

    with refused("E_UNDO_STALE"):
        person.call("stage", by=claude.session)
    if whose == "bob's":
        person.call("stage", by=[claude.session, bob.name])
        assert git(root, "show", ":a.txt") == file.read_text()


def test_a_stage_says_that_it_has_your_version_of_an_agents_image(file, root, claude, person):
    command(claude, r"printf 'agent\0' > logo.png"), run(root, r"printf 'yours\0' > logo.png")
    assert "Changes of yours in logo.png went in too" in person.call("stage", by=claude.session).text


def test_a_stage_says_that_it_has_your_removal_beside_a_line_that_you_moved(file, alice, person):
    alice.change("line 2", "alice", "line 2")
    file.write_text(TEXT.replace("line 2\n", "").replace("line 9\n", "line 9\nalice\n"))
    assert "Changes of yours in a.txt went in too" in person.call("stage", by=alice.name).text
