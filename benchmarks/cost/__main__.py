"""The command line of `python3 -m benchmarks.cost`."""

import argparse
import shlex
import subprocess
import sys
from functools import partial

from benchmarks.cost.check import check
from benchmarks.cost.compare import comparison
from benchmarks.cost.host.bill import bill_report
from benchmarks.cost.javascript import TOKENIZERS, count_tokens
from benchmarks.cost.prepare import prepare
from benchmarks.cost.projects import PROJECTS
from benchmarks.cost.run import HOST_SIDES, TOOL_SETS, Run, Setup
from benchmarks.cost.score import score, score_report
from benchmarks.errors import Failed


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser("python3 -m benchmarks.cost", description="See benchmarks/cost/README.md.")
    commands = top.add_subparsers(dest="command", required=True)

    preparing = commands.add_parser("prepare", help="make a run's folder, and start its tools")
    preparing.add_argument("run", type=Run.at, metavar="RUN", help="a folder that does not exist yet")
    preparing.add_argument("project", choices=PROJECTS)
    preparing.add_argument("tools", choices=HOST_SIDES + TOOL_SETS)
    preparing.add_argument("--mcp-options", type=shlex.split, default=[], help="as in --mcp-options=--dialect=patch")

    checking = commands.add_parser("check", help="say which tasks were solved")
    scoring = commands.add_parser("score", help="count a run's tokens, by task and by tool")
    comparing = commands.add_parser("compare", help="give the ratios of hashline's runs to pi's")
    billing = commands.add_parser("bill", help="price the requests of runs in Claude Code, and give their ratio")
    for command in (checking, scoring):
        command.add_argument("run", type=Run.at, metavar="RUN")
    for command in (comparing, billing):
        command.add_argument("runs", type=Run.at, metavar="RUN", nargs="+")
    for command in (scoring, comparing, billing):
        command.add_argument("--tokenizer", choices=TOKENIZERS, default=TOKENIZERS[0])
    return top


def main(args: argparse.Namespace) -> None:
    match args.command:
        case "prepare":
            prepare(args.run, Setup(args.project, args.tools, args.mcp_options))
            print(args.run.brief)
        case "check":
            faults = check(args.run)
            for name, fault in faults.items():
                print(f"{name}: FAILED\n{fault}" if fault else f"{name}: passed")
            sys.exit(1 if any(faults.values()) else 0)
        case "score":
            print(score_report(score(args.run, partial(count_tokens, args.tokenizer))), end="")
        case "bill":
            print(bill_report(args.runs, partial(count_tokens, args.tokenizer)), end="")
        case "compare":
            print(comparison([score(run, partial(count_tokens, args.tokenizer)) for run in args.runs]), end="")


if __name__ == "__main__":
    try:
        main(parser().parse_args())
    except (Failed, OSError, subprocess.SubprocessError) as error:
        sys.exit(f"FAILED: {error}")
