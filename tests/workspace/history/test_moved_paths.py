"""A file that git ignored is not stored because a command has moved it, or its folder, out from under the rule."""

import secrets

import pytest

from tests.reliability.commands import picture_of
from tests.support.claude import Claude
from tests.support.git import git
from tests.support.stores import files_holding
from tests.support.wire import refused
from tests.workspace.texts import numbered_lines


@pytest.fixture
def person(daemon, root):
    return daemon.connect(root, isPerson=True)


@pytest.fixture
def password(file, root, put):
    put(".gitignore", "app/local.yml\nbuilt/\n"), put("app/main.py", numbered_lines(9) + "name = 'app'\n")
    git(root, "add", "."), git(root, "commit", "-m", "two")
    password = secrets.token_hex(12)
    put("app/local.yml", f"password: {password}\n"), put("built/deep/out.txt", f"built with {password}\n")
    return password


@pytest.mark.parametrize("is_read", [False, True])
@pytest.mark.parametrize(
    "script",
    [
        "git mv app web",
        "mv built out",
        "mkdir a && mv app built a",
        "mv app/local.yml app/local.yml.off",
        "mkdir a && mv built/deep/out.txt a && chmod 600 a/out.txt",
        "git mv app web && mv built/deep/out.txt web",
    ],
)
def test_it_is_named_and_moved_back(daemon, root, claude, person, password, script, is_read):
    if is_read:
        person.read("app/local.yml"), person.read("built/deep/out.txt")
    before = picture_of(root)
    claude.run(script)

    entry = person.call("history").details["edits"][0]
    assert "git ignores it" in entry["notKept"]
    assert password not in person.call("diff", id=entry["id"]).text
    assert not files_holding(daemon, password.encode())

    person.undo(id=entry["id"])
    assert picture_of(root) == before


@pytest.mark.parametrize("last", ["mv off/b app/local.yml", "rm off/b"])
def test_it_is_not_stored_when_it_is_moved_on_and_back(daemon, claude, person, password, last):
    for script in ("mv app/local.yml a", "mkdir off && mv a off/b", last):
        claude.run(script)
        assert "git ignores it" in person.call("history").details["edits"][0]["notKept"]
    assert not files_holding(daemon, password.encode())


def test_a_commit_has_the_rest_of_the_folder(claude, person, password):
    claude.run("git mv app web && sed -i s/app/web/ web/main.py")
    prepared = person.call("prepareCommit", by=[claude.session]).details
    assert sorted(each["name"] for each in prepared["files"]) == ["app/main.py", "web/main.py"]
    assert "web/local.yml" in " ".join(prepared["notes"])


@pytest.mark.parametrize(
    ("script", "committed"),
    [
        ("git mv app web && sed -i s/word// web/*", ["app/main.py", "web/main.py"]),
        ("git mv app web && sed -i s/word// web/* && mv web/main.py web/new.py", ["app/main.py", "web/new.py"]),
        ("mv built out && sed -i s/with/by/ out/deep/* && touch out app/new", ["app/new"]),
    ],
)
def test_a_folder_has_moved_though_every_file_in_it_is_rewritten(daemon, claude, person, password, script, committed):
    claude.run(script)
    prepared = person.call("prepareCommit", by=[claude.session]).details
    assert sorted(each["name"] for each in prepared["files"]) == committed
    assert not files_holding(daemon, password.encode())


def test_a_commit_leaves_out_a_file_that_was_renamed(claude, person, password):
    claude.run("mv app/local.yml app/local.yml.off && sed -i s/app/web/ app/main.py")
    prepared = person.call("prepareCommit", by=[claude.session]).details
    assert [each["name"] for each in prepared["files"]] == ["app/main.py"]
    assert "app/local.yml.off" in " ".join(prepared["notes"])


@pytest.mark.parametrize(
    ("script", "name"), [("mv built/deep/out.txt app/main.py", "app/main.py"), ("ln built/deep/out.txt out", "out")]
)
def test_a_move_onto_a_file_and_a_second_name_are_ordinary_changes(claude, person, password, script, name):
    claude.run(script)
    prepared = person.call("prepareCommit", by=[claude.session]).details
    assert [each["name"] for each in prepared["files"]] == [name]


def test_a_new_folder_is_not_taken_for_a_removed_one(claude, person, password):
    """Most file systems give it the same inode."""
    claude.run("rm -r built && mkdir -p new/deep && echo new > new/deep/out.txt")
    prepared = person.call("prepareCommit", by=[claude.session]).details
    assert [each["name"] for each in prepared["files"]] == ["new/deep/out.txt"]


@pytest.mark.parametrize("is_read", [False, True])
@pytest.mark.parametrize("moved", ["app/main.py", "app", "notes.md"])
def test_an_ordinary_file_that_is_moved_to_an_ignored_name_and_back_is_ordinary(
    daemon, root, put, claude, person, password, moved, is_read
):
    put("notes.md", "untracked\n")
    if is_read:
        person.read("app/main.py"), person.read("notes.md")
    before, other = picture_of(root), Claude(daemon, root, is_direct=True)
    claude.run(f"mv {moved} built/aside"), claude.run(f"mv built/aside {moved}")

    other.run("mv app/main.py new.py && rm notes.md")
    assert not person.call("history").details["edits"][0]["notKept"]
    prepared = person.call("prepareCommit", by=[other.session]).details
    assert sorted(each["name"] for each in prepared["files"]) == ["app/main.py", "new.py"]
    person.undo(by=other.session, shell=True)
    assert picture_of(root) == before
    assert not files_holding(daemon, password.encode())


