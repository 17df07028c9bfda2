"""Commits some agents' work, and nothing else.

1. The daemon puts the work on top of HEAD, and stores each file as a blob.
2. `git commit` runs in a scratch repository, with the person's identity, editor, signing and hooks.
3. What the hooks rewrote goes back into the working files, whether they passed or failed.
4. The real branch and index move to the commit in one step. Until then, nothing of git's has changed.
"""

from __future__ import annotations

import os
import shutil
import signal
from contextlib import suppress
from typing import TYPE_CHECKING

from hashline_server.cli import terminal
from hashline_server.cli.command import DONE, REFUSED
from hashline_server.cli.committing import options
from hashline_server.cli.committing.git_process import Entry, TreeChange
from hashline_server.cli.committing.index import IndexUpdate
from hashline_server.cli.committing.repository import INTERRUPTS, Repository
from hashline_server.cli.committing.scratch import Scratch, is_file, scratch_folder
from hashline_server.protocol.codes import Code
from hashline_server.protocol.refusal import Refusal

if TYPE_CHECKING:
    from hashline_server.client.connection import Client
    from hashline_server.core.git_commands.options import Arguments
    from hashline_server.protocol.results import PreparedCommit

NOT_COMMITTED = "Nothing was committed."
MESSAGE_FILE = "COMMIT_EDITMSG"


def commit(client: Client, by: list[str], git_words: list[str]) -> int:
    """Commits the work of the agents that `by` names, and returns the exit code. Raises Refusal.

    `git_words` are the options for `git commit`.
    """
    for each in INTERRUPTS:
        if signal.getsignal(each) is not signal.SIG_IGN:
            signal.signal(each, signal.default_int_handler)
    arguments = options.checked(git_words)
    prepared = client.prepare_commit(by=by)
    real = Repository(prepared.details["worktree"], prepared.details["head"])
    for note in prepared.details["notes"]:
        terminal.note(note)
    try:
        with scratch_folder() as folder:
            return _Commit(client, prepared.details, arguments, real, folder).make()
    except ConnectionError:  # The daemon or stdout has gone, which every command reports alike.
        raise
    except OSError as error:
        raise Refusal(Code.E_IO, f"The commit could not be finished: {error}") from error


class _Commit:
    """One commit on its way: it is made in a scratch repository in `folder`, and then moved to the `real` one."""

    def __init__(
        self, client: Client, prepared: PreparedCommit, arguments: Arguments, real: Repository, folder: str
    ) -> None:
        self._client, self._prepared, self._arguments = client, prepared, arguments
        self._real, self._folder = real, folder
        hooks = list(filter(real.hook, options.hooks_before_the_commit(arguments)))
        has_hooks = bool(hooks or real.hook("post-commit") or real.has_configured_hooks())
        work = {file["name"]: file["committed"] for file in prepared["files"]}
        self._scratch = Scratch(folder, real, work, hooks, has_checkout=has_hooks)
        self._has_unmerged_rewrites = self._has_copied_a_secret = False

    def make(self) -> int:
        """Runs `git commit`, moves the real branch, runs the post-commit hook, and returns the exit code."""
        has_failed, were_rewritten = self._try()
        if has_failed and self._has_unmerged_rewrites and not self._has_copied_a_secret:
            # Another run would begin from the same text, since that file has not changed in the working tree.
            terminal.note("Trying again, with what the hooks rewrote.")
            self._scratch.stage_rewrites()
            has_failed, were_rewritten = self._try()
        if has_failed:
            terminal.show(NOT_COMMITTED + (" Look at what the hooks changed, and run this again." * were_rewritten))
            return REFUSED
        if self._arguments.has("--dry-run"):
            return DONE
        try:
            summary = self._move_branch()
        except Refusal as refusal:
            kept = f"The message is in {self._real.git_folder}/{MESSAGE_FILE}."
            raise Refusal(refusal.code, f"{NOT_COMMITTED} {refusal.message} {kept}") from None
        if hook := self._real.hook("post-commit"):
            self._scratch.run_post_commit(hook)
            self._bring_back_rewrites()
        if not self._arguments.has("-q", "--quiet"):
            terminal.show(summary)
        return DONE

    def _try(self) -> tuple[bool, bool]:
        """Runs `git commit`, and tells whether it failed, and whether hooks rewrote files."""
        has_failed = bool(self._scratch.commit(["--quiet", *options.words_for(self._arguments)]))
        self._keep_message()
        return has_failed, self._bring_back_rewrites()

    def _move_branch(self) -> str:
        """Moves the real branch and index to the scratch commit, and returns git's usual summary of a commit.

        Raises Refusal if a hook has made commits of its own, or has staged one of the links to ignored files.
        """
        real, scratch = self._real, self._scratch
        shown = scratch.git.text(
            "log", "-1", "--no-show-signature", "--shortstat", "--format=%H%n%P%n%h%n%s", "HEAD", "--"
        )
        commit, parents, short, subject, *counts = shown.split("\n")
        if parents != (real.head or ""):
            raise Refusal(Code.E_IO, "A hook has made commits of its own.")
        by_hooks = scratch.git.changes("diff-tree", scratch.planned_tree, commit) if scratch.planned_tree else {}
        if links := [path for path in scratch.links if path in by_hooks]:
            raise Refusal(
                Code.E_IO, f"A hook has staged {links[0]}, which git ignores, and which is only a link there."
            )
        scratch.hand_over([commit])
        staged = {file["name"]: TreeChange(file["indexed"], file["staged"]) for file in self._prepared["files"]}
        real.move_to(commit, subject, IndexUpdate(staged, by_hooks, real.no_object, self._folder).apply)
        branch = (real.branch or "detached HEAD").removeprefix("refs/heads/")
        return "\n".join([f"[{branch} {short}] {subject}", *filter(None, counts)])

    def _bring_back_rewrites(self) -> bool:
        """Has the daemon merge what hooks rewrote into the working files, and tells whether there was any."""
        try:
            changes = self._scratch.take_rewrites()
            files = {path: each for path, each in changes.items() if all(is_file(side) for side in each if side)}
            for path in changes.keys() - files.keys():
                terminal.note(f"A hook changed {path}, which is no plain file. That is not in your working files.")
            for path in (path for path, change in files.items() if _changes_mode(change)):
                terminal.note(f"A hook changed whether {path} is executable. Do that to your working file with chmod.")
            if files:
                rows = [f"{_blob_of(old)} {_blob_of(new)} {path}" for path, (old, new) in files.items()]
                merged = self._client.merge_rewrites(self._prepared["sessions"][:1], rows)
                terminal.note(merged.text)
                self._has_unmerged_rewrites |= len(merged.details["paths"]) < len(files)
                self._has_copied_a_secret |= bool(merged.details["secrets"])
            return bool(files)
        except Refusal as refusal:
            terminal.note(f"What hooks rewrote is not in your working files. {refusal.message}")
            return False

    def _keep_message(self) -> None:
        """Copies the commit message to where git keeps it, so that a message which was typed survives a failure."""
        with suppress(OSError):
            shutil.copyfile(*(os.path.join(each.git_folder, MESSAGE_FILE) for each in (self._scratch, self._real)))


def _changes_mode(change: TreeChange) -> bool:
    old, new = change
    return old is not None and new is not None and old.split()[0] != new.split()[0]


def _blob_of(entry: Entry) -> str:
    """Returns the name of an entry's blob, or `-` for no file."""
    return entry.split()[1] if entry else "-"
