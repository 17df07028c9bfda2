"""The `details` of each method's result, and the params of the daemon's notifications, as they stand in JSON.

Commands never import this: for them it is only types.
"""

from typing import Literal, NotRequired, TypedDict

Source = Literal["disk", "buffer"]
Classification = Literal["applied", "noop"]


class WarningDetails(TypedDict):
    code: str
    message: str


class Details(TypedDict):
    warnings: list[WarningDetails]


class Truncation(TypedDict):
    by: Literal["limit", "bytes", "lines"]
    shownLines: int
    longLines: list[int]


class ReadMetrics(TypedDict):
    truncated: bool
    next_offset: int | None


class Image(TypedDict):
    mimeType: str
    data: str


class Match(TypedDict):
    path: str
    line: int
    anchor: str


class ReadItem(TypedDict, total=False):
    """One of several. It has an `error`, `files` for a listing, `matches` for a search, or else lines of a `path`."""

    item: str
    error: WarningDetails
    files: list[str]
    matches: list[Match]
    path: str
    firstLine: int
    lastLine: int
    totalLines: int
    truncated: bool
    names: list[str]
    image: Image


class ReadDetails(Details, total=False):
    """An image has only `path`, `source` and `image`. Anything but one plain file has `items` and `notes`."""

    items: list[ReadItem]
    notes: list[str]
    path: str
    source: Source
    image: Image
    snapshotId: str
    tag: str
    totalLines: int
    nextOffset: int | None
    truncation: Truncation | None
    metrics: ReadMetrics


class SearchDetails(Details):
    matches: list[Match]
    files: NotRequired[list[str]]
    truncated: bool


class SymbolDetails(TypedDict):
    name: str
    kind: str
    depth: int
    line: int
    endLine: int
    anchor: str | None


class OutlineDetails(Details):
    path: str
    symbols: list[SymbolDetails]


class Diagnostic(TypedDict):
    line: int
    endLine: int
    anchor: str | None
    severity: str
    message: str
    source: str
    code: str | None


class DiagnosticsDetails(Details):
    path: str
    diagnostics: list[Diagnostic]


class LineRange(TypedDict):
    first: int
    last: int


class ChangeMetrics(TypedDict):
    edits_attempted: int
    edits_noop: int
    warnings: int
    classification: Classification
    changed_lines: LineRange | None
    added_lines: int
    removed_lines: int


class FileDetails(TypedDict):
    path: str
    editId: str | None
    classification: Classification
    diff: str
    patch: str
    firstChangedLine: int | None
    snapshotId: str | None
    tag: NotRequired[str]
    target: Source
    metrics: ChangeMetrics


class ChangeDetails(Details, FileDetails):
    pass


class BatchDetails(Details):
    editId: str | None
    classification: Classification
    files: list[FileDetails]


class Blocked(TypedDict):
    id: str
    message: str


class UndoDetails(BatchDetails):
    undone: list[str]
    blocked: list[Blocked]
    shell: list[str]


class Entry(TypedDict):
    id: str
    time: str
    kind: str
    session: str | None
    turn: int | None
    program: str | None
    paths: list[str]
    added: int
    removed: int
    undoes: str | None
    undoesAll: list[str]
    undone: bool
    wipedOutBy: str | None
    notKept: str | None
    fate: str
    candidates: list[str]


class HistoryDetails(Details):
    edits: list[Entry]


class FilePatch(TypedDict):
    path: str
    patch: str


class ShowDetails(Details, Entry):
    files: list[FilePatch]


class FileDiff(FilePatch):
    oldPath: str
    added: int
    removed: int
    before: NotRequired[str | None]
    after: NotRequired[str | None]


class DiffDetails(Details):
    patch: str
    files: list[FileDiff]
    notes: list[str]


class BlamedLine(TypedDict):
    line: int
    id: str | None
    session: str | None
    kind: str | None
    time: str | None


class BlameDetails(Details):
    path: str
    lines: list[BlamedLine]
    nextOffset: int | None


class StageDetails(Details):
    paths: list[str]
    notes: list[str]


class CommittedFile(TypedDict):
    name: str
    committed: str | None
    indexed: str | None
    staged: str | None


class PreparedCommit(Details):
    worktree: str
    head: str | None
    sessions: list[str]
    files: list[CommittedFile]
    notes: list[str]


class RewriteDetails(Details):
    paths: list[str]
    left: list[str]
    secrets: list[str]


class Hunk(TypedDict):
    id: str
    path: str
    action: str
    session: str
    candidates: list[str]
    turn: int | None
    turns: list[int]
    kind: str
    time: str
    entries: list[str]
    ranges: list[LineRange]
    added: int
    removed: int
    removedLines: list[str]
    isBlocked: bool
    title: NotRequired[str | None]
    code: NotRequired[list[str]]


class ReviewDetails(Details):
    hunks: list[Hunk]
    truncated: bool
    notes: list[str]


class Turn(TypedDict):
    turn: int
    prompt: str
    time: str


class Agent(TypedDict):
    session: str
    title: str | None
    turns: list[Turn]
    worktree: str
    isRunning: bool
    subagents: list[str]
    files: list[str]
    added: int
    removed: int
    restsOn: list[str]
    commitWith: list[str]


class AgentsDetails(Details):
    agents: list[Agent]


class ForgetDetails(Details):
    path: str
    edits: int


class Status(TypedDict):
    socket: str
    pid: int
    version: str
    protocol: int
    log: str
    clients: int
    sessions: list[str]
    editors: int
    documents: int
    warnings: list[WarningDetails]


class RunningServer(TypedDict):
    name: str
    project: str | None
    pid: int


class Servers(TypedDict):
    running: list[RunningServer]
    commandsOf: list[str]
    untold: list[str]


class Invalidated(TypedDict):
    path: str
    anchors: list[str]
