"""The guard of a shared tree."""

import os
import re

import pytest

from hashline_server.workspace.hooks import shared_tree
from tests.client.rigs import Shell
from tests.reliability.launcher import ForkedDaemon
from tests.support.claude import Claude
from tests.support.git import git
from tests.workspace.texts import numbered_lines


@pytest.fixture
def agents(daemon, root, put):
    """One that has changed mine.txt, and another that has changed src/theirs.txt and made src/new.txt."""
    put("mine.txt", "mine\n"), put("src/theirs.txt", numbered_lines(20))
    git(root, "init", "-b", "main"), git(root, "add", "."), git(root, "commit", "-m", "Start")
    git(root, "branch", "other"), git(root, "config", "alias.ci", "commit -a")
    me, other = Claude(daemon, root, is_direct=True), Claude(daemon, root, is_direct=True)
    other.hook("UserPromptSubmit", prompt="A private title")
    me.edit("mine.txt", "mine", "my own")
    other.edit("src/theirs.txt", "line 2\n", "theirs\n"), other.write("src/new.txt", "new\n")
    return me, other


def objection(agent, command):
    denial, end = agent.begin("Bash", command=command)
    if not denial:
        end()
    return denial


STOPPED = {
    "commit": [
        *("git add -A", "git add .", "git add -u", "git add src/*.txt", "git add ':(glob)**/new.txt'", "git ci -m x"),
        *("git commit -am x", "git commit -m x src", "cd src && git add new.txt", "git -C src -c a.b=c add ."),
        *('git add "$files"', "git ls-files -m | xargs git add", "bash -lc 'A=1 /usr/bin/git add --all'"),
        *("timeout -s KILL 5m git commit -am x", "git ls-files -m | xargs -n 1 git add", "git add ~/../work/src"),
        *("env -u PAGER git add .", "bash -euo pipefail -c 'git add .'"),
        *('cd "$(git rev-parse --show-toplevel)" && git add -A', 'git -C "$top" add src', "cd $d; git add ./new.txt"),
        *("cd $d/src && git add .", "cd src; cd -; git add ../src", "git add src ../nope; git add -u"),
    ],
    "stash": [
        "git stash",
        "git stash -m x && make && git stash pop",
        "git stash push -u src/new.txt",
        "git stash save x",
        *("git pull --rebase --autostash", "git rebase --autostash other", "git merge --autostash other"),
        *("eval git stash", "eval 'cd src && git stash'"),
    ],
    "wipe": [
        *("git checkout .", "git checkout HEAD -- src", "git checkout src/theirs.txt", "git checkout -f"),
        *("git restore src", "git restore -SW :/", "git reset --hard", "git clean -fd", "git rm -rf src"),
        *("git checkout -f main", "git checkout --force HEAD", "git checkout -f other", "git checkout -f src"),
    ],
    "switch": [
        *("git switch other", "git checkout other", "git switch -c new", "git checkout -b new", "git switch -"),
        *("git switch --detach", "git switch -d", "git checkout --detach"),
    ],
}
HARMLESS = [
    *("git status", "git diff", "git log -p", "git stash list", "git stash pop", "echo git stash", "git branch new"),
    *("git add mine.txt && git commit -m 'git add -A'", "git commit -m x mine.txt", "git add -n .", "git add -N ."),
    *("git add . ':!src'", "(cd src; ls); git add mine.txt", "git stash push -- mine.txt", "git add --help"),
    *("git checkout mine.txt", "git checkout main", "git restore --staged .", "git reset", "git reset --soft HEAD"),
    *("git clean -n", "git clean -fX", "git clean -f mine.txt", "git stash push src/new.txt", "git rm --cached -r src"),
    *(
        "cd / && git stash",
        'cd "/$there" && git stash',
        'cd "$(git rev-parse --show-toplevel)" && git add mine.txt && git checkout mine.txt',
        'cd "$(mktemp -d)" && git init && git add -A',
        "cd $HOME/other && git stash",
        "git add src ../nope",
        "GIT_INDEX_FILE=x git add -A",
        "git worktree add ../x",
        "git 'add",
    ),
    *("git checkout -f mine.txt", "timeout 5 echo git stash", "git add ~/../work/mine.txt"),
    *("git pull", "git rebase --no-autostash other", 'eval "$(git config a.b)"', "eval " * 2000 + "git status"),
    "cat <<EOF\ngit reset --hard\nEOF",
]


def test_a_command_that_would_harm_a_running_agent_is_stopped_once(agents):
    me, other = agents
    for harm, commands in STOPPED.items():
        for command in commands:
            denial = objection(me, command) or ""
            assert f"This would {harm}" in denial and f"{other.session} (src/" in denial, command
            assert "private" not in denial and not objection(me, command), command


def test_a_command_that_harms_nobody_else_passes(agents):
    assert [command for command in HARMLESS if objection(agents[0], command)] == []


