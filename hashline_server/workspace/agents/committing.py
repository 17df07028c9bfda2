"""`prepareCommit`: some agents' work as blobs, on top of HEAD and on top of the index. It changes neither."""

from collections.abc import Callable, Collection, Mapping, Sequence

from hashline_server.core import messages
from hashline_server.protocol import methods, results
from hashline_server.protocol.codes import Code
from hashline_server.protocol.methods import Result
from hashline_server.protocol.refusal import Refusal
from hashline_server.system.git import REGULAR_MODES, Blob, Git
from hashline_server.system.programs import Failed
from hashline_server.workspace.history import stage as staging
from hashline_server.workspace.state import Caller


class _Draft(Git):
    """Stands in for the index, or for a commit as one, and only notes what would be staged. "" is no commit yet."""

    def __init__(self, program: str, worktree: str, commit: str | None = None) -> None:
        super().__init__(program, worktree)
        self._commit = commit
        self.asked: list[str] = []
        self.found: dict[str, Blob | None] = {}
        self.staged: dict[str, Blob | None] = {}

    async def blobs_in_index(self, paths: Sequence[str]) -> dict[str, Blob | None]:
        self.asked = list(paths)
        if self._commit is None:
            self.found = await super().blobs_in_index(paths)
        elif self._commit:
            self.found = dict(await self.blobs_in(self._commit, paths))
        return self.found

    async def stage(self, contents: Mapping[str, bytes | None], executables: Collection[str]) -> None:
        self.staged = await self._blobs_for(contents, executables)


async def prepare_commit(caller: Caller, params: methods.PrepareCommit) -> Result[results.PreparedCommit]:
    git = git_around(caller)
    program = caller.environment.program("git") or ""
    try:
        head = await head_of(git)
        on_head, on_index = _Draft(program, git.worktree, head or ""), _Draft(program, git.worktree)
        notes = await _stage(caller, params.by, on_head, messages.cannot_commit)
        if not on_head.staged:
            raise messages.nothing_to_commit(notes)
        indexed = await git.blobs_in_index(on_head.asked)
        if all(_entry(indexed.get(path)) == _entry(on_head.found.get(path)) for path in on_head.asked):
            on_index = on_head
        else:
            await _stage(caller, params.by, on_index, messages.staged_text_in_the_way)
    except (Failed, TimeoutError, OSError) as error:
        raise Refusal(Code.E_IO, f"Nothing was committed, since git failed: {error}") from error
    files = [
        results.CommittedFile(
            name=path.removeprefix(f"{git.worktree}/"),
            committed=_entry(blob),
            indexed=_entry(indexed.get(path)),
            staged=_entry(on_index.staged.get(path, indexed.get(path))),
        )
        for path, blob in on_head.staged.items()
    ]
    details = results.PreparedCommit(
        worktree=git.worktree, head=head, sessions=params.by, files=files, notes=notes, warnings=[]
    )
    return Result(f"{messages.counted(len(files), 'file')} would be committed.", details)


async def _stage(
    caller: Caller, by: list[str], draft: _Draft, reworded: Callable[[messages.CannotStage], Refusal]
) -> list[str]:
    """Gives the notes on what was left out."""
    try:
        return (await staging.stage(caller, methods.Stage(by), draft)).details["notes"]
    except messages.CannotStage as refusal:
        raise reworded(refusal) from None


def git_around(caller: Caller) -> Git:
    """Gives git for the worktree around the working folder. Raises Refusal if there is none."""
    worktree, program = caller.guard.worktree_of(caller.roots.cwd), caller.environment.program("git")
    if not worktree or not program:
        raise Refusal(Code.E_NOT_FOUND, "A commit needs git, and a repository around the working folder.")
    return Git(program, worktree, caller.environment.umask)


async def head_of(git: Git) -> str | None:
    """Gives None before the first commit."""
    return (await git.run("rev-list", "--max-count=1", "--ignore-missing", "HEAD", "--")).decode().strip() or None


def _entry(blob: Blob | None) -> str | None:
    return f"{REGULAR_MODES[blob.is_executable]} {blob.name}" if blob else None
