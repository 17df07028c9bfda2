"""`substitute` over a whole file or a glob, with words, patterns and newlines."""

import subprocess

import pytest

from tests.support.wire import refused


def swap(old, new, **fields):
    return {"op": "substitute", "old": old, "new": new, **({} if "glob" in fields else {"path": "a.py"}), **fields}


@pytest.mark.parametrize(
    ("before", "edit", "after"),
    [
        ("a = 1\nb = 2\n", swap("2", "3"), "a = 1\nb = 3\n"),
        ("f(1,\n  2)\n", swap("1,\n  2", "1, 2"), "f(1, 2)\n"),
        ("f(1, 2)\n", swap(", ", ",\n  "), "f(1,\n  2)\n"),
        ("a\nb\nc\n", swap("b\n", ""), "a\nc\n"),
        ("a\nb\nc\n", swap("a\n", "a"), "ab\nc\n"),
        ("f(1,\r\n  2)\r\nx\r\n", swap("1,\n  2", "2,\n  1"), "f(2,\r\n  1)\r\nx\r\n"),
        ("\ufeffa = 1\nb = 2", swap("2", "(\n  2)"), "\ufeffa = 1\nb = (\n  2)"),
        ("x xs _x éx x.y\n", swap("x", "z", word=True, all=True), "z xs _x éx z.y\n"),
        ("g(3, 4)\n", swap(r"g\((\d), (?P<b>\d)\)", "g(${b}, $1, $$)", regex=True), "g(4, 3, $)\n"),
        ("a\nb\n", swap("^", "# ", regex=True, all=True), "# a\n# b\n"),
        ("a \r\nb\r\n", swap(" +$", "", regex=True), "a\r\nb\r\n"),
        ("ab\n\nc\n", swap("(.*)", '"$1"', regex=True, all=True), '"ab"\n""\n"c"\n'),
        ("a\n\nb\nc\n", swap("\n", "", all=True), "abc\n"),
        ("x \\\n\\\ny\n", swap("\\\n", "", all=True), "x y\n"),
        ("a\r\nb", swap("b", "b\n"), "a\r\nb\r\n"),
        ("a\nb", swap("b", "c\nd\n"), "a\nc\nd\n"),
        ("a\nb", swap("b", ""), "a\n"),
        ("cafe\u0301 cafe\n", swap("cafe", "X", word=True), "cafe\u0301 X\n"),
        ("\u2714\ufe0fdone\n", swap("done", "ok", word=True), "\u2714\ufe0fok\n"),
        ("a b", swap(r"\s+", "_", regex=True), "a_b"),
        ("a\nb", swap("\n", ","), "a,b"),
        ("a\nb", swap("$", ";", regex=True, all=True), "a;\nb;"),
        ("a\nb", swap("b\n", ""), "a"),
        ("a\nb", swap(r"(\n|$)", ";$1", regex=True, all=True), "a;\nb;"),
        ("cost = 1\n", swap("1", "$1"), "cost = $1\n"),
    ],
)
def test_only_the_match_changes(agent, seen, before, edit, after):
    file, _ = seen("a.py", before)
    agent.edit(edit)
    assert file.read_bytes() == after.encode()
    agent.undo("a.py")
    assert file.read_bytes() == before.encode()


@pytest.mark.parametrize(
    ("edit", "code", "cause"),
    [
        (swap("(", "x", regex=True), "E_BAD_SHAPE", "not a valid pattern"),
        (swap(r"(a)\1", "x", regex=True), "E_BAD_SHAPE", "back-references"),
        (swap("(a)", "$2", regex=True), "E_BAD_SHAPE", "no such group"),
        (swap("a", "b", glob="*.rs"), "E_NOT_FOUND", "matches no file"),
        (swap("a", "b", glob="*.{py"), "E_BAD_SHAPE", "bracket"),
        (swap("absent", "b", glob="*.py"), "E_NO_MATCH", "absent"),
        (swap("total(item)", "b"), "E_NO_MATCH", "│total(items)"),
        (swap("=", "+="), "E_NO_MATCH", "│b = 2"),
    ],
)
def test_what_cannot_be_done_is_refused_with_its_cause(agent, seen, edit, code, cause):
    text = "a = 1\nb = 2\ntotal(items)\n"
    file, _ = seen("a.py", text)
    with refused(code, cause):
        agent.edit(swap("1", "5"), edit)
    assert file.read_text() == text


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("old", "new", "after"),
    [
        (r"\s+$", "", "a,\nb,\nc\n"),
        (r",\s*$", "", "a\nb\nc\n"),
        (r"\s+", " ", "a, b, \nc\n"),
        (r"[^\n]*,\s*$", "x", "x\nx\nc\n"),
        (r",\s*\nb,\s*$", "", "a\nc\n"),
        ("[^\n]*b,\\s*", "x", "a,  \nx\nc\n"),
        (r"b,\n\z", "x\n", "a,  \nx\nc\n"),
        (r"b,\n", "b", "a,  \nbc\n"),
    ],
)
def test_a_span_takes_in_the_line_below_only_by_a_newline_that_is_spelled(agent, seen, ending, old, new, after):
    file, (first, last, _) = seen("a.py", "a,  \nb,\nc\n".replace("\n", ending))
    agent.edit(swap(old, new, regex=True, all=True, first=first, last=last))
    assert file.read_bytes() == after.replace("\n", ending).encode()


