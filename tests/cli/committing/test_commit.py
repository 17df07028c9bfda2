import os
import shutil
import signal
import subprocess

import pytest

from tests.support.claude import Claude
from tests.support.daemons import wait_for
from tests.support.git import git, in_index
from tests.workspace.texts import numbered_lines

START = numbered_lines(20)
ALICES = START.replace("line 2\n", "alice\n")
BOTH = ALICES.replace("line 12\n", "bob\n")


@pytest.fixture
def hook(put):
    return lambda script, name="pre-commit", folder=".git/hooks": put(
        f"{folder}/{name}", f"#!/bin/sh\n{script}\n"
    ).chmod(0o755)


def state_of(root):
    return git(root, "log", "--all", "--format=%H %D"), git(root, "ls-files", "--stage"), (root / "a.txt").read_text()


def test_each_agent_gets_a_commit_of_its_own_under_the_persons_name(root, alice, bob, commit):
    done = commit(alice, "-m", "First", "-m", "Why", "--", "--signoff")
    assert done.code == 0 and done.text.startswith("[main ") and "1 file changed" in done.text
    assert git(root, "show", "HEAD:a.txt") == ALICES and (root / "a.txt").read_text() == BOTH
    assert git(root, "log", "-1", "--format=%an%n%B") == "Ann\nFirst\n\nWhy\n\nSigned-off-by: Ann <ann@example.com>\n\n"
    assert git(root, "status", "--short") == " M a.txt\n?? bob.txt\n"
    assert commit(bob).code == 0 and not git(root, "status", "--short")
    assert git(root, "reflog", "-1", "--format=%gs") == "commit: Work\n" and not git(root, "fsck", "--no-dangling")
    assert "Nothing of that work is left to commit" in commit(bob).text


@pytest.mark.parametrize("has_hook", [False, True])
def test_what_the_person_had_staged_stays_staged_and_out_of_the_commit(
    root, put, request, hook, commit, repository, has_hook
):
    put("a.txt", START.replace("line 19", "mine")), put("new.txt", "mine\n"), put("later.txt", "mine\n")
    git(root, "add", "a.txt", "new.txt"), git(root, "add", "-N", "later.txt"), git(root, "rm", "-q", "b.txt")
    git(root, "update-index", "--split-index")
    if has_hook:
        hook("sed -i.old s/alice/Alice/ a.txt; rm a.txt.old; git add a.txt")
    assert commit(request.getfixturevalue("alice")).code == 0
    committed = ALICES.replace("alice", "Alice") if has_hook else ALICES
    assert git(root, "show", "--name-only", "--format=") == "a.txt\n" and git(root, "show", "HEAD:a.txt") == committed
    assert in_index(root, "a.txt") == committed.replace("line 19", "mine") == (root / "a.txt").read_text()
    assert git(root, "status", "--short") == "M  a.txt\nD  b.txt\n A later.txt\nA  new.txt\n"


def test_a_hook_sees_one_agents_work_on_the_same_branch_and_cannot_touch_the_shared_tree(
    root, tmp_path, alice, bob, hook, commit
):
    seen = tmp_path / "seen"
    hook(f"(cat a.txt; ls; git branch --show-current) >{seen}; git stash -qu; git stash pop -q --index; git clean -fdx")
    hook(f"echo checked out >>{seen}", "post-checkout")
    assert commit(alice).code == 0
    assert seen.read_text() == f"{ALICES}a.txt\nb.txt\nmain\n"
    assert ((root / "a.txt").read_text(), (root / "bob.txt").read_text()) == (BOTH, "bob\n")


def test_post_commit_runs_once_after_the_move_with_the_real_refs_and_the_scratch_files(
    root, tmp_path, alice, bob, hook, commit
):
    hook(
        f"git -C {root} log -1 --format=%s >>{tmp_path}/seen; git tag done; git checkout -- .; rm -f bob.txt",
        "post-commit",
    )
    assert commit(alice).code == 0
    assert (tmp_path / "seen").read_text() == git(root, "log", "-1", "--format=%s", "done") == "Work\n"
    assert ((root / "a.txt").read_text(), (root / "bob.txt").read_text()) == (BOTH, "bob\n")


def test_hooks_in_an_ignored_folder_run_and_find_what_else_is_ignored(root, put, alice, hook, commit):
    put("node_modules/say", "Said"), put(".hooks/.gitignore", "*\n"), put(".hooks/neighbour", "cat node_modules/say")
    (
        hook("git add -A"),
        hook("git add -A", folder=".hooks"),
        hook('. "$(dirname "$0")/neighbour" >"$1"', "commit-msg", ".hooks"),
    )
    git(root, "config", "core.hooksPath", ".hooks")
    assert commit(alice).code == 0
    assert git(root, "show", "--name-only", "--format=%s") == "Said\n\na.txt\n"
    assert (root / "node_modules/say").read_text() == "Said"


