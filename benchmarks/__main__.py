"""The command line of scripts/benchmark."""

import argparse
import os
import platform
import shlex
import sys
import time
from pathlib import Path

from benchmarks.chart import chart
from benchmarks.errors import Failed, Refused
from benchmarks.features.tree import SMALLEST_TREE
from benchmarks.languages import PYTHON
from benchmarks.options import Options
from benchmarks.report import full_report, suite_report, summary
from benchmarks.results import Run
from benchmarks.suites import SUITES

SIZES = [200, 2_000, 20_000, 200_000]
SMALLEST_SIZE = 100
FILES = 100_000


def main(words: list[str]) -> None:
    match words:
        case ["report", *rest]:
            report(rest)
        case _:
            measure(words)


def measure(words: list[str]) -> None:
    parser = argparse.ArgumentParser(
        "scripts/benchmark",
        description="Times hashline beside its peers, and against its targets.",
        epilog="See also `scripts/benchmark report --help`.",
    )
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"any of {', '.join(SUITES)}; default: all")
    parser.add_argument("--sizes", type=line_counts, default=SIZES, help="line counts, such as 200,2000")
    parser.add_argument("--files", type=file_count, default=FILES, help="in the largest tree; default: %(default)s")
    parser.add_argument("--seed", type=int, default=0, help="picks the files and the edits")
    parser.add_argument("--repeats", type=positive, help="samples for each median; default: by suite and size")
    parser.add_argument("--only", default="", metavar="TEXT", help="only the cases so named; commas part several")
    parser.add_argument("--baseline", default="", metavar="COMMAND", help="a release for `host` and `history`")
    parser.add_argument("--checks", action="store_true", help="for `contention`, leave the setting `checks` on")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also save every sample there")
    args = parser.parse_intermixed_args(words)
    if unknown := [name for name in args.suites if name not in SUITES]:
        parser.error(f"there is no suite '{unknown[0]}'; use {', '.join(SUITES)}")

    baseline = shlex.split(args.baseline)
    options = Options(PYTHON, args.sizes, args.seed, args.repeats, args.files, args.only, baseline, args.checks)
    machine = f"{platform.system()} on {platform.machine()}, {os.cpu_count()} cores"
    run = Run(
        {
            "Machine": machine,
            "Python": platform.python_version(),
            "Seed": str(args.seed),
        }
    )
    for name in args.suites or SUITES:
        print(f"Measuring {name}...", file=sys.stderr)
        start = time.monotonic()
        run.suites[name] = SUITES[name](options)
        print(f"Measured {name} in {time.monotonic() - start:.0f} s", file=sys.stderr)
        print(suite_report(name, run.suites[name]), flush=True)
        if args.json:
            run.save(args.json)  # After each suite, so that a failure in a later one loses nothing.
    print(summary(run), end="")


def report(words: list[str]) -> None:
    parser = argparse.ArgumentParser("scripts/benchmark report", description="Prints a saved run as Markdown.")
    parser.add_argument("json", type=Path, metavar="FILE", help="what `--json` saved")
    parser.add_argument("--chart", type=Path, metavar="SVG", help="also draw the `peers` suite there")
    args = parser.parse_args(words)
    run = Run.load(args.json)
    if args.chart:
        if "peers" not in run.suites:
            parser.error("the chart needs a run with the `peers` suite")
        args.chart.write_text(chart(run.suites["peers"].tables, PYTHON.suffix))
    print(full_report(run), end="")


def positive(text: str) -> int:
    if (number := int(text)) < 1:
        raise argparse.ArgumentTypeError("must be 1 or more")
    return number


def file_count(text: str) -> int:
    if (count := positive(text)) % SMALLEST_TREE:
        raise argparse.ArgumentTypeError(f"must be a multiple of {SMALLEST_TREE}")
    return count


def line_counts(text: str) -> list[int]:
    sizes = sorted({int(size) for size in text.split(",")})
    if sizes[0] < SMALLEST_SIZE:
        raise argparse.ArgumentTypeError(f"sizes start at {SMALLEST_SIZE}")
    return sizes


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except (Failed, Refused, OSError) as error:
        sys.exit(f"FAILED: {error}")
