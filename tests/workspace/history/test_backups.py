"""Text that an agent wipes out and then puts back has the authors that it had, whatever the route."""

import pytest

from tests.support.claude import Claude
from tests.support.git import git, in_index
from tests.workspace.history.test_stashes import COMMIT, MINE, TEXT, insist

WIPE, RESTORE = "cp a.txt ../bak; git checkout a.txt", "cp ../bak a.txt"
ALL = MINE.replace("line 9\n", "alice's\n").replace("line 3\n", "own\n")


@pytest.fixture(params=["known", "older than the history"])
def shared(request, file, claude, alice, person):
    """a.txt, with an uncommitted line each of the person's, alice's and claude's."""
    if request.param == "known":
        person.read("a.txt")
    file.write_text(MINE)
    alice.change("line 9", "alice's")
    claude.read("a.txt"), claude.edit("a.txt", "line 3\n", "own\n")
    return file


@pytest.fixture
def staged(root, person):
    """Gives the lines that a stage of one session adds to HEAD's."""

    def staged(session):
        git(root, "reset")
        person.call("stage", by=session)
        lines = in_index(root, "a.txt").splitlines()
        assert len(lines) == 20
        return [line for line in lines if line not in TEXT.splitlines()]

    return staged


@pytest.mark.parametrize(
    "scripts",
    [
        [WIPE, RESTORE],
        [WIPE, COMMIT, RESTORE],
        [WIPE, RESTORE, WIPE, RESTORE],
        [WIPE, "sed -i s/line.9/trial/ a.txt", RESTORE],
        ["cp a.txt a.bak", "git checkout a.txt", "mv a.bak a.txt"],
        ["mv a.txt a.bak; git show HEAD:a.txt > a.txt", "mv a.bak a.txt"],
        ["mv a.txt ../bak", "git checkout a.txt", RESTORE],
        ["git show HEAD:a.txt > ../old", "cp a.txt ../bak; cp ../old a.txt", RESTORE],
        ["git diff > ../patch; git checkout .", COMMIT, "git apply ../patch"],
    ],
    ids=["copy", "commit", "twice", "trial", "in the tree", "moved", "removed", "without git", "patch"],
)
def test_a_backup_comes_back_with_its_authors(shared, claude, alice, person, staged, scripts):
    insist(claude, *scripts)
    assert shared.read_text() == ALL
    assert (staged(claude.session), staged(alice.name)) == (["own"], ["alice's"])
    person.call("undo", by=claude.session, shell=True, path="a.txt")
    assert shared.read_text() == ALL.replace("own", "line 3")


def test_lines_that_come_back_with_another_final_newline_are_undone_to_the_byte(file, claude, person):
    file.write_text("one\ntwo\n"), claude.read("a.txt")
    insist(claude, "printf 'one\\nthree\\n' > a.txt", "printf 'one\\ntwo' > a.txt")
    person.undo(id=person.call("history").details["edits"][0]["id"])
    assert file.read_text() == "one\nthree\n"


def test_so_it_does_by_the_hosts_write(shared, claude, alice, staged):
    insist(claude, WIPE)
    claude.read("a.txt"), claude.write("a.txt", ALL)
    assert (staged(claude.session), staged(alice.name)) == (["own"], ["alice's"])


def test_so_it_does_by_our_own_write(shared, daemon, root, claude, alice, staged):
    insist(claude, WIPE)
    agent = daemon.connect(root, session=claude.session)
    agent.read("a.txt"), agent.call("write", path="a.txt", content=ALL)
    assert (staged(claude.session), staged(alice.name)) == (["own"], ["alice's"])


def test_so_it_does_beside_an_edit_that_stays(shared, claude, alice, staged):
    insist(claude, WIPE)
    claude.read("a.txt"), claude.edit("a.txt", "line 20", "later")
    insist(claude, "sed s/line.20/later/ ../bak > a.txt")
    assert (staged(claude.session), staged(alice.name)) == (["own", "later"], ["alice's"])


def test_so_it_does_by_another_agents_command(shared, daemon, root, claude, alice, staged):
    other = Claude(daemon, root, is_direct=True)
    insist(claude, WIPE), insist(other, RESTORE)
    assert (staged(claude.session), staged(alice.name), staged(other.session)) == (["own"], ["alice's"], [])


def test_a_wiped_line_that_another_agent_writes_is_that_agents(shared, claude, alice, bob, staged):
    insist(claude, WIPE)
    bob.change("line 9", "alice's")
    assert (staged(bob.name), staged(alice.name)) == (["alice's"], [])


def test_a_second_wipe_is_the_agents(shared, claude, person):
    insist(claude, WIPE, RESTORE, WIPE)
    person.call("undo", by=claude.session, shell=True)
    assert shared.read_text() == ALL.replace("own", "line 3")


def test_taking_back_a_checkout_that_was_committed_is_the_agents(file, root, claude, staged):
    file.write_text(MINE), git(root, "commit", "-am", "mine")
    insist(claude, "cp a.txt ../bak; git checkout HEAD~ a.txt", "git commit -am back", RESTORE)
    assert staged(claude.session) == ["mine"]


@pytest.mark.parametrize("is_known", [True, False])
@pytest.mark.parametrize("wipe", [WIPE, "cp a.txt ../bak; cp ../old a.txt"])
def test_lines_side_by_side_keep_their_authors(file, root, claude, alice, person, staged, wipe, is_known):
    (root.parent / "old").write_text(TEXT)
    if is_known:
        person.read("a.txt")
    file.write_text(MINE)
    alice.change("line 14", "alice's")
    claude.read("a.txt"), claude.edit("a.txt", "line 16", "own")
    insist(claude, wipe, RESTORE)
    assert (staged(claude.session), staged(alice.name)) == (["own"], ["alice's"])
    assert "ommitted" not in person.call("diff", by=claude.session).text


def test_added_lines_side_by_side_keep_their_authors(file, root, claude, person):
    file.write_text(TEXT + "mine\n")
    claude.read("a.txt"), claude.edit("a.txt", "mine\n", "mine\nown\n")
    insist(claude, WIPE, COMMIT, RESTORE)
    person.call("stage", by=claude.session)
    assert in_index(root, "a.txt") == TEXT + "own\n"


@pytest.mark.parametrize("line", [3, 16])
@pytest.mark.parametrize("is_known", [True, False])
def test_a_backup_stays_its_authors_after_a_commit_of_the_file(file, root, claude, alice, person, is_known, line):
    if is_known:
        person.read("a.txt")
    file.write_text(MINE)
    alice.change("line 14", "alice's")
    claude.read("a.txt"), claude.edit("a.txt", f"line {line}\n", "own\n")
    insist(claude, WIPE, RESTORE)
    wanted = TEXT.replace(f"line {line}\n", "own\n")
    for session in (claude.session, claude.session, alice.name, claude.session):
        wanted = wanted.replace("line 14", "alice's") if session == alice.name else wanted
        person.call("stage", by=session)
        assert in_index(root, "a.txt") == wanted
        git(root, "commit", "--allow-empty", "-m", "more")
