"""Asks git about a worktree, without taking its locks or starting its monitor, and writes its index."""

import asyncio
import os
import re
import subprocess
import time
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from hashline_server.core.git_commands.index_marks import marks_among
from hashline_server.system.files.patterns import start_of
from hashline_server.system.files.repositories import (
    GIT_SECONDS,
    common_folder_of,
    folders_above,
    git_folder_of,
    git_ignores_case,
)
from hashline_server.system.files.spelling import folded
from hashline_server.system.programs import Failed, Invocation, output_of

QUIET = ["--no-optional-locks", "--literal-pathspecs", "-c", "core.fsmonitor=false"]
INHERITED = ("GIT_DIR", "GIT_INDEX", "GIT_WORK")
EXECUTABLE = "100755"
LINK = "120000"
REGULAR_MODES = ("100644", EXECUTABLE)
MOVE = re.compile(r"^(\w+) \S*@\{(\d+)\} ?(.*)", re.MULTILINE)
TAKES_NO_WORK = re.compile(r"(checkout|reset|merge|pull|rebase|cherry-pick|revert|clone)\b(?![^:]*\(continue\))")
CONVERSIONS = ("filter", "text", "eol", "crlf", "ident", "working-tree-encoding")
WITH_CRS = ("i/crlf", "i/mixed")
UNFINISHED = ("MERGE_HEAD", "REBASE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD")
GIT_ERRORS = (Failed, TimeoutError, OSError)
PATHS_PER_COMMAND = 500
MAX_MOVES = 200
REMEMBERED_SECONDS = 10
MAX_REMEMBERED = 64

_tracked_though_ignored: dict[str, tuple[object, float, list[str]]] = {}


class GitStatus(NamedTuple):
    """`head` is None before the first commit. The paths are absolute, and an `ignored` one may be a folder's."""

    head: str | None
    changed: list[str]
    untracked: list[str]
    ignored: list[str]


class Index(NamedTuple):
    """Holds the tracked files' folders, and the files that git does not compare with the disk (`assume-unchanged`)."""

    folders: set[str]
    unwatched: list[str]


class Blob(NamedTuple):
    """A regular file or a link in a commit or in the index. `size` is 0 where it is not known."""

    is_executable: bool
    name: str
    size: int
    is_link: bool = False

    @property
    def mode(self) -> str:
        return LINK if self.is_link else REGULAR_MODES[self.is_executable]


class Content(NamedTuple):
    """What is to become a blob: a file's bytes as on the disk, or a link's target."""

    raw: bytes
    is_executable: bool = False
    is_link: bool = False


class TreeEntry(NamedTuple):
    """Anything but a folder in a commit: git's mode, such as `100644`, and the name of its object."""

    mode: str
    name: str


class HeadMove(NamedTuple):
    """Holds one line of HEAD's reflog: the commit at which HEAD arrived, when, and why."""

    commit: str
    time: int
    reason: str

    @property
    def is_commit(self) -> bool:
        """Tells whether this was a plain commit, which changes no file."""
        return self.reason.startswith("commit")

    @property
    def takes_work(self) -> bool:
        """Tells whether this may have committed work from the files, as a commit or a continued rebase does."""
        return not TAKES_NO_WORK.match(self.reason)


class UnfinishedMerge(NamedTuple):
    """An unfinished merge or the like: the tree that git left in the files, markers and all, and HEAD's last move."""

    tree: str
    head: HeadMove


