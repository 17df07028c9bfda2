"""A file that git ignored is not stored because a command has moved its folder out from under the rule."""

import secrets

import pytest

from tests.reliability.commands import picture_of
from tests.support.git import git
from tests.support.stores import files_holding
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
@pytest.mark.parametrize("script", ["git mv app web", "mv built out", "mkdir a && mv app built a"])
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


def test_a_commit_has_the_rest_of_the_folder(claude, person, password):
    claude.run("git mv app web && sed -i s/app/web/ web/main.py")
    prepared = person.call("prepareCommit", by=[claude.session]).details
    assert sorted(each["name"] for each in prepared["files"]) == ["app/main.py", "web/main.py"]
    assert "web/local.yml" in " ".join(prepared["notes"])


def test_a_new_folder_is_not_taken_for_a_removed_one(claude, person, password):
    """Most file systems give it the same inode."""
    claude.run("rm -r built && mkdir -p new/deep && echo new > new/deep/out.txt")
    prepared = person.call("prepareCommit", by=[claude.session]).details
    assert [each["name"] for each in prepared["files"]] == ["new/deep/out.txt"]
