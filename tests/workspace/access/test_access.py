"""A path means what it says, or is refused."""

import pytest

from tests.reliability.trees import folders_of, tree_of
from tests.support.wire import refused


@pytest.fixture
def agent(daemon, root):
    return daemon.connect(root, home=str(root / "home"))


@pytest.mark.parametrize(
    ("spelling", "name"),
    [
        ("~/a.txt", "home/a.txt"),
        ("~/../a.txt", "a.txt"),
        ("file://{root}/a.txt", "a.txt"),
        ("file://localhost{root}/a.txt", "a.txt"),
        ("file:{root}/a.txt", "a.txt"),
        ("file://{root}/caf%C3%A9%20%231.txt", "café #1.txt"),
        ("file://{root}/a b.txt", "a b.txt"),
        ("./~/a.txt", "~/a.txt"),
        ("./$HOME/a.txt", "$HOME/a.txt"),
        *((name, name) for name in ("routes/$id/page.tsx", "$lang/a.ts", "~a.txt", "a/~/b", "a:b.txt", "50%.txt")),
    ],
)
def test_a_path_names_the_file_that_it_says(agent, root, spelling, name):
    (root / "home").mkdir()
    agent.write(spelling.format(root=root), "x\n")
    assert list(tree_of(root)) == [name]
    assert agent.read(spelling.format(root=root)).lines == ["x"]


@pytest.mark.parametrize(
    "path",
    [
        *("$HOME/a.txt", "${HOME}/a.txt", "$PWD/a.txt", "$TMPDIR/a.txt", "$PROJECT_ROOT/a.txt", "~sam/a.txt"),
        *("%USERPROFILE%\\a.txt", "C:\\Users\\sam\\a.txt", "c:/a.txt", "\\\\server\\share\\a.txt"),
        *("src\\a.py", "src\\Makefile", "new\\deep\\a", ".\\a.py", "~\\a.txt", "src/util\\a.py"),
        *("file://elsewhere/a.txt", "file://a.txt", "https://example.com/a.txt"),
    ],
)
def test_a_path_from_another_world_makes_no_junk(agent, root, put, path):
    put("src/old.txt", "x\n")
    calls = [
        ("write", {"path": path, "content": "x\n"}),
        ("edit", {"edits": [{"op": "create", "path": path, "content": "x\n"}]}),
        ("edit", {"edits": [{"op": "rename", "path": "src/old.txt", "dest_path": path}]}),
    ]
    for method, params in calls:
        with refused("E_BAD_SHAPE", showing="Give a path like"):
            agent.call(method, **params)
    assert (list(tree_of(root)), folders_of(root)) == (["src/old.txt"], {".", "src"})


@pytest.mark.parametrize("name", ["$HOME/a.txt", "C:\\a.txt", "src\\a.py"])
def test_a_file_that_really_has_such_a_name_can_be_cleared_up(agent, root, put, name):
    put(name, "x\n")
    agent.read(name)
    agent.edit({"op": "delete", "path": name})
    agent.undo(f"./{name}")
    agent.edit({"op": "rename", "path": name, "dest_path": "a.txt"})
    assert list(tree_of(root)) == ["a.txt"]


def test_the_home_folder_is_still_bound_by_the_roots(daemon, root):
    with refused("E_OUTSIDE_ROOT"):
        daemon.connect(root, home=str(root.parent)).write("~/a.txt", "x\n")