class Git:
    """Runs git in one worktree. Its methods raise GIT_ERRORS, and fetch nothing.

    Given a `git_folder`, it reads objects from there, and the worktree need not exist.
    """

    def __init__(self, program: str, worktree: str, umask: int = -1, git_folder: str | None = None) -> None:
        self._program, self.worktree, self._umask = program, worktree, umask
        self._git_folder, self._zeros = git_folder, ""

    async def status(self) -> GitStatus:
        flags = ("--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames", "--ignore-submodules=all")
        head, changed, untracked, ignored = None, [], [], []
        rows = await self.run("status", *flags, "--untracked-files=all", "--ignored=matching")
        for row in os.fsdecode(rows).split("\0"):
            if row.startswith("? "):
                untracked.append(f"{self.worktree}/{row[2:]}")
            elif row.startswith("! "):
                ignored.append(f"{self.worktree}/{row[2:].removesuffix('/')}")
            elif row.startswith(("1 ", "u ")):
                changed.append(f"{self.worktree}/{row.split(' ', 8 if row[0] == '1' else 10)[-1]}")
            elif row.startswith("# branch.oid ") and not row.endswith("(initial)"):
                head = row.rpartition(" ")[2]
        return GitStatus(head, changed, untracked, ignored)

    async def index(self) -> Index:
        listing = await self.run("ls-files", "-z", "-v")
        return await asyncio.to_thread(self._index_in, os.fsdecode(listing))

    def _index_in(self, listing: str) -> Index:
        rows = listing.split("\0")[:-1]
        inner = {f"{self.worktree}/{folder[2:]}" for folder in {row.rpartition("/")[0] for row in rows} if folder}
        folders = inner.union(*(folders_above(folder, self.worktree) for folder in inner))
        return Index(folders, [f"{self.worktree}/{row[2:]}" for row in rows if row[0] != "H"])

    async def filtered(self) -> list[str]:
        """Gives the tracked files of which git changes more than the line endings, as under Git LFS."""
        plain = ":(exclude,attr:!filter !ident !working-tree-encoding)"
        return self._paths(await self.run("--no-literal-pathspecs", "ls-files", "-z", "--", ".", plain))

    async def untracked(self) -> list[str]:
        return self._paths(await self.run("ls-files", "-z", "--others", "--exclude-standard"))

    async def recent_renames(self) -> dict[str, str]:
        """Gives the new paths by the old, for the renames in the last commit, the last move of HEAD, and since."""
        flags, renames = ("-z", "--name-status", "--find-renames", "--diff-filter=R"), dict[str, str]()
        last_commit = ("log", "--max-count=1", "--ignore-missing", "--format=", *flags, "HEAD")
        commits = [move.commit for move in await self.moves(2)] if head_moved_at(self.worktree) else []
        last_move = [("diff", *flags, commits[1], commits[0])] if len(set(commits)) == 2 else []
        for command in (last_commit, *last_move, ("diff", "--cached", *flags), ("diff", *flags)):
            words = os.fsdecode(await self.run(*command, "--")).split("\0")
            renames |= {
                f"{self.worktree}/{old}": f"{self.worktree}/{new}"
                for old, new in zip(words[1::3], words[2::3], strict=False)
            }
        return renames

    async def with_a_filter(self, paths: Sequence[str]) -> list[str]:
        """Gives those of these paths that go through a filter, such as LFS, on their way into git."""
        names = os.fsencode("".join([f"{self._relative(path)}\0" for path in paths]))
        values = (
            (await self.run("check-attr", "-z", "--stdin", "filter", stdin=names)).split(b"\0")[2::3] if paths else []
        )
        return [path for path, value in zip(paths, values, strict=True) if value not in (b"unspecified", b"unset")]

    async def changed_among(self, paths: Sequence[str]) -> list[str]:
        """Gives those of these files that git takes to differ from HEAD."""
        command = ("diff", "--name-only", "-z", "--no-renames", "--no-ext-diff", "HEAD", "--")
        listings = [await self.run(*command, *map(self._relative, some)) for some in _in_commands(paths)]
        return [path for listing in listings for path in self._paths(listing)]

    async def changed_between(self, old: str, new: str) -> list[str]:
        return self._paths(await self.run("diff-tree", "-r", "--name-only", "-z", "--no-renames", old, new))

    async def blobs_in(self, commit: str, paths: Sequence[str]) -> dict[str, Blob]:
        found = {}
        for fields, path in await self._listed(("ls-tree", "-r", "-z", "-l", commit), paths):
            if blob := _blob(fields[0], fields[2], int(fields[3]) if fields[3].isdigit() else 0):
                found[path] = blob
        return found

    async def as_in_index(self, paths: Collection[str]) -> dict[str, str]:
        """Gives those of these paths that the index spells otherwise than the disk, each with the index's spelling."""
        if not git_ignores_case(self.worktree):
            return {}
        tracked = self._paths(await self.run("ls-files", "-z"))
        others = {folded(path): path for path in set(paths).difference(tracked)}
        return {others[folded(each)]: each for each in tracked if folded(each) in others and each not in paths}

    async def blobs_in_index(self, paths: Sequence[str]) -> dict[str, Blob | None]:
        """Gives the index's blob for each of these paths that it has, or None for a conflict or a submodule."""
        listed = await self._listed(("ls-files", "-z", "--stage"), paths)
        return {path: _blob(mode, name) if stage == "0" else None for (mode, name, stage), path in listed}

    async def contents(self, blobs: Mapping[str, Blob]) -> dict[str, bytes]:
        """Gives the bytes that a checkout would write for these blobs, after git's filters.

        It does a real checkout into a temp folder, as nothing else filters many files at once.
        """
        if not blobs:
            return {}
        with TemporaryDirectory(prefix="hashline-") as folder:
            await self._update_index(blobs, index=f"{folder}/index")
            await self.run("checkout-index", "--all", f"--prefix={folder}/files/", index=f"{folder}/index")
            files = {path: Path(folder, "files", self._relative(path)) for path in blobs}
            return await asyncio.to_thread(lambda: {path: _bytes_or_target(file) for path, file in files.items()})

    async def texts_in(self, commit: str, paths: Sequence[str]) -> dict[str, bytes]:
        """Gives the regular files of a commit as git stores them. No filter runs, and what is missing is left out."""
        entries = await self.entries_in(commit, paths)
        names = {path: entry.name for path, entry in entries.items() if entry.mode in REGULAR_MODES}
        blobs = await self.objects(list(names.values()))
        return {path: blobs[name] for path, name in names.items() if name in blobs}

    async def objects(self, names: Sequence[str]) -> dict[str, bytes]:
        """Gives the bytes of the objects with these names. An object that git lacks is left out."""
        if not names:
            return {}
        try:
            output = await self.run("cat-file", "--batch", stdin="".join([f"{name}\n" for name in names]).encode())
        except Failed:
            # In a partial clone, git gives up at the first object that it lacks.
            half = len(names) // 2
            return await self.objects(names[:half]) | await self.objects(names[half:]) if half else {}
        found, start = {}, 0
        for name in names:
            header = output[start : (start := output.index(b"\n", start) + 1)].split()
            if header[-1].isdigit():
                found[name] = output[start : start + int(header[-1])]
                start += int(header[-1]) + 1
        return found

    async def stage(self, blobs: Mapping[str, Blob | None]) -> None:
        """Puts these blobs into the index in one step. None takes a file out of it."""
        staying = [path for path, blob in blobs.items() if blob]
        rows = await self._listed(("ls-files", "-z", "-v", "--stage"), staying)
        await self._update_index(blobs, index=None)
        for option, paths in marks_among({self._relative(path): fields[0] for fields, path in rows}):
            await self.run("update-index", option, "-z", "--stdin", stdin=os.fsencode(paths))

    async def moves(self, most: int) -> list[HeadMove]:
        """Gives the latest lines of HEAD's reflog, latest first."""
        words = ("reflog", f"--max-count={most}", "--no-show-signature", "--date=unix", "--format=%H %gd %gs")
        rows = MOVE.findall((await self.run(*words)).decode(errors="replace"))
        return [HeadMove(commit, int(when), reason) for commit, when, reason in rows]

    async def unfinished_moves(self, since: float) -> list[tuple[str, str]]:
        """Gives the two commits whose difference a merge, pick or revert applied before it met a conflict."""
        for name in UNFINISHED:
            # `git revert -n` leaves its mark without a conflict too. Its lines are the work of whoever ran it.
            if _written_at(self.worktree, name) >= since and (name != "REVERT_HEAD" or _met_a_conflict(self.worktree)):
                if name == "MERGE_HEAD":
                    return [((await self.run("merge-base", "HEAD", name)).decode().strip(), name)]
                return [(name, f"{name}^") if name == "REVERT_HEAD" else (f"{name}^", name)]
        return []

    async def stop(self) -> UnfinishedMerge | None:
        """Gives the merge, pick or revert that is unfinished now. Fails before git 2.34, which keeps no such tree."""
        # A finished rebase may leave its mark behind.
        if not (arrived_at := head_arrived_at(self.worktree)) or not await self.unfinished_moves(arrived_at):
            return None
        tree = (await self.run("rev-parse", "AUTO_MERGE^{tree}")).decode().strip()
        return next((UnfinishedMerge(tree, move) for move in await self.moves(1)), None)

    async def stashes(self) -> list[str]:
        """Gives the stashes' commits, latest first."""
        return (await self.run("stash", "list", "--no-show-signature", "--format=%H")).decode().split()

    async def moves_of_stash(self, commit: str) -> list[tuple[str, str]]:
        """Gives the pairs of trees whose difference a stash brings: of tracked files, and of any untracked ones."""
        base, _, *untracked = (await self.run("rev-parse", f"{commit}^@")).decode().split()
        nothing = (await self.run("hash-object", "-t", "tree", "--stdin", stdin=b"")).decode().strip()
        return [(base, commit), *((nothing, each) for each in untracked)]

    async def entries_in(self, commit: str, paths: Sequence[str]) -> dict[str, TreeEntry]:
        listed = await self._listed(("ls-tree", "-r", "-z", commit), paths)
        return {path: TreeEntry(mode, name) for (mode, _, name), path in listed}

    async def tracked_though_ignored(self) -> list[str]:
        """Gives the absolute paths of the tracked files that git's patterns ignore.

        The answer is reused for a few seconds, while the index and the top `.gitignore` stay as they are.
        """
        stamps = [index_stamp(self.worktree), _stamp(f"{self.worktree}/.gitignore")]
        known_for, since, paths = _tracked_though_ignored.get(self.worktree, (None, 0, []))
        if known_for != stamps or time.monotonic() - since > REMEMBERED_SECONDS:
            try:
                paths = self._paths(await self.run("ls-files", "-z", "--cached", "--ignored", "--exclude-standard"))
            except (Failed, OSError):
                paths = []
            if len(_tracked_though_ignored) >= MAX_REMEMBERED:
                _tracked_though_ignored.clear()
            _tracked_though_ignored[self.worktree] = stamps, time.monotonic(), paths
        return paths

    async def run(self, *words: str, stdin: bytes | None = None, index: str | None = None) -> bytes:
        env = _environment()
        env |= {"GIT_INDEX_FILE": index} if index else {}
        env |= {"GIT_NO_LAZY_FETCH": "1", "GIT_CEILING_DIRECTORIES": os.path.dirname(self.worktree)}
        env |= {"GIT_DIR": self._git_folder, "GIT_WORK_TREE": self._git_folder} if self._git_folder else {}
        folder = self._git_folder or self.worktree
        # A host's command waits for git, and on a busy machine would wait several times as long.
        command = Invocation([self._program, *QUIET, *words], folder, stdin, env, self._umask, gives_way=False)
        return await output_of(command)

    async def store(
        self, contents: Mapping[str, Content | None], old: Mapping[str, Blob | None]
    ) -> dict[str, Blob | None]:
        """Stores each content as a blob, and gives the blobs. `old` has the blobs that they are to replace."""
        kept = {path: content for path, content in contents.items() if content}
        executables = {path for path, content in kept.items() if content.is_executable}
        if (await self.run("config", "--type=bool", "--default=true", "core.fileMode")).strip() == b"false":
            # The disk's modes mean nothing, so each file keeps the one that git has.
            were_executable = {path for path in contents if (blob := old.get(path)) and blob.is_executable}
            is_renamed = not were_executable <= kept.keys()
            executables = were_executable.union(executables - old.keys() if is_renamed else ())
        names = await self.names_for({path: each.raw for path, each in kept.items() if not each.is_link}, stores=True)
        for path in kept.keys() - names.keys():  # A link's target goes through no filter.
            names[path] = (await self.run("hash-object", "-w", "--stdin", stdin=kept[path].raw)).decode().strip()
        stored = {path: Blob(path in executables, names[path], 0, each.is_link) for path, each in kept.items()}
        return {path: stored.get(path) for path in contents}

    async def _listed(self, command: Sequence[str], paths: Sequence[str]) -> list[tuple[list[str], str]]:
        """Runs a listing command for these paths, and gives each row's fields with its absolute path."""
        rows, wanted = [], set(paths)
        for some in _in_commands(paths):
            names = map(self._relative, some)
            for row in os.fsdecode(await self.run(*command, "--", *names)).split("\0")[:-1]:
                fields, _, name = row.partition("\t")
                rows.append((fields.split(), f"{self.worktree}/{name}"))
        return [row for row in rows if row[1] in wanted]

    async def names_for(self, contents: Mapping[str, bytes], stores: bool) -> dict[str, str]:
        """Gives the name of the blob that each makes, through the filters of its path."""
        names: dict[str, str] = {}
        with TemporaryDirectory(prefix="hashline-") as folder:
            files = {path: f"{folder}/{number}" for number, path in enumerate(contents)}
            await asyncio.to_thread(lambda: [Path(file).write_bytes(contents[path]) for path, file in files.items()])
            for option, alike in await self._filtered_alike(list(contents)):
                for paths in _in_commands(alike):
                    words = ("hash-object", *(["-w"] if stores else []), option, *map(files.__getitem__, paths))
                    names.update(zip(paths, (await self.run(*words)).decode().split(), strict=True))
        return names

    async def _filtered_alike(self, paths: Sequence[str]) -> list[tuple[str, list[str]]]:
        """Groups the paths that git converts alike, and gives each group with its option for `hash-object`.

        A filter may ask for the file's name, so a path that has a filter is a group by itself.
        """
        names = os.fsencode("".join([f"{self._relative(path)}\0" for path in paths]))
        values = (await self.run("check-attr", "-z", "--stdin", *CONVERSIONS, stdin=names)).split(b"\0")[2::3]
        endings = await self._listed(("ls-files", "-z", "--eol"), paths)
        # Unless it is told outright that a file is text, `git add` leaves alone the CRs that the index has.
        keep_crs = {path for fields, path in endings if fields[0] in WITH_CRS and fields[2] != "attr/text"}
        groups: dict[object, tuple[str, list[str]]] = {}
        for number, path in enumerate(paths):
            own = tuple(values[number * len(CONVERSIONS) : (number + 1) * len(CONVERSIONS)])
            if own[0] not in (b"unspecified", b"unset"):
                groups[path] = f"--path={self._relative(path)}", [path]
            elif path in keep_crs:
                groups.setdefault(None, ("--no-filters", []))[1].append(path)
            else:
                groups.setdefault(own, (f"--path={self._relative(path)}", []))[1].append(path)
        return list(groups.values())

    async def _update_index(self, blobs: Mapping[str, Blob | None], index: str | None) -> None:
        rows = []
        for path, blob in blobs.items():
            mode, name = (blob.mode, blob.name) if blob else ("0", await self._no_object())
            rows.append(f"{mode} {name}\t{self._relative(path)}\0")
        settings = ("-c", "core.splitIndex=false", "-c", f"core.hooksPath={os.devnull}") if index else ()
        await self.run(*settings, "update-index", "-z", "--index-info", stdin=os.fsencode("".join(rows)), index=index)

    async def _no_object(self) -> str:
        """Gives the name that stands for no object: as many zeros as this repository's hash has digits."""
        self._zeros = self._zeros or "0" * len((await self.run("hash-object", "--stdin", stdin=b"")).strip())
        return self._zeros

    def _relative(self, path: str) -> str:
        return path[len(self.worktree) + 1 :]

    def _paths(self, listing: bytes) -> list[str]:
        return [f"{self.worktree}/{name}" for name in os.fsdecode(listing).split("\0")[:-1]]


