"""A definition's uses, and its rename in all files, in a small and a large Python project. It needs `ty`."""

import json
from pathlib import Path
from typing import NamedTuple

from benchmarks.errors import expect
from benchmarks.features.git import start_repository
from benchmarks.features.take import Take
from benchmarks.options import Options
from benchmarks.results import Findings
from benchmarks.suites.features import INTERFACES, Series
from benchmarks.systems.hashline import rows

REPEATS = 5
LIBRARY = "library.py"


class Project(NamedTuple):
    """Its first `users` files call a function of the library, and each of those also has a namesake of that."""

    files: int
    users: int

    def texts(self, name: str) -> dict[str, str]:
        """Returns each file's text, when the function has this name."""
        namesake = "class Other:\n    def total(self):\n        return 0\n"
        use = f"import library\n\nlibrary.{name}()\n"
        modules = {f"module_{n}.py": use + namesake if n < self.users else "other = 0\n" for n in range(self.files)}
        return {LIBRARY: f"def {name}():\n    return 1\n", **modules}


PROJECTS = [Project(files=50, users=5), Project(files=5_000, users=100)]


def measure(options: Options) -> Findings:
    tables = []
    for project in PROJECTS:
        series = Series(f"{project.users} uses in {project.files:,} files", options, REPEATS)
        for kind in INTERFACES:
            with kind() as hashline:
                for path, text in {"pyproject.toml": "", **project.texts("total")}.items():
                    (hashline.root / path).write_text(text)
                start_repository(hashline.root)
                Path(hashline.daemon.home, "servers.json").write_text(json.dumps({"allowed": [str(hashline.root)]}))
                series.run(hashline, {"uses": _uses, "rename_symbol": _rename}, project)
        tables.append(series.table)
    return Findings(tables, [])


def _uses(take: Take, project: Project) -> None:
    page = take.timed("read", path=f"{LIBRARY}#total uses")
    expect(len(rows(page)) == 1 + project.users, page)


def _rename(take: Take, project: Project) -> None:
    old, new = "total" + "_new" * take.number, "total" + "_new" * (take.number + 1)
    shown = rows(take.hashline.call("read", path=f"{LIBRARY}#{old} uses"))
    anchor = next(row.anchor for row in shown if row.text.startswith("def "))
    take.timed("edit", edits=[{"op": "rename_symbol", "path": LIBRARY, "first": anchor, "old": old, "new": new}])
    for path, text in project.texts(new).items():
        expect((take.hashline.root / path).read_text() == text, f"a rename left the wrong bytes in {path}")
