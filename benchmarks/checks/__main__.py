"""Run from the checkout, as `python -m benchmarks.checks PROJECT`. It measures $HASHLINE, or else `hashline`.

PROJECT has a `pyproject.toml`, a `tsconfig.json` or a `go.mod`, and is copied. Its checkers must be on the PATH.
"""

import argparse
import random
from pathlib import Path

from benchmarks.checks import speed, truth
from benchmarks.checks.project import copy_of


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.checks", description=__doc__)
    parser.add_argument("project", type=Path)
    parser.add_argument("--repeats", type=int, default=30, help="of each timing")
    parser.add_argument("--changes", type=int, default=200, help="random ones, whose findings are judged")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with copy_of(options.project.resolve()) as project:
        lines = sum(project.text(name).count("\n") for name in project.names)
        print(f"{options.project.name}: {len(project.names)} files, {lines:,} lines", flush=True)
        if options.repeats:
            if project.suffix == ".py":
                print("ruff adds", speed.cost_of_ruff(project, options.repeats), flush=True)
            print("A broken caller:", speed.broken_callers(project, options.repeats, random.Random(options.seed)))
            print("Ten agents:", speed.shared_servers(project), flush=True)
        if options.changes:
            counts = truth.run(project, options.changes, random.Random(options.seed))
            print("{told} findings, {late} of them late: {stale} stale, {old} old.".format_map(counts))
            print("Of {broke} changes that broke something, {warned} were told so.".format_map(counts))


if __name__ == "__main__":
    main()
