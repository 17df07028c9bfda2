"""What HEAD has of the files that the history knows. git is asked about each once, for as long as HEAD stays."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from hashline_server.core.text.text import fingerprint_of
from hashline_server.protocol.limits import MAX_BYTES
from hashline_server.system.git import MAX_MOVES, Blob, Git, HeadMove, head_arrived_at, head_moved_at

MAX_TEXT_BYTES = 32 * 2**20
MAX_FINGERPRINTS = 100_000


@dataclass
class Head:
    """One worktree's HEAD, since the time when it `arrived_at`, with the blobs of the paths that were `asked` for."""

    arrived_at: float
    blobs: dict[str, Blob] = field(default_factory=dict)
    asked: set[str] = field(default_factory=set)
    filtered: set[str] = field(default_factory=set)  # git stores other bytes for these than the disk has.
    settled: dict[str, int] = field(default_factory=dict)  # By path, an order up to which it holds every change.
    in_commits: dict[tuple[str, str], Blob | None] = field(default_factory=dict)  # By commit and path.


class Heads:
    """Remembers each worktree's HEAD, and the texts of its blobs. Its methods raise what Git's do."""

    def __init__(self) -> None:
        self._heads: dict[str, Head] = {}
        self._fingerprints: dict[str, tuple[str | None, ...]] = {}  # By a blob's name, with either line ending.
        self._texts: dict[str, bytes] = {}
        self._moves: dict[str, tuple[float, list[HeadMove]]] = {}  # By worktree, with when its reflog was written.

    def drop_texts(self) -> None:
        self._texts = {}

    def note_settled(self, worktree: str, arrived_at: float, path: str, order: int) -> None:
        if (head := self._heads.get(worktree)) and head.arrived_at == arrived_at:
            head.settled[path] = order

    def settled_in(self, is_meant: Callable[[str], bool]) -> dict[str, int]:
        """Gives what has been noted as settled in some worktrees, if their HEADs have stayed since."""
        heads = [head for top, head in self._heads.items() if is_meant(top) and head.arrived_at == head_arrived_at(top)]
        return {path: order for head in heads for path, order in head.settled.items()}

    async def head_of(self, git: Git, arrived_at: float, paths: Collection[str]) -> Head:
        """Gives a worktree's HEAD, which then knows these paths."""
        head = self._heads.get(git.worktree)
        if not head or head.arrived_at != arrived_at:
            head = self._heads[git.worktree] = Head(arrived_at)
        if new := [path for path in paths if path not in head.asked]:
            blobs = await git.blobs_in("HEAD", new)
            head.filtered.update(await git.with_a_filter(list(blobs)))
            head.blobs |= blobs
            head.asked.update(new)
        if len(self._fingerprints) > MAX_FINGERPRINTS:
            self._fingerprints = {}
        await self._fetch(
            git, [blob for path in paths if (blob := head.blobs.get(path)) and blob.name not in self._fingerprints]
        )
        return head

    async def blob_in(self, git: Git, commit: str, path: str) -> Blob | None:
        """Gives what a commit has at a path. `head_of` must have been asked for the worktree."""
        known = self._heads[git.worktree].in_commits
        if (commit, path) not in known:
            known[commit, path] = (await git.blobs_in(commit, [path])).get(path)
        return known[commit, path]

    async def moves_of(self, git: Git) -> list[HeadMove]:
        """Gives the recent moves of a worktree's HEAD, latest first."""
        moved_at, known = head_moved_at(git.worktree), self._moves.get(git.worktree)
        if not known or known[0] != moved_at:
            known = self._moves[git.worktree] = moved_at, await git.moves(MAX_MOVES) if moved_at else []
        return known[1]

    async def last_commit_in(self, git: Git) -> str:
        """Gives the last commit that was made in a worktree, or else the first that its reflog has, or else ""."""
        moves = await self.moves_of(git)
        return next((move.commit for move in moves if move.takes_work), moves[-1].commit if moves else "")

    def is_text_of(self, blob: Blob, fingerprint: str) -> bool:
        """Tells whether a blob that was fetched has the text with this fingerprint, with LF or CRLF."""
        return fingerprint in self._fingerprints.get(blob.name, ())

    def is_with_crlf(self, blob: Blob, fingerprint: str) -> bool:
        """Tells whether a blob that was fetched has this text only once its line endings are converted."""
        return self.is_text_of(blob, fingerprint) and fingerprint != self._fingerprints[blob.name][0]

    async def text_of(self, git: Git, blob: Blob) -> bytes | None:
        """Gives a blob's bytes, or None if it is too large or a partial clone lacks it."""
        return self._texts[blob.name] if blob.name in self._texts else (await self._fetch(git, [blob])).get(blob.name)

    async def _fetch(self, git: Git, blobs: list[Blob]) -> dict[str, bytes]:
        """Reads blobs, a bounded amount at a time, and notes their fingerprints. Gives the texts that came last."""
        texts, pending = dict[str, bytes](), [blob for blob in blobs if blob.size <= MAX_BYTES]
        while pending:
            names, size = [], 0
            while pending and size < MAX_TEXT_BYTES:
                names.append(pending[-1].name)
                size += pending.pop().size
            texts = await git.objects(names)
            for name, text in texts.items():
                self._fingerprints[name] = fingerprint_of(text), fingerprint_of(text.replace(b"\n", b"\r\n"))
            if size + sum(map(len, self._texts.values())) > MAX_TEXT_BYTES:
                self._texts = {}
            self._texts |= texts if size <= MAX_TEXT_BYTES else {}
        return texts
