"""A run: the folder in which one model does one project's tasks with one set of tools."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

from benchmarks.errors import Failed

TOOL_SETS = ("hashline", "pi")
WITH_HASHLINE = "claude+hashline"
HOST_SIDES = (WITH_HASHLINE, "claude")
BEFORE_ANY_TASK = "0"


class Setup(NamedTuple):
    project: str
    tools: str
    mcp_options: list[str]

    @property
    def is_in_host(self) -> bool:
        return self.tools in HOST_SIDES


class Call(NamedTuple):
    """A line of calls.jsonl."""

    task: str
    tool: str
    sent: str
    got: str
    failed: bool


class Exchange(NamedTuple):
    """A line of requests.jsonl: all that one of a host's requests held, and the model's reply."""

    task: int
    sent: list[str]
    written: list[str]
    tools: list[str]


@dataclass
class Run:
    folder: Path

    def __post_init__(self) -> None:
        self.repo = self.folder / "repo"
        self.brief = self.folder / "brief.md"
        self.tool = self.folder / "tool"
        self.test = self.folder / "test"
        self.definitions = self.folder / "manual.txt"
        self.socket = self.folder / "relay.sock"
        self.home = self.folder / "home"
        self.long_request = self.folder / "request.txt"
        self._exchanges = self.folder / "requests.jsonl"
        self._setup = self.folder / "setup.json"
        self._calls = self.folder / "calls.jsonl"
        self._verdicts = self.folder / "verdicts.json"

    @classmethod
    def at(cls, path: str) -> Self:
        return cls(Path(path).resolve())

    def save_setup(self, setup: Setup) -> None:
        self._setup.write_text(json.dumps(setup._asdict()))

    def setup(self) -> Setup:
        if not self._setup.exists():
            raise Failed(f"{self.folder} is not a prepared run")
        return Setup(**json.loads(self._setup.read_text()))

    def log(self, call: Call) -> None:
        _append(self._calls, call)

    def calls(self) -> list[Call]:
        if not self._calls.exists():
            raise Failed(f"no tool was called in {self.folder}")
        return [Call(**json.loads(line)) for line in self._calls.read_text().splitlines()]

    def log_exchange(self, exchange: Exchange) -> None:
        _append(self._exchanges, exchange)

    def exchanges(self) -> list[Exchange]:
        if not self._exchanges.exists():
            raise Failed(f"no request of a host was answered in {self.folder}")
        return [Exchange(**json.loads(line)) for line in self._exchanges.read_text().splitlines()]

    def save_verdicts(self, verdicts: dict[str, bool]) -> None:
        self._verdicts.write_text(json.dumps(verdicts))

    def passed(self) -> bool:
        """Whether it was checked, and no check failed."""
        return self._verdicts.exists() and all(json.loads(self._verdicts.read_text()).values())


def _append(log: Path, record: Call | Exchange) -> None:
    with log.open("a") as lines:
        print(json.dumps(record._asdict()), file=lines)
