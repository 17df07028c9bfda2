"""Run from the checkout, as `python -m benchmarks.formatting`. It measures $HASHLINE, or else `hashline`."""

import argparse
import random
import sys
from collections import Counter
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.formatting import languages
from benchmarks.formatting.desk import Desk
from benchmarks.formatting.trial import RUNNERS, Trial
from benchmarks.markdown import table
from benchmarks.systems.daemon import Daemon, private_daemon

LANGUAGES = ["python", "typescript", "go", "markdown"]
SIZES = range(2_000, 20_000)
# Each row's label, what it counts, and the least share that meets its target.
SHARES = [
    ("Agents' lines that are in the review", "reviewed", 1.0),
    ("Undos that spare all of the others' lines", "spared", 1.0),
    ("Agents' lines that keep their author", "blamed", 0.98),
    ("`undo --by` gives the right code", "undone", 0.95),
    ("`stage --by` gives the right code", "staged", 0.95),
    ("Undoing the undo gives the same bytes", "redone", 1.0),
]


def run_trial(daemon: Daemon, root: Path, language: languages.Language, seed: int, number: int) -> Counter[str]:
    """Every other file was formatted before it was committed. In the rest, the formatter changes old lines too."""
    name, runner = f"{language.grammar}-{number}", RUNNERS[number % len(RUNNERS)]
    rng = random.Random(f"{seed} {name}")
    file = rng.choice(sorted(path for path in language.files if path.is_file() and path.stat().st_size in SIZES))
    released = file.read_text("utf-8").rstrip("\n") + "\n"
    if (formatted := language.format(released)) is None:
        return Counter({"left out": 1})
    with closing(Desk(daemon, root / name / language.file_name, formatted if number % 2 else released)) as desk:
        trial = Trial(desk, language, rng, lambda miss: print(f"{name}, run by {runner}: {miss}", file=sys.stderr))
        trial.play(runner)
        trial.measure()
    return trial.counts


def report(columns: dict[str, Counter[str]], total: Counter[str]) -> str:
    def share(counts: Counter[str], what: str) -> str:
        return f"{counts[what] / counts[f'all {what}']:.1%}" if counts[f"all {what}"] else ""

    every = [*columns.values(), total]
    rows = [["Files", *(str(counts["files"]) for counts in every), "", ""]]
    rows.append(["Files left out", *(str(counts["left out"]) for counts in every), "", ""])
    for label, what, target in SHARES:
        part, whole = total[what], total[f"all {what}"]
        verdict = f"{target:.0%} {'met' if part >= target * whole else 'MISSED'}"
        rows.append([label, *(share(counts, what) for counts in every), f"{part:,} of {whole:,}", verdict])
    return table(["", *columns, "All", "Count", "Target"], rows)


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.formatting", description=__doc__)
    parser.add_argument("--files", type=int, default=30, help="for each language")
    parser.add_argument("--first", type=int, default=0, help="the number of the first file, to repeat a miss")
    parser.add_argument("--languages", nargs="+", choices=LANGUAGES, default=LANGUAGES)
    parser.add_argument("--seed", type=int, default=0)
    options, total = parser.parse_args(), Counter[str]()
    by_language, by_runner = dict[str, Counter[str]](), {runner: Counter[str]() for runner in RUNNERS}
    with (
        TemporaryDirectory() as folder,
        private_daemon(root := Path(folder).resolve()) as daemon,
        languages.under_prettier() as by_prettier,
    ):
        for name in options.languages:
            language = by_prettier.get(name) or {"python": languages.python, "go": languages.go}[name]()
            own = by_language[language.name] = Counter()
            for number in range(options.first, options.first + options.files):
                counts = run_trial(daemon, root, language, options.seed, number)
                for sums in (total, own, by_runner[RUNNERS[number % len(RUNNERS)]]):
                    sums.update(counts)
    print(report(by_language | {f"By {runner}": counts for runner, counts in by_runner.items()}, total), end="")


if __name__ == "__main__":
    main()
