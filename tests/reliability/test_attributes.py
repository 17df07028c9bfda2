"""Mode, owner, xattrs and links survive an edit and its undo, for root and for any other user."""

import os
import stat
import struct
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.reliability.launcher import linux_only
from tests.reliability.trees import entry_of, plant, tree_of
from tests.support.wire import refused

IS_ROOT = os.geteuid() == 0
USER, STRANGER = 54_321, 54_322
ANYONE = 2**32 - 1
# As Linux stores it: a version, then tag, rights and id for owner, a user, group, mask and others.
ACL = struct.pack("<I" + "HHI" * 5, 2, 1, 6, ANYONE, 2, 6, STRANGER, 4, 4, ANYONE, 16, 6, ANYONE, 32, 4, ANYONE)

root_only = pytest.mark.skipif(not IS_ROOT, reason="only root can act as two users")


def drop_privileges():
    os.setgroups([])
    os.setgid(USER)
    os.setuid(USER)


@contextmanager
def acting_as(user):
    before = os.geteuid()
    os.seteuid(user)
    try:
        yield
    finally:
        os.seteuid(before)


@pytest.fixture(params=[pytest.param("root", marks=root_only), "not root"])
def user(request):
    return USER if IS_ROOT and request.param == "not root" else os.geteuid()


@pytest.fixture
def root():
    """Not in `tmp_path`, which no other user may enter."""
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        plant(Path(folder), {"work/a.txt": "one\ntwo\n"})
        yield Path(folder).resolve() / "work"


@pytest.fixture
def file(root):
    return root / "a.txt"


@pytest.fixture
def daemon(launch, root, user):
    home = root.with_name("home")
    if user == os.geteuid():
        return launch(home=home)
    launch(home=home).stop()  # Makes the store, as that user may be unable to read the schema.
    for path in root.parent.rglob("*"):
        os.chown(path, user, user)
    return launch(drop_privileges, home)


@pytest.fixture
def agent(daemon, root, user):
    with acting_as(user):
        return daemon.connect(root)


def executable(file):
    file.chmod(0o751)


def private(file):
    file.chmod(0o600)


def set_id(file):
    file.chmod(0o6755)


def hard_linked(file):
    os.link(file, file.with_name("other-name.txt"))


def set_id_and_hard_linked(file):
    set_id(file)
    hard_linked(file)


def behind_a_symlink(file):
    file.symlink_to(file.rename(file.with_name("target.txt")).name)


def with_xattrs(file):
    os.setxattr(file, "user.origin", b"\0binary\xff")


def with_an_acl(file):
    os.setxattr(file, "system.posix_acl_access", ACL)


def in_a_folder_with_a_default_acl(file):
    os.setxattr(file.parent, "system.posix_acl_default", ACL)


def in_a_read_only_folder(file):
    file.parent.chmod(0o555)


def of_another_owner(file):
    file.chmod(0o666)
    os.chown(file, STRANGER, STRANGER)


def of_another_group(file):
    os.chown(file, -1, STRANGER)


WITH_XATTRS = [
    pytest.param(kind, marks=linux_only) for kind in (with_xattrs, with_an_acl, in_a_folder_with_a_default_acl)
]
OF_OTHERS = [pytest.param(kind, marks=root_only) for kind in (of_another_owner, of_another_group)]
OF_THE_FILE_ALONE = [executable, private, set_id, *WITH_XATTRS]
LINKED = [hard_linked, set_id_and_hard_linked, behind_a_symlink]


@pytest.mark.parametrize("kind", [*OF_THE_FILE_ALONE, *LINKED, *OF_OTHERS, in_a_read_only_folder])
def test_an_edit_and_its_undo_change_only_the_text(agent, root, file, kind):
    kind(file)
    before = tree_of(root)
    one, _ = agent.read("a.txt").anchors

    agent.replace("a.txt", one, one, ["ONE"])

    assert tree_of(root) == {
        name: entry._replace(content=entry.content.replace(b"one", b"ONE")) for name, entry in before.items()
    }
    agent.undo("a.txt")
    assert tree_of(root) == before


@pytest.mark.parametrize("kind", [*OF_THE_FILE_ALONE, *OF_OTHERS, hard_linked])
def test_a_renamed_file_keeps_its_attributes(agent, root, file, kind):
    kind(file)
    before = entry_of(file)
    one, _ = agent.read("a.txt").anchors

    agent.edit(
        {"op": "replace", "path": "a.txt", "first": one, "lines": ["ONE"]},
        {"op": "rename", "path": "a.txt", "dest_path": "b.txt"},
    )

    assert entry_of(root / "b.txt") == before._replace(content=b"ONE\ntwo\n")


@pytest.mark.parametrize("kind", OF_THE_FILE_ALONE)
def test_a_deleted_file_comes_back_with_its_attributes(agent, root, file, kind):
    kind(file)
    before = tree_of(root)

    agent.edit({"op": "delete", "path": "a.txt", "overwrite": True})
    agent.undo("a.txt")

    assert tree_of(root) == before


@pytest.mark.parametrize("kind", OF_OTHERS)
def test_a_deleted_file_comes_back_even_if_its_owner_cannot(agent, file, kind):
    kind(file)

    agent.edit({"op": "delete", "path": "a.txt", "overwrite": True})
    agent.undo("a.txt")

    assert file.read_text() == "one\ntwo\n"


def test_a_read_only_file_is_refused(agent, root, file):
    file.chmod(0o444)
    before = tree_of(root)
    one, _ = agent.read("a.txt").anchors

    with refused("E_ACCESS"):
        agent.replace("a.txt", one, one, ["ONE"])
    with refused("E_ACCESS"):
        agent.edit({"op": "delete", "path": "a.txt"})

    assert tree_of(root) == before


@pytest.mark.parametrize("user", ["not root"], indirect=True)
def test_a_batch_that_meets_a_closed_folder_is_taken_back(agent, root, file):
    plant(root, {"closed/b.txt": "one\n"})
    (root / "closed/b.txt").chmod(0o666)
    (root / "closed").chmod(0o555)
    before = tree_of(root)
    one, _ = agent.read("a.txt").anchors

    with refused("E_ACCESS"):
        agent.edit(
            {"op": "replace", "path": "a.txt", "first": one, "lines": ["ONE"]},
            {"op": "delete", "path": "closed/b.txt", "overwrite": True},
        )

    assert tree_of(root) == before


def test_the_daemons_files_are_its_users_alone(daemon, agent):
    agent.write("new.txt", "text\n")

    assert stat.S_IMODE(daemon.home.stat().st_mode) == 0o700
    assert {stat.S_IMODE(path.stat().st_mode) for path in daemon.home.iterdir()} == {0o600}


@root_only
@pytest.mark.parametrize("user", ["not root"], indirect=True)
def test_another_user_is_not_served_even_if_it_can_open_the_socket(daemon, root):
    with pytest.raises(ConnectionError):
        daemon.connect(root)
