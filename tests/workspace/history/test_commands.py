"""Around a shell command, each change is kept or named, no secret is stored, and what git brought is git's."""

import gzip
import json
import os
import shutil
import time
from contextlib import suppress

import pytest

from hashline_server.system.files.tree import FRESH_NS
from tests.reliability.commands import picture_of, run
from tests.support.claude import Claude
from tests.support.git import git, in_index
from tests.support.stores import files_holding
from tests.support.wire import Refused, refused
from tests.workspace.texts import numbered_lines

TEXT = numbered_lines(20)
SECRET = "sk_live_51Hx"


def commit(root):
    git(root, "add", "."), git(root, "commit", "--allow-empty", "-m", "more")


def command(claude, script):
    """It may fail. The files are first left to age, so that their old bytes must come from git."""
    time.sleep(FRESH_NS / 1e9)
    _, end = claude.begin("Bash", command=script)
    run(claude.root, script)
    end()


def undo_all(person):
    return person.call("undo", ids=[entry["id"] for entry in person.call("history").details["edits"]])


@pytest.mark.parametrize("is_read", [False, True])
@pytest.mark.parametrize(
    ("preparation", "script"),
    [
        ("", "mv notes.md AGENTS.md && ln -s AGENTS.md notes.md"),
        ("", "ln -sf a.txt notes.md"),
        ("ln -s a.txt link", "perl -pi -e s/line/row/ link"),
        ("ln -s a.txt link", "ln -sfn notes.md link"),
        ("", "ln -f notes.md a.txt"),
        ("chmod 600 a.txt", "rm a.txt"),
        ("", "chmod +x a.txt; chmod 400 notes.md; chmod 700 deep"),
        ("", "echo more >> a.txt; chmod 444 a.txt"),
        ("", "mkdir -p pkg/sub hollow && echo x > pkg/sub/f.txt"),
        ("mkdir -m 700 hollow", "git clean -fd"),
        ("", "rm notes.md; mkdir notes.md; echo x > notes.md/x"),
        ("", "rm -r deep; echo x > deep"),
        ("", "mv deep moved; ln -s moved deep"),
        ("ln -s deep link", "rm link; cp -r deep link"),
        ("", "echo deep/ >> .gitignore && rm -r deep"),
        ("", "rm -rf .git notes.md && git init"),
        ("git update-index --assume-unchanged a.txt; echo mine > a.txt", "echo other > a.txt"),
        ("git update-index --skip-worktree a.txt; echo mine > a.txt", "rm a.txt"),
        ("git init -q deep; cd deep; git add .; git commit -m one; echo x >> only.txt", "git -C deep checkout ."),
        ("echo broken > .git/index", "sed -i s/line/row/ a.txt; rm notes.md"),
    ],
)
def test_the_whole_tree_comes_back_and_goes_again(file, root, put, claude, person, preparation, script, is_read):
    put("notes.md", "the only copy\n"), put("deep/only.txt", "another\n")
    run(root, preparation)
    before = picture_of(root)
    if is_read:
        person.call("read", paths=["a.txt", "notes.md", "deep/only.txt"])
    command(claude, script)
    after = picture_of(root)

    undo = person.call("undo", by=claude.session, shell=True)
    assert picture_of(root) == before != after
    person.undo(id=undo.details["editId"])
    assert picture_of(root) == after


def test_a_command_is_followed_in_a_folder_of_repositories(root, put, claude, person):
    mine = put("api/a.txt", TEXT)
    git(root / "api", "init"), commit(root / "api")
    mine.write_text(TEXT + "not committed\n")
    command(claude, "cd api && git checkout .")
    person.call("undo", by=claude.session, shell=True)
    assert mine.read_text() == TEXT + "not committed\n"


def test_a_prompt_has_the_tree_surveyed_before_the_first_command(held_git, file, root):
    daemon, hold = held_git
    claude = Claude(daemon, root, is_direct=True)
    with hold("status") as wait_until_held:
        claude.hook("UserPromptSubmit", prompt="Tidy up")
        wait_until_held()
    file.write_text(TEXT + "typed after the prompt\n")
    command(claude, "git checkout .")
    undo_all(daemon.connect(root))
    assert file.read_text() == TEXT + "typed after the prompt\n"