def test_a_link_to_what_is_ignored_is_never_committed(root, put, alice, hook, commit):
    put("node_modules/x", "x"), hook("git add --force node_modules")
    before, done = state_of(root), commit(alice)
    assert done.code == 1 and "node_modules" in done.text and state_of(root) == before


def test_what_a_failing_hook_rewrote_comes_back_as_an_entry_and_the_next_try_passes(
    root, alice, bob, hook, commit, hashline
):
    hook("grep -q Alice a.txt && exit; sed -i.old s/alice/Alice/ a.txt; rm a.txt.old; echo made >made.txt; exit 1")
    head, done = git(root, "rev-parse", "HEAD"), commit(alice)
    assert done.code == 1 and "A hook rewrote a.txt, made.txt" in done.stderr and git(root, "rev-parse", "HEAD") == head
    assert (root / "a.txt").read_text() == BOTH.replace("alice", "Alice")
    assert "shell: commit hook" in hashline("history", "--by", alice.session).text
    assert commit(alice).code == 0 and git(root, "show", "HEAD:a.txt") == ALICES.replace("alice", "Alice")
    assert git(root, "status", "--short") == " M a.txt\n?? bob.txt\n"


def test_what_a_hook_rewrote_is_undone_with_the_agents_work(root, alice, bob, hook, commit, hashline):
    hook("sed -i.old s/alice/Alice/ a.txt; rm a.txt.old; exit 1")
    assert commit(alice).code == 1
    assert hashline("undo", "--by", alice.session).code == 0
    assert (root / "a.txt").read_text() == BOTH.replace("alice", "line 2")


def test_a_hook_that_mends_only_endings_leaves_no_reversal(root, alice, hook, commit):
    alice.write("c.txt", "é \r\nlast")
    hook(r"printf 'é\nlast\n' >c.txt; git add c.txt")
    assert commit(alice).code == 0 and not git(root, "status", "--short")
    assert (root / "c.txt").read_bytes() == "é\nlast\n".encode()


@pytest.mark.parametrize(("attributes", "ending"), [("text=auto", "\r\n"), ("text eol=crlf", "\n")])
def test_a_rewrite_reaches_a_file_whose_endings_git_converts(
    daemon, root, put, repository, hook, commit, attributes, ending
):
    put(".gitattributes", f"c.txt {attributes}\n"), put("c.txt", START.replace("\n", ending))
    git(root, "add", "."), git(root, "commit", "-m", "Endings")
    alice, bob = (Claude(daemon, root, is_direct=True) for _ in range(2))
    alice.edit("c.txt", "line 2", "ALICE"), bob.edit("c.txt", "line 12", "bob")
    hook("sed -i.old s/ALICE/alice/ c.txt; rm c.txt.old; git add c.txt")
    assert commit(alice).code == 0 and git(root, "show", "HEAD:c.txt") == ALICES
    assert (root / "c.txt").read_bytes() == BOTH.replace("\n", ending).encode()
    assert commit(bob).code == 0 and git(root, "show", "HEAD:c.txt") == BOTH and not git(root, "diff")


def test_a_rewrite_that_drops_the_bom_is_merged_with_another_agents_work(daemon, root, put, repository, hook, commit):
    put("c.txt", f"\ufeff{START}"), git(root, "add", "."), git(root, "commit", "-m", "BOM")
    alice, bob = (Claude(daemon, root, is_direct=True) for _ in range(2))
    alice.edit("c.txt", "line 2", "ALICE"), bob.edit("c.txt", "line 12", "bob")
    hook("sed -i.old 's/ALICE/alice/; 1s/^\ufeff//' c.txt; rm c.txt.old; git add c.txt")
    assert commit(alice).code == 0 and git(root, "show", "HEAD:c.txt") == ALICES
    assert (root / "c.txt").read_bytes() == BOTH.encode()
    assert commit(bob).code == 0 and git(root, "show", "HEAD:c.txt") == BOTH and not git(root, "status", "--short")


def test_a_rewrite_of_a_line_that_another_agent_has_changed_is_named_and_left(root, alice, bob, hook, commit):
    hook("sed -i.old 's/line 12/twelve/' a.txt; rm a.txt.old; exit 1")
    assert "What a hook rewrote in a.txt is not in your working file" in commit(alice).stderr
    assert (root / "a.txt").read_text() == BOTH


