"""Holds a run's tools or its host open, passes the model's calls on, and logs each."""

import json
import os
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from benchmarks.cost.host.seat import Seat, seat_of
from benchmarks.cost.projects import PROJECTS
from benchmarks.cost.relay.toolset import Toolset, compact_json, toolset_of
from benchmarks.cost.run import BEFORE_ANY_TASK, Call, Run
from benchmarks.errors import Failed
from benchmarks.systems.wire import JsonLines

CHECKOUT = Path(__file__).resolve().parents[3]
ABANDONED_AFTER_SECONDS = 6 * 60 * 60
READY = "ready\n"


class Relay:
    def __init__(self, run: Run, tools: Toolset) -> None:
        self._run, self._tools = run, tools
        self._tasks = PROJECTS[run.setup().project].numbered_tasks()
        self._task = BEFORE_ANY_TASK

    def answer(self, name: str, body: str) -> str:
        if name == "list":
            return self._tools.definitions
        if name == "task":
            return self._begin_task(body.strip())
        try:
            arguments = json.loads(body)
        except ValueError as error:
            return f"Nothing was called: the arguments must be JSON. {error}"
        text, failed = self._tools.use(name, arguments)
        self._run.log(Call(self._task, name, compact_json(arguments), text, failed))
        return text

    def _begin_task(self, number: str) -> str:
        if number not in self._tasks:
            return f"There is no task '{number}'. Use one of {', '.join(self._tasks)}."
        self._task = number
        return number


@contextmanager
def _relay_of(run: Run) -> Iterator[Relay]:
    with toolset_of(run) as tools:
        run.definitions.write_text(tools.definitions, encoding="utf-8")
        yield Relay(run, tools)


def start_relay(run: Run) -> None:
    """Returns once it takes calls."""
    log = run.folder / "relay.log"
    with log.open("w") as errors:
        relay = subprocess.Popen(
            [sys.executable, "-m", __name__, run.folder],
            cwd=CHECKOUT,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=errors,
            text=True,
            start_new_session=True,
        )
    assert relay.stdout
    with relay.stdout as output:
        if (first_line := output.readline()) != READY:
            raise Failed(f"the tools did not start: {first_line}{output.read()}{log.read_text()}")


def serve(run: Run) -> None:
    # A socket's path is limited to about 100 bytes, and a run's is not.
    os.chdir(run.folder)
    with socket.socket(socket.AF_UNIX) as listener, seat_of(run) if run.setup().is_in_host else _relay_of(run) as relay:
        listener.bind(run.socket.name)
        listener.listen()
        listener.settimeout(ABANDONED_AFTER_SECONDS)
        print(READY, end="", flush=True)
        sys.stdout = sys.stderr  # Nobody reads the pipe from here on.
        closer = _answer_until_closed(listener, relay)
    with closing(closer):
        closer.send({"text": "Closed."})


def _answer_until_closed(listener: socket.socket, relay: Relay | Seat) -> JsonLines:
    """Returns the caller that said `close`, to be answered when the tools have stopped."""
    while True:
        caller = JsonLines(listener.accept()[0])
        # A command that is interrupted, at either end of its call, must not end the run.
        try:
            request = caller.receive()
        except (Failed, OSError, ValueError):
            caller.close()
            continue
        if request["name"] == "close":
            return caller
        text = relay.answer(request["name"], request["body"])
        with closing(caller), suppress(OSError):
            caller.send({"text": text})


if __name__ == "__main__":
    serve(Run.at(sys.argv[1]))
