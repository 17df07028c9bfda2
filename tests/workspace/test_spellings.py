"""Where a file system ignores case or Unicode normalisation, one file is one document under any spelling."""

import os
import sys

import pytest

from tests.reliability.launcher import linux_only
from tests.support import case_blind
from tests.support.claude import Claude
from tests.support.daemons import wait_for
from tests.support.editors import Editor
from tests.support.git import git
from tests.support.stores import files_holding
from tests.support.wire import refused

COMPOSED, DECOMPOSED = "caf\u00e9.txt", "cafe\u0301.txt"
NAMES = [("z.txt", "Z.txt"), (COMPOSED, DECOMPOSED), (DECOMPOSED, "CAF\u00c9.txt"), ("stra\u00dfe", "STRASSE")]
PATHS = [*NAMES, ("src/lib/1", "SRC/Lib/1")]

any_name = pytest.mark.parametrize(("name", "other"), NAMES)
any_path = pytest.mark.parametrize(("name", "other"), PATHS)


@pytest.fixture
def root(case_blind_path):
    (case_blind_path / "work").mkdir()
    return case_blind_path / "work"


def texts(root):
    return {str(file.relative_to(root)): file.read_text() for file in root.rglob("*") if file.is_file()}


def rename(path, destination):
    return {"op": "rename", "path": path, "dest_path": destination}


def create(path, content):
    return {"op": "create", "path": path, "content": content}


def delete(path):
    return {"op": "delete", "path": path, "overwrite": True}


@any_path
def test_anchors_and_history_hold_under_another_spelling(agent, root, seen, name, other):
    _, (one, two) = seen(name, "one\ntwo\n")
    assert agent.read(other).anchors == [one, two]

    agent.edit(
        {"op": "replace", "path": name, "first": one, "lines": ["1"]},
        {"op": "replace", "path": other, "first": two, "lines": ["2"]},
    )

    assert texts(root) == {name: "1\n2\n"}
    assert len(agent.call("history", path=other).details["edits"]) == 1
    agent.undo(other)
    assert texts(root) == {name: "one\ntwo\n"}


def test_a_root_may_be_spelled_in_any_way(daemon, root, put):
    put("a.txt", "one\n")
    agent = daemon.connect(root.with_name("WORK"))
    assert agent.read(str(root / "a.txt")).anchors == agent.read("A.txt").anchors


@any_path
@pytest.mark.parametrize("way", ["renames", "creations", "one of each"])
def test_a_batch_cannot_give_two_files_one_name(agent, root, put, name, other, way):
    put("a", "a\n"), put("b", "b\n")
    first = create(name, "c\n") if way == "creations" else rename("a", name)
    second = rename("b", other) if way == "renames" else create(other, "d\n")
    with refused("E_OVERLAP"):
        agent.edit(first, second)
    assert (texts(root), sorted(os.listdir(root))) == ({"a": "a\n", "b": "b\n"}, ["a", "b"])


@pytest.mark.skipif(case_blind.IS_FOR_ALL_TESTS or sys.platform != "linux", reason="needs a disk on which case counts")
@any_path
def test_where_spelling_counts_they_are_two_files(daemon, tmp_path, name, other):
    agent = daemon.connect(tmp_path)
    agent.edit(create(name, "one\n"), create(other, "two\n"))
    assert (agent.read(name).lines, agent.read(other).lines) == (["one"], ["two"])
    agent.edit(delete(name))
    agent.edit(delete(other))
    assert agent.call("forget", path=name).details["edits"] == 2
    assert len(agent.call("history", path=other).details["edits"]) == 2


def test_new_files_share_a_folder_that_a_batch_spells_in_two_ways(agent, root):
    agent.edit(create("New/a", "a\n"), create("new/b", "b\n"))
    assert texts(root) == {"New/a": "a\n", "New/b": "b\n"}
    agent.undo("new/b")
    assert os.listdir(root) == []


@any_path
def test_a_name_is_taken_under_any_spelling(agent, root, put, name, other):
    put(name, "kept\n"), put("a", "a\n")
    for edit in (rename("a", other), create(other, "new\n")):
        with refused("E_EXISTS"):
            agent.edit(edit)
    assert texts(root) == {name: "kept\n", "a": "a\n"}


@any_name
def test_a_rename_of_spelling_alone_keeps_the_anchors_and_can_be_undone(agent, root, seen, name, other):
    _, (one, _) = seen(name, "one\ntwo\n")

    renaming = agent.edit(rename(name, other)).details["editId"]
    agent.replace(name, one, one, ["1"])

    assert texts(root) == {other: "1\ntwo\n"}
    assert len(agent.call("history").details["edits"]) == 2
    agent.undo(id=renaming)
    assert texts(root) == {name: "1\ntwo\n"}


@any_path
def test_a_deleted_file_is_brought_back_under_any_spelling(agent, root, put, name, other):
    put(name, "one\n")
    agent.edit(delete(name))
    agent.undo(other)
    assert texts(root) == {name: "one\n"}


def test_an_undo_overwrites_no_file_of_another_spelling(agent, root, put):
    put("a.txt", "first\n")
    first = agent.edit(delete("a.txt")).details["editId"]
    put("A.txt", "second\n")
    with refused("E_EXISTS", showing="A.txt"):
        agent.undo(id=first)
    assert texts(root) == {"A.txt": "second\n"}

    second = agent.edit(delete("A.txt")).details["editId"]
    with refused("E_OVERLAP"):
        agent.undo(ids=[first, second])
    assert texts(root) == {}