@pytest.mark.parametrize("word", ["-a", "-sam", "--amend", "--amen", "a.txt", "--include", "--pathspec-from-file=x"])
def test_an_option_that_picks_other_work_is_refused(root, alice, commit, word):
    before, done = state_of(root), commit(alice, "-m", "Work", "--", word)
    assert done.code == 1 and "does not pass on" in done.text and state_of(root) == before


def test_it_is_refused_during_a_merge(root, alice, commit):
    (root / ".git/MERGE_HEAD").write_text(git(root, "rev-parse", "HEAD"))
    assert "in the middle of a merge" in commit(alice).text


@pytest.mark.parametrize("move", ["commit --allow-empty --no-verify -m Other", "switch -c other", "add a.txt"])
def test_it_is_refused_if_head_or_the_index_has_moved_meanwhile(root, alice, bob, hook, commit, move):
    hook(f"unset GIT_INDEX_FILE; git -C {root} {move}; git -C {root} ls-files --stage >{root}/.git/then")
    done = commit(alice)
    assert done.code == 1 and "meanwhile" in done.text and "Work" not in git(root, "log", "--all", "--format=%s")
    assert git(root, "ls-files", "--stage") == (root / ".git/then").read_text()
    assert (root / ".git/COMMIT_EDITMSG").read_text() == "Work\n" and not list(root.glob(".git/index.*"))


@pytest.mark.parametrize("interrupt", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_commit_leaves_nothing_and_follows_no_link(
    root, tmp_path, put, alice, hook, hashline, env, scratch, interrupt
):
    kept = put("node_modules/deep/kept", "kept")
    hook(f"echo >>a.txt; mkdir fixed; touch fixed/x; chmod 500 fixed; touch {tmp_path}/begun; exec sleep 60")
    before = state_of(root)
    process = hashline.start(
        "commit", "--by", alice.session, "-m", "Work", env=hashline.env | env, start_new_session=True
    )
    wait_for((tmp_path / "begun").exists)
    os.killpg(process.pid, interrupt)
    assert b"Traceback" not in process.communicate()[1] and process.returncode
    wait_for(lambda: not list(scratch.iterdir()))
    assert state_of(root) == before and kept.read_text() == "kept"


def test_the_editor_and_a_message_file_work_from_a_subfolder(root, put, alice, bob, hook, commit, env):
    put("sub/message", "From a file\n"), hook("true")
    assert commit(alice, "--", "-F", "message", cwd=root / "sub").code == 0
    env["GIT_EDITOR"] = "echo Typed >"
    assert commit(bob, "--", "-q").text == ""
    assert git(root, "log", "--format=%s") == "Typed\nFrom a file\nStart\n"


def test_an_identity_that_holds_only_for_this_folder_is_used(root, tmp_path, alice, commit, env):
    (tmp_path / "work.config").write_text('[user]\nname = "Ann \\"at\\" work"\n')
    (tmp_path / "config").write_text(f'[includeIf "gitdir:{root}/.git"]\npath = work.config\n')
    env["GIT_CONFIG_GLOBAL"] = str(tmp_path / "config")
    git(root, "config", "--unset", "user.name")
    assert commit(alice).code == 0 and git(root, "log", "-1", "--format=%an") == 'Ann "at" work\n'


@pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="needs ssh-keygen")
def test_the_commit_is_signed_with_the_persons_key(root, tmp_path, alice, commit):
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / "key"], check=True)
    (tmp_path / "signers").write_text(f"ann@example.com {(tmp_path / 'key.pub').read_text()}")
    settings = {"gpg.format": "ssh", "user.signingKey": tmp_path / "key", "commit.gpgSign": "true"}
    for setting in {**settings, "gpg.ssh.allowedSignersFile": tmp_path / "signers"}.items():
        git(root, "config", *setting)
    assert commit(alice).code == 0 and git(root, "log", "-1", "--format=%G?") == "G\n"


@pytest.mark.parametrize("object_format", ["sha1", "sha256"])
def test_a_repositorys_first_commit_can_be_an_agents(daemon, root, put, hook, commit, env, object_format):
    git(root, "init", "-b", "main", f"--object-format={object_format}")
    env |= {f"GIT_{role}_{part}": "ann" for role in ("AUTHOR", "COMMITTER") for part in ("NAME", "EMAIL")}
    put("mine.txt", "mine\n"), git(root, "add", "."), hook("true")
    (agent := Claude(daemon, root, is_direct=True)).write("ä b.txt", "one\n")
    assert commit(agent).code == 0 and git(root, "show", "HEAD:ä b.txt") == "one\n"
    assert git(root, "status", "--short") == "A  mine.txt\n"


