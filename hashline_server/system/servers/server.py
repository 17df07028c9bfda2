"""Speaks LSP with one running language server: sends it texts, and asks it for problems, uses and renames."""

import asyncio
import os
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from itertools import filterfalse
from pathlib import PurePath
from typing import Any, NamedTuple, TypeVar

import msgspec

from hashline_server.core.problems.problem import Problem
from hashline_server.core.text.text import Text
from hashline_server.protocol.uris import path_of
from hashline_server.system.servers import answers
from hashline_server.system.servers.connection import PATIENCE_SECONDS, ServerConnection, ServerDeclined, ServerFailed
from hashline_server.system.servers.kinds import ERROR, ServerKind

# A server that only pushes its findings does not say when it has done. It counts as done once it is quiet this long.
QUIET_SECONDS = 0.3
PUSH_PATIENCE_SECONDS = 10
CAPABILITIES = {
    "workspace": {
        "configuration": True,
        "workspaceFolders": True,
        "didChangeWatchedFiles": {"dynamicRegistration": True, "relativePatternSupport": True},
    },
    "textDocument": {"diagnostic": {}, "publishDiagnostics": {"versionSupport": True}, "references": {}, "rename": {}},
    "window": {"workDoneProgress": True},
}
# The daemon has these from whichever client started it.
OF_ANOTHER_PROJECT = ("VIRTUAL_ENV", "CONDA_PREFIX", "PYTHONPATH")
NEED_ONLY_AN_ANSWER = (
    "client/registerCapability",
    "client/unregisterCapability",
    "window/workDoneProgress/create",
    "window/showMessageRequest",
    "workspace/diagnostic/refresh",
)

Answer = TypeVar("Answer")


class FilePosition(NamedTuple):
    """A place in a file. `line` counts from 0, and `column` counts UTF-16 units, as LSP does."""

    path: str
    line: int
    column: int


