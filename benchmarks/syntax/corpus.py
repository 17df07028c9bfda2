"""Released source files, and a fair sample of them for each language."""

import random
import re
import shutil
import subprocess
import sys
from collections import defaultdict
from itertools import zip_longest
from pathlib import Path
from tempfile import TemporaryDirectory

from hashline_server.core.text.text import Text, is_utf8
from hashline_server.syntax.languages.lookup import language_of

PACKAGES = Path(__file__).with_name("packages.txt")
DOWNLOADS = {
    "npm": ["npm", "pack", "--ignore-scripts", "--silent"],
    "pypi": [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--only-binary", ":all:"],
    "debian": ["apt-get", "download"],
    "debian-source": ["apt-get", "source", "--download-only"],
}
# These hold files that are broken on purpose.
FIXTURES = re.compile(r"(?i)/[\w.-]*(?:tests?|testdata|fixtures?|testsuite|regress)/|/t/")
SIZES = range(200, 200_000)
# Kinds of file that a grammar does so much worse on that they get a row of their own.
ROWS_BY_ENDING = {".h": "C and C++ headers"}


def fetch(folder: Path) -> None:
    """Unpacks each package of the list in a folder of its own. None of their code is run."""
    for line in PACKAGES.read_text().splitlines():
        registry, *names = line.split()
        for name in names:
            target = folder / f"{registry}-{name.replace('/', '-')}"
            if not target.exists():
                _fetch_one([*DOWNLOADS[registry], name], target)


def sampled(folder: Path, count: int, seed: int) -> dict[str, list[Path]]:
    """Up to `count` different files for each row of the table, from its packages in turn."""
    found: dict[str, dict[Path, list[Path]]] = defaultdict(lambda: defaultdict(list))
    for package in sorted(folder.iterdir()):
        for path in sorted(package.rglob("*")):
            language = language_of(str(path))
            if language and not FIXTURES.search(f"/{path.relative_to(package)}") and path.is_file():
                own_rows = (row for ending, row in ROWS_BY_ENDING.items() if path.name.endswith(ending))
                found[next(own_rows, language.name)][package].append(path)
    return {row: _in_turn(list(found[row].values()), count, random.Random(seed)) for row in sorted(found)}


def text_of(path: Path) -> Text:
    return Text(path.read_bytes().removeprefix(b"\xef\xbb\xbf"))


def _fetch_one(command: list[str], target: Path) -> None:
    with TemporaryDirectory() as downloads:
        if subprocess.run(command, cwd=downloads, capture_output=True).returncode:
            print(f"Could not get all of {command[-1]}", file=sys.stderr)
        for archive in Path(downloads).iterdir():
            target.mkdir(parents=True, exist_ok=True)
            if archive.suffix == ".deb":
                subprocess.run(["dpkg", "--extract", archive, target], check=True)
            elif archive.suffix == ".whl":
                shutil.unpack_archive(archive, target, "zip")
            elif re.search(r"(?<!\.debian)\.(?:tar\.(?:gz|xz|bz2)|tgz)$", archive.name):
                subprocess.run(["tar", "-xf", archive, "-C", target], check=True)


def _in_turn(packages: list[list[Path]], count: int, rng: random.Random) -> list[Path]:
    taken: dict[bytes, Path] = {}
    for turn in zip_longest(*(rng.sample(paths, len(paths)) for paths in packages)):
        for path in filter(None, turn):
            if len(taken) == count:
                return list(taken.values())
            if path.stat().st_size in SIZES and is_utf8(data := path.read_bytes()) and b"\0" not in data:
                taken.setdefault(data, path)
    return list(taken.values())
