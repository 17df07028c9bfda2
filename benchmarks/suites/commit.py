"""`hashline commit` without hooks, beside `git commit` of the same kind of change."""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.errors import expect
from benchmarks.features.git import git, start_repository
from benchmarks.options import Options
from benchmarks.results import Findings, Table, Target
from benchmarks.systems.daemon import private_daemon, run_hashline

OURS, GITS = "`hashline commit`", "`git commit`"
SMALL_TREE = 1000
REPEATS = 7
COMMIT_TO_GIT = 3


def measure(options: Options) -> Findings:
    repeats = options.repeats_or(REPEATS)
    table = Table(f"Committing one small file, median ms of {repeats}")
    for files in sorted({SMALL_TREE, options.files}):
        with TemporaryDirectory() as folder, private_daemon(root := Path(folder).resolve()) as daemon:
            _make_repository(root, files)
            for count in range(repeats + 1):
                _commit_both_ways(table, f"in {files:,} files", root, daemon.home, f"{count}\n" * (count + 1))
    table.drop_first_samples()
    targets = [Target(f"{OURS} {row} / {GITS}", table.ratio(row, OURS, GITS), COMMIT_TO_GIT) for row in table.samples]
    return Findings([table], targets)


def _make_repository(root: Path, files: int) -> None:
    for number in range(files):
        (folder := root / f"folder{number // 20}").mkdir(exist_ok=True)
        (folder / f"{number}.txt").write_text(f"{number}\n")
    time.sleep(1)  # git reads a file again and again if it is as new as the index.
    start_repository(root)
    for setting in {"user.name": "a", "user.email": "a@b"}.items():
        git(root, "config", *setting)


def _commit_both_ways(table: Table, row: str, root: Path, home: str, text: str) -> None:
    run_hashline(["write", "ours.txt", "--session=agent"], home, root, text)
    with table.timing(row, OURS):
        report = run_hashline(["commit", "--by=agent", "-m", "Ours"], home, root)
    expect("1 file changed" in report, report)
    (root / "gits.txt").write_text(text)
    git(root, "add", "gits.txt")
    with table.timing(row, GITS):
        git(root, "commit", "-m", "Git's")