def test_an_agent_in_another_worktree_is_committed_there_even_on_a_detached_head(
    daemon, root, tmp_path, repository, hook, commit
):
    git(root, "worktree", "add", "--detach", other := tmp_path.resolve() / "other")
    hook("sed -i.old s/there/There/ b.txt; rm b.txt.old; git add b.txt")
    (agent := Claude(daemon, other, is_direct=True)).edit("b.txt", "b", "there")
    assert commit(agent).text.startswith("[detached HEAD ")
    assert git(other, "show", "HEAD:b.txt") == "There\n" and not git(other, "status", "--short")
    assert git(root, "log", "--format=%s") == "Start\n" and not git(root, "status", "--short")


@pytest.mark.parametrize("place", ["../other", ".claude/worktrees/other"])
def test_a_subagent_in_another_worktree_is_committed_from_there(daemon, root, alice, commit, place):
    git(root, "worktree", "add", "-b", "feature", other := (root / place).resolve())
    about = {"session_id": alice.about["session_id"], "agent_id": "helper", "agent_type": "general-purpose"}
    Claude(daemon, other, is_direct=True, **about).edit("b.txt", "b", "there")
    alice.edit("a.txt", "line 9", "later")
    done = commit(alice, cwd=other)
    assert done.text.startswith("[feature ") and "a.txt, since it is in the repository" in done.stderr
    assert git(other, "show", "HEAD:b.txt") == "there\n" and git(root, "log", "--format=%s") == "Start\n"


def test_a_sparse_checkout_stays_sparse_and_loses_no_file(root, put, request, repository, hook, commit):
    put("far/away.txt", "away\n"), git(root, "add", "."), git(root, "commit", "-m", "Far")
    git(root, "sparse-checkout", "set", "--cone", "--sparse-index", "near"), hook("test ! -e far && git add -A")
    assert commit(request.getfixturevalue("alice")).code == 0
    assert git(root, "show", "--name-only", "--format=") == "a.txt\n" and not git(root, "status", "--short")


def test_work_that_rests_on_anothers_is_refused_until_that_is_committed_or_goes_along(root, alice, bob, commit):
    bob.edit("a.txt", "alice\n", "alice and bob\n")
    refused = commit(bob)
    assert refused.code == 1 and f"rests on uncommitted work by {alice.session}. Commit that first" in refused.text
    assert commit(bob, "--by", alice.session, "-m", "Both").code == 0 and not git(root, "status", "--short")


def test_when_everything_was_staged_the_other_agents_work_stays_staged(root, alice, bob, commit):
    bob.edit("a.txt", "line 3\n", "beside\n"), git(root, "add", "."), alice.edit("a.txt", "alice\n", "alice again\n")
    assert commit(alice).code == 0 and git(root, "show", "HEAD:a.txt") == ALICES.replace("alice", "alice again")
    assert git(root, "status", "--short") == "M  a.txt\nA  bob.txt\n"


def test_what_an_agents_commands_renamed_removed_and_made_is_committed_as_git_would(root, alice, commit):
    alice.run("mv a.txt c.txt && rm b.txt && printf '\\0\\1' >run && chmod +x run && touch empty")
    assert commit(alice).code == 0 and not git(root, "status", "--short")


def test_links_are_committed_as_links(root, alice, commit):
    for command in ("mv b.txt c.txt && ln -s c.txt b.txt", "ln -sf a.txt b.txt", "rm b.txt && echo plain >b.txt"):
        alice.run(command)
        done = commit(alice)
        assert done.code == 0 and not git(root, "status", "--short"), done.text


@pytest.mark.parametrize(
    ("untidy", "tidy", "bobs"),
    [("call( alice )", "call(alice)", "call(bob)"), ("from m import b, a", "from m import a, b", "from m import b, c")],
)
def test_a_failing_formatter_gets_a_second_try_where_another_agent_has_rewritten_its_line(
    root, alice, bob, hook, commit, untidy, tidy, bobs
):
    alice.edit("a.txt", "alice\n", f"{untidy}\n")
    bob.edit("a.txt", f"{untidy}\n", f"{bobs}\n")
    hook(f"grep -q '{untidy}' a.txt || exit 0; sed -i.old 's/{untidy}/{tidy}/' a.txt; rm a.txt.old; exit 1")
    assert commit(alice).code == 0
    assert git(root, "show", "HEAD:a.txt") == numbered_lines(20).replace("line 2\n", f"{tidy}\n")
    assert commit(bob).code == 0
    assert git(root, "status", "--short") == ""


