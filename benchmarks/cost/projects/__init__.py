"""The projects and their tasks. Each has a NAME.toml here, and hidden checks in NAME_checks."""

import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.cost.projects.languages import LANGUAGES, Language


class Fault(NamedTuple):
    """A substitution that is made before the first commit."""

    path: str
    old: str
    new: str


class Task(NamedTuple):
    name: str
    kind: str
    issue: str
    fault: Fault | None


@dataclass(frozen=True)
class Project:
    title: str
    language: Language
    release: str
    sha256: str
    test: list[str]
    test_does: str
    checks: Path
    tasks: list[Task]
    source: str = "."
    libraries: list[str] = field(default_factory=list)
    leave_out: list[str] = field(default_factory=list)

    def numbered_tasks(self) -> dict[str, Task]:
        return {str(number): task for number, task in enumerate(self.tasks, start=1)}

    def command(self, arguments: list[str]) -> list[str]:
        """The project's interpreter with these arguments, to be run in its repository."""
        return [*self.language.interpreter(self.source, self.libraries), *arguments]


def _task(fault: dict[str, str] | None = None, **fields: Any) -> Task:
    return Task(fault=Fault(**fault) if fault else None, **fields)


def _project(file: Path) -> Project:
    fields = tomllib.loads(file.read_text(encoding="utf-8"))
    language = LANGUAGES[fields.pop("language")]
    tasks = [_task(**task) for task in fields.pop("tasks")]
    checks = file.with_name(f"{file.stem}_checks{language.suffix}")
    return Project(language=language, checks=checks, tasks=tasks, **fields)


PROJECTS = {file.stem: _project(file) for file in sorted(Path(__file__).parent.glob("*.toml"))}