class LanguageServer:
    """One running server. Call its coroutines one at a time. All but `end` raise ServerFailed."""

    def __init__(self, kind: ServerKind, project: str | None) -> None:
        self._kind, self._project = kind, project
        self._connection = ServerConnection()
        self._open: dict[str, Text] = {}
        self._missed: set[str] = set()  # Opened or closed while they were not on the disk.
        self._version = 0
        self._pulls = asyncio.Semaphore(kind.pulls_at_once)
        self._can_pull = self._has_complained = False
        self._pushed: dict[str, object] = {}  # By path, since `_asked_at`.
        self._asked_at = 0
        self._busy_with: set[object] = set()
        self._has_spoken = asyncio.Event()

    @property
    def pid(self) -> int | None:
        return self._connection.pid

    @property
    def open_paths(self) -> list[str]:
        """Lists the files that are open in the server, in the order in which they were opened."""
        return list(self._open)

    async def start(self, program: str, search_path: str) -> None:
        kind, project, connection = self._kind, self._project, self._connection
        handlers: dict[str, Callable[[Any], object]] = {
            "workspace/configuration": lambda asked: [
                kind.configuration.get(each.get("section")) for each in asked["items"]
            ],
            "textDocument/publishDiagnostics": self._take_push,
            "window/showMessage": self._take_message,
            "$/progress": self._take_progress,
        }
        for method in [*handlers, *NEED_ONLY_AN_ANSWER]:
            connection.feature(method)(_as_function(handlers.get(method)))
        inherited = {name: value for name, value in os.environ.items() if name not in OF_ANOTHER_PROJECT}
        environment = {**inherited, "PATH": search_path, **kind.environment}
        await connection.start([program, *kind.command[1:]], project or "/", environment)
        # With no folder at all, ruff would search its working folder for settings.
        folder = project or os.path.dirname(__file__)
        greeting = {
            "processId": os.getpid(),
            "clientInfo": {"name": "hashline"},
            "rootUri": _uri(folder),
            "workspaceFolders": [{"uri": _uri(folder), "name": os.path.basename(folder)}],
            "capabilities": CAPABILITIES,
            "initializationOptions": {**kind.options, **await asyncio.to_thread(kind.tuning, program)},
        }
        started: answers.Started = await self._ask("initialize", greeting, answers.Started)
        self._can_pull = started.capabilities.get("diagnosticProvider") not in (None, False)
        connection.notify("initialized", {})

    async def end(self) -> None:
        await self._connection.end()

    def show(self, texts: Mapping[str, Text]) -> None:
        """Has the server take these texts for their files, and read all other files from the disk."""
        if self._kind.not_on_disk:
            self._missed.update(filterfalse(os.path.exists, self._open.keys() ^ texts.keys()))
        for path in self._open.keys() - texts.keys():
            self._connection.notify("textDocument/didClose", {"textDocument": {"uri": _uri(path)}})
            del self._open[path]
        for path, text in texts.items():
            if path not in self._open or self._open[path].data != text.data:
                self._send(path, text)

    def can_follow(self, changes: Mapping[str, int]) -> bool:
        """Tells whether the server can take in these changes of the disk without a restart.

        Once ty has looked for a file and missed it, ty may never find that file again.
        """
        return not any(map(os.path.exists, self._missed.intersection(changes)))

    def tell_of_disk(self, changes: Mapping[str, int]) -> None:
        # ty ignores what happens on the disk to a file that is open.
        self.show({path: text for path, text in self._open.items() if path not in changes})
        events = [{"uri": _uri(path), "type": change} for path, change in changes.items()]
        self._connection.notify("workspace/didChangeWatchedFiles", {"changes": events})

    async def problems(self, paths: Collection[str]) -> dict[str, list[Problem]]:
        """Returns what is wrong in files that were shown."""
        if self._can_pull:
            reports = await asyncio.gather(*map(self._pull, paths), return_exceptions=True)
        else:
            reports = [*await self._pushed_for(paths)]
        found = {}
        for path, report in zip(paths, reports, strict=True):
            if isinstance(report, BaseException):
                raise report
            found[path] = [
                self._problem(path, each) for each in report if (each.severity or ERROR) <= self._kind.mildest
            ]
        if self._has_complained and not self._kind.reads_project:
            # ruff then falls back on rules that nobody chose.
            raise ServerFailed("cannot use the project's settings (`ruff check` says why)")
        return found

    async def uses(self, place: FilePosition) -> list[FilePosition]:
        """Returns each place that uses or declares the name at this place."""
        # To some servers, an import is a declaration.
        params = _at(place) | {"context": {"includeDeclaration": True}}
        found: list[answers.Location] | None = await self._ask("textDocument/references", params, answers.Locations)
        starts: dict[str, list[answers.Position]] = {}
        for each in found or []:
            starts.setdefault(_path(each.uri), []).append(each.range.start)
        by_file = self._by_real_path(starts)
        return [FilePosition(path, each.line, each.character) for path, own in by_file.items() for each in own]

    async def defining_files(self, place: FilePosition) -> set[str]:
        """Returns the files that define the name at this place, which are none if the server sees no name there."""
        found: list[answers.Location] | answers.Location | None
        try:
            found = await self._ask("textDocument/definition", _at(place), answers.Locations | answers.Location)
        except ServerDeclined:  # As gopls does in a comment.
            return set()
        locations = [found] if isinstance(found, answers.Location) else found or []
        return {_real(_path(each.uri)) for each in locations}

    async def rename(self, place: FilePosition, name: str) -> dict[str, list[answers.TextEdit]]:
        """Returns the edits, by path, that would rename the name at this place. It changes no file."""
        params = _at(place) | {"newName": name}
        edit: answers.WorkspaceEdit | None = await self._ask("textDocument/rename", params, answers.Renamed)
        edit, found = edit or answers.WorkspaceEdit(), dict[str, list[answers.TextEdit]]()
        for change in edit.document_changes or []:
            if not change.text_document:
                raise ServerDeclined("it would have to move or make files")
            found.setdefault(_path(change.text_document.uri), []).extend(change.edits)
        return self._by_real_path(found or {_path(uri): edits for uri, edits in (edit.changes or {}).items()})

    async def settle(self) -> None:
        """Waits until the server has ended the work that it has announced, such as indexing."""
        try:
            async with asyncio.timeout(PATIENCE_SECONDS):
                while self._busy_with and self.pid:
                    await self._speaks_within(QUIET_SECONDS)
        except TimeoutError:
            raise ServerFailed(f"was still loading after {PATIENCE_SECONDS} seconds") from None

    def _by_real_path(self, by_path: Mapping[str, Answer]) -> dict[str, Answer]:
        """Returns one answer for each file, under its real path. A server takes a symlink for a file of its own.

        A link's answer is of the text on the disk, so it does not count for a file whose text the server was sent.
        """
        real_paths = {path: _real(path) for path in by_path}
        direct = {real: by_path[path] for path, real in real_paths.items() if real == path}
        return {real: by_path[path] for path, real in real_paths.items() if real not in self._open} | direct

    def _send(self, path: str, text: Text) -> None:
        self._version += 1
        document, content = {"uri": _uri(path), "version": self._version}, text.data.decode(errors="replace")
        if path in self._open:
            params = {"textDocument": document, "contentChanges": [{"text": content}]}
            self._connection.notify("textDocument/didChange", params)
        else:
            document |= {"languageId": self._kind.languages[os.path.splitext(path)[1]], "text": content}
            self._connection.notify("textDocument/didOpen", {"textDocument": document})
        self._open[path] = text

    async def _pull(self, path: str) -> list[answers.Diagnostic]:
        params = {"textDocument": {"uri": _uri(path)}}
        async with self._pulls:
            report: answers.DiagnosticReport = await self._ask(
                "textDocument/diagnostic", params, answers.DiagnosticReport
            )
        return report.items or []

    async def _pushed_for(self, paths: Collection[str]) -> list[list[answers.Diagnostic]]:
        """Returns each file's findings from a server that only pushes them.

        Each file is sent again first, so that what the server then says is about the present texts.
        """
        self._pushed, self._asked_at = {}, self._version
        for path in paths:
            self._send(path, self._open[path])
        while True:
            is_whole = self._pushed.keys() >= set(paths)
            if not await self._speaks_within(QUIET_SECONDS if is_whole else PUSH_PATIENCE_SECONDS):
                if self._busy_with and self.pid:
                    await self.settle()
                elif is_whole:
                    return [_parsed(self._pushed[path], list[answers.Diagnostic]) for path in paths]
                else:
                    raise ServerFailed("gave no findings for a file" if self.pid else "has stopped")

    async def _speaks_within(self, seconds: float) -> bool:
        self._has_spoken.clear()
        with suppress(TimeoutError):
            await asyncio.wait_for(self._has_spoken.wait(), seconds)
        return self._has_spoken.is_set()

    def _take_push(self, params: Any) -> None:
        is_outdated = params.get("version") is not None and params["version"] <= self._asked_at
        if not self._can_pull and not is_outdated and (path := _path(params["uri"])) in self._open:
            self._pushed[path] = params["diagnostics"]
            self._has_spoken.set()

    def _take_message(self, params: Any) -> None:
        self._has_complained |= params["type"] == ERROR

    def _take_progress(self, params: Any) -> None:
        if params["value"]["kind"] == "begin":
            self._busy_with.add(params["token"])
        elif params["value"]["kind"] == "end":
            self._busy_with.discard(params["token"])
            self._has_spoken.set()

    def _problem(self, path: str, found: answers.Diagnostic) -> Problem:
        start, code = found.range.start, "" if found.code is None else str(found.code)
        line = min(max(start.line, 0), self._open[path].line_count - 1)
        is_syntax = self._kind.syntax.fullmatch(f"{found.source}:{code}") is not None
        # What follows a blank line is advice, such as ruff's "help: Remove unused import".
        message = found.message.partition("\n\n")[0]
        return Problem(line, start.character, code, message, (found.severity or ERROR) == ERROR, is_syntax)

    async def _ask(self, method: str, params: object, shape: type[Answer] | Any) -> Answer:
        return _parsed(await self._connection.request(method, params), shape)


def _parsed(given: object, shape: type[Answer]) -> Answer:
    try:
        return msgspec.convert(given, shape)
    except msgspec.ValidationError:
        raise ServerFailed("gave an answer that is not LSP") from None


def _as_function(handler: Callable[[Any], object] | None) -> Callable[[Any], object]:
    """Wraps a handler in a plain function, since pygls sets attributes on it, which a method does not allow."""
    return lambda params: handler(params) if handler else None


def _at(place: FilePosition) -> dict[str, object]:
    return {"textDocument": {"uri": _uri(place.path)}, "position": {"line": place.line, "character": place.column}}


def _uri(path: str) -> str:
    return PurePath(path).as_uri()


def _real(path: str) -> str:
    """Returns a path with its symlinks resolved. A URI that names no file stays as it is."""
    return os.path.realpath(path) if os.path.isabs(path) else path


def _path(uri: str) -> str:
    """Returns a URI's path. A URI that names no file stays as it is, and so lies outside every root."""
    return path_of(uri) or uri