def test_a_patch_has_modes_and_links(file, root, claude, person, tmp_path):
    git(root, "clone", ".", str(copy := tmp_path / "copy"))
    command(claude, "echo true > run.sh; chmod +x run.sh a.txt; mkdir in; ln -s ../a.txt in/link")
    (tmp_path / "patch").write_text(person.call("diff").details["patch"])
    git(copy, "apply", str(tmp_path / "patch"))
    assert picture_of(copy) == picture_of(root)


@pytest.mark.parametrize(
    ("name", "script", "left"),
    [("data.csv", "gzip -1 data.csv", "data.csv.gz"), ("built/data.csv", "mv built/data.csv out.csv", "out.csv")],
)
def test_no_undo_deletes_what_may_be_all_that_is_left(file, root, put, claude, person, entries, name, script, left):
    put(name, "a,b,c,1234567\n" * (1_300_000 if name == "data.csv" else 1))
    command(claude, f"{script}; echo more >> a.txt")
    [entry] = entries()
    reply = person.undo(id=entry["id"]).text
    assert name in entry["notKept"] and left in reply
    assert ((root / left).exists(), file.read_text()) == (True, TEXT)


@pytest.mark.parametrize(
    ("scripts", "is_spared"),
    [
        (["cp built/data out", "rm built/data"], True),
        (["cp built/data out", "echo > built/data; echo more >> a.txt"], True),
        (["cp built/data first", "rm -r built", "sort first > out; rm first"], True),
        (["cp built/data out", "echo more >> built/data"], False),
        (["cp built/data out; echo x > built/scratch", "rm built/scratch"], False),
    ],
)
def test_a_last_copy_is_spared_whichever_command_lost_the_original(file, root, put, claude, person, scripts, is_spared):
    put("built/data", "precious rows\n")
    for script in scripts:
        command(claude, script)
    claude.edit("a.txt", "line 7", "seven")
    reply = person.call("undo", by=claude.session, shell=True).text
    assert ((root / "out").exists(), "not kept: out." in reply, file.read_text()) == (is_spared, is_spared, TEXT)
    with suppress(Refused):
        person.call("undo", by=claude.session, shell=True)
    assert (root / "out").exists() == is_spared


@pytest.mark.parametrize(
    ("count", "script", "is_spared"),
    [
        (250, "mv built/f1 out", True),
        (250, "gzip < built/f1 > out; rm built/f1; touch built/g1 built/g2", True),
        (250, "mv $(find . -name deep.txt) out", True),
        (200, "mv built/f1 out; touch built/g1 built/g2", True),
        (250, "mv node_modules/lib/*.js out", True),
        (250, "touch built/g1 built/in/g2 node_modules/lib/new.js; mkdir built/more; cp -p built/f1 out", False),
        (250, "find . -name only.js -delete; echo installed > out", False),
    ],
)
def test_what_leaves_a_folder_too_large_to_enter_is_spared(file, root, put, claude, person, count, script, is_spared):
    (
        put(".gitignore", "built/\nnode_modules/\n"),
        put("built/in/deep.txt", "deep\n"),
        put("node_modules/lib/only.js", "1"),
    )
    for number in range(1, count):
        put(f"built/f{number}", f"{number}\n")
    command(claude, f"{script}; echo more >> a.txt")
    reply = undo_all(person).text
    assert ((root / "out").exists(), "not kept: out." in reply, file.read_text()) == (is_spared, is_spared, TEXT)


def test_a_folder_that_holds_other_files_stays_and_is_named(file, root, put, claude, person):
    command(claude, "mkdir made; echo x > made/x")
    put("made/mine", "mine\n")
    assert "made" in person.call("undo", by=claude.session, shell=True).text.partition("Edit id")[2]
    assert os.listdir(root / "made") == ["mine"]


