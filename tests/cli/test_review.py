"""The review in a terminal."""

import subprocess

import pytest

from tests.support.claude import Claude
from tests.support.daemons import HASHLINE
from tests.support.git import git
from tests.workspace.texts import numbered_lines

START = numbered_lines(20)


@pytest.fixture
def agents(daemon, root, put):
    """The first has changed lines 2 and 10 of a.txt. The second has removed line 18, and made b.txt."""
    put("a.txt", START)
    git(root, "init", "-b", "main"), git(root, "add", "."), git(root, "commit", "-m", "Start")
    first, second = Claude(daemon, root, is_direct=True), Claude(daemon, root, is_direct=True)
    first.hook("UserPromptSubmit", prompt="Spell the numbers")
    first.edit("a.txt", "line 2\n", "two\n2\n"), first.edit("a.txt", "line 10\n", "ten\n")
    second.edit("a.txt", "line 18\n", ""), second.write("b.txt", "new\n")
    return first, second


def changed_rows(text):
    return [row for row in text.splitlines() if row.startswith(("+", "-"))]


def test_each_hunks_code_stands_under_its_agents_title(hashline, agents):
    first, second = agents
    text = hashline("review").text
    assert text.startswith(f"Spell the numbers  ({first.session})\n\na.txt:2  edited in turn 1  +2 -1  ")
    assert "\n line 1\n-line 2\n+two\n+2\n line 3\n line 4\n line 5\n\n" in text
    assert "\n line 17\n-line 18\n line 19\n line 20\n" in text
    assert changed_rows(text.partition(f"\n{second.session}\n")[2]) == ["-line 18", "+new"]


@pytest.mark.parametrize("words", ["agents", "agents --json", "review", "review --json", "review -p"])
def test_no_prompt_is_printed_into_an_agents_shell(hashline, agents, words):
    text = hashline(*words.split(), stdin="q\n", env={"CLAUDECODE": "1"}).text
    assert agents[0].session in text and "Spell" not in text


def test_the_walk_keeps_undoes_and_skips_and_shows_each_hunk_as_it_is_by_then(hashline, root, agents):
    text = hashline("review", "-p", stdin="what\nu\ny\nn\nq\n").text
    assert "y - keep this change" in text and "a.txt:10  edited" in text and "(4/4)" in text
    assert text.endswith("1 kept, 1 undone, 2 left to review.\n")
    assert (root / "a.txt").read_text() == START.replace("line 10\n", "ten\n").replace("line 18\n", "")
    assert changed_rows(hashline("review").text) == ["-line 18", "+new"]


def test_one_key_keeps_or_skips_an_agents_changes_in_a_file(hashline, agents):
    assert hashline("review", "-p", stdin="d\na\n").text.endswith("1 kept, 0 undone, 3 left to review.\n")
    assert changed_rows(hashline("review", "a.txt").text) == ["-line 2", "+two", "+2", "-line 10", "+ten"]


def test_keep_takes_an_agent_a_path_or_all(hashline, agents):
    assert hashline("keep").code == 2
    assert hashline("keep", "a.txt", "--by", agents[1].session).text == "Kept 1 change.\n"
    assert hashline("keep", "b.txt").text == "Kept 1 change.\n"
    assert hashline("keep", "--all").text == "Kept 2 changes.\n"
    assert hashline("review", "-p").text == "Nothing is left to review.\n"


def test_going_back_takes_back_a_keep_an_undo_or_a_skip(hashline, root, agents):
    before, shown = (root / "a.txt").read_text(), hashline("review").text
    assert hashline("review", "-p", stdin="y\nu\nn\nk\nk\nk\nk\n").text.endswith(
        "0 kept, 0 undone, 4 left to review.\n"
    )
    assert (root / "a.txt").read_text() == before and changed_rows(hashline("review").text) == changed_rows(shown)


def test_a_rename_shows_its_old_name_and_a_change_in_doubt_its_candidates(hashline, agents):
    first, second = agents
    hashline("keep", "--all")
    first.run("mv a.txt c.txt")
    _, end = second.begin("Bash", command="make")
    first.run("echo more >>b.txt"), end()
    text = hashline("review").text
    assert "c.txt  renamed" in text and "\\ renamed from a.txt\n" in text
    assert " or ".join(sorted([first.session, second.session])) in text and changed_rows(text) == ["+more"]


def test_committed_work_leaves_the_review_and_is_back_if_the_commit_is_taken_back(hashline, root, agents):
    shown = changed_rows(hashline("review").text)
    git(root, "add", "."), git(root, "commit", "-m", "All")
    assert hashline("review").text == hashline("review").text == "Nothing is left to review.\n"
    agents[0].edit("b.txt", "new", "newer")
    assert changed_rows(hashline("review").text) == ["-new", "+newer"]
    agents[0].edit("b.txt", "newer", "new"), git(root, "reset", "HEAD~")
    assert changed_rows(hashline("review", "a.txt").text) == shown[:-1]


def test_a_hunk_that_is_committed_while_the_walk_shows_it_is_not_undone(daemon, hashline, root, agents):
    before, hunk = (root / "a.txt").read_text(), daemon.connect(root).call("review").details["hunks"][0]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([*HASHLINE, "review", "-p"], cwd=root, env=daemon.env, **pipes) as walk:
        next(line for line in walk.stdout if line == "+two\n")
        git(root, "commit", "-am", "Meanwhile")
        text = walk.communicate("u\nq\n", timeout=30)[0]
    assert "has been committed" in text and text.endswith("0 kept, 0 undone, 1 left to review.\n")
    assert "add --committed" in hashline("undo", "--hunks", hunk["id"]).text
    assert (root / "a.txt").read_text() == before
    assert hashline("undo", "--hunks", hunk["id"], "--committed").code == 0
    assert (root / "a.txt").read_text() == before.replace("two\n2\n", "line 2\n")


def test_the_walk_says_what_is_in_the_way_of_an_undo(hashline, agents):
    first, second = agents
    second.edit("a.txt", "two\n", "deux\n")
    text = hashline("review", "-p", "--by", first.session, stdin="u\nq\n").text
    assert second.session in text.partition("In the way: ")[2]
