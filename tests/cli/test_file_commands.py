import json
import re

import pytest


@pytest.fixture
def file(root):
    (root / "a.txt").write_bytes(b"one\ntwo\nthree\n")
    return root / "a.txt"


def test_read_replace_history_show_undo_forget(hashline, file):
    two = hashline("read", "a.txt", "--offset", "2", "--limit", "1").anchor_of("two")
    replaced = hashline("replace", "a.txt", two, two, stdin="2\n2.5\n")
    assert (replaced.code, file.read_bytes()) == (0, b"one\n2\n2.5\nthree\n")
    assert f"-{two}│two" in replaced.text

    [edit] = json.loads(hashline("history", "--json").text)["details"]["edits"]
    assert "\n-two\n+2\n+2.5\n" in hashline("show", edit["id"]).text
    assert hashline("undo", "a.txt").code == 0
    assert file.read_bytes() == b"one\ntwo\nthree\n"
    assert hashline("forget", "a.txt").code == 0
    assert hashline("undo", "--id", edit["id"]).code == 1


def test_write_outline_search_diagnostics_and_patch(hashline, root):
    hashline("write", "src/a.py", stdin="def f():\n    return -1\n")
    assert hashline("outline", "src/a.py").lines == ["def f():"]
    assert hashline("search", "--literal", "--", "-1").lines == ["    return -1"]
    assert hashline("search", "RETURN", "--ignore-case", "src").lines == ["    return -1"]
    header = hashline("read", "src/a.py", "--format", "numbered").text.split("\n")[0]
    assert hashline("patch", stdin=f"{header}\nPUT 2:\n+    return (\n").code == 0
    assert json.loads(hashline("diagnostics", "src/a.py", "--json").text)["details"]["diagnostics"]


@pytest.mark.parametrize("wrap", [lambda edit: edit, lambda edit: [edit], lambda edit: {"edits": [edit]}])
def test_edit_takes_one_edit_a_list_or_the_whole_params(hashline, root, wrap):
    body = json.dumps(wrap({"op": "create", "path": "new.txt", "content": "new\n"}))
    assert hashline("edit", "--dry-run", stdin=body).code == 0
    assert not (root / "new.txt").exists()
    hashline("edit", stdin=body)
    assert (root / "new.txt").read_text() == "new\n"


@pytest.mark.parametrize(
    ("body", "lines"),
    [
        ('["x", "y"]\n', '["x", "y"]\n'),
        ("[]", "[]\n"),
        ("\n", "\n"),
        ("x\r\n\r\n", "x\n\n"),
        ("x\fy\u2028z\n", "x\fy\u2028z\n"),
    ],
)
def test_stdin_is_lines_of_text(hashline, file, body, lines):
    two = hashline("read", "a.txt").anchor_of("two")
    hashline("replace", "a.txt", two, two, stdin=body)
    assert file.read_bytes().decode() == f"one\n{lines}three\n"


def test_only_a_flag_deletes_or_empties(hashline, file):
    two = hashline("read", "a.txt").anchor_of("two")
    for command, flag in ((["replace", "a.txt", two, two], "--delete"), (["write", "a.txt"], "--empty")):
        before = file.read_bytes()
        forgotten = hashline(*command)
        assert (forgotten.code, file.read_bytes()) == (2, before)
        assert flag in forgotten.stderr
        assert hashline(*command, flag).code == 0
        assert len(file.read_bytes()) < len(before)


@pytest.mark.parametrize(("command", "body"), [(["write", "b.txt"], b"caf\xe9"), (["edit"], b"[{")])
def test_a_body_that_cannot_be_read_is_a_wrong_call(hashline, command, body):
    failed = hashline(*command, stdin=body)
    assert (failed.code, failed.text) == (2, "")
    assert "stdin must be" in failed.stderr


def test_a_refusal_goes_to_stdout_with_exit_code_1(hashline, file):
    refused = hashline("read", "a.tx")
    assert refused.code == 1
    assert refused.text.startswith("[E_NOT_FOUND]")
    assert "a.txt" in refused.text
    error = json.loads(hashline("read", "a.tx", "--json").text)
    assert error == {"code": -32803, "message": refused.text.rstrip(), "data": {"code": "E_NOT_FOUND"}}


def test_another_folder_needs_root(hashline, file, root):
    (root / "inner").mkdir()
    assert "E_OUTSIDE_ROOT" in hashline("read", "../a.txt", cwd=root / "inner").text
    assert hashline("read", "../a.txt", "--root", "..", cwd=root / "inner").code == 0


def test_a_new_shell_is_a_new_session_and_is_told_how_to_go_on(hashline, file):
    read = hashline("read", "a.txt", start_new_session=True)
    session = re.search(r"--session (\S+)", read.stderr)[1]
    one, two, three = read.anchors

    assert hashline("replace", "a.txt", one, three, stdin="x\n", start_new_session=True).code == 1
    by_option = hashline("replace", "a.txt", one, one, "--session", session, stdin="1\n")
    by_variable = hashline("replace", "a.txt", two, two, stdin="2\n", env={"HASHLINE_SESSION": session})
    assert file.read_bytes() == b"1\n2\nthree\n"
    assert by_option.stderr == by_variable.stderr == ""


def test_read_and_search_take_several_paths_and_full_shows_a_long_diff(hashline, file, root):
    (root / "b.py").write_text("x = 1\ndef two():\n    return 2\n")
    assert hashline("read", "a.txt:2", "b.py#two").lines == ["two", "def two():", "    return 2"]
    assert hashline("search", "two", "a.txt", "b.py", "--files-only").text == "a.txt (1)\nb.py (1)\n"
    long = "".join(f"{number}\n" for number in range(30))
    assert len(hashline("write", "c.txt", stdin=long).lines) == 2
    assert len(hashline("write", "d.txt", "--full", stdin=long).lines) == 30
