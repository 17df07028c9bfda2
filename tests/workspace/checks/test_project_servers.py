"""With the real ty: whose problem is whose, answers that come late, and servers that fail."""

import os
import signal
import sys
from pathlib import Path

import pytest

from hashline_server.system.servers.consent import Consent
from hashline_server.workspace.servers import runner
from tests.support.checks import problems, swap, told
from tests.support.daemons import wait_for
from tests.support.editors import Editor
from tests.support.git import git

FILES = {"a.py": "def f(): ...\n\n\ndef g(): ...\n", "b.py": "from a import f, g\n\nf()\ng()\n"}
BREAK_F, BREAK_G = swap("f()", "f(x)"), swap("g()", "g(x)")


@pytest.fixture
def loaded(allow, agent, other_agent):
    allow("ty", FILES)
    for each in (agent, other_agent):
        each.read("a.py")
    assert agent.call("diagnostics", path="b.py").text == "No problems in b.py, by ruff and ty."


def is_alive(pid):
    try:
        os.kill(pid, 0)
        return not sys.platform.startswith("linux") or Path(f"/proc/{pid}/stat").read_text().split()[2] != "Z"
    except (ProcessLookupError, FileNotFoundError):
        return False


def test_ruff_and_ty_do_not_both_tell_of_one_name(loaded, change):
    assert change(swap("f(): ...", "f(): return missing")) == ["a.py:1 F821"]


def test_what_a_mend_brings_to_light_in_the_same_place_is_told(loaded, change):
    assert change(swap("g()\n", "h()\n", "b.py"), swap(", g", "", "b.py")) == ["b.py:4 F821"]
    assert change(swap("import f", "import f\ndef h(x): ...", "b.py")) == ["b.py:5 missing-argument"]


def test_late_answers_go_to_their_own_authors_from_one_server(loaded, agent, other_agent, pid_of):
    os.kill(pid := pid_of("ty"), signal.SIGSTOP)
    first, second = agent.edit(BREAK_F), other_agent.edit(BREAK_G)
    assert "Not checked yet: types" in first.text and not first.warnings
    os.kill(pid, signal.SIGCONT)
    assert problems(told(agent, first)) == ["b.py:3 missing-argument"]
    assert problems(told(other_agent, second)) == ["b.py:4 missing-argument"]
    assert pid_of("ty") == pid


def test_a_late_answer_is_not_told_once_anyone_has_mended_it(loaded, agent, pid_of, put):
    os.kill(pid := pid_of("ty"), signal.SIGSTOP)
    result = agent.edit(BREAK_F, BREAK_G)
    os.kill(pid, signal.SIGCONT)
    agent.request("hashline/servers")
    put("b.py", "from a import f, g\n\n\n\nf(1)\ng()\n")
    assert problems(told(agent, result)) == ["b.py:6 missing-argument"]


def test_a_change_that_nobody_reported_reaches_the_server(loaded, change, put):
    put("c.py", "def h(x): ...\n")
    assert change(swap("f(): ...", "f():\n    from c import h\n\n    h(1)")) == []
    put("c.py", "def h(x, y): ...\n")
    assert change(swap("h(1)", "h(1)\n    h(1, 2)")) == []


def test_a_module_that_comes_back_finds_its_package(allow, agent, change):
    allow(
        "ty",
        {
            "p/__init__.py": "",
            "p/a.py": "from .c import x\n\ny = x\n",
            "p/b.py": "import p.a\n\np.a.y\n",
            "p/c.py": "x = 1\n",
        },
    )
    assert change({"op": "delete", "path": "p/a.py"})[0].startswith("p/b.py:1 ")
    assert problems(told(agent, agent.undo("p/a.py"))) == []
    assert agent.call("diagnostics", path="p/a.py").details["diagnostics"] == []


@pytest.mark.parametrize(
    ("edit", "use"),
    [
        (swap("RATE = 1", "FEE = 1"), "a.RATE"),
        (swap("import sep", "import name"), "a.sep"),
        (swap("(self)", "(self, x)"), "a.Box()"),
        (swap("self.size", "self.length"), "a.make().size"),
    ],
    ids=["constant", "import", "constructor", "attribute"],
)
def test_a_user_is_found_by_its_one_word(allow, change, edit, use):
    box = "class Box:\n    def __init__(self):\n        self.size = 1\n"
    allow("ty", {"a.py": f"from os import sep\nRATE = 1\n{box}def make() -> Box: ...\n", "b.py": f"import a\n{use}\n"})
    assert "b.py:2" in [each.split()[0] for each in change(edit)]


