import subprocess

import pytest

from tests.support.daemons import Daemon
from tests.support.wire import refused
from tests.workspace.texts import numbered_lines


@pytest.fixture
def found(agent, root):
    """Searches, and gives each match as `path:line`."""

    def found(pattern, **params):
        matches = agent.call("search", pattern=pattern, **params).details["matches"]
        return [f"{match['path'].removeprefix(f'{root}/')}:{match['line']}" for match in matches]

    return found


def test_rows_are_listed_under_each_path_and_can_be_edited_at_once(agent, put):
    file, _ = put("a", "x\nhit\n"), put("dir/b", "hit too\n")
    result = agent.call("search", pattern="hit")
    first, second = result.anchors
    assert result.text == f"a:\n2 {first}│hit\ndir/b:\n1 {second}│hit too"
    assert result.details["matches"][0] == {"path": str(file), "line": 2, "anchor": first}
    agent.replace("a", first, first, ["new"])
    assert file.read_bytes() == b"x\nnew\n"


def test_only_the_rows_shown_count_as_seen(agent, put):
    file = put("a", "hit\nbetween\nhit\n")
    first, last = agent.call("search", pattern="hit").anchors
    with refused("E_RANGE_STALE", showing="between"):
        agent.replace("a", first, last, ["x"])

    file = put("b", "top\nbetween\nend\n")
    first, _, last = agent.call("search", pattern="between", path="b", context=1).anchors
    agent.replace("b", first, last, ["x"])
    assert file.read_bytes() == b"x\n"


def test_literal_and_ignore_case(found, put):
    put("a", "a.c\nabc\nA.C\n")
    assert found("a.c") == ["a:1", "a:2"]
    assert found("a.c", literal=True) == ["a:1"]
    assert found("a.c", literal=True, ignore_case=True) == ["a:1", "a:3"]


@pytest.mark.parametrize("pattern", ["--files", "-v", "--", "-", "; exit", "'\"`"])
@pytest.mark.parametrize("path", [None, "-a"])
def test_a_pattern_is_only_ever_a_pattern(found, put, pattern, path):
    put("-a", f"other\n{pattern}\n")
    assert found(pattern, path=path) == ["-a:2"]


@pytest.mark.parametrize(
    ("params", "reason"), [({"pattern": "("}, "unclosed"), ({"pattern": "a", "glob": "{"}, "glob")]
)
def test_a_bad_pattern_or_glob_is_refused_with_the_reason(agent, put, params, reason):
    put("a", "a\n")
    with refused("E_BAD_SHAPE", showing=reason):
        agent.call("search", **params)


def test_ignored_files_and_git_are_skipped_with_a_glob_too(found, put):
    put(".gitignore", "built.py\nout/\n")
    for name in (
        "a.py",
        ".hidden.py",
        "built.py",
        "out/b.py",
        ".git/c.py",
        "sub/built.py",
        "sub/d.py",
        "e.txt",
    ):
        put(name, "hit\n")
    assert found("hit") == [".hidden.py:1", "a.py:1", "e.txt:1", "sub/d.py:1"]
    assert found("hit", glob="*.py") == [".hidden.py:1", "a.py:1", "sub/d.py:1"]
    assert found("hit", glob="**") == found("hit")
    assert found("hit", glob="!*.py") == ["e.txt:1"]
    assert found("hit", path="sub") == found("hit", glob="sub/*.py") == ["sub/d.py:1"]


def test_an_ignored_file_or_folder_is_searched_when_it_is_named(found, put):
    put(".gitignore", "out/\n")
    put("out/a", "hit\n")
    assert found("hit", path="out/a") == found("hit", path="out") == ["out/a:1"]


@pytest.mark.parametrize(
    "content",
    [b"a\rhit\rb\r", b"a\r\nhit\r\n", b"\xff\nhit", "a\nhit\n".encode("utf-16")],
    ids=["CR", "CRLF", "legacy bytes", "UTF-16"],
)
def test_lines_are_those_that_read_shows(agent, found, put, content):
    put("a", content)
    assert found("hit") == ["a:2"]
    agent.read("a")
    assert found("^hit$") == found("^hit$", path="a") == ["a:2"]


