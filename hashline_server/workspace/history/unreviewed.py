"""What agents have changed and a person has neither kept nor undone, file by file."""

from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple, TypeVar

from hashline_server.core import messages
from hashline_server.core.authorship.review import Piece, ReviewHunk, pieces_of, review_hunks
from hashline_server.core.history.past import Past
from hashline_server.core.planning.file import File
from hashline_server.protocol.refusal import Refusal
from hashline_server.system.store.history import Edit
from hashline_server.workspace.access.roots import is_under
from hashline_server.workspace.editors.buffer import Buffer
from hashline_server.workspace.history.entries import catch_up, is_readable, names_so_far, past_of
from hashline_server.workspace.history.undo import WORK_PER_PART
from hashline_server.workspace.replies.opening import opened
from hashline_server.workspace.state import Caller
from hashline_server.workspace.workers import paced, work

MAX_ENTRIES = 2000
MAX_FILES = 500

Item = TypeVar("Item")
Key = TypeVar("Key")


@dataclass
class Pieces:
    """Some changes, and all that has happened to their files since."""

    entries: dict[int, Edit]
    past: Past
    all: list[Piece]  # Oldest first.
    is_truncated: bool = False

    def entry_of(self, piece: Piece) -> Edit:
        return self.entries[piece.part.entry]

    def by_file(self) -> dict[str, list[Piece]]:
        """Under the names that the files have now."""
        return _grouped(self.all, lambda piece: self.past.path_now(piece.part))


class Share(NamedTuple):
    """What one turn of one session has done in a file. A hunk that several turns have made is in each one's share."""

    latest: Edit
    hunks: list[ReviewHunk]


@dataclass
class FileReview:
    path: str
    hunks: list[ReviewHunk] = field(default_factory=list)  # From the top.
    shares: list[Share] = field(default_factory=list)
    versions: dict[Buffer, int] = field(default_factory=dict)  # Of the buffers that have just these lines.


async def unreviewed(caller: Caller, paths: list[str], is_meant: Callable[[Edit], bool] = lambda _: True) -> Pieces:
    """In these files or folders."""
    history, found = caller.workspace.store.history, dict[int, tuple[Edit, set[str]]]()

    def is_wanted(entry: Edit) -> bool:
        is_work = entry.stands and not entry.is_undo and entry.session != messages.PERSON
        return is_work and is_meant(entry) and all(path in caller.roots for path in entry.paths)

    for path in paths:
        await catch_up(caller, path)
        for name in [path] if path == "/" else names_so_far(caller, path):
            wanted = (each for each in history.unreviewed(name) if is_wanted(each[0]))
            found |= {each[0].id: each async for each in paced(islice(wanted, MAX_ENTRIES + 1))}
    entries = {entry_id: found[entry_id][0] for entry_id in sorted(found)[-MAX_ENTRIES:]}
    past, parts = await past_of(caller, entries.values())
    there = [part for part in parts if any(is_under(past.path_now(part), path) for path in paths)]
    pieces = [piece async for part in paced(sorted(there, key=lambda part: part.order)) for piece in pieces_of(part)]
    pieces = [piece for piece in pieces if piece.key not in found[piece.part.entry][1]]
    return Pieces(entries, past, pieces, len(found) > MAX_ENTRIES)


async def reviews_of(caller: Caller, pieces: Pieces) -> list[FileReview]:
    """Of the files that were begun last, in the order of their paths."""
    by_file, reviews = pieces.by_file(), []
    pieces.is_truncated |= len(by_file) > MAX_FILES
    async for path in paced(sorted(list(by_file)[-MAX_FILES:])):
        review, own = FileReview(path), by_file[path]
        with suppress(Refusal):  # Nothing can be shown of a file that cannot be read.
            async with files_of(caller, pieces.past, own) as files:
                review.versions = {
                    buffer: buffer.version
                    for buffer in caller.workspace.buffers.of(path)
                    if buffer.in_step_at and not buffer.keystrokes
                }
                await work(size_of(files, own), _fill_in, review, files, pieces, own)
        reviews.append(review)
    return reviews


@asynccontextmanager
async def files_of(caller: Caller, past: Past, pieces: Iterable[Piece]) -> AsyncIterator[dict[str, File]]:
    """Under every name that they have had since. Raises Refusal if one may not be read."""
    paths = {path for piece in pieces for path in past.names_from_before(piece.part)}
    for path in paths:
        if not is_readable(caller, path):
            raise messages.no_access(caller.roots.name_of(path), "may not be read")
    async with opened(caller, sorted(paths)) as files:
        yield files


def size_of(files: dict[str, File], pieces: list[Piece]) -> int:
    return sum(len(file.raw or b"") for file in files.values()) + WORK_PER_PART * len(pieces)


def _fill_in(review: FileReview, files: dict[str, File], pieces: Pieces, own: list[Piece]) -> None:
    for of_session in _grouped(own, lambda piece: pieces.entry_of(piece).session).values():
        hunks = review_hunks(files, pieces.past, of_session)
        review.hunks += hunks
        turns = _grouped(of_session, lambda piece: pieces.entry_of(piece).turn).values()
        for of_turn in turns if hunks else []:
            if shown := hunks if len(turns) == 1 else review_hunks(files, pieces.past, of_turn):
                review.shares.append(Share(pieces.entry_of(of_turn[-1]), shown))
    review.hunks.sort(key=lambda hunk: hunk.start)


def _grouped(items: Iterable[Item], key_of: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    groups: dict[Key, list[Item]] = {}
    for item in items:
        groups.setdefault(key_of(item), []).append(item)
    return groups
