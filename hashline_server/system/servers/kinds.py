"""Describes the language servers that hashline knows, with all that differs between them."""

import json
import os
import re
import shutil
import subprocess
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

from hashline_server.system.settings import Settings

ERROR, WARNING = 1, 2  # LSP's severities.
FIRST_NATIVE_TYPESCRIPT = 7  # Earlier releases have no language server.


class ServerKind(NamedTuple):
    """How to find, start and understand one language server."""

    name: str
    # By extension, LSP's name for the language.
    languages: Mapping[str, str]
    # The program's name, and its arguments.
    command: tuple[str, ...]
    # What goes unchecked without it.
    checks: str = "names and types"
    # The files that mark the top of a project.
    markers: tuple[str, ...] = ()
    # Where its program may be, before the PATH. These are relative to the project, or start with `~`.
    folders: tuple[str, ...] = ()
    is_usable: Callable[[str], bool] = lambda _: True
    # Whether a problem in one file can come from another. If so, the server may run the project's code.
    reads_project: bool = True
    # Endings of the other files whose changes it must hear of.
    watched: tuple[str, ...] = ()
    # Globs in the project. It is started again when one of their files or folders has changed.
    restarts_on: tuple[str, ...] = ()
    options: Mapping[str, Any] = {}
    # Gives further options by asking the program. It blocks.
    tuning: Callable[[str], Mapping[str, Any]] = lambda _: {}
    # Its answers to `workspace/configuration`, by section.
    configuration: Mapping[str, Any] = {}
    environment: Mapping[str, str] = {}
    mildest: int = WARNING
    # Matches the `source:code` of a syntax error.
    syntax: re.Pattern[str] = re.compile(r"(?i).*syntax.*")
    # Stands in for a file that did not exist yet.
    blank: bytes = b""
    # Its codes for importing a file that it was shown, but cannot find on the disk.
    not_on_disk: tuple[str, ...] = ()
    pulls_at_once: int = 8

    def takes(self, path: str) -> bool:
        return os.path.splitext(path)[1] in self.languages


def _is_native_typescript(program: str) -> bool:
    """Tells whether this `tsc` may have a language server. Only a manifest that names an older release rules it out."""
    manifest = os.path.join(os.path.dirname(os.path.realpath(program)), "../package.json")
    with suppress(OSError, ValueError, LookupError, TypeError, AttributeError), open(manifest, "rb") as file:
        return int(json.load(file)["version"].split(".")[0]) >= FIRST_NATIVE_TYPESCRIPT
    return True


def _without_analyzers(gopls: str) -> Mapping[str, Any]:
    """Returns the options that turn off gopls's analyzers.

    The analyzers take most of its time. They also skip code that does not compile, so their old warnings would look
    new once the code was mended.
    """
    with suppress(OSError, subprocess.SubprocessError, ValueError, LookupError, TypeError):
        described = subprocess.run([gopls, "api-json"], stdin=subprocess.DEVNULL, capture_output=True, timeout=10)
        return {"analyses": {analyzer["Name"]: False for analyzer in json.loads(described.stdout)["Analyzers"]}}
    return {}


_PYTHON = {".py": "python", ".pyi": "python"}
RUFF_SETTINGS = (".ruff.toml", "ruff.toml", "pyproject.toml")

RUFF = ServerKind("ruff", _PYTHON, ("ruff", "server"), "names", reads_project=False, restarts_on=RUFF_SETTINGS)
# For files that no ruff settings apply to. Their owner has chosen no style, so only likely bugs count.
PLAIN_RUFF = RUFF._replace(
    restarts_on=(), options={"settings": {"configurationPreference": "editorOnly", "lint": {"select": ["F"]}}}
)
TY = ServerKind(
    "ty",
    _PYTHON,
    ("ty", "server"),
    "types, and callers in other files",
    markers=("pyproject.toml", "ty.toml", "setup.py", "setup.cfg", "requirements.txt"),
    folders=(".venv/bin", "venv/bin", "~/.local/bin"),
    watched=("pyproject.toml", "ty.toml"),
    restarts_on=(".venv/lib/*/site-packages",),
    not_on_disk=("import-not-found", "unresolved-import"),
)
TYPESCRIPT = ServerKind(
    "typescript",
    dict.fromkeys([".ts", ".mts", ".cts"], "typescript")
    | dict.fromkeys([".js", ".mjs", ".cjs"], "javascript")
    | {".tsx": "typescriptreact", ".jsx": "javascriptreact"},
    ("tsc", "--lsp", "--stdio"),
    markers=("tsconfig.json", "jsconfig.json", "package.json"),
    folders=("node_modules/.bin",),
    is_usable=_is_native_typescript,
    watched=(".json",),
    restarts_on=("node_modules", "node_modules/@*"),
    options={"userPreferences": {"disableAutomaticTypeAcquisition": True}},
    configuration={
        section: {"disableAutomaticTypeAcquisition": True, "tsserver": {"automaticTypeAcquisition": {"enabled": False}}}
        for section in ("js/ts", "typescript")
    },
    environment={"npm_config_offline": "true"},
    mildest=ERROR,
    syntax=re.compile(r"ts:1[01]\d\d"),
)
GOPLS = ServerKind(
    "gopls",
    {".go": "go"},
    ("gopls",),
    markers=("go.work", "go.mod"),
    folders=("~/go/bin",),
    watched=("go.mod", "go.sum", "go.work"),
    options={"pullDiagnostics": True, "diagnosticsTrigger": "Save", "diagnosticsDelay": "1h"},
    tuning=_without_analyzers,
    pulls_at_once=1,  # Each would run its own `go list` for a package that is not loaded yet.
    environment={"GOPROXY": "off", "GOTOOLCHAIN": "local"},
    mildest=ERROR,
    blank=b"//go:build ignore\n\npackage ignored\n",
)
BUILT_IN = {kind.name: kind for kind in (TY, TYPESCRIPT, GOPLS)}


def project_servers(settings: Settings) -> Iterator[ServerKind]:
    """Yields every server that needs consent. The person's own come first, and so take the place of ours."""
    for name, given in settings.servers.items():
        known = BUILT_IN.get(name) or ServerKind(name, {}, ())
        languages = {each: given.get("language") or known.languages.get(each, each[1:]) for each in given["extensions"]}
        yield known._replace(command=tuple(given["command"]), languages=languages)
    yield from (kind for name, kind in BUILT_IN.items() if name not in settings.servers)


def program_of(kind: ServerKind, project: str, search_path: str, home: str) -> str | None:
    """Returns the server's program, if it is installed. Nothing is run to find out."""
    if not kind.reads_project:
        return _own_ruff()
    own = [home + folder[1:] if folder.startswith("~") else f"{project}/{folder}" for folder in kind.folders]
    found = (shutil.which(os.path.join(folder, kind.command[0])) for folder in [*own, *search_path.split(os.pathsep)])
    return next((each for each in found if each and os.path.isabs(each) and kind.is_usable(each)), None)


@cache
def _own_ruff() -> str | None:
    """Returns the ruff that was installed with hashline. One from the project could be any program."""
    try:
        from ruff import find_ruff_bin

        return str(find_ruff_bin())
    except (ImportError, FileNotFoundError):
        return None