def test_a_hook_that_formats_and_drops_the_bom_takes_nobodys_lines(daemon, root, put, repository, hook, commit):
    put("c.py", "\ufeffa = 1\nb = 2\n"), git(root, "add", "."), git(root, "commit", "-m", "BOM")
    (agent := Claude(daemon, root, is_direct=True)).edit("c.py", "b = 2", "b=3")
    person = daemon.connect(root)
    [edit] = person.call("history", by=agent.session).details["edits"]
    hook("printf 'a = 1\\nb = 3\\n' > c.py; exit 1")
    assert commit(agent).code != 0
    person.undo(id=edit["id"])
    assert (root / "c.py").read_bytes() == b"a = 1\nb = 2\n"


def test_a_hook_gets_a_second_try_if_the_working_file_already_has_its_rewrite(root, alice, bob, hook, commit):
    """One piece of formatting covers both agents' lines, so neither is committed with it."""
    (root / "c.md").write_text("* one\n")
    git(root, "add", "c.md"), git(root, "commit", "-m", "list")
    alice.edit("c.md", "* one\n", "* one\n* two\n"), bob.edit("c.md", "* one\n", "* zero\n* one\n")
    (root / "c.md").write_text("- zero\n- one\n- two\n")
    hook("grep -q '^[*]' c.md || exit 0; sed -i.old 's/^[*]/-/' c.md; rm c.md.old; exit 1")
    assert commit(alice).code == 0 and git(root, "show", "HEAD:c.md") == "- one\n- two\n"
    assert commit(bob).code == 0 and git(root, "status", "--short") == ""


@pytest.mark.parametrize("by_an_agent", [False, True])
def test_a_staged_rename_takes_on_what_is_committed_under_the_old_name(daemon, root, alice, commit, by_an_agent):
    other = Claude(daemon, root, is_direct=True)
    (other.run if by_an_agent else other.shell)("git mv a.txt c.txt")
    assert commit(alice).code == 0
    assert git(root, "show", "HEAD:a.txt") == ALICES == in_index(root, "c.txt")
    assert git(root, "status", "--short") == "R  a.txt -> c.txt\n"


@pytest.mark.parametrize(("copying", "code"), [("cp .env copy.cfg", 0), ("cat .env >>a.txt; exit 1", 1)])
def test_a_secret_that_a_hook_copies_is_named_and_not_stored(daemon, root, put, alice, hook, commit, copying, code):
    put(".git/info/exclude", ".env\n"), put(".env", "API_KEY=sk_51Hx9Qz7\nDB_PASS=example1\n")
    put(".env.example", "DB_PASS=example1\n")
    hook(f"test -e made.txt && exit; echo DB_PASS=example1 >made.txt; {copying}")
    done = commit(alice)
    assert done.code == code and "it has lines of a secret" in done.stderr
    assert (root / "made.txt").read_text() == "DB_PASS=example1\n"
    assert (root / "a.txt").read_text() == ALICES and not (root / "copy.cfg").exists()
    assert "sk_51Hx9Qz7" not in git(root, "log", "--patch")
    assert not [file for file in daemon.home.rglob("*") if file.is_file() and b"sk_51Hx9Qz7" in file.read_bytes()]


@pytest.mark.parametrize("was_known", [False, True])
def test_an_agent_that_formats_the_persons_uncommitted_line_does_not_commit_it(
    daemon, root, put, repository, commit, was_known
):
    file = put("c.py", "a=1\n\nb = 2\n\nc = 3\n")
    git(root, "add", "."), git(root, "commit", "-m", "Code")
    agent = Claude(daemon, root, is_direct=True)
    if was_known:
        agent.read("c.py")
    put("c.py", "a=1\n\nb = 2\nmine=4\n\nc = 3\n")
    agent.run(r"sed -i.old 's/\([a-z]\)=/\1 = /' c.py; rm c.py.old"), agent.edit("c.py", "c = 3", "c = 5")
    assert commit(agent).code == 0 and git(root, "show", "HEAD:c.py") == "a = 1\n\nb = 2\n\nc = 5\n"
    assert file.read_text() == "a = 1\n\nb = 2\nmine = 4\n\nc = 5\n"


@pytest.mark.parametrize(("mark", "tag"), [("--skip-worktree", "S"), ("--assume-unchanged", "h")])
def test_a_file_that_git_is_to_overlook_keeps_its_mark(root, alice, bob, commit, mark, tag):
    git(root, "update-index", mark, "a.txt")
    assert commit(alice).code == 0 and git(root, "show", "HEAD:a.txt") == ALICES
    assert git(root, "ls-files", "-v", "a.txt") == f"{tag} a.txt\n"
