"""Works out what git's index is to have once some work is staged, one file at a time."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from hashline_server.core import messages
from hashline_server.core.authorship.holding import Holding
from hashline_server.core.authorship.occupancy import Occupancy
from hashline_server.core.authorship.snapshots import Snapshot
from hashline_server.core.authorship.staging import NotInGit, RestsOnOthers, Staged, Staging
from hashline_server.core.render.page import printable
from hashline_server.core.text.text import fingerprint_of
from hashline_server.core.weave.model import Act, Aspect, Hunk
from hashline_server.core.weave.texts import MixedEncodings, NotKept
from hashline_server.system.files import path_info
from hashline_server.system.git import Blob, Content, Git
from hashline_server.workspace.history.woven import Woven
from hashline_server.workspace.state import Caller
from hashline_server.workspace.weaves.weaves import StagedHunks


class Place(NamedTuple):
    """The path at which the index has a file, if it has one."""

    path: str | None
    is_lost: bool = False  # `git mv` moves what the index has at a name, which after `mv` may be another file.


@dataclass
class NewIndex:
    """What the index or a commit has of some paths, and is to get. All are spelled as on the disk."""

    old: dict[str, Content]
    odd: set[str]  # These have a conflict, or are submodules.
    new: dict[str, Content | None] = field(default_factory=dict)
    hunks: dict[str, StagedHunks] = field(default_factory=dict)
    as_on_disk: set[str] = field(default_factory=set)  # These go in whole, with any change that was not kept.
    taken: set[str] = field(default_factory=set)  # These have been found to hold a file of the history.
    occupancy: Occupancy = field(default_factory=Occupancy)


async def index_of(git: Git, blobs: Mapping[str, Blob | None], spelled: Mapping[str, str]) -> NewIndex:
    """Reads the texts of these blobs. `spelled` gives git's spelling of each path on the disk."""
    plain = {name: blob for name, blob in blobs.items() if blob}
    texts = await git.contents(plain)
    contents = {name: Content(texts[name], blob.is_executable, blob.is_link) for name, blob in plain.items()}
    old = {path: contents[name] for path, name in spelled.items() if name in plain}
    return NewIndex(old, odd={path for path, name in spelled.items() if name in blobs and name not in plain})


def spare_files_on_disk(caller: Caller, index: NewIndex) -> list[str]:
    """Keeps each path that has a file on the disk, unless the work emptied it and that is another file. Gives notes."""
    notes = []
    for path in [path for path, content in index.new.items() if content is None]:
        is_there = path_info.is_file(path) or path_info.is_symlink(path)
        if is_there and (not index.occupancy.was_emptied(path) or _is_as_in(index, path)):
            del index.new[path]
            notes.append(messages.not_staged(f"the removal of {printable(caller.roots.name_of(path))}", "it exists"))
    return notes


def _is_as_in(index: NewIndex, path: str) -> bool:
    """Tells whether a file on the disk has the bytes that git has there, as it does after `git restore`."""
    return (old := index.old.get(path)) is not None and path_info.first_bytes(path, len(old.raw) + 1) == old.raw


def place_of(index: NewIndex, woven: Woven) -> Place:
    """Finds a file in the index, and notes where that has the other files that have had its names."""
    owners = woven.owners_in({path: index.old[path].raw for path in woven.known.paths_in_git if path in index.old})
    index.occupancy.note_owners(owners)
    index.taken.update(owners)
    if own := [path for path, owner in owners.items() if owner is woven.weave]:
        return Place(own[0])
    ownerless = [path for path in woven.known.paths if path in index.old and path not in owners]
    return Place(next(iter(ownerless), None), is_lost=woven.weave.version.exists and len(woven.known.spans) > 1)