@pytest.mark.parametrize(
    "old",
    [
        *(r"foo,\sbar", r"foo,[\n ]bar", "(?s)foo,.bar", "foo,[^x]bar", r"foo,\Wbar", "foo,\nbar", r",$\D^b"),
        *(r"\bfoo\b", r'"\S+"', r'"[^\s\n]+"', r"\W\Wfoo", r"[^\w]foo", r"\Qfoo,\E", r"[[:alpha:]\d]{3},"),
        *(r"\<-", "[&&|]", "[+--]", r",\x0ab", r",\x{A}b", r",\PLb", r"end\n", r"\A使", r"end\z"),
    ],
)
def test_a_glob_changes_every_file_that_its_path_would(agent, seen, old):
    text = '使用foo,\nbar = "a\u00a0b" <- & end'
    files = [seen(f"{at}.py", form)[0] for at, form in enumerate([text, text.replace("\n", "\r\n"), f"\ufeff{text}"])]
    agent.edit(swap(old, "NEW", regex=True, all=True, glob="*.py"))
    assert ["NEW" in file.read_text() for file in files] == [True] * 3


@pytest.mark.parametrize("glob", ["../**/*.py", "ROOT/**/*.py"])
def test_a_glob_may_lead_out_of_the_working_folder(daemon, root, put, glob):
    files = [put(name, "old\n") for name in ("app/a.py", "lib/b.py")]
    agent, glob = daemon.connect(root, cwd=str(root / "app")), glob.replace("ROOT", str(root))
    assert agent.call("read", path=glob).details["items"][0]["files"] == list(map(str, files))
    assert agent.call("search", pattern="old", glob=glob).lines == ["old", "old"]
    agent.edit(swap("old", "new", all=True, glob=glob))
    assert [file.read_text() for file in files] == ["new\n"] * 2


def test_a_glob_that_leads_out_of_the_working_folder_reaches_no_ignored_file(daemon, root, put):
    put(".gitignore", "built/\n"), put("app/a.py", "a\n"), put("built/a.py", "old\n")
    agent = daemon.connect(root, cwd=str(root / "app"))
    agent.read("../built/a.py")
    with refused("E_NOT_FOUND", "matches no file"):
        agent.edit(swap("old", "new", glob="../built/*.py"))


def test_a_pattern_that_would_backtrack_for_ever_is_answered(agent, seen):
    seen("a.py", "a" * 5000 + "!\n")
    with refused("E_NO_MATCH"):
        agent.edit(swap("^(a+)+$", "", regex=True))


def test_unseen_matches_are_shown_alone_and_the_same_call_then_works(agent, put):
    files = [put(name, "old()\n" + "filler\n" * 50 + "old(2)\n") for name in ("a.py", "deep/b.py")]
    rename = swap("old", "new", glob="*.py", all=True)
    with refused("E_RANGE_STALE") as caught:
        agent.edit(rename)
    assert caught.value.lines == ["old()", "old(2)"] * 2
    agent.edit(rename)
    assert [file.read_text() for file in files] == ["new()\n" + "filler\n" * 50 + "new(2)\n"] * 2


def test_a_match_that_came_after_the_refusal_needs_a_refusal_of_its_own(agent, put):
    file, rename = put("a.py", "old()\n"), swap("old", "new", all=True)
    with refused("E_RANGE_STALE"):
        agent.edit(rename)
    put("a.py", "old()\nold(theirs)\n")
    with refused("E_RANGE_STALE", "│old(theirs)"):
        agent.edit(rename)
    assert file.read_text() == "old()\nold(theirs)\n"


