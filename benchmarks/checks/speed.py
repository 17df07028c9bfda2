"""What ruff adds to an edit, how soon a broken caller is told, and how many servers ten agents need."""

import argparse
import json
import random
import re
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.checks.authors import Agent
from benchmarks.checks.project import Project
from benchmarks.checks.truth import DEFINITION, TOLD, with_parameter
from benchmarks.errors import expect

RUFF_LINES = 2000
AGENTS = 10


def cost_of_ruff(project: Project, repeats: int) -> str:
    """Edits a module of the standard library, in turn with and without checks. Every other edit misspells a name."""
    lines = Path(argparse.__file__).read_text().splitlines(keepends=True)
    stop = next(at for at in range(RUFF_LINES, len(lines)) if lines[at].startswith("    def "))
    (project.root / "timed.py").write_text("".join([*lines[:stop], "timed = _os\n"]))
    home, agent = Path(project.daemon.home), Agent(project, "timed")
    consent = (home / "servers.json").rename(home / "servers.aside")
    agent.see("timed.py")
    times: dict[bool, list[float]] = {True: [], False: []}
    word = "_os"
    for number in range(4 * repeats):
        is_checked, is_broken = number % 4 < 2, number % 2 == 0
        (home / "config.json").write_text(json.dumps({"checks": is_checked}))
        old, word = word, f"misspelt{number}" if is_broken else f"_os, {number}"
        time.sleep(0.02)
        began = time.perf_counter()
        said = agent.substitute("timed.py", f"timed = {old}", f"timed = {word}")
        times[is_checked].append(time.perf_counter() - began)
        expect(("F821" in said) == (is_checked and is_broken), said)
    (home / "config.json").unlink()
    (project.root / "timed.py").unlink()
    consent.rename(home / "servers.json")
    checked, plain = (1000 * statistics.median(times[each]) for each in (True, False))
    return f"{checked - plain:.1f} ms ({checked:.1f} with it, {plain:.1f} without, {stop + 1:,} lines)"


def broken_callers(project: Project, repeats: int, rng: random.Random) -> str:
    """Gives a parameter to functions that other files call, and times each from the edit until its author is told."""
    agent, texts, times = Agent(project, "breaker"), {name: project.text(name) for name in project.names}, []
    definitions = [(name, each) for name, text in texts.items() for each in DEFINITION.finditer(text)]
    words = [each[1] for _, each in definitions]
    rng.shuffle(definitions)
    project.control.request("hashline/diagnostics", path=definitions[0][0])  # The server has loaded.
    for name, definition in definitions:
        call = re.compile(rf"\b{definition[1]}\(")
        is_called = any(call.search(text) for other, text in texts.items() if other != name)
        if words.count(definition[1]) > 1 or definition[0][0].isspace() or not is_called:
            continue
        began = time.perf_counter()
        said = _all_said(agent, agent.change(name, with_parameter(texts[name], definition, project.suffix, 0)))
        if any(other != name for other, _, _ in TOLD.findall(said)):
            times.append(time.perf_counter() - began)
        _all_said(agent, agent.change(name, texts[name]))
        if len(times) == repeats:
            break
    within = sum(each <= 1 for each in times)
    return (
        f"median {statistics.median(times):.2f} s, worst {max(times):.2f} s; {within} of {len(times)} within a second"
    )


def shared_servers(project: Project) -> str:
    """Ten agents misspell a name each, at the same moment."""

    def work(number: int) -> bool:
        agent, name = (
            Agent(project, f"agent-{number}"),
            project.names[0].replace(project.suffix, f"{number}{project.suffix}"),
        )
        package = re.search(r"(?m)^package \w+\n", project.text(project.names[0]))
        start = {".py": "x", ".ts": "export const x", ".go": f"{package and package[0]}var x{number}"}[project.suffix]
        said = _all_said(agent, agent.change(name, f"{start} = misspelt{number}\n"))
        return [each for each, _, _ in TOLD.findall(said)] == [name]

    with ThreadPoolExecutor(AGENTS) as threads:
        right = sum(threads.map(work, range(AGENTS)))
    for number in range(AGENTS):
        (project.root / project.names[0].replace(project.suffix, f"{number}{project.suffix}")).unlink()
    names = " and ".join(sorted(server["name"] for server in project.servers()["running"]))
    return f"{names}; {right} of {AGENTS} were told of just their own"


def _all_said(agent: Agent, said: str) -> str:
    while agent.is_awaiting():
        time.sleep(0.02)
        said += "\n" + agent.ask_again()
    return said
