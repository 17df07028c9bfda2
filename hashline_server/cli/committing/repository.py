"""The person's own repository: what a commit needs to know of it, and the one step that changes it."""

import os
import shutil
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from hashline_server.cli.committing.git_process import GitProcess
from hashline_server.protocol.codes import Code
from hashline_server.protocol.refusal import Refusal

UNFINISHED = {
    "MERGE_HEAD": "merge",
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
}
INTERRUPTS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)
LOCK_PATIENCE_SECONDS = 3


class Repository:
    """The person's repository. Raises Refusal if git is in the middle of a merge, a rebase or the like.

    `head` is the commit that the work was put on top of, or None before the first.
    """

    def __init__(self, worktree: str, head: str | None) -> None:
        self.worktree, self.head, self.git = worktree, head, GitProcess(worktree)
        asked = ("--git-dir", "--git-common-dir", "--git-path", "hooks", "--show-object-format")
        *folders, object_format = self.git.text("rev-parse", *asked).split("\n")
        self.git_folder, self.common_folder, self.hooks_folder = (os.path.join(worktree, each) for each in folders)
        self.no_object = "0" * (40 if object_format == "sha1" else 64)
        self.branch = self._current_branch()
        self.settings = [_setting(item) for item in self.git.items("config", "--list", "-z")]
        self._require_nothing_unfinished()

    def hook(self, name: str) -> str | None:
        """Returns the path of one of git's hooks, or None unless it exists and is executable."""
        path = os.path.join(self.hooks_folder, name)
        return path if os.path.isfile(path) and os.access(path, os.X_OK) else None

    def has_configured_hooks(self) -> bool:
        """Tells whether the settings name hooks, as they can since git 2.54."""
        return any(key.startswith("hook.") and key.endswith(".event") for key, _ in self.settings)

    def move_to(self, commit: str, subject: str, update_index: Callable[[GitProcess], None]) -> None:
        """Moves the branch and the index, both or neither. `update_index` is given git with a copy of the index.

        Raises Refusal if HEAD is no longer where it was.
        """
        index = f"{self.git_folder}/index"
        with _uninterrupted(), _locked(index):
            self._require_nothing_unfinished()
            if self._current_branch() != self.branch:
                raise _head_has_moved()
            draft = f"{index}.hashline"
            try:
                with suppress(FileNotFoundError):
                    shutil.copy2(index, draft)
                update_index(self.git.with_index(draft))
                self._move_head(commit, subject)
                os.replace(draft, index)
            finally:
                with suppress(FileNotFoundError):
                    os.unlink(draft)

    def _move_head(self, commit: str, subject: str) -> None:
        """Points the branch at the commit, provided that it still is at `head`."""
        reason = f"commit: {subject}" if self.head else f"commit (initial): {subject}"
        try:
            self.git.run("update-ref", "-m", reason, "HEAD", commit, self.head or self.no_object)
        except Refusal:
            if self.git.attempt("rev-parse", "--verify", "-q", "HEAD").stdout.decode().strip() != (self.head or ""):
                raise _head_has_moved() from None
            raise

    def _current_branch(self) -> str | None:
        return os.fsdecode(self.git.attempt("symbolic-ref", "-q", "HEAD").stdout).strip() or None

    def _require_nothing_unfinished(self) -> None:
        for name, operation in UNFINISHED.items():
            if os.path.exists(f"{self.git_folder}/{name}"):
                raise Refusal(Code.E_ACCESS, f"git is in the middle of a {operation}. Finish or abort that first.")


def _setting(item: str) -> tuple[str, str]:
    """Splits an item of `git config --list -z` into key and value. A key alone means true."""
    key, has_value, value = item.partition("\n")
    return key, value if has_value else "true"


def _head_has_moved() -> Refusal:
    return Refusal(Code.E_RANGE_STALE, "HEAD has moved meanwhile. Run the command again.")


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Holds back the signals that would end this process, or a git that it starts."""
    earlier = signal.pthread_sigmask(signal.SIG_BLOCK, INTERRUPTS)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, earlier)


@contextmanager
def _locked(index: str) -> Iterator[None]:
    """Takes git's own lock on the index. An editor's `git status` often has it for a moment."""
    lock, deadline = f"{index}.lock", time.monotonic() + LOCK_PATIENCE_SECONDS
    while True:
        try:
            os.close(os.open(lock, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o666))
            break
        except FileExistsError:
            if time.monotonic() > deadline:
                raise Refusal(Code.E_IO, f"Another git holds {lock}. If none is running, delete that file.") from None
            time.sleep(0.02)
    try:
        yield
    finally:
        os.unlink(lock)
