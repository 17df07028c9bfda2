"""An agent in a real host, whose every call a test makes:

with running(host, model) as agent:
    agent.shell("touch b.txt")
    with agent.subagents(host.subagent, host.subagent) as (one, other):
        rows = one.ours("read", path="a.txt")
"""

import os
import signal
import subprocess
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tests.bridges.real_hosts.hosts import RealHost
from tests.bridges.real_hosts.scripted_model import PATIENCE_SECONDS, ScriptedModel, Use

BOTH, NEITHER = (True, True), (False, False)  # Of the host's own tool and ours.


class Agent:
    """Each call gives what the host then shows the model. Relative names of the host's tools start at the project."""

    def __init__(self, host: RealHost, model: ScriptedModel) -> None:
        self._host, self._model, self._project = host, model, host.machine.project
        self.conversation = model.expect()

    def together(self, *uses: Use) -> list[str]:
        """As calls of one reply."""
        return self.conversation.results_of(self.conversation.send(*uses))

    def use(self, use: Use) -> str:
        return self.together(use)[0]

    def our(self, tool: str, **arguments: object) -> Use:
        return self._host.our_tool.format(tool), arguments

    def has_our(self, tool: str) -> bool:
        return self.our(tool)[0] in self.conversation.tools

    def ours(self, tool: str, **arguments: object) -> str:
        return self.use(self.our(tool, **arguments))

    def read(self, name: str, line: int | None = None) -> str:
        return self.use(self._host.read(self._project / name, line))

    def write(self, name: str, content: str) -> str:
        return self.use(self._host.write(self._project / name, content))

    def edit(self, name: str, old: str, new: str) -> str:
        return self.use(self._host.edit(self._project / name, old, new))

    def shell(self, command: str) -> str:
        return self.use(self._host.shell(command))

    def who_reads(self, file: Path) -> tuple[bool, bool]:
        """Tells whether the host's tool shows this file of one line, and whether ours does."""
        line = file.read_text().strip()
        return line in self.read(str(file)), f"│{line}" in self.ours("read", path=str(file))

    def who_creates(self, file: Path) -> tuple[bool, bool]:
        """Tells whether the host's tool creates this file, and whether ours does."""
        self.write(str(file), "{}\n")
        by_the_host = file.exists()
        file.unlink(missing_ok=True)
        self.ours("write", path=str(file), content="{}\n")
        return by_the_host, file.exists()

    @contextmanager
    def subagents(self, *spawners: Callable[[str], Use]) -> Iterator[list["Agent"]]:
        """They run side by side, and end with the block."""
        agents = [Agent(self._host, self._model) for _ in spawners]
        uses = [spawn(agent.conversation.prompt) for spawn, agent in zip(spawners, agents, strict=True)]
        calls = self.conversation.send(*uses)
        yield agents
        for agent in agents:
            agent.conversation.send(*self._host.subagents_end)
            agent.conversation.end()
        self.conversation.results_of(calls)


@contextmanager
def running(
    host: RealHost, model: ScriptedModel, *flags: str, is_approving: bool = True, folder: Path | None = None
) -> Iterator[Agent]:
    """One prompt. With the block, the model ends its turn and the host exits."""
    agent, machine = Agent(host, model), host.machine
    *command, last = host.command
    flags = (*flags, *host.approving) if is_approving else flags
    # Gemini CLI's `-p` takes the prompt.
    words = [*command, *flags, last] if last == "-p" else [*command, last, *flags]
    options = {"cwd": folder or machine.project, "env": machine.env, "stdin": subprocess.DEVNULL}
    process = subprocess.Popen(
        [*machine.launcher, *words, agent.conversation.prompt], start_new_session=True, **options
    )
    watcher = threading.Thread(target=lambda: (process.wait(), model.break_off()))
    watcher.start()
    try:
        yield agent
        model.end_all()
        assert process.wait(PATIENCE_SECONDS) == 0
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        watcher.join()
