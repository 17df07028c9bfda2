"""Each method that agents call: its name, its params, its result, and whether it changes files.

The checks, the MCP schemas, the Python client and the command line all follow from these. A method's docstring is
its summary there.
"""

from __future__ import annotations

from itertools import combinations

from hashline_server.protocol.limits import MAX_SHOWN_LINE_BYTES
from hashline_server.protocol.records import Record, field

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping, Sequence
    from typing import Any, ClassVar, Generic, TypeVar

    from hashline_server.protocol import results  # noqa: F401 (named in the strings below)
    from hashline_server.protocol.ops import EditOp
    from hashline_server.protocol.records import (
        Converted,
        Format,
        Names,
        OptionalNames,
        OptionalPath,
        OptionalPaths,
        Path,
    )

    Details = TypeVar("Details")
    Edits = Converted[Sequence[Mapping[str, object]], list[EditOp]]
else:
    Details = None

    class Generic:
        def __class_getitem__(cls, _):
            return cls


METHODS: dict[str, type[Method[Any]]] = {}

FORMAT = "`numbered` gives the rows for `patch`"
BY = "an agent, by any part of its name (repeatable); `me`; or `outside` for the entries that have no author"
HUNKS = "ids from `hashline review`"
SINCE = "only this entry and later ones, or those of a span such as 90m, 2h or 3d"
TURN = "only the entries of this turn"
SHELL = "also what changed during the session's shell commands"
COMMITTED = "also the work that has been committed"
ONLY_PATH = "only the changes of this file or folder"
DRY_RUN = "show the diff and change nothing"
VERBATIM = "write the new text as it is, with no repair or doubt"


class Method(Record, Generic[Details]):
    """A call's params. When one that `changes_files` is cut off, its outcome is unknown, and it is not sent again."""

    name: ClassVar[str]
    changes_files: ClassVar[bool]
    is_slow: ClassVar[bool]  # It may wait on ripgrep or an editor, so no other call waits for it.

    def __init_subclass__(cls, changes_files: bool, is_slow: bool = False) -> None:
        super().__init_subclass__()
        cls.name, cls.changes_files, cls.is_slow = cls.__name__[0].lower() + cls.__name__[1:], changes_files, is_slow
        METHODS[cls.name] = cls


class Read(Method["results.ReadDetails"], changes_files=False):
    """Show files, lines or definitions as rows, each with its anchor, or list a folder"""

    path: OptionalPath = field(
        "a.py, a.py:10-40, a.py#Cart.total, #total, src =~ PATTERN, a folder or a glob", default=None
    )
    offset: int | None = field("the first line to show, from 1", default=None)
    around: str | None = field("show the lines around this anchor", default=None, placeholder="ANCHOR")
    limit: int | None = field("the most lines to show", default=None)
    max_bytes: int | None = field(
        "let a first line of up to this size through whole", default=None, allowed=range(1, MAX_SHOWN_LINE_BYTES + 1)
    )
    encoding: str | None = field("the file's encoding, if it is not UTF-8", default=None, placeholder="NAME")
    format: Format | None = field(FORMAT, default=None)
    paths: OptionalPaths = field("several of them, in place of `path`", default=None)

    def faults(self) -> Iterator[str]:
        if self.path is None and self.paths is None:
            yield "`path` is missing"
        yield from self._at_most_one("path", "paths")
        yield from self._at_most_one("offset", "around")
        if self.paths and len(self.paths) > 1:
            for name in ("offset", "around", "max_bytes"):
                yield from self._at_most_one("paths", name)


class Replace(Method["results.ChangeDetails"], changes_files=True):
    """Replace the lines from one anchor to another"""

    path: OptionalPath = field("the file")
    remove_from: str = field("the anchor of the first line to remove", placeholder="FROM")
    remove_to: str = field("the anchor of the last one; FROM again for one line", placeholder="TO")
    replacement_lines: list[str] = field("the new lines; none deletes")
    verbatim: bool = field(VERBATIM, default=False)