def test_utf32_is_searched_when_the_file_is_named(found, put):
    put("a", "a\nhit\n".encode("utf-32"))
    assert found("hit", path="a") == ["a:2"]


def test_a_file_is_searched_in_its_named_encoding(agent, found, put):
    put("a", "café\n".encode("cp1252"))
    agent.read("a", encoding="cp1252")
    assert found("café") == ["a:1"]


def test_binary_files_hide_no_match_in_others(found, put):
    # Several of each, as ripgrep takes files in no fixed order.
    for number in range(8):
        put(f"{number}.bin", b"hit\n" + b"x" * 200_000 + b"\0")
        put(f"{number}.txt", "hit\n")
    assert found("hit") == [f"{number}.txt:1" for number in range(8)]


@pytest.mark.parametrize(("limit", "truncated"), [(1, True), (3, True), (5, True), (6, False)])
def test_the_limit_holds_across_files(agent, put, limit, truncated):
    put("a", "hit\n" * 3)
    put("b", "hit\n" * 3)
    result = agent.call("search", pattern="hit", limit=limit)
    assert (len(result.rows), len(result.details["matches"])) == (limit, limit)
    assert result.details["truncated"] == result.text.endswith("]") == truncated


def test_a_search_that_the_budget_cuts_does_not_advise_a_higher_limit(agent, put):
    put("a", numbered_lines(1500, "hit {}"))
    result = agent.call("search", pattern="hit", limit=2000)
    assert result.details["truncated"]
    assert [match["anchor"] for match in result.details["matches"]] == result.anchors
    assert "raise `limit`" not in result.text


def test_no_match_is_a_result_but_no_path_is_a_refusal(agent, put):
    put("source/a", "a\n")
    assert agent.call("search", pattern="z").text == "No matches."
    with refused("E_NOT_FOUND", showing="source"):
        agent.call("search", pattern="a", path="sourc")


def test_without_ripgrep_the_refusal_says_how_to_install_it(tmp_path, root, request):
    daemon = Daemon(tmp_path / "home")
    daemon.env["PATH"] = str(root)
    request.addfinalizer(daemon.start().stop)
    with refused("E_NOT_FOUND", showing="install ripgrep"):
        daemon.connect(root).call("search", pattern="a")


def test_a_row_with_bytes_that_are_not_utf8_comes_with_the_warning(agent, put):
    put("a", b"hit \xe9\n")
    result = agent.call("search", pattern="hit")
    assert (result.lines, result.warnings) == (["hit \ufffd"], ["W_NOT_UTF8"])


def test_a_long_matching_line_does_not_end_the_search(agent, put):
    put("a", "hit " + "x" * 20_000 + "\nhit\n")
    assert agent.call("search", pattern="hit").lines[1] == "hit"


def test_paths_and_globs_start_at_the_working_folder(daemon, root, put):
    put("a", "hit\n")
    put("sub/deep/b", "hit\n")
    agent = daemon.connect(root, cwd=str(root / "sub"))
    assert agent.call("search", pattern="hit", glob="deep/*").text.startswith("deep/b:\n")
    assert len(agent.call("search", pattern="hit", path="..").rows) == 2


def test_block_shows_the_innermost_definition_and_only_the_match_has_a_number(agent, put):
    put("a.py", "import os\nclass A:\n    @cached\n    def f(self):\n        hit()\n    def g(self):\n        pass\n")
    result = agent.call("search", pattern="hit", block=True)
    decorator, header, hit = result.anchors
    assert result.text == f"a.py:\n{decorator}│    @cached\n{header}│    def f(self):\n5 {hit}│        hit()"


def test_files_only_counts_the_matches_of_each_file_and_shows_no_row(agent, put):
    put("a", "hit\nhit\n"), put("b", "miss\n"), put("dir/c", "hit\n"), put(".env", "hit\n")
    assert agent.call("search", pattern="hit", files_only=True).text == "a (2)\ndir/c (1)"