def test_unsaved_text_counts(loaded, daemon, root, change):
    with Editor(daemon, root) as editor:
        editor.open("b.py")
        editor.retype("b.py", "f()\n", "f(1)\n\nf()\n")
        assert change(BREAK_F) == ["b.py:5 missing-argument"]


def test_a_killed_server_costs_only_its_answer(loaded, agent, change, pid_of, root):
    os.kill(pid := pid_of("ty"), signal.SIGSTOP)
    result = agent.edit(BREAK_F)
    os.kill(pid, signal.SIGKILL)
    assert "as ty has stopped" in told(agent, result).text and "f(x)" in (root / "a.py").read_text()
    assert change(BREAK_G) == ["b.py:4 missing-argument"]


@pytest.mark.parametrize("kill", [False, True], ids=["stopped", "killed"])
def test_a_hung_server_does_not_outlive_the_daemon(launch, root, put, kill):
    daemon = launch()
    put("a.py", "")
    Consent(daemon.locations.consent).set(str(root), is_allowed=True)
    agent = daemon.connect(root)
    agent.call("diagnostics", path="a.py")
    pids = [each["pid"] for each in agent.request("hashline/servers")["running"]]
    assert len(pids) == 2
    for pid in pids:
        os.kill(pid, signal.SIGSTOP)
    daemon.stop(kill=kill)
    wait_for(lambda: not any(map(is_alive, pids)))


def _idle_at_once():
    runner.IDLE_SECONDS = 0


def test_an_idle_server_ends_and_comes_back(launch, root):
    agent = launch(_idle_at_once).connect(root, session="a")
    for name in ("a.py", "b.py"):
        assert problems(told(agent, agent.write(name, "x = y\n"))) == [f"{name}:1 F821"]
        wait_for(lambda: not agent.request("hashline/servers")["running"])


def test_a_protected_file_is_neither_shown_nor_quoted(allow, configure, agent):
    allow("ty", FILES | {"keys.py": "from a import f\n\nf()\nKEY = 'sk_live_51'\n"})
    configure(protect=["keys.py"])
    agent.read("a.py")
    result = told(
        agent, agent.edit(BREAK_F, swap("g(): ...", "g() -> int:\n    from keys import KEY\n\n    return KEY"))
    )
    assert [each.split()[0] for each in problems(result)] == ["a.py:7", "b.py:3"]
    assert 'Literal["…"]' in result.text and "sk_live" not in result.text + str(result.details)


def test_a_server_from_the_settings_that_only_pushes(allow, configure, change, agent, root):
    allow(sys.executable, {"a.note": "TODO old\nfine\n"})
    command = [sys.executable, str(Path(__file__).with_name("pushing_server.py"))]
    configure(servers={"notes": {"command": command, "extensions": [".note"]}})
    first = agent.read("a.note", offset=2).anchors[0]
    agent.edit({"op": "rename_symbol", "path": "a.note", "first": first, "old": "fine", "new": "good"})
    assert (root / "a.note").read_text() == "TODO old\ngood\n"
    assert change(swap("good", "TODO new", "a.note")) == ["a.note:2 todo"]


@pytest.mark.parametrize(
    ("command", "said"), [(["no-such-server"], "is not installed"), (["sh", "-c", "echo junk"], "has stopped")]
)
def test_a_server_that_cannot_run_is_named(allow, configure, agent, command, said):
    allow("sh", {})
    configure(servers={"notes": {"command": command, "extensions": [".note"]}})
    assert f"as notes {said}" in told(agent, agent.write("a.note", "x\n")).text


def test_nothing_of_the_project_runs_without_consent(allow, agent, put, root):
    allow("sh", {})
    git(root, "init", "nested")
    for name in (".venv/bin/ruff", ".venv/bin/ty", "node_modules/.bin/tsc"):
        put(f"nested/{name}", f"#!/bin/sh\ntouch {root}/ran\n").chmod(0o755)
    put("nested/pyproject.toml", "[tool.ruff]\n")
    for name in ("nested/a.py", "nested/a.ts"):
        told(agent, agent.write(name, "x = y\n"))
        assert "hashline servers allow" in agent.call("diagnostics", path=name).text
    assert not (root / "ran").exists()