def test_a_plain_commit_is_judged_by_what_is_staged(agents, root):
    me, _ = agents
    git(root, "add", "src")
    assert objection(me, "git commit -m x") and objection(me, "git stash --staged")
    assert not objection(me, "git checkout -- src") and not objection(me, "git commit -m x mine.txt")
    assert not objection(me, "git reset && git add mine.txt && git commit -m x")


@pytest.mark.parametrize("command", ["git commit -am x", "git stash", "git reset --hard"])
def test_the_plain_git_that_is_advised_passes_and_takes_only_the_agents_own_files(agents, root, command):
    me, _ = agents
    me.write("my new.txt", "new\n")
    advised = re.search("`(git .*)`", objection(me, command))[1]
    assert not objection(me, advised)
    me.shell(advised)
    assert git(root, "status", "--short") == " M src/theirs.txt\n?? src/new.txt\n"


def test_an_agent_that_shares_a_file_is_advised_to_commit_through_hashline(agents):
    me, _ = agents
    me.edit("src/theirs.txt", "line 12\n", "mine\n")
    assert f"`hashline commit --by {me.session} -m MESSAGE`" in objection(me, "git add src/theirs.txt")


def test_an_agent_that_has_ended_or_whose_work_is_committed_stops_nobody(agents, root):
    me, other = agents
    other.hook("SessionEnd")
    assert not objection(me, "git add -A") and not objection(me, "git switch other")
    other.hook("UserPromptSubmit", prompt="Go on")
    git(root, "add", "src"), git(root, "commit", "-m", "Theirs")
    assert not objection(me, "git add -A") and objection(me, "git switch other")


def test_an_agent_is_not_stopped_for_its_own_subagents_or_its_own_shell(daemon, root, agents):
    me, other = agents
    other.hook("SessionEnd")
    child = Claude(daemon, root, is_direct=True, session_id=me.about["session_id"], agent_id="child")
    child.write("child.txt", "child\n")
    daemon.connect(root, session="sh-1-0").call("write", path="shell.txt", content="shell\n")
    assert not objection(me, "git add -A") and not objection(child, "git stash -u")


def test_in_a_shared_file_only_the_other_agents_own_lines_count(daemon, root, agents):
    me, other = agents
    me.edit("src/theirs.txt", "line 12\n", "mine\n")
    daemon.connect(root).call("stage", by=me.session)
    assert not objection(me, "git commit -m x") and objection(me, "git restore src")
    git(root, "reset"), daemon.connect(root).call("stage", by=other.session)
    assert objection(me, "git commit -m y") and not objection(me, "git restore .")


@pytest.mark.parametrize(
    "script",
    [
        "true",
        "git add caf*",
        "git add caf* && git commit -m odd && echo more >> caf*",
        "git add caf* && git commit -m odd && git rm --cached caf*",
        "git add caf* && git commit -m odd && rm caf*",
    ],
)
def test_a_name_that_is_not_utf8_stops_neither_the_guard_nor_a_commit(daemon, root, agents, script):
    (me, other), hashline = agents, Shell(daemon, root)
    git(root, "config", "user.name", "test"), git(root, "config", "user.email", "test@example.com")
    try:
        (root / os.fsdecode(b"caf\xe9.txt")).write_text("odd\n")
    except OSError:
        pytest.skip("this file system takes only UTF-8")
    me.run(script)

    assert other.session in objection(me, "git checkout .")
    assert other.session in hashline("agents").text and "theirs" in hashline("review").text
    assert hashline("stage", "--by", me.session).code == 0
    assert hashline("commit", "--by", me.session, "-m", "Mine").code == 0
    assert git(root, "show", "HEAD:mine.txt") == "my own\n"


@pytest.mark.parametrize("program", ["mv", "git mv"])
def test_a_file_that_gets_a_name_that_is_not_utf8_counts_as_removed(daemon, root, agents, program):
    (me, _), hashline = agents, Shell(daemon, root)
    me.shell(f"{program} mine.txt \"$(printf 'caf\\351.txt')\" || true")
    if (root / "mine.txt").exists():
        pytest.skip("this file system takes only UTF-8")
    assert hashline("agents").code == 0
    person = daemon.connect(root)
    person.undo(id=person.call("history").details["edits"][0]["id"])
    assert (root / "mine.txt").read_text() == "my own\n"


def break_the_guard():
    shared_tree.pending_work = None


def test_a_bug_in_the_guard_is_logged_and_the_command_is_still_recorded(tmp_path, root, put):
    file = put("a.txt", "one\n")
    git(root, "init"), git(root, "add", "."), git(root, "commit", "-m", "Start")
    daemon = ForkedDaemon(tmp_path / "home", break_the_guard).start()
    try:
        me, other = Claude(daemon, root, is_direct=True), Claude(daemon, root, is_direct=True)
        other.edit("a.txt", "one", "theirs")
        me.run("git checkout .")
        person = daemon.connect(root)
        entry = person.call("history").details["edits"][0]
        person.undo(id=entry["id"])
        assert (entry["kind"], file.read_text()) == ("shell", "theirs\n")
        assert "TypeError, at:" in daemon.log
    finally:
        daemon.stop()