def test_what_cannot_be_kept_is_named(file, root, put, claude, entries):
    names = ["lib/util.js", ".vscode/settings.json", ".env"]
    for name in names:
        put(name, "committed\n")
    commit(root), put(".gitignore", "lib/\n"), commit(root)
    for name in names:
        put(name, "not committed\n")
    command(claude, "git reset --hard; mkfifo pipe; touch \"$(printf 'caf\\351')\"; git init inner")
    [entry] = entries()
    assert [name for name in [*names, "pipe", "caf\ufffd", "inner"] if name not in entry["notKept"]] == []


@pytest.mark.parametrize(
    "scripts",
    [
        ["mv .env env.bak", "mv env.bak .env"],
        ["cp .env one", "rm .env; mv one two", "rm two"],
        ["cp .env a.txt; sleep 0.3", "git checkout a.txt"],
        ["cp .env ../away", "cp ../away back"],
        ["cp -r customers copied", "mv customers moved"],
        ["tar cf all.tar .", "rm all.tar"],
        ["git checkout older", "git checkout main"],
        ["cp .env one; git add one; git commit -m one"],
        ["git mv customers/all.csv moved; git commit -m moved"],
        ["git stash -u", "git stash pop"],
    ],
)
def test_no_secret_is_stored_wherever_a_command_puts_it(own_daemon, file, root, put, scripts):
    claude, person = Claude(own_daemon, root, is_direct=True), own_daemon.connect(root)
    put(".gitignore", ".env\n"), commit(root), git(root, "branch", "older")
    put(".hashlineignore", "customers/\n"), put("customers/all.csv", f"alice,{SECRET}\n")
    put(".claude/settings.json", json.dumps({"permissions": {"deny": ["Read(./private/**)"]}})), commit(root)
    put(".env", f"KEY={SECRET}\n"), put("private/keys.txt", f"{SECRET} of the host\n")
    person.read("a.txt")
    for script in scripts:
        command(claude, script)
        assert SECRET not in person.call("diff").text
    own_daemon.stop()
    assert not files_holding(own_daemon, SECRET.encode())


def test_a_moved_secret_stays_one_while_it_has_those_bytes(own_daemon, file, root, put):
    put(".env", f"KEY={SECRET}\n")
    command(Claude(own_daemon, root, is_direct=True), "tar czf all.tgz .env; mv .env moved")
    own_daemon.restart()
    person = own_daemon.connect(root)
    with refused("E_PROTECTED", "copied or moved"):
        person.read("moved")
    with suppress(Refused):
        undo_all(person)
    assert SECRET.encode() in gzip.decompress((root / "all.tgz").read_bytes())
    assert SECRET in (root / "moved").read_text() and SECRET not in person.call("search", pattern="KEY").text
    put("moved", "harmless\n")
    assert "harmless" in person.read("moved").text


@pytest.mark.parametrize("script", ["cp example .env", "git checkout example", "cp .env.local new"])
def test_an_example_and_an_empty_file_are_no_copies(file, root, put, claude, person, script):
    put("example", "KEY=yours\n"), commit(root)
    put(".env", "KEY=yours\n"), put(".env.local", ""), put("new", "x"), run(root, "rm example" * ("git" in script))
    command(claude, script)
    assert "yours" in person.read("example").text and person.read("new")


@pytest.fixture
def upstream(file, root, put):
    """A teammate's branch, which changes two lines of a.txt and adds a folder."""
    git(root, "checkout", "-b", "upstream")
    (
        file.write_text(TEXT.replace("line 2\n", "teammate\n").replace("line 10\n", "ten\n")),
        put("theirs/new.txt", "new\n"),
    )
    commit(root), git(root, "checkout", "main")


@pytest.mark.parametrize("is_read", [False, True])
@pytest.mark.parametrize(
    ("preparation", "script"),
    [
        ("echo person >> a.txt", "git stash && git merge upstream && git stash pop"),
        ("echo person >> a.txt", "git rebase --autostash upstream"),
        ("sed -i s/^line.2$/ours/ a.txt; git commit -am ours", "git merge upstream"),
        ("sed -i s/^line.2$/ours/ a.txt; git commit -am ours", "git cherry-pick upstream"),
        ("sed -i s/^line.2$/ours/ a.txt; git commit -am ours", "git rebase upstream"),
        ("sed -i s/^line.2$/person/ a.txt", "git stash && git merge upstream && git stash pop"),
    ],
)
def test_undo_by_leaves_what_git_brought(upstream, file, root, claude, person, preparation, script, is_read):
    run(root, preparation)
    if is_read:
        person.read("a.txt")
    command(claude, f"{script}; cp a.txt ../left; sed -i s/^line.11$/agent/ a.txt")
    person.call("undo", by=claude.session, shell=True)
    assert file.read_text() == (root.parent / "left").read_text()
    assert "ten\n" in file.read_text() and (root / "theirs/new.txt").exists()


