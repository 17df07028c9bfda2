"""A daemon that is stopped at any moment, whatever it is doing, leaves no process and no lock behind."""

import itertools
import subprocess
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from hashline_server.daemon import lock
from tests.client.rigs import Shell
from tests.reliability.forms import IS_LONG, sized
from tests.reliability.launcher import linux_only
from tests.support.claude import Claude
from tests.support.daemons import Daemon
from tests.support.git import git
from tests.support.wire import TIMEOUT_SECONDS

SOURCE = "".join(f"def function_{number}(a):\n    return a + {number}\n\n\n" for number in range(200))
FILES = ["edited.py", "read.py", "hooked.py", "shell/changed.py", "typed.py"]


# Each load connects, and gives a function that takes its next step.


def edits(daemon, root):
    agent = daemon.connect(root)

    def step(number):
        anchor = agent.read("edited.py", limit=2).anchors[1]
        agent.replace("edited.py", anchor, anchor, [f"    return {'(' * (number % 2)}{number}"])

    return step


def reads_by_name(daemon, root):
    agent = daemon.connect(root)
    return lambda number: agent.read(f"#function_{number % 200}")


def outlines(daemon, root):
    agent = daemon.connect(root)

    def step(number):
        (root / "outlined.py").write_text(f"{SOURCE * 5}x = {number}\n")
        agent.call("outline", path="outlined.py")

    return step


def searches(daemon, root):
    agent = daemon.connect(root)
    return lambda number: agent.call("search", pattern=f"a . {number % 200}$", block=True)


def hosts_edits(daemon, root):
    host = Claude(daemon, root, is_direct=True)

    def step(number):
        host.read("hooked.py")
        host.edit("hooked.py", "return ", f"return {number} + ")

    return step


def shell_commands(daemon, root):
    host = Claude(daemon, root, is_direct=True)
    commit = "git commit -qm step shell/changed.py"
    return lambda number: host.run(f"echo 'x = {number}' >> shell/changed.py; {'true' if number % 3 else commit}")


def mcp_calls(daemon, root):
    """It speaks as `hashline mcp` does, which itself would start the next daemon."""
    relay = daemon.connect(root)

    def step(number):
        if number == 0:
            relay.request("hashline/mcp", {"dialect": "anchors", "token": "t", "startedIn": str(root)})
            client = {"name": "test", "version": "1"}
            relay.request("initialize", {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client})
            relay.send(method="notifications/initialized")
        relay.request("tools/call", {"name": "search", "arguments": {"pattern": "function_7", "block": True}})

    return step


def typing_under_an_agent(daemon, root):
    """The agent's edit waits for the editor, while the editor's own request waits for that file."""
    can_edit = {"workspace": {"applyEdit": True, "workspaceEdit": {"documentChanges": True}}}
    editor, agent = daemon.connect(root, capabilities=can_edit, editor=True), daemon.connect(root)
    uri, start = (root / "typed.py").as_uri(), {"line": 0, "character": 0}
    opened = {"uri": uri, "languageId": "python", "version": 0, "text": SOURCE}
    editor.send(method="textDocument/didOpen", params={"textDocument": opened})
    versions = itertools.count(1)

    def change(span, text):
        changes = [{"range": span, "text": text}]
        params = {"textDocument": {"uri": uri, "version": next(versions)}, "contentChanges": changes}
        editor.send(method="textDocument/didChange", params=params)

    def wait_for_message(is_wanted):
        while not is_wanted(message := editor.receive()):
            if "id" in message:
                editor.send(id=message["id"], result=None)  # The daemon asks whether it is still there.
        return message

    def step(number):
        change({"start": start, "end": start}, "# typed\n")
        editor.send(id=0, method="hashline/status")
        wait_for_message(lambda message: "result" in message)
        edit = {"op": "insert", "path": "typed.py", "after": "$", "lines": [f"x = {number}"]}
        agent.send(id=0, method="hashline/edit", params={"edits": [edit]})
        asked = wait_for_message(lambda message: message.get("method") == "workspace/applyEdit")
        visible = {"start": start, "end": {"line": 60, "character": 0}}
        editor.send(id=0, method="textDocument/inlayHint", params={"textDocument": {"uri": uri}, "range": visible})
        time.sleep(0.02)  # An editor takes a while.
        for each in reversed(asked["params"]["edit"]["documentChanges"][0]["edits"]):
            change(each["range"], each["newText"])
        editor.send(id=asked["id"], result={"applied": True})
        wait_for_message(lambda message: "method" not in message)
        agent.replies(1)

    return step


LOADS = [edits, reads_by_name, outlines, searches, hosts_edits, shell_commands, mcp_calls, typing_under_an_agent]


def by_command(daemon, root):
    assert Shell(daemon, root)("stop").text == "The daemon has stopped.\n"
    assert not lock.is_held(daemon.locations.lock)


def by_request(daemon, root):
    assert daemon.connect(root).request("hashline/stop", {}) == {"stopping": True}


def by_signal(daemon, root):
    daemon.process.terminate()


def steps_taken(step):
    """Goes on until the daemon has gone, and counts the steps."""
    count = 0
    with suppress(ConnectionError):
        while True:
            step(count)
            count += 1
    return count


def commands_with_home(daemon):
    """Lists the living processes that have this daemon's environment: itself, its parsers, git and ripgrep."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if f"HASHLINE_HOME={daemon.home}".encode() in (process / "environ").read_bytes().split(b"\0"):
                found.append((process / "cmdline").read_text())
    return found


def stop_under_load(daemon, root, stop, chance):
    loads = chance.sample(LOADS, chance.choice([1, 3, len(LOADS)]))
    with ThreadPoolExecutor(len(loads)) as threads:
        try:
            daemon.start()
            assert commands_with_home(daemon)
            steps = {load.__name__: load(daemon, root) for load in loads}
            running = {name: threads.submit(steps_taken, step) for name, step in steps.items()}
            # As often while the parsers start as when all is in full swing.
            time.sleep(chance.uniform(0, chance.choice([0.2, 2])))
            stop(daemon, root)
            with suppress(subprocess.TimeoutExpired):
                daemon.process.wait(TIMEOUT_SECONDS)
            exit_code, left_behind = daemon.process.poll(), commands_with_home(daemon)
        finally:
            daemon.process.kill()
    daemon.stop()
    log = Path(daemon.locations.log).read_text()
    assert (exit_code, left_behind) == (0, []), log
    assert not lock.is_held(daemon.locations.lock)
    assert log.endswith("Stopped.\n") and " ERROR " not in log and "unanswered" not in log, log
    return {name: future.result() for name, future in running.items()}


@linux_only
def test_a_stop_at_a_random_moment_leaves_nothing_behind(tmp_path, root, put, chance, record_property):
    """The daemons are not forked, since a fork skips the interpreter's own exit, where a process can hang too."""
    git(root, "init")
    stops, steps = sized(3, 200), Counter()
    for _, stop in zip(range(stops), itertools.cycle([by_command, by_request, by_signal])):
        for name in FILES:
            put(name, SOURCE)
        git(root, "add", ".")
        git(root, "commit", "--allow-empty", "-m", "reset")
        steps.update(stop_under_load(Daemon(tmp_path / "home"), root, stop, chance))
    if IS_LONG:
        assert all(steps[load.__name__] for load in LOADS), steps
    record_property("stops", stops)
    record_property("steps", dict(steps))