def test_a_tracked_file_that_you_set_aside_is_ordinary_when_an_agent_moves_it_back(root, claude, person, password):
    (root / "app/main.py").rename(root / "built/aside")
    claude.run("mv built/aside app/main.py"), claude.run("mv app/main.py new.py")
    assert not person.call("history").details["edits"][0]["notKept"]


def test_a_commit_says_how_to_go_on_with_a_file_that_was_drafted_under_an_ignored_name(claude, person, password):
    claude.run("echo draft > built/new.py"), claude.run("mv built/new.py new.py")
    claude.edit("new.py", "draft", "done")
    with refused("E_NOTHING_TO_UNDO", "new.py, which git ignored until an agent changed that. `git add` takes"):
        person.call("prepareCommit", by=[claude.session])
    claude.shell("git add new.py"), person.call("stage", by=claude.session)


@pytest.mark.parametrize(
    ("first", "name", "later"),
    [
        ("cp app/local.yml app/local.yml.new", "app/local.yml.new", "sed -i s/word// app/local.yml.new"),
        ("sed s/word// app/local.yml > app/local.yml.tmp", "app/local.yml.tmp", "mv app/local.yml.tmp app/local.yml"),
        ("rm .gitignore", "app/local.yml", "git clean -fdq"),
        ("mv app web", "web/local.yml", "sed -i s/word// web/local.yml"),
        ("cp -r app web", "web/local.yml", "rm -r app web"),
        ("cp app/local.yml . && echo port >> local.yml", "local.yml", "rm local.yml"),
    ],
)
def test_it_stays_ignored_in_later_commands(daemon, claude, person, password, first, name, later):
    claude.run(f"{first} && echo new > new.py"), claude.read(name)
    committed = [each["name"] for each in person.call("prepareCommit", by=[claude.session]).details["files"]]
    assert "new.py" in committed and name not in committed
    claude.run(later)
    assert "git ignores it" in person.call("history").details["edits"][0]["notKept"]
    assert not files_holding(daemon, password.encode())


def test_it_stays_ignored_while_it_is_away_for_a_time(daemon, claude, password):
    for script in (
        "mv app web",
        "mv web ../away",
        "touch built/b; mv built/b b",
        "mv ../away web",
        "sed -i s/word// web/local.yml",
    ):
        claude.run(script)
    assert not files_holding(daemon, password.encode())


def test_it_stays_ignored_if_an_edit_tool_takes_its_rule_away(daemon, claude, person, password):
    claude.run("true"), claude.edit(".gitignore", "local.yml", "dev.yml"), claude.run("mv app/local.yml app/dev.yml")
    assert password not in person.call("diff").text
    assert not files_holding(daemon, password.encode())


def test_it_stays_ignored_after_a_restart_and_an_undo(own_daemon, root, password):
    Claude(own_daemon, root, is_direct=True).run("mv app/local.yml old.yml")
    own_daemon.restart()
    claude, person = Claude(own_daemon, root, is_direct=True), own_daemon.connect(root, isPerson=True)
    claude.run("mv old.yml older.yml")
    person.undo(id=person.call("history").details["edits"][0]["id"])
    claude.run("rm old.yml")
    own_daemon.stop()
    assert not files_holding(own_daemon, password.encode())


@pytest.mark.parametrize("release", ["git add app/local.yml", "rm app/local.yml"])
def test_it_is_ordinary_once_git_tracks_it_or_it_has_gone(root, claude, person, password, release):
    claude.run("sed -i /local/d .gitignore")
    assert "app/local.yml, which git ignored" in person.call("stage", by=claude.session).text
    claude.run("sleep 0.15"), claude.run("true")  # Until then, each survey reads the young file again.
    claude.shell(release), claude.run("echo more >> app/local.yml")
    assert "Left out" not in person.call("stage", by=claude.session).text
    assert "more" in git(root, "show", ":app/local.yml")


@pytest.mark.parametrize("rule", ["/app/conf/db.yml", "/app/conf/"])
def test_it_stays_ignored_in_a_copy_of_its_folder_that_is_rewritten(daemon, root, put, claude, person, password, rule):
    put(".gitignore", f"{rule}\nlocal.yml\n"), put("app/conf/db.yml", f"app: {password}\n")
    claude.run("cp -r app server && sed -i s/app/server/ server/conf/*; mkdir b; echo own > b/own.txt")
    person.call("stage", by=claude.session)
    assert "own.txt" in git(root, "ls-files") and "db.yml" not in git(root, "ls-files")
    assert not files_holding(daemon, password.encode())


def test_it_stays_ignored_after_a_rename_by_our_own_tool(daemon, claude, alice, password):
    first = alice.read("app/local.yml").anchors[0]
    insert = {"op": "insert", "path": "app/local.yml", "before": first, "lines": ["port: 1"]}
    alice.edit(insert, {"op": "rename", "path": "app/local.yml", "dest_path": "b.yml"})
    claude.run("sed -i s/word// b.yml")
    assert not files_holding(daemon, password.encode())
