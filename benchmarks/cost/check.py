"""Judges a run's repository by checks that the model has not seen."""

import subprocess
import textwrap

from benchmarks.cost.projects import PROJECTS
from benchmarks.cost.run import Run

TIMEOUT_SECONDS = 120
LINES_SHOWN = 12


def check(run: Run) -> dict[str, str]:
    """What is wrong, for each task and for the project's own tests. A pass is an empty string."""
    project = PROJECTS[run.setup().project]
    commands = {
        f"task {number} ({task.name})": project.command([str(project.checks), task.name])
        for number, task in project.numbered_tasks().items()
    }
    commands["the project's tests"] = project.command(project.test)
    faults = {name: _fault(command, run) for name, command in commands.items()}
    run.save_verdicts({name: not fault for name, fault in faults.items()})
    return faults


def _fault(command: list[str], run: Run) -> str:
    try:
        done = subprocess.run(command, cwd=run.repo, capture_output=True, text=True, timeout=TIMEOUT_SECONDS)
    except subprocess.TimeoutExpired:
        return f"    did not end in {TIMEOUT_SECONDS} seconds"
    if done.returncode == 0:
        return ""
    last_lines = done.stderr.splitlines()[-LINES_SHOWN:]
    return textwrap.indent("\n".join([*last_lines, f"exit status {done.returncode}"]), "    ")