def test_a_match_may_run_over_lines_whatever_their_endings(found, put):
    put("lf", "x\nf(a,\n  b)\n"), put("crlf", "f(a,\r\n  b)\r\n")
    assert found(r"a,\n\s+b", multiline=True) == ["crlf:1", "crlf:2", "lf:2", "lf:3"]


def test_several_paths_are_searched_in_one_call(found, put):
    put("a/x", "hit\n"), put("b/x", "hit\n"), put("c", "hit\n")
    assert found("hit", paths=["a", "c", "a/x", "gone"]) == ["a/x:1", "c:1"]


def test_a_match_far_into_a_long_line_is_shown_with_the_text_around_it(agent, put):
    file = put("a.js", "é=1;" * 50_000 + "pin=7;" + "b=2;" * 50_000 + "\n")
    result = agent.call("search", pattern="pi.=")
    assert "é=1;pin=7;b=2;" in result.text
    agent.edit({"op": "substitute", "path": "a.js", "first": result.anchors[0], "old": "pin=7", "new": "pin=8"})
    assert "pin=8" in file.read_text()


@pytest.mark.parametrize("glob", ["src/*.ts", "pk/src/*.ts", "./pk/src/*.ts", "ROOT/pk/**/*.ts", "*.{ts,tsx}", "src"])
def test_a_glob_may_start_at_the_path_or_the_root(found, put, root, glob):
    put("pk/src/a.ts", "hit\n"), put("pk/b.js", "hit\n")
    assert found("hit", path="pk", glob=glob.replace("ROOT", str(root))) == ["pk/src/a.ts:1"]


def test_what_git_tracks_and_what_is_named_are_searched_though_ignored(agent, found, put, root):
    subprocess.run(["git", "init", "-q", root], check=True)
    (root.parent / ".gitignore").write_text("*\n")
    put(".gitignore", "lib\ntools/*\n")
    put("a", "hit\n"), put("lib/kept", "hit\n"), put("lib/built", "hit\n"), put("tools/gen", "hit only here\n")
    subprocess.run(["git", "-C", root, "add", "-f", "lib/kept"], check=True)
    assert found("hit") == ["a:1", "lib/kept:1"]
    assert found("hit", path="tools") == ["tools/gen:1"]
    assert "tools/" in agent.call("search", pattern="only here").text


@pytest.mark.parametrize(("glob", "found"), [("test*", "of test_a"), ("!test*", "of conftest")])
def test_a_glob_for_names_passes_over_the_searched_folders_own(agent, put, glob, found):
    put("tests/test_a.py", "of test_a\n"), put("tests/conftest.py", "of conftest\n")
    assert agent.call("search", pattern="of", path="tests", glob=glob).lines == [found]


@pytest.mark.parametrize("path", ["a", "."])
@pytest.mark.parametrize(("pattern", "count"), [("hit", 300), (r"hit\nhit\nx", 450), (r"t\nx", 300)])
def test_files_only_counts_all_matching_lines_of_a_named_file_as_of_any(agent, put, path, pattern, count):
    put("a", "hit\nhit\nx\nend\n" * 150)
    result = agent.call("search", pattern=pattern, path=path, files_only=True, multiline="\\n" in pattern)
    assert result.text == f"a ({count})"


@pytest.mark.parametrize("pattern", [r"a\/b", r"\"a", r"[\"\/]b", r"(?<word>a)/", r"\=\ \"", r"[[x]\n/]b"])
def test_a_pattern_means_the_same_to_every_ripgrep(found, put, pattern):
    put("a", 'other\nurl = "a/b"\n')
    assert found(pattern) == found(pattern, multiline=True) == ["a:2"]


@pytest.mark.parametrize("pattern", ["a(?=b)", r"(a)\1", r"a\nb"])
def test_a_refused_pattern_gets_no_advice_about_flags(agent, put, pattern):
    put("a", "a\n")
    with refused("E_BAD_SHAPE") as caught:
        agent.call("search", pattern=pattern)
    assert "--" not in caught.value.text