@any_path
@pytest.mark.parametrize("fate", ["stays", "is deleted", "is respelled by a person"])
def test_forget_takes_every_spelling(launch, tmp_path, root, name, other, fate):
    daemon = launch()
    agent = daemon.connect(root)
    agent.write(name, "hunter2\n")
    if fate == "is deleted":
        agent.edit(delete(name))
    elif fate != "stays":
        (root / name.partition("/")[0]).rename(root / "away").rename(root / other.partition("/")[0])

    agent.call("forget", path=other)

    assert files_holding(daemon, b"hunter2") == []


@pytest.mark.parametrize("name", [".ENV", "CLE\u0301S/a", "Config/PROD", ".SSH/config"])
def test_a_secret_is_one_under_any_spelling(agent, root, put, name):
    put(".hashlineignore", "cl\u00e9s/\n")
    (root / ".env.local").symlink_to("CONFIG/prod")
    for secret in (".env", "cle\u0301s/a", "config/prod", ".ssh/config"):
        put(secret, "hunter2\n")
    with refused("E_PROTECTED"):
        agent.read(name)
    with refused("E_PROTECTED"):
        agent.edit(rename(name, "open.txt"))
    assert "│hunter2" not in agent.call("search", pattern="hunter").text


@pytest.mark.parametrize(
    ("name", "code"),
    [(".GIT/config", "E_ACCESS"), (".MCP.json", "E_PROTECTED"), (".m\u200ccp.json", "E_PROTECTED")],
)
def test_a_control_is_one_under_any_spelling(agent, root, name, code):
    git(root, "init")
    with refused(code):
        agent.write(name, "mine\n", overwrite=True)


def test_the_daemons_folder_is_protected_however_it_was_spelled(launch, root):
    (root / "home").mkdir(mode=0o700)
    agent = launch(home=root / "HOME").connect(root)
    with refused("E_ACCESS", showing="own store"):
        agent.read("Home/Store.sqlite3")
    with refused("E_PROTECTED"):
        agent.write("home/settings.toml", "allow = ['*']\n")


def test_a_file_that_git_ignores_in_another_case_is_not_stored(launch, root, put):
    git(root, "init")
    put(".gitignore", "local.cfg\n"), put("Local.cfg", "hunter2\n")
    daemon = launch()
    daemon.connect(root).read("Local.cfg")
    daemon.stop()
    assert files_holding(daemon, b"hunter2") == []


@pytest.mark.parametrize("is_respelled", [False, True])
def test_unsaved_text_counts_under_any_spelling(daemon, agent, root, put, is_respelled):
    put("a.txt", "one\ntwo\n")
    with Editor(daemon, root) as editor:
        editor.open("A.TXT")
        if is_respelled:
            agent.edit(rename("a.txt", "A.txt"))
        editor.retype("A.TXT", "one", "typed")
        wait_for(lambda: agent.read("a.txt").lines == ["typed", "two"])
        two = agent.read("a.txt").anchors[1]
        agent.replace("a.txt", two, two, ["2"])
        assert editor.texts["A.TXT"] == "typed\n2\n"


@pytest.fixture
def tracked_in_another_case(root, put):
    git(root, "init")
    file = put("readme.md", "one\n")
    git(root, "add", ".")
    git(root, "commit", "-m", "First")
    file.rename(root / "away").rename(root / "README.md")


def test_staging_keeps_gits_spelling(agent, root, tracked_in_another_case):
    agent.write("README.md", "two\n", overwrite=True)
    agent.call("stage", by=agent.call("history").details["edits"][0]["session"])
    assert git(root, "grep", "--cached", "") == "readme.md:two\n"


@pytest.mark.parametrize("is_known", [False, True])
def test_a_commands_change_is_recorded_once_under_the_disks_spelling(
    daemon, agent, root, tracked_in_another_case, is_known
):
    if is_known:
        agent.read("README.md")
    Claude(daemon, root).run("echo two >> readme.md")
    assert [edit["paths"] for edit in agent.call("history").details["edits"]] == [[str(root / "README.md")]]


@linux_only
def test_a_new_file_keeps_its_anchors_where_names_are_stored_decomposed(agent, root):
    (root / "decomposing").mkdir()
    name = f"decomposing/{COMPOSED}"
    (one,) = agent.write(name, "one\n").anchors
    agent.replace(name, one, one, ["1"])
    assert texts(root) == {f"decomposing/{DECOMPOSED}": "1\n"}
    agent.undo(name), agent.undo(name)
    assert texts(root) == {}


@linux_only
def test_a_folder_that_cannot_be_synced_fails_no_edit(agent, root, put):
    put("unsynced/a", "a\n")
    folder = os.open(root / "unsynced", os.O_RDONLY)
    with pytest.raises(OSError, match="Invalid argument"):
        os.fsync(folder)
    os.close(folder)

    agent.edit(rename("unsynced/a", "unsynced/b"), create("unsynced/new/c", "c\n"))

    assert texts(root) == {"unsynced/b": "a\n", "unsynced/new/c": "c\n"}