class Edit(Method["results.BatchDetails"], changes_files=True):
    """Make any number of edits in any number of files: all land or none"""

    edits: Edits = field("the operations")
    dry_run: bool = field(DRY_RUN, default=False)
    verbatim: bool = field(VERBATIM, default=False)


class Patch(Method["results.BatchDetails"], changes_files=True):
    """Apply a patch that cites rows in the `numbered` format"""

    patch: str = field("the patch")
    dry_run: bool = field(DRY_RUN, default=False)
    verbatim: bool = field(VERBATIM, default=False)


class Write(Method["results.ChangeDetails"], changes_files=True):
    """Create a file, or replace it whole"""

    path: Path = field("the file")
    content: str = field("its text")
    overwrite: bool = field("replace lines that this session has not seen too", default=False)
    verbatim: bool = field(VERBATIM, default=False)
    format: Format | None = field(FORMAT, default=None)


class Undo(Method["results.ChangeDetails | results.UndoDetails"], changes_files=True):
    """Take back this session's latest edit of a file, any entries by their ids, or all of one session's"""

    path: OptionalPath = field("the file; with `by`, only the changes of this file or folder", default=None)
    id: str | None = field("an id from `hashline history`; that of an undo redoes", default=None)
    format: Format | None = field(FORMAT, default=None)
    ids: list[str] | None = field("several of them", default=None, placeholder="ID")
    hunks: list[str] | None = field(HUNKS, default=None, placeholder="ID")
    by: OptionalNames = field(BY, default=None, placeholder="NAME")
    since: str | None = field(SINCE, default=None, placeholder="ID|SPAN")
    turn: int | None = field(TURN, default=None)
    shell: bool = field(SHELL, default=False)
    committed: bool = field(COMMITTED, default=False)
    partial: bool = field("if some cannot be taken back, take back the rest", default=False)
    dry_run: bool = field(DRY_RUN, default=False)

    def faults(self) -> Iterator[str]:
        if not (self.ids or self.hunks or self.by is not None):
            yield from self._at_least_one("path", "id")
        for one, other in combinations(("id", "ids", "hunks", "by"), 2):
            yield from self._at_most_one(one, other)
        if self.by is None and (self.since or self.turn):
            yield "`by` is missing"


class History(Method["results.HistoryDetails"], changes_files=False):
    """List recent changes, each with its author"""

    path: OptionalPath = field(ONLY_PATH, default=None)
    limit: int = field("the most entries to list", default=20)
    by: OptionalNames = field(BY, default=None, placeholder="NAME")
    since: str | None = field(SINCE, default=None, placeholder="ID|SPAN")
    turn: int | None = field(TURN, default=None)


class Diff(Method["results.DiffDetails"], changes_files=False, is_slow=True):
    """Show the net change of one session, or of everyone, as one patch"""

    path: OptionalPath = field(ONLY_PATH, default=None)
    by: OptionalNames = field(BY, default=None, placeholder="NAME")
    since: str | None = field(SINCE, default=None, placeholder="ID|SPAN")
    turn: int | None = field(TURN, default=None)
    texts: bool = field("put each file's whole text, before and after, in the details", default=False)
    id: str | None = field("only this entry, in the files as they were then", default=None)
    committed: bool = field(COMMITTED, default=False)

    def faults(self) -> Iterator[str]:
        for other in ("by", "since", "turn"):
            yield from self._at_most_one("id", other)


class Blame(Method["results.BlameDetails"], changes_files=False):
    """Show who wrote each line of a file"""

    path: Path = field("the file")
    offset: int = field("the first line to show, from 1", default=1)
    limit: int | None = field("the most lines to show", default=None)


class Stage(Method["results.StageDetails"], changes_files=False, is_slow=True):
    """Put one session's changes, and nobody else's, in git's index"""

    by: Names = field(BY, placeholder="NAME")
    path: OptionalPath = field(ONLY_PATH, default=None)
    since: str | None = field(SINCE, default=None, placeholder="ID|SPAN")
    turn: int | None = field(TURN, default=None)


class PrepareCommit(Method["results.PreparedCommit"], changes_files=False, is_slow=True):
    """Store some agents' work on top of HEAD as git's blobs, for `hashline commit`"""

    by: Names = field(BY, placeholder="NAME")


