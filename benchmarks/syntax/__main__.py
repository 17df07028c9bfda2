"""Run from the checkout, as `python -m benchmarks.syntax`."""

import argparse
import sys
from pathlib import Path

from benchmarks.errors import Failed
from benchmarks.syntax import accuracy, corpus, fuzz, speed


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.syntax")
    parser.add_argument("--seed", type=int, default=0)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("fetch", help=corpus.fetch.__doc__).add_argument("folder", type=Path)
    measure = commands.add_parser("accuracy", help=accuracy.__doc__)
    measure.add_argument("folder", type=Path, help="with a folder of valid files for each package")
    measure.add_argument("--files", type=int, default=400, help="at most, for each language")
    measure.add_argument("--least", type=int, default=100, help="leave out a language with fewer files")
    mangle = commands.add_parser("fuzz", help=fuzz.__doc__)
    mangle.add_argument("--minutes", type=float, default=5)
    mangle.add_argument("--corpus", type=Path, help="mangle these files too, and not only the tests' samples")
    commands.add_parser("speed", help=speed.__doc__).add_argument("--repeats", type=int, default=15)

    options = parser.parse_args()
    if options.command == "fetch":
        corpus.fetch(options.folder)
    elif options.command == "accuracy":
        print(accuracy.report(options.folder, options.files, options.least, options.seed))
    elif options.command == "fuzz":
        print(fuzz.run(options.minutes * 60, options.seed, options.corpus))
    else:
        print(speed.report(options.repeats, options.seed))


try:
    main()
except Failed as failure:
    sys.exit(f"FAILED: {failure}")