def test_what_a_pop_brings_back_has_the_authors_that_it_had(upstream, file, root, claude, alice, person):
    alice.change("line 15", "alice")
    file.write_text(file.read_text() + "the person's draft\n")
    for script in ("git stash && git merge upstream", "git stash pop", "echo x > own.txt"):
        command(claude, script)
    person.call("stage", by=claude.session)
    assert in_index(root, "a.txt") == git(root, "show", "upstream:a.txt")
    lines = person.call("blame", path="a.txt").details["lines"]
    assert (lines[14]["session"], lines[20]["session"]) == (alice.name, None)


def test_a_stash_and_its_pop_stage_nothing_of_the_persons(file, root, claude, person):
    file.write_text(TEXT + "the person's draft\n")
    command(claude, "git stash"), command(claude, "git stash pop")
    person.call("stage", by=claude.session)
    assert in_index(root, "a.txt") == TEXT


def test_a_clean_filter_hides_nothing_and_a_failing_one_costs_nothing(file, root, put, claude, person):
    git(root, "config", "filter.strip.clean", "grep -v ^OUTPUT"), git(root, "config", "filter.strip.smudge", "false")
    git(root, "config", "filter.strip.required", "true")
    put(".gitattributes", "*.nb filter=strip\n"), put("a.nb", "code\nOUTPUT of a long run\n"), commit(root)
    before = picture_of(root)
    command(claude, "sed -i s/code/CODE/ a.nb; rm a.txt")
    undo_all(person)
    assert picture_of(root) == before