def index_stamp(worktree: str) -> tuple[int, int, int] | None:
    """Gives what changes whenever the index is written, or None if there is none."""
    return _stamp(f"{git_folder_of(worktree)}/index")


def tracked_among(worktree: str, paths: Collection[str]) -> set[str]:
    """Gives those of these files that the index has, or none if git fails. It blocks."""
    command = ["git", *QUIET, "-C", worktree, "ls-files", "-z"]
    try:
        listing = subprocess.run(command, capture_output=True, timeout=GIT_SECONDS, check=True, env=_environment())
    except (OSError, subprocess.SubprocessError):
        return set()
    return {path for name in os.fsdecode(listing.stdout).split("\0") if (path := f"{worktree}/{name}") in paths}


def _environment() -> dict[str, str]:
    """Gives the daemon's environment, less what its starter may have had set, as in one of git's own hooks."""
    return {name: value for name, value in os.environ.items() if not name.startswith(INHERITED)}


def head_moved_at(worktree: str) -> float:
    """Gives when HEAD's reflog was last written, in seconds, or 0 if that is not known."""
    return _written_at(worktree, "logs/HEAD", "reftable/tables.list")


def brought_changes_at(worktree: str) -> float:
    """Gives when HEAD last moved, or a merge or the like stopped at a conflict."""
    return max(head_moved_at(worktree), _written_at(worktree, *UNFINISHED))