class MergeRewrites(Method["results.RewriteDetails"], changes_files=True):
    """Bring what git's hooks rewrote during `hashline commit` into the working files"""

    by: Names = field(BY, placeholder="NAME")
    changes: list[str] = field("for each file its old blob, its new blob and its path in git, with spaces between")


class Review(Method["results.ReviewDetails"], changes_files=False, is_slow=True):
    """List the agents' changes that have been neither kept nor undone, hunk by hunk"""

    path: OptionalPath = field(ONLY_PATH, default=None)
    by: OptionalNames = field(BY, default=None, placeholder="NAME")
    code: bool = field("give each hunk its code and its agent's title", default=False)


class Keep(Method["results.Details"], changes_files=False):
    """Mark hunks as reviewed"""

    hunks: list[str] | None = field(HUNKS, default=None, placeholder="ID")
    path: OptionalPath = field("all that is left to review in this file or folder", default=None)
    by: OptionalNames = field("all that is left to review of an agent (repeatable)", default=None, placeholder="NAME")
    all: bool = field("all that is left to review", default=False)

    def faults(self) -> Iterator[str]:
        if self.hunks is None and not (self.path or self.by or self.all):
            yield "`hunks`, `path`, `by` or `all` is missing"
        for other in ("path", "by", "all"):
            yield from self._at_most_one("hunks", other)


class Unkeep(Method["results.Details"], changes_files=False):
    """Put hunks that were kept back in the review"""

    hunks: list[str] = field("the ids that they had in `hashline review`", placeholder="ID")


class Assign(Method["results.Details"], changes_files=False):
    """Give an entry that was only observed to an agent, or to yourself"""

    id: str = field("an id from `hashline history`")
    to: str = field("any part of an agent's name, or `me`", placeholder="NAME")


class Agents(Method["results.AgentsDetails"], changes_files=False, is_slow=True):
    """List the agents that are running or have uncommitted work, with what they were asked"""


class Show(Method["results.ShowDetails"], changes_files=False):
    """Show one entry as a unified diff"""

    id: str = field("an id from `hashline history`")


class Search(Method["results.SearchDetails"], changes_files=False, is_slow=True):
    """Find lines, as rows that can be edited at once"""

    pattern: str = field("a ripgrep pattern; put `--` before one that starts with `-`")
    path: OptionalPath = field("the file or folder to search", default=None)
    glob: str | None = field("only files whose names match", default=None)
    literal: bool = field("take the pattern as plain text", default=False)
    ignore_case: bool = field("match upper and lower case alike", default=False)
    context: int = field("lines to show around each match", default=0, allowed=range(101))
    limit: int = field("the most matches to show", default=100)
    format: Format | None = field(FORMAT, default=None)
    block: bool = field("show each match inside its whole innermost definition", default=False)
    files_only: bool = field("list the files, with the number of matches in each", default=False)
    multiline: bool = field("let a match run over several lines", default=False)
    paths: OptionalPaths = field("several files or folders, in place of `path`", default=None)

    def faults(self) -> Iterator[str]:
        yield from self._at_most_one("path", "paths")


class Outline(Method["results.OutlineDetails"], changes_files=False):
    """List a file's definitions or headings"""

    path: Path = field("the file, or one definition in it, as in a.py#Cart")
    format: Format | None = field(FORMAT, default=None)


class Diagnostics(Method["results.DiagnosticsDetails"], changes_files=False, is_slow=True):
    """List a file's syntax errors, and what an attached editor has found"""

    path: Path = field("the file")
    format: Format | None = field(FORMAT, default=None)


class Forget(Method["results.ForgetDetails"], changes_files=False):
    """Erase what the store holds of a file or folder"""

    path: Path = field("the file or folder")


class Result(Generic[Details]):
    """A call's outcome: `text` for a model to read, `details` for a program."""

    def __init__(self, text: str, details: Details) -> None:
        self.text = text
        self.details = details

    def __repr__(self) -> str:
        return f"Result(text={self.text!r}, details={self.details!r})"
