"""Which files a glob takes in. A listing, a search and an edit all agree on that."""

import os

import pytest

from tests.support.wire import refused

FILES = [
    *("app/[slug]/page.tsx", "app/u/page.tsx", "app/[id].tsx", "app/d.tsx", "app/[[...rest]]/page.tsx"),
    *("lib/a.c", "lib/a.h", "lib/x/b.c", "lib/y/b.c", "{{name}}/a.py", "{a,b}/a.py", "a/a.py", "odd[/a.py"),
]


@pytest.mark.parametrize(
    ("glob", "names"),
    [
        ("app/[slug]/**", ["app/[slug]/page.tsx"]),
        ("ROOT/app/[slug]/*", ["app/[slug]/page.tsx"]),
        ("**/[slug]/*.tsx", ["app/[slug]/page.tsx"]),
        (r"./app/\[slug\]/*", ["app/[slug]/page.tsx"]),
        ("app/[id].*", ["app/[id].tsx"]),
        ("{app/[slug],lib/x}/*", ["app/[slug]/page.tsx", "lib/x/b.c"]),
        ("app/[[...rest]]/*", ["app/[[...rest]]/page.tsx"]),
        ("{{name}}/*.py", ["{{name}}/a.py"]),
        ("{a,b}/*.py", ["{a,b}/a.py"]),
        ("odd[/*.py", ["odd[/a.py"]),
        ("lib/a*.[ch]", ["lib/a.c", "lib/a.h"]),
        ("lib/[xy]/*", ["lib/x/b.c", "lib/y/b.c"]),
    ],
)
def test_brackets_are_a_class_only_where_no_name_has_them(agent, put, root, glob, names):
    files, glob = [put(name, "old\n") for name in FILES], glob.replace("ROOT", str(root))
    paths = [str(root / name) for name in names]
    assert agent.read(glob).details["items"][0]["files"] == paths
    assert [match["path"] for match in agent.read(f"{glob} =~ old").details["items"][0]["matches"]] == paths
    assert [match["path"] for match in agent.call("search", pattern="old", glob=glob).details["matches"]] == paths
    agent.edit({"glob": glob, "old": "old", "new": "new", "all": True})
    assert [str(file) for file in files if file.read_text() == "new\n"] == paths


def test_a_negated_route_folder_leaves_out_only_itself(agent, put):
    put("app/[slug]/a", "route\n"), put("app/u/a", "user\n")
    assert agent.call("search", pattern=".", glob="!app/[slug]/**").lines == ["user"]


def test_an_ignored_route_folder_is_no_class_either(agent, put):
    put(".gitignore", "?slug?/\n"), put("app/[slug]/a", "old\n"), put("app/u/a", "old\n")
    assert agent.call("search", pattern="old", glob="app/[slug]/*").lines == []


def test_brackets_alone_make_no_glob(agent, seen):
    file, _ = seen("app/d.tsx", "function old() {}\n")
    for item in ("app/[id].tsx", "app/[id].tsx#old", "app/[id].tsx =~ old", "app/{id}.tsx"):
        with refused("E_NOT_FOUND", "There is no app/"):
            agent.read(item)
    assert agent.call("search", pattern="old", glob="app/[id].tsx").lines == []
    with refused("E_NOT_FOUND", "matches no file"):
        agent.edit({"glob": "app/[id].tsx", "old": "old", "new": "new"})
    assert file.read_text() == "function old() {}\n"


def test_a_file_whose_name_is_not_utf8_is_left_out_and_named_everywhere(agent, put, root):
    code = "def total():\n    pass\n"
    put("cart.py", code)
    try:
        (root / os.fsdecode(b"caf\xe9.py")).write_text(code)
    except OSError:
        pytest.skip("this file system takes only UTF-8")
    results = [
        *map(agent.read, [".", "*.py", "#total", "=~ total"]),
        agent.call("search", pattern="total"),
        agent.call("search", pattern="total", files_only=True),
        agent.edit({"glob": "*.py", "old": "pass", "new": "return"}),
    ]
    for result in results:
        assert ("cart.py" in result.text, result.text.count("caf"), r"caf\xe9.py" in result.text) == (True, 1, True)
    assert results[0].details["items"][0]["files"] == [str(root / "cart.py")]
