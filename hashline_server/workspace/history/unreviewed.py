"""What agents have changed and a person has neither kept nor undone, file by file."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from hashline_server.core.authorship.review import ReviewHunk, Reviewing
from hashline_server.core.text.text import Text
from hashline_server.core.weave.model import Act, Maker, Weave
from hashline_server.protocol.refusal import Refusal
from hashline_server.workspace.editors.buffer import Buffer
from hashline_server.workspace.history import selections
from hashline_server.workspace.history.woven import woven
from hashline_server.workspace.state import Caller
from hashline_server.workspace.workers import paced

MAX_FILES = 500


class Share(NamedTuple):
    """What one turn of one session has done in a file. A hunk that several turns have made is in each one's share."""

    latest: Maker
    hunks: list[ReviewHunk]


@dataclass
class FileReview:
    """What is left to review in one file."""

    path: str
    is_text: bool = True
    renamed_from: str | None = None  # Its name without the renames that are left to review.
    hunks: list[ReviewHunk] = field(default_factory=list)  # From the top.
    shares: list[Share] = field(default_factory=list)
    versions: dict[Buffer, int] = field(default_factory=dict)  # Of the buffers that have just these lines.
    text: Text | None = None  # The one whose lines the hunks count.

    def add(self, other: "FileReview") -> None:
        """Takes in the review of a file that has, or last had, this name."""
        self.hunks = sorted(self.hunks + other.hunks, key=lambda hunk: hunk.start)
        self.shares += other.shares
        self.is_text &= other.is_text
        self.renamed_from = other.renamed_from or self.renamed_from


class Reviews(NamedTuple):
    """The reviews of several files. If `is_truncated`, there are more."""

    files: list[FileReview]  # In the order of their paths.
    is_truncated: bool
    unreadable: list[str]  # The paths of files that agents have changed, but of which nothing can be shown.


async def reviews_of(
    caller: Caller,
    paths: list[str],
    is_meant: Callable[[Maker], bool] = lambda _: True,
    with_shares: bool = False,
    by: list[str] | None = None,
) -> Reviews:
    """Gives the reviews of the files at or below these paths. Of very many, it takes those that changed last."""
    selection, reviews = await selections.unreviewed(caller, paths, is_meant, by), dict[str, FileReview]()
    left, unreadable = list(selection.files), list[str]()
    async for _ in paced(selection.files):
        if len(reviews) == MAX_FILES:
            break
        known = left.pop()
        # A deleted file shares its review with one that has been renamed to its name.
        review = reviews.get(known.path) or FileReview(known.path)
        try:
            async with woven(caller, known) as file:
                buffers = caller.workspace.buffers.of(known.path)
                review.versions = {each: each.version for each in buffers if each.is_in_step}
                review.text = file.file.document.text if file.file.has_rows else Text(file.file.raw or b"")
                if acts := await selection.acts_in(file):
                    review.add(await file.views.of(file.size, _review_of, acts, with_shares, file.file.exists))
        except Refusal:
            unreadable.append(known.path)
        if review.hunks or review.shares:
            reviews[known.path] = review
    return Reviews(sorted(reviews.values(), key=lambda review: review.path), bool(left), sorted(set(unreadable)))


def _review_of(weave: Weave, acts: Sequence[Act], with_shares: bool, is_name_held: bool) -> FileReview:
    """Gives these acts as hunks, each of one session."""
    review, reviewing = FileReview(weave.path_with()), Reviewing(weave, is_name_held)
    for of_session in _grouped(acts, lambda maker: (maker.session, maker.candidates)):
        hunks = reviewing.hunks_of(of_session)
        review.hunks += hunks
        turns = _grouped(of_session, lambda maker: maker.turn) if hunks and with_shares else []
        for of_turn in turns:
            if shown := hunks if len(turns) == 1 else reviewing.hunks_of(of_turn):
                review.shares.append(Share(of_turn[-1].step.maker, shown))
    review.is_text = weave.version.is_text or not weave.version.exists or not weave.version.line_count
    if (old_path := weave.path_with({act.hunk for hunk in review.hunks for act in hunk.acts})) != weave.path_with():
        review.renamed_from = old_path
    return review


def _grouped(acts: Iterable[Act], key_of: Callable[[Maker], Hashable]) -> list[list[Act]]:
    """Groups acts by something that their entries say, such as the session or the turn."""
    groups: dict[Hashable, list[Act]] = {}
    for act in acts:
        groups.setdefault(key_of(act.step.maker), []).append(act)
    return list(groups.values())