def put_in(
    index: NewIndex,
    woven: Woven,
    acts: list[Act],
    source: str | None,
    in_head: Holding | None,
    last_staged: Mapping[str, StagedHunks],
    wipes: set[Hunk],
) -> list[str]:
    """Notes what one file is to be in the index, and gives what there is to say of that. Raises Refusal.

    `source` is its path there. With `in_head`, the work goes on top of HEAD's text, in place of the one at that path.
    """
    known, file, name = woven.known, woven.file, printable(woven.file.name)
    if not index.odd.isdisjoint(known.paths):
        raise messages.CannotStage(name, "has a conflict in git, or is no plain file there")
    old = index.old[source] if source else None
    raw, is_link = (old.raw, old.is_link) if old else (None, False)
    if (
        raw == b""
        and not woven.weave.first_version.exists
        and Snapshot.of_bytes(raw).version.fingerprint not in woven.weave.versions
    ):
        raw = None  # `git add -N` leaves an empty entry for a new file.
    is_executable = old.is_executable if old else path_info.is_executable(known.path)
    other = Snapshot.of_blob(raw, is_link, file.document.state.encoding)
    fingerprint, hunks = last_staged.get(known.path, (None, None))
    holding = in_head or Holding(
        woven.weave,
        source or known.path,
        other,
        is_executable,
        hunks if raw and fingerprint == fingerprint_of(raw) else None,
        wipes,
    )
    staging = Staging(holding, acts)
    staged = _staged(staging, name)
    if staged.raw is not None or known.path not in index.hunks:
        index.hunks[known.path] = fingerprint_of(staged.raw), staging.hunks()
    if staged.raw == file.raw:
        index.as_on_disk.update(known.paths)
    index.occupancy.note_staged(woven.weave, acts, None if staged.raw is None else staged.path)
    if (staged.path, staged.raw, staged.is_executable, staged.is_link) != (
        source or known.path,
        raw,
        is_executable,
        is_link,
    ):
        if file.in_buffer:
            raise messages.CannotStage(name, "has unsaved text in an editor. Save it first")
        if source:
            index.new.setdefault(source, None)
        if staged.raw is not None:
            # A link's own mode means nothing, and a file that takes its place has the one that it has on the disk.
            has_bit = path_info.is_executable(known.path) if is_link else staged.is_executable
            index.new[staged.path] = Content(staged.raw, has_bit and not staged.is_link, staged.is_link)
    # `git add` or a pop may have put the file under its new name, and left it under the old one too.
    index.new |= dict.fromkeys(_names_left(woven, acts) & index.old.keys() - index.taken - index.new.keys())
    rewriters = {hunk for hunk in staged.rewriters if not hunk.is_layout}
    notes = [messages.staged_as_left(name, authors_of(rewriters))] if rewriters else []
    if staged.lacks_swept_work:
        notes.append(messages.not_staged(f"a change of {name}", "someone else has removed all of its lines"))
    notes += [messages.staged_with_yours(name)] if staged.has_persons_lines else []
    return notes + ([messages.staged_unformatted(name)] if rewriters != staged.rewriters else [])


def _names_left(woven: Woven, acts: list[Act]) -> set[str]:
    """Gives the names from which these acts have moved a file, and to which it has not returned."""
    renames = (act for act in acts if act.hunk.aspect is Aspect.NAME and act.turns_on and act.stands)
    return {name for act in renames if (name := act.hunk.step.change.renamed_from) and name != woven.known.path}


def _staged(staging: Staging, name: str) -> Staged:
    """Gives the file with the work on top. If that cannot be done, it raises a Refusal that says why."""
    try:
        return staging.staged()
    except RestsOnOthers as others:
        authors = authors_of(others.hunks)
        raise messages.CannotStage(name, messages.rests_on(authors), authors) from None
    except NotInGit:
        raise messages.CannotStage(name, messages.NOT_IN_GIT) from None
    except (NotKept, MixedEncodings):
        raise messages.CannotStage(name, "has lines of that work whose bytes the history cannot give") from None


def authors_of(hunks: set[Hunk]) -> list[str]:
    """Gives the names of those who made these hunks."""
    return sorted({hunk.agent or messages.author_named("", hunk.step.maker.program) for hunk in hunks})
