"""Random changes by several authors. What each is told is compared with a fresh run of the language's checker.

A finding is *stale* if that checker has no such problem in that line at that moment. It is *old* if no change of the
author has added one with that message to that file. In a tenth of the changes the servers are stopped until after the
next change, so that their answers come late.
"""

import os
import random
import re
import signal
from collections import Counter
from contextlib import suppress
from typing import NamedTuple

from benchmarks.checks.authors import Agent, Host, Person
from benchmarks.checks.project import Problem, Project

TOLD = re.compile(r"(?m)^(\S+):(\d+) (.*?) \((?:ruff|ty|typescript|gopls) ?\S*\)")
DEFINITION = re.compile(r"(?m)^(?: *def|(?:export )?function|func(?: \(.*?\))?) (\w+)\(")
NEW_PARAMETER = {".py": "extra{0}: int, ", ".ts": "extra{0}: number, ", ".go": "extra{0} int, "}
COMMENT = {".py": "# moved\n", ".ts": "// moved\n", ".go": "// moved\n"}
MAX_CHANGED_FILES = 6  # Beyond that, the oldest is put back, so that the project stays mostly sound.
COMPARED_CHARACTERS = 30


class Mutation(NamedTuple):
    name: str
    text: str | None


def with_parameter(text: str, definition: re.Match[str], suffix: str, number: int) -> str:
    at = definition.end() + (len("self, ") if text.startswith("self, ", definition.end()) else 0)
    return text[:at] + NEW_PARAMETER[suffix].format(number) + text[at:]


def run(project: Project, count: int, rng: random.Random) -> Counter[str]:
    authors = [Agent(project, "a"), Agent(project, "b"), Host(project, "Edit"), Host(project, "Bash"), Person(project)]
    added: dict[object, set[tuple[str, str]]] = {author: set() for author in authors}
    originals: dict[str, str] = {}
    problems, counts, stopped = project.problems(), Counter[str](), list[int]()

    def judge(author: object, text: str, is_late: bool) -> None:
        standing = {(each.name, each.line, _gist(each.message)) for each in problems}
        for name, line, message in TOLD.findall(text):
            is_stale, is_old = (
                (name, int(line), _gist(message)) not in standing,
                (name, _gist(message)) not in added[author],
            )
            counts.update(told=1, late=is_late, stale=is_stale, old=is_old)
            if is_stale or is_old:
                print(f"{'Stale' if is_stale else 'Old'}: {name}:{line} {message}")

    for number in range(count):
        author, (name, text), earlier = rng.choice(authors), _mutation(project, originals, rng, number), problems
        is_stopping = not stopped and rng.random() < 0.1
        if is_stopping:
            stopped = [server["pid"] for server in project.servers()["running"]]
            _signal(stopped, signal.SIGSTOP)
        said, problems = author.change(name, text), project.problems()
        new = _tally(problems) - _tally(earlier)
        added[author] |= new.keys()
        judge(author, said, is_late=False)
        if is_stopping:
            continue
        was_late, stopped = bool(stopped), _signal(stopped, signal.SIGCONT)
        while project.servers()["untold"]:
            for each in authors:
                judge(each, later := each.ask_again(), is_late=True)
                said += later if each is author else ""
        if new and not was_late and not isinstance(author, Person):
            counts.update(broke=1, warned="W_NEW_PROBLEMS" in said)
            if "W_NEW_PROBLEMS" not in said:
                print(f"Untold, after a change of {name}: {next(iter(new))}")
    _signal(stopped, signal.SIGCONT)
    return counts


def _mutation(project: Project, originals: dict[str, str], rng: random.Random, number: int) -> Mutation:
    """Adds a parameter, renames or misspells a word, moves lines, deletes a file or puts one back."""
    if originals and (len(originals) >= MAX_CHANGED_FILES or rng.random() < 0.25):
        name = rng.choice([next(iter(originals)), next(reversed(originals))])
        return Mutation(name, originals.pop(name))
    while True:
        name = rng.choice(list(originals) if originals and rng.random() < 0.4 else project.names)
        if (project.root / name).exists() and (definitions := list(DEFINITION.finditer(text := project.text(name)))):
            break
    originals.setdefault(name, text)
    definition, calls = rng.choice(definitions), list(re.finditer(r"(?:= |return )([a-z]\w{3,})[(.]", text))
    match rng.choices(["parameter", "rename", "misspell", "move", "delete"], [6, 6, 6, 4, 1])[0]:
        case "parameter":
            return Mutation(name, with_parameter(text, definition, project.suffix, number))
        case "rename":
            return Mutation(name, f"{text[: definition.end(1)]}{number}{text[definition.end(1) :]}")
        case "misspell" if calls:
            end = rng.choice(calls).end(1)
            return Mutation(name, f"{text[:end]}{number}{text[end:]}")
        case "delete":
            return Mutation(name, None)
    return Mutation(name, COMMENT[project.suffix] + "\n" + text)


def _gist(message: str) -> str:
    return " ".join(message.split()).partition('"')[0][:COMPARED_CHARACTERS].strip()


def _tally(problems: list[Problem]) -> Counter[tuple[str, str]]:
    return Counter((each.name, _gist(each.message)) for each in problems)


def _signal(pids: list[int], number: int) -> list[int]:
    for pid in pids:
        with suppress(ProcessLookupError):  # The daemon has started it anew.
            os.killpg(os.getpgid(pid), number)
    return []