@pytest.mark.skipif(not shutil.which("nbstripout"), reason="needs nbstripout")
@pytest.mark.parametrize("script", ["rm a.ipynb", "nbstripout a.ipynb", "sed -i s/1/2/ a.ipynb; git stash"])
def test_a_notebook_gets_back_the_outputs_that_nbstripout_keeps_from_git(file, root, put, claude, person, script):
    outputs = [{"name": "stdout", "output_type": "stream", "text": ["of a long run"]}]
    cell = {"cell_type": "code", "execution_count": 1, "metadata": {}, "outputs": outputs, "source": ["x = 1"]}
    notebook = put("a.ipynb", json.dumps({"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 4}))
    run(root, "nbstripout --install"), commit(root)
    assert "long run" not in in_index(root, "a.ipynb")
    before = notebook.read_bytes()
    command(claude, script)
    undo_all(person)
    assert notebook.read_bytes() == before


@pytest.mark.skipif(not shutil.which("git-lfs"), reason="needs Git LFS")
@pytest.mark.parametrize("script", ["rm *.bin", "echo more >> here.bin; git add here.bin", "git checkout HEAD~1"])
def test_files_in_git_lfs_come_back_as_they_were_with_no_download(file, root, put, claude, person, entries, script):
    run(root, "git lfs install --local; git lfs track '*.bin'")
    put("here.bin", b"\0old"), put("never fetched.bin", b"\0far away"), commit(root)
    put("here.bin", os.urandom(2**16)), commit(root)
    put("never fetched.bin", in_index(root, "never fetched.bin"))
    for stored in [path for path in (root / ".git/lfs/objects").glob("*/*/*") if b"far away" in path.read_bytes()]:
        stored.unlink()
    before = picture_of(root)
    command(claude, script)
    assert [entry["kind"] for entry in entries()] == ["git" if "checkout" in script else "shell"]
    undo_all(person)
    assert picture_of(root) == before


@pytest.mark.parametrize("script", ["git submodule update --force", "rm -r lib", "git submodule deinit -f lib"])
def test_work_in_a_submodule_comes_back(file, root, put, claude, person, tmp_path, script):
    git(root, "clone", ".", str(tmp_path / "lib"))
    git(root, "-c", "protocol.file.allow=always", "submodule", "add", str(tmp_path / "lib"), "lib"), commit(root)
    put("lib/a.txt", "not committed\n")
    before = picture_of(root)
    command(claude, script)
    undo_all(person)
    assert picture_of(root) == before


def test_a_removed_submodule_is_one_again_after_the_persons_undo(own_daemon, file, root, tmp_path):
    git(root, "clone", ".", str(tmp_path / "lib"))
    git(root, "-c", "protocol.file.allow=always", "submodule", "add", str(tmp_path / "lib"), "lib"), commit(root)
    command(Claude(own_daemon, root, is_direct=True), "tar cf lib.tar lib && rm -r lib")
    undo_all(own_daemon.connect(root, isPerson=True))
    assert (root / "lib/.git").exists() and git(root, "status", "--short") == ""


def test_a_sparse_partial_clone_has_nothing_fetched_or_made_up(daemon, root, tmp_path):
    (origin := tmp_path / "origin").mkdir()
    run(origin, "git init; git config uploadpack.allowFilter true; mkdir in out")
    for text in ("old", "new"):
        run(origin, f"echo {text} > in/a.txt; echo {text} outside > out/b.txt"), commit(origin)
    (
        git(root, "clone", "--filter=blob:none", "--sparse", origin.as_uri(), "."),
        git(root, "sparse-checkout", "set", "in"),
    )
    claude, person, before = Claude(daemon, root, is_direct=True), daemon.connect(root), picture_of(root)

    command(claude, "git checkout HEAD~1")

    assert [(entry["kind"], entry["paths"]) for entry in person.call("history").details["edits"]] == [
        ("git", [str(root / "in/a.txt")])
    ]
    undo_all(person)
    assert picture_of(root) == before
    assert git(root, "rev-list", "--objects", "--all", "--missing=print").count("?") == 2


@pytest.mark.parametrize("whose", ["the person's", "an agent's"])
@pytest.mark.parametrize(
    "scripts",
    [
        ["git reset --hard HEAD~"],
        ["git checkout -f upstream"],
        ["git checkout . && git merge upstream"],
        ["git checkout .", "git rebase upstream"],
        ["git checkout . && git commit --allow-empty -m more", "git merge upstream"],
    ],
    ids="; ".join,
)
def test_a_wipe_is_pending_wherever_head_moves(upstream, file, root, claude, alice, person, scripts, whose):
    commit(root)
    alice.change("line 15", "mine") if whose == "an agent's" else run(root, "sed -i s/line.15/mine/ a.txt")
    for script in scripts:
        claude.begin("Bash", command=script)[1]()  # The guard of a shared tree stops a first attempt.
        command(claude, script)
    [hunk] = person.call("review").details["hunks"]
    assert (hunk["session"], hunk["removedLines"]) == (claude.session, ["mine"])
    person.call("undo", by=claude.session, shell=True)
    assert file.read_text() == git(root, "show", "HEAD:a.txt").replace("line 15", "mine")


def test_a_later_commit_settles_a_wipe(upstream, file, root, claude, person):
    file.write_text(TEXT + "mine\n")
    command(claude, "git checkout -f upstream"), commit(root)
    assert person.call("review").details["hunks"] == []


def test_a_continued_rebase_settles_the_resolution_of_its_conflict(upstream, file, root, claude, person):
    run(root, "sed -i s/^line.2$/ours/ a.txt; git commit -am ours")
    command(claude, "git rebase upstream")
    command(claude, "sed -i '/^[<=>]/d; s/ours/both/' a.txt; git add a.txt; GIT_EDITOR=true git rebase --continue")
    assert "both" in git(root, "show", "main:a.txt") and person.call("review").details["hunks"] == []


KEEP_BOTH = "sed -i '/^[<=>]/d' a.txt; git reset"


@pytest.mark.parametrize("is_seen", [True, False], ids=["markers seen", "resolved at once"])
@pytest.mark.parametrize("merge", ["git merge --autostash upstream", "git rebase --autostash upstream"])
def test_an_undo_after_a_conflict_brings_back_nothing_that_git_replaced(
    upstream, file, root, alice, claude, person, merge, is_seen
):
    alice.change("line 2", "alice")
    theirs = git(root, "show", "upstream:a.txt")
    if is_seen:
        run(root, merge), person.call("history"), run(root, KEEP_BOTH)
    else:
        command(claude, f"{merge}; {KEEP_BOTH}")
    both = theirs.replace("teammate\n", "teammate\nalice\n")
    [hunk] = person.call("review").details["hunks"]
    assert (file.read_text(), hunk["session"], hunk["removedLines"]) == (both, alice.name, [])
    assert "-line 2" not in person.call("diff", by=alice.name).text
    person.call("stage", by=alice.name)
    assert in_index(root, "a.txt") == both
    undo = person.call("undo", by=alice.name).details["editId"]
    assert file.read_text() == theirs
    person.undo(id=undo)
    assert file.read_text() == both


@pytest.mark.parametrize("by_agent", [False, True], ids=["by a person", "by an agent"])
@pytest.mark.parametrize(
    "scripts",
    [
        ["git stash", "git merge upstream", "git stash pop", KEEP_BOTH],
        ["git stash", "git merge upstream; git stash pop", KEEP_BOTH],
        ["git stash", "git merge upstream", f"git stash pop; {KEEP_BOTH}"],
    ],
    ids=["each step seen", "popped at once", "resolved at once"],
)
def test_work_that_is_popped_into_a_conflict_keeps_its_author(
    upstream, file, root, alice, claude, person, scripts, by_agent
):
    alice.change("line 2", "alice")
    theirs = git(root, "show", "upstream:a.txt")
    for script in scripts:
        if by_agent:
            claude.begin("Bash", command=script)[1]()  # The guard of a shared tree stops a first attempt.
        command(claude, script) if by_agent else run(root, script)
        person.call("history")
    both = theirs.replace("teammate\n", "teammate\nalice\n")
    assert file.read_text() == both
    [hunk] = (each for each in person.call("review").details["hunks"] if each["session"] == alice.name)
    assert hunk["removedLines"] == []
    [blamed] = (row for row in person.call("blame", path="a.txt").text.splitlines() if row.endswith(") alice"))
    assert f" {alice.name} " in blamed
    patch = person.call("diff", by=alice.name).text
    assert "\n+alice\n" in patch and "-line 2" not in patch
    person.call("stage", by=alice.name)
    assert in_index(root, "a.txt") == both
    undo = person.call("undo", by=alice.name).details["editId"]
    assert file.read_text() == theirs
    person.undo(id=undo)
    assert file.read_text() == both


def test_edits_that_built_on_each_other_are_popped_into_a_conflict_together(upstream, file, root, alice, bob, person):
    alice.change("line 2", "first\nsecond\nthird"), bob.change("first", "bob"), bob.change("third")
    for script in ("git stash", "git merge upstream", "git stash pop", KEEP_BOTH):
        run(root, script), person.call("history")
    theirs = git(root, "show", "upstream:a.txt")
    person.call("undo", by=bob.name)
    assert file.read_text() == theirs.replace("teammate\n", "teammate\nfirst\nsecond\nthird\n")
    person.call("undo", by=alice.name)
    assert file.read_text() == theirs


def test_a_conflicting_pop_leaves_the_rest_of_a_long_file_to_its_authors(file, root, alice, bob, person):
    text = numbered_lines(20_000)
    file.write_text(text), commit(root)
    run(root, "git checkout -b up; sed -i 's/^line 3$/up/' a.txt; git commit -am up; git checkout main")
    edit = bob.change("line 15", "bob")
    commit(root), alice.change("line 3", "alice")
    for script in ("git stash", "git merge --no-edit up", "git stash pop", KEEP_BOTH):
        run(root, script), person.call("history")
    person.call("undo", by=alice.name), person.undo(id=edit)
    assert file.read_text() == text.replace("line 3\n", "up\n")


STASH = "git stash store $(git stash create)"
MERGE_IN_STEPS = ("git read-tree -um HEAD up", "git update-ref -m 'merge up' HEAD up")
KEEP_BOTH_IN_STEPS = ("cp a.txt ../both; : > a.txt", f"cp ../both a.txt; {KEEP_BOTH}")


@pytest.mark.parametrize(
    "scripts",
    [
        (STASH, "git checkout a.txt", "git merge up", "git stash pop", KEEP_BOTH),
        (STASH, "rm a.txt", "git checkout a.txt", "git merge up", "git stash pop", KEEP_BOTH),
        (STASH, ": > a.txt", "git checkout a.txt", "git merge up", "git stash pop", KEEP_BOTH),
        (STASH, "git checkout a.txt", *MERGE_IN_STEPS, "git stash pop", KEEP_BOTH),
        (STASH, "git checkout a.txt", "git merge up", "git stash pop", *KEEP_BOTH_IN_STEPS),
    ],
    ids=["whole", "seen removed", "seen empty", "seen before HEAD moves", "seen empty before HEAD moves"],
)
def test_each_of_two_edits_that_are_popped_into_one_conflict_keeps_its_author(file, root, alice, person, scripts):
    run(root, "git checkout -b up; sed -i 's/line [35]$/up &/' a.txt; git commit -am up; git checkout main")
    alice.change("line 3", "three"), alice.change("line 5", "five"), alice.change("line 15", "no conflict")
    for script in scripts:
        run(root, script), person.call("history")
    person.call("undo", by=alice.name)
    assert file.read_text() == TEXT.replace("line 3\nline 4\nline 5\n", "up line 3\nline 4\nup line 5\nline 4\n")


def test_an_edit_that_was_committed_before_its_conflict_is_undone_to_gits_side(upstream, file, root, alice, person):
    edit = alice.change("line 2", "alice")
    commit(root), run(root, "git merge upstream"), person.call("history"), run(root, KEEP_BOTH)
    person.undo(id=edit)
    assert file.read_text() == git(root, "show", "upstream:a.txt")


def test_an_undo_is_refused_once_gits_side_of_the_conflict_is_removed(upstream, file, root, alice, bob, person):
    alice.change("line 2", "alice")
    run(root, "git merge --autostash upstream"), person.call("history"), run(root, KEEP_BOTH)
    bob.change("teammate")
    with refused("E_UNDO_STALE", bob.name):
        person.call("undo", by=alice.name)


def test_each_of_two_edits_in_one_conflict_is_undone_to_gits_side(file, root, alice, person):
    run(root, "git checkout -b up; sed -i 's/line [35]$/up &/' a.txt; git commit -am up; git checkout main")
    alice.change("line 3", "three"), alice.change("line 5", "five")
    run(root, "git merge --autostash up"), person.call("history"), run(root, KEEP_BOTH)
    person.call("undo", by=alice.name)
    assert file.read_text() == TEXT.replace("line 3\nline 4\nline 5\n", "up line 3\nline 4\nup line 5\nline 4\n")


def test_an_aborted_merge_leaves_an_undo_as_it_was(upstream, file, root, alice, person):
    edit = alice.change("line 2", "alice")
    commit(root), run(root, "git merge upstream"), person.call("history"), run(root, "git merge --abort")
    person.undo(id=edit)
    assert file.read_text() == TEXT


@pytest.mark.parametrize(
    ("script", "kind"),
    [
        ("git revert -n HEAD", "shell"),
        ("git cherry-pick -n upstream", "shell"),
        ("git revert --no-edit HEAD", "git"),
        ("git revert --no-edit HEAD~", "git"),
    ],
)
def test_what_git_applies_with_no_commit_and_no_conflict_is_the_agents(upstream, root, claude, entries, script, kind):
    run(root, "sed -i s/line.15/one/ a.txt; git commit -am one; sed -i s/one/two/ a.txt; git commit -am two")
    command(claude, script)
    assert [entry["kind"] for entry in entries()] == [kind]


def test_gits_entry_is_listed_below_what_came_after_it(upstream, file, root, person, entries):
    person.read("a.txt")
    run(root, "git merge upstream"), person.read("a.txt")
    run(root, "sed -i s/teammate/mine/ a.txt"), person.read("a.txt")
    assert [entry["kind"] for entry in entries()] == ["outside", "git"]