def _met_a_conflict(worktree: str) -> bool:
    """Tells whether the message that git has prepared lists conflicts, as it still does once they are resolved."""
    return b" Conflicts:\n" in start_of(f"{git_folder_of(worktree)}/MERGE_MSG")


def index_written_at(worktree: str) -> float:
    """Gives when the index was last written, in seconds, or 0 if there is none."""
    return _written_at(worktree, "index")


def has_worked_since(worktree: str, when: float) -> bool:
    """Tells whether git has written its index since that time, or has it locked, as it does while it writes files."""
    return bool(_written_at(worktree, "index.lock")) or index_written_at(worktree) > when


def _written_at(worktree: str, *names: str) -> float:
    """Gives when the latest of these files in the git folder was written, in seconds, or 0 if none exists."""
    folder = git_folder_of(worktree)
    return max((_stamp(f"{folder}/{name}") or (0, 0, 0))[2] for name in names) / 1e9


def head_arrived_at(worktree: str) -> float:
    """Gives when HEAD came to be the commit that it is, or 0. A stash or a reset to HEAD does not change that."""
    head = f"{git_folder_of(worktree)}/HEAD"
    try:
        branch = os.fsdecode(Path(head).read_bytes()).strip().partition("ref: ")[2]
    except OSError:
        return 0
    stamps = [_stamp(path) for path in (head, *([f"{common_folder_of(worktree)}/{branch}"] if branch else []))]
    if None in stamps:  # The branch is packed, or has no commit yet.
        return max(head_moved_at(worktree), (_stamp(f"{common_folder_of(worktree)}/packed-refs") or (0, 0, 0))[2] / 1e9)
    return max(stamp[2] for stamp in stamps if stamp) / 1e9


def _blob(mode: str, name: str, size: int = 0) -> Blob | None:
    return Blob(mode == EXECUTABLE, name, size, mode == LINK) if mode in (*REGULAR_MODES, LINK) else None


def _bytes_or_target(file: Path) -> bytes:
    return os.fsencode(os.readlink(file)) if file.is_symlink() else file.read_bytes()


def _in_commands(paths: Sequence[str]) -> list[Sequence[str]]:
    """Divides paths into groups that are small enough for one command line."""
    return [paths[start : start + PATHS_PER_COMMAND] for start in range(0, len(paths), PATHS_PER_COMMAND)]


def _stamp(path: str) -> tuple[int, int, int] | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns
