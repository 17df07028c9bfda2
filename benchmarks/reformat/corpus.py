"""Released source files, before and after a formatter with its default settings."""

import random
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from benchmarks.cost.cache import PIP, fetched

NPM = ["npm", "install", "--prefix", ".", "--ignore-scripts", "--no-package-lock", "--no-audit", "--no-fund"]
PRETTIER, RUFF = "prettier@3.10.3", "ruff==0.17.8"
JAVASCRIPT = ["express@4.21.2", "request@2.88.2", "mocha@8.4.0", "ws@7.5.10", "jquery@3.7.1", "tar@6.2.1"]
PYTHON = ["docutils==0.21.2", "paramiko==3.5.0", "pexpect==4.9.0", "tornado==6.4.2", "python-dateutil==2.9.0"]
SIZES = range(2_000, 60_000)


class Reformatted(NamedTuple):
    before: str
    after: str


def under_prettier(count: int, rng: random.Random) -> list[Reformatted]:
    modules = fetched([*NPM, PRETTIER, *JAVASCRIPT]) / "node_modules"
    packages = [modules / name.partition("@")[0] for name in JAVASCRIPT]
    files = [path for package in packages for path in package.rglob("*.js") if _is_source(path.relative_to(package))]
    command = ["node", modules / "prettier/bin/prettier.cjs", "--no-config", "--write", "."]
    return list(_formatted(command, files, count, rng))


def python_packages() -> Path:
    """The folder that holds the packages, and ruff as `bin/ruff`."""
    return fetched([*PIP, "install", "--no-deps", "--only-binary", ":all:", "--target", ".", RUFF, *PYTHON])


def under_ruff(count: int, rng: random.Random) -> list[Reformatted]:
    site = python_packages()
    command = [site / "bin/ruff", "format", "--isolated", "--no-cache", "."]
    return list(_formatted(command, list(site.rglob("*.py")), count, rng))


def _is_source(path: Path) -> bool:
    return {"node_modules", "dist"}.isdisjoint(path.parts)


def _formatted(command: list[str | Path], files: list[Path], count: int, rng: random.Random) -> Iterator[Reformatted]:
    """Of `count` files, those that the formatter changes."""
    suitable = sorted(path for path in files if path.stat().st_size in SIZES)
    chosen = rng.sample(suitable, min(count, len(suitable)))
    with TemporaryDirectory() as folder:
        copies = [Path(shutil.copy(path, Path(folder, f"{at}{path.suffix}"))) for at, path in enumerate(chosen)]
        subprocess.run(command, cwd=folder, capture_output=True, check=True)
        for path, copy in zip(chosen, copies, strict=True):
            if (before := path.read_text("utf-8")) != (after := copy.read_text("utf-8")):
                yield Reformatted(before, after)
