"""Sets a run up: its repository, its two commands and its brief."""

import shlex
import shutil
import sys
from pathlib import Path

from benchmarks.cost.projects import PROJECTS, Project
from benchmarks.cost.relay.server import CHECKOUT, start_relay
from benchmarks.cost.repo import make_repo
from benchmarks.cost.run import Run, Setup
from benchmarks.errors import Failed

BRIEF = Path(__file__).with_name("brief_template.md")
BRIEF_IN_HOST = BRIEF.parent / "host" / BRIEF.name


def prepare(run: Run, setup: Setup) -> None:
    if run.folder.exists():
        raise Failed(f"{run.folder} exists already; each run needs a new folder")
    if setup.mcp_options and setup.tools != "hashline":
        raise Failed("--mcp-options is only for the tools `hashline`")
    # Without these the tools start, but refuse every search.
    if not shutil.which("rg"):
        raise Failed("install ripgrep")
    if setup.tools == "pi" and not (shutil.which("fd") or shutil.which("fdfind")):
        raise Failed("install fd (fd-find), which pi's `find` needs")
    if setup.is_in_host and not shutil.which("claude"):
        raise Failed("put Claude Code on PATH; `scripts/test-agents claude` installs it")

    project = PROJECTS[setup.project]
    run.folder.mkdir(parents=True)
    try:
        make_repo(project, run.repo)
        _write_command(run.test, run.repo, project.command(project.test))
        run.brief.write_text(brief(run, project, BRIEF_IN_HOST if setup.is_in_host else BRIEF), encoding="utf-8")
        open_tools(run, setup)
    except BaseException:
        shutil.rmtree(run.folder)
        raise


def open_tools(run: Run, setup: Setup) -> None:
    run.save_setup(setup)
    _write_command(run.tool, CHECKOUT, [sys.executable, "-m", "benchmarks.cost.relay.client", str(run.folder)], '"$@"')
    start_relay(run)


def brief(run: Run, project: Project, template: Path) -> str:
    tasks = [f"## Task {number}\n\n{task.issue.strip()}" for number, task in project.numbered_tasks().items()]
    return template.read_text().format(
        title=project.title,
        repo=run.repo,
        long_request=run.long_request,
        tool=shlex.quote(str(run.tool)),
        test=shlex.quote(str(run.test)),
        test_does=project.test_does,
        tasks="\n\n".join(tasks),
    )


def _write_command(file: Path, folder: Path, command: list[str], arguments: str = "") -> None:
    file.write_text(f"#!/bin/sh\ncd {shlex.quote(str(folder))} && exec {shlex.join(command)} {arguments}\n")
    file.chmod(0o755)
