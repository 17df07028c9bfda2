import inspect
import os
import re
import signal
from contextlib import closing
from pathlib import Path

import pytest

from hashline_server import Client, DaemonUnavailable, Refusal
from hashline_server.protocol.methods import METHODS
from tests.client.rigs import LossyLine, Text
from tests.support.daemons import wait_for


@pytest.fixture
def client(daemon, root):
    with Client(root, home=daemon.home) as client:
        yield client


@pytest.fixture
def line(daemon, tmp_path):
    with closing(LossyLine(daemon, tmp_path / "line")) as line:
        yield line


def code_of(call, *args):
    with pytest.raises(Refusal) as caught:
        call(*args)
    assert caught.value.message.startswith(f"[{caught.value.code}]")
    return caught.value.code


@pytest.mark.parametrize("method", METHODS)
def test_each_method_has_a_typed_call_with_its_fields(method):
    call = getattr(Client, re.sub("[A-Z]", lambda capital: f"_{capital[0].lower()}", method))
    assert {*inspect.signature(call).parameters} == {"self", *METHODS[method].fields}


def test_every_typed_call_works(client, root):
    file = root / "a.py"
    client.write(file, "def f():\n    return 1\n")
    _, body = Text(client.read(Path("a.py")).text).anchors
    replaced = client.replace("a.py", body, body, ["    return 2"])
    assert "+    return 2" in client.show(replaced.details["editId"]).text
    client.edit([{"op": "insert", "path": "a.py", "after": "$", "lines": ["f()"]}])
    header = client.read("a.py", format="numbered").text.split("\n")[0]
    client.patch(f"{header}\nPUT 3:\n+print(f())")
    assert file.read_text() == "def f():\n    return 2\nprint(f())\n"

    assert Text(client.search("PRINT", ignore_case=True).text).lines == ["print(f())"]
    assert Text(client.outline("a.py").text).lines == ["def f():"]
    assert client.diagnostics("a.py").details["diagnostics"] == []
    client.undo("a.py")
    assert len(client.history("a.py").details["edits"]) == 5
    client.forget("a.py")
    assert client.history().details["edits"] == []


def test_the_example_in_the_manual_runs(daemon, root, monkeypatch):
    manual = (Path(__file__).parents[2] / "docs/python-client.md").read_text()
    monkeypatch.setenv("HASHLINE_HOME", str(daemon.home))
    monkeypatch.chdir(root)
    exec(re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1])
    assert (root / "cart.py").read_text() == "def total(items):\n    return sum(items)\n"


def test_a_refusal_leaves_the_client_usable(client):
    assert code_of(client.read, "missing.txt") == "E_NOT_FOUND"
    assert code_of(client.write, "a.txt", "\ud800") == "E_BAD_SHAPE"
    assert Text(client.write("a.txt", "é\n").text).lines == ["é"]


@pytest.mark.parametrize("make_git", [Path.mkdir, Path.touch], ids=["repository", "worktree"])
def test_the_root_is_the_repository_and_paths_start_at_the_working_folder(daemon, root, make_git):
    repository = root / "my repo #1 é%20"
    (repository / "src").mkdir(parents=True)
    make_git(repository / ".git")
    with Client(cwd=repository / "src", home=daemon.home) as client:
        client.write("../a.txt", "a\n")
        assert code_of(client.write, "../../b.txt", "b\n") == "E_OUTSIDE_ROOT"
    assert (repository / "a.txt").exists()


def test_a_named_session_goes_on_after_the_daemon_was_killed_between_calls(own_daemon, root):
    with Client(root, home=own_daemon.home, session="kept") as client:
        [one] = Text(client.write("a.txt", "one\n").text).anchors
        own_daemon.restart(kill=True)
        client.replace("a.txt", one, one, ["two"])
    assert (root / "a.txt").read_text() == "two\n"


def test_a_change_whose_reply_is_lost_is_never_sent_again(line, root):
    (root / "a.txt").write_text("one\n")
    with Client(root, home=line.home, session="lossy") as client:
        client.read("a.txt")
        line.lose_reply_to("edit")
        append = {"op": "insert", "path": "a.txt", "after": "$", "lines": ["two"]}
        assert code_of(client.edit, [append]) == "E_OUTCOME_UNKNOWN"
        assert Text(client.read("a.txt").text).lines == ["one", "two"]
    assert line.sent.count(b"hashline/edit") == 1


def test_a_read_whose_reply_is_lost_is_repeated(line, root):
    (root / "a.txt").write_text("one\n")
    line.lose_reply_to("read")
    with Client(root, home=line.home) as client:
        assert Text(client.read("a.txt").text).lines == ["one"]


def test_a_frozen_daemon_times_out(own_daemon, root):
    with Client(root, home=own_daemon.home, timeout=1) as client:
        client.status()
        os.kill(own_daemon.process.pid, signal.SIGSTOP)
        try:
            assert code_of(client.write, "a.txt", "late\n") == "E_OUTCOME_UNKNOWN"
            with pytest.raises(DaemonUnavailable, match="does not answer"):
                client.read("a.txt")
        finally:
            os.kill(own_daemon.process.pid, signal.SIGCONT)
    wait_for((root / "a.txt").exists)


def test_unread_notifications_hold_up_no_call(daemon, root):
    names = [f"{number}.txt" for number in range(6)]
    with Client(root, home=daemon.home, session="idle", max_output_bytes=10**6, timeout=20) as idle:
        for name in names:
            (root / name).write_text("".join(f"{number}\n" for number in range(12_000)))
            for offset in range(1, 12_000, 1_500):
                idle.read(name, offset=offset, limit=1_500)
        other = daemon.connect(root)
        for name in names:
            (root / name).write_text("changed\n")
            other.read(name)
        idle.write("big.txt", "x" * 2**21)
    assert (root / "big.txt").stat().st_size == 2**21