def test_a_glob_reaches_no_ignored_or_protected_file(agent, put, root):
    subprocess.run(["git", "init", "-q", root], check=True)
    put(".gitignore", "built/\n")
    spared = [put(name, "old\n") for name in ("built/a.json", ".env", ".mcp.json", ".vscode/tasks.json")]
    changed = put("src/a.json", "old\n")
    agent.call("search", pattern="old")
    agent.edit(swap("old", "new", glob="**/*", all=True))
    assert [file.read_text() for file in [changed, *spared]] == ["new\n"] + ["old\n"] * 4


def test_one_match_means_one_in_all_the_files_of_a_glob(agent, seen):
    seen("a.py", "old\n")
    seen("b.py", "old\n")
    with refused("E_NO_MATCH"):
        agent.edit(swap("old", "new", glob="*.py"))


def test_substitutions_in_one_line_compose_unless_they_overlap(agent, seen):
    file, _ = seen("a.py", "total(items, tax)\n")
    with refused("E_OVERLAP"):
        agent.edit(swap("total(", "sum("), swap("(items", "(rows"))
    agent.edit(swap("total", "items"), swap("items", "rows"))
    assert file.read_text() == "items(rows, tax)\n"


def test_over_five_lines_give_counts_by_file_and_can_be_substituted_again(agent, seen):
    file, _ = seen("a.txt", "old()\n" * 4)
    seen("b.txt", "old()\nx\n" * 3)
    result = agent.edit(swap("old", "new", glob="*.txt", all=True))
    assert (result.rows, "a.txt (+4 -4), edited b.txt (+3 -3)" in result.text) == ([], True)
    assert all("│new()" in each["diff"] for each in result.details["files"])
    agent.edit(swap("new", "newer", path="a.txt", all=True))
    assert file.read_text() == "newer()\n" * 4


def test_an_op_or_a_path_that_goes_without_saying_may_be_left_out(agent, seen):
    file, (a, b, _) = seen("a.py", "a\nb\nc\n")
    agent.edit({"path": "a.py", "first": a, "lines": ["A"]}, {"after": b, "lines": ["B"]}, {"old": "c", "new": "C"})
    assert file.read_text() == "A\nb\nB\nC\n"
    with refused("E_BAD_SHAPE", "`edits[1].path` is missing"):
        agent.edit(swap("A", "a"), {"op": "delete"})


@pytest.mark.parametrize(
    "spelling",
    [r"\1", r"\0", r"\2", r"\g<1>", r"\g<why>", r"\k<why>", "$<why>", "$why", "$&", "$+{why}", r"\U$1", "${1:/upcase}"],
)
def test_a_group_as_another_tool_spells_it_is_refused_unless_it_is_meant_as_text(agent, seen, spelling):
    file, _ = seen("a.py", "log(full)\n")
    edit = swap(r"log\((?P<why>.*)\)", f"warn({spelling})", regex=True)
    with refused("E_BAD_SHAPE", "A group is $1"):
        agent.edit(edit)
    assert file.read_text() == "log(full)\n"
    agent.edit(edit, verbatim=True)
    assert file.read_text() == f"warn({spelling.replace('$1', 'full')})\n"


def test_what_only_looks_like_a_group_is_text(agent, seen):
    file, _ = seen("a.py", "log(full)\n")
    agent.edit(swap(r"log\((?P<why>.*)\)", r"$this && $$why $$& \n $1", regex=True))
    assert file.read_text() == "$this && $why $& \\n full\n"


def test_a_glob_names_the_files_that_it_may_not_change(agent, put):
    put("a.json", "old\n"), put(".mcp.json", "old\n"), put(".env", "old\n")
    agent.call("search", pattern="old")
    text = agent.edit(swap("old", "new", glob="*", all=True)).text
    assert ("left them out as protected: .mcp.json." in text, ".env" in text) == (True, False)


@pytest.mark.parametrize("fields", [{"old": "get_list", "word": True}, {"old": r"get_(list)\b", "regex": True}])
def test_a_glob_names_the_definitions_that_it_renames(agent, put, fields):
    method = "    def get_list(self):\n        return []\n"
    put("a.py", f"class Headers:\n{method}class Params:\n{method}def other(get_list):\n    pass\n")
    put("b.c", "static int\nget_list(void)\n{\n}\n"), put("use.py", "a.get_list()\n")
    agent.call("search", pattern="get_list")
    edit = {"glob": "*", "new": "values", "all": True, **fields}
    renamed = "Headers.get_list to values in a.py, Params.get_list to values in a.py, get_list to values in b.c."
    assert f"This renames 3 definitions: {renamed}" in agent.edit(edit, dry_run=True).text
    assert f"This renames 3 definitions: {renamed}" in agent.edit(edit).text
    assert "renames" not in agent.edit(swap("self", "this", glob="*", all=True)).text
