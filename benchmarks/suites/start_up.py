"""A command-line call beside a Python that does nothing."""

import sys
from pathlib import Path

from benchmarks.agent import Agent
from benchmarks.errors import Failed
from benchmarks.options import Options
from benchmarks.results import Findings, Table, Target
from benchmarks.systems.daemon import COMMAND, run
from benchmarks.systems.hashline import OverCommandLine

SIZE, REPEATS = 200, 30
BARE = "`python -c pass`"
CALL_TO_BARE_PYTHON = 3.5


def measure(options: Options) -> Findings:
    source, repeats, python = options.source(SIZE), options.repeats_or(REPEATS), python_of_the_command()
    table = Table(f"A command on {SIZE} lines, median ms of {repeats}")
    with OverCommandLine() as hashline:
        agent = Agent(hashline, source)
        for _ in range(repeats + 1):
            with table.timing("read", hashline.name):
                page = hashline.read(source.path, 1, SIZE)
            if hashline.lines(page) != source.lines():
                raise Failed("`hashline read` gave the wrong lines")
            agent.edit(table.timing("replace", hashline.name))
            for row in ("read", "replace"):
                with table.timing(row, BARE):
                    run([python, "-c", "pass"], hashline.root)
    table.drop_first_samples()
    targets = [
        Target(f"`hashline {row}` / {BARE}", table.ratio(row, hashline.name, BARE), CALL_TO_BARE_PYTHON)
        for row in table.samples
    ]
    return Findings([table], targets)


def python_of_the_command() -> str:
    """The one in the command's own environment, since what is installed there slows every start."""
    command = Path(COMMAND[0])
    beside = [command.with_name("python"), command.resolve().with_name("python")]
    return next((str(python) for python in beside if python.exists()), sys.executable)
