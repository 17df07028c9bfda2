"""A scratch repository, in which one commit is made while the person's own stays as it is.

    /tmp/hashline-commit-x7/shop/.git            the same branch, refs and settings; it borrows the real objects
    /tmp/hashline-commit-x7/shop/cart.py         HEAD and the agent's work, checked out only if there are hooks
    /tmp/hashline-commit-x7/shop/node_modules    a link to the real folder, as for all that git ignores

It is no linked worktree, which would share the stash, fire `post-checkout`, and have to be on another branch.
"""

import glob
import os
import re
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress

from hashline_server.cli.committing.git_process import NO_HOOKS, Entry, GitProcess, TreeChange
from hashline_server.cli.committing.repository import Repository

# Waits for its stdin to close, which happens however this command ends. `rm` and `chmod -R` follow no link.
JANITOR = 'read -r _; rm -rf "$0" || { chmod -R u+rwx "$0"; rm -rf "$0"; }'
# These describe the real git folder, or bring in settings that have been listed already.
NOT_COPIED = re.compile(r"include(if)?\..*|core\.(worktree|bare)|extensions\.(worktreeconfig|refstorage)")
OWN_SETTINGS = {"core.fsmonitor": "false", "core.splitindex": "false", "gc.auto": "0", "maintenance.auto": "false"}


@contextmanager
def scratch_folder() -> Iterator[str]:
    """Gives a private folder that is removed afterwards, even if this process is killed."""
    folder = os.path.realpath(tempfile.mkdtemp(prefix="hashline-commit-"))
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(["sh", "-c", JANITOR, folder], stdin=subprocess.PIPE, start_new_session=True, **quiet):  # type: ignore[call-overload]
        yield folder


class Scratch:
    """A new repository in `folder`, whose index is the real HEAD with `work`, and which runs the real `hooks`.

    Without a checkout, git only looks at the real files, to list what is left uncommitted.
    """

    def __init__(
        self, folder: str, real: Repository, work: Mapping[str, Entry], hooks: Collection[str], has_checkout: bool
    ) -> None:
        self._real, self._folder, self._work = real, folder, work
        self._checkout = f"{folder}/{os.path.basename(real.worktree)}"
        self.git_folder = f"{self._checkout}/.git"
        self.links: list[str] = []
        if has_checkout:
            self.git = GitProcess(self._checkout, {"GIT_CEILING_DIRECTORIES": folder, "PWD": self._checkout})
        else:
            self.git = GitProcess(real.worktree, {"GIT_DIR": self.git_folder, "GIT_WORK_TREE": real.worktree})
        self._make_git_folder(hooks)
        self._fill_index(work)
        self.planned_tree = self._last_tree = self._check_out() if has_checkout else None

    def commit(self, options: list[str]) -> int:
        """Runs `git commit` on the person's terminal, and gives its exit code."""
        with subprocess.Popen(["git", "commit", *options], cwd=self.git.folder, env=self.git.environment()) as process:
            try:
                return process.wait()
            except BaseException:
                process.terminate()
                raise

    def run_post_commit(self, hook: str) -> None:
        """Runs the hook on the scratch files, but with the real git folder, where its tags and pushes belong."""
        places = {"GIT_DIR": self._real.git_folder, "GIT_WORK_TREE": self._checkout}
        git = GitProcess(self._checkout, {**self.git.variables, **places}).with_index(f"{self.git_folder}/index")
        subprocess.run(["sh", "-c", '"$0"', hook], cwd=git.folder, env=git.environment(), stdin=subprocess.DEVNULL)

    def take_rewrites(self) -> dict[str, TreeChange]:
        """Returns what hooks have done to the checked-out files since the last call.

        The new blobs are copied into the real repository, where the daemon can read them.
        """
        if not self._last_tree:
            return {}
        git = self.git.with_index(f"{self._folder}/.index")
        git.run(*NO_HOOKS, "add", "--all")
        changes = git.changes("diff-index", "--cached", self._last_tree)
        if changes:
            self._last_tree = git.text("write-tree")
            self.hand_over([change.new.split()[1] for change in changes.values() if is_file(change.new) and change.new])
        return {path: change for path, change in changes.items() if path not in self.links}

    def stage_rewrites(self) -> None:
        """Stages what hooks have done to the files that are to be committed, and to no others."""
        names = b"".join(os.fsencode(f"{path}\0") for path in self._work)
        self.git.run(*NO_HOOKS, "update-index", "-z", "--remove", "--stdin", stdin=names)

    def hand_over(self, objects: list[str]) -> None:
        """Copies these objects, and all that they need, into the real repository."""
        known = [f"^{self._real.head}"] if self._real.head else []
        wanted = "".join(f"{name}\n" for name in [*objects, *known]).encode()
        pack = self.git.run("pack-objects", "--revs", "--local", "--stdout", "-q", "--window=0", stdin=wanted)
        self._real.git.run("unpack-objects", "-q", stdin=pack)

    def _make_git_folder(self, hooks: Collection[str]) -> None:
        """Writes a `.git` that has the real refs and settings, borrows the real objects, and calls the real hooks."""
        real = self._real
        for name in ("objects/info", "refs", "info", "hooks"):
            os.makedirs(f"{self.git_folder}/{name}")
        refs = real.git.text("for-each-ref", "--format=%(objectname) %(refname)").splitlines()
        self._write("packed-refs", "".join(f"{ref}\n" for ref in refs if not ref.endswith(" refs/stash")))
        self._write("HEAD", f"ref: {real.branch}\n" if real.branch else f"{real.head}\n")
        if real.branch and real.head:
            self._write(real.branch, f"{real.head}\n")
        self._write("objects/info/alternates", f"{real.common_folder}/objects\n")
        self._write("config", self._config())
        for name in ("shallow", "info/attributes", "info/exclude"):
            self._copy(real.common_folder, name)
        self._copy(real.git_folder, "info/sparse-checkout")
        for name in hooks:
            # A hook finds its neighbours by its own path, so it is neither copied nor linked.
            self._write(f"hooks/{name}", f'#!/bin/sh\nexec {shlex.quote(real.hook(name) or "true")} "$@"\n')
            os.chmod(f"{self.git_folder}/hooks/{name}", 0o700)

    def _config(self) -> str:
        """Gives all the real settings as one file, since some hold only for the real folder, as by `includeIf`."""
        real = self._real
        settings = [(key, value) for key, value in real.settings if not NOT_COPIED.fullmatch(key)]
        chosen = dict(settings)
        settings += OWN_SETTINGS.items()
        if "core.hookspath" in chosen:
            settings.append(("core.hookspath", f"{self.git_folder}/hooks"))
        settings.append(("lfs.storage", os.path.join(real.common_folder, chosen.get("lfs.storage", "lfs"))))
        return "".join(_config_lines(key, value) for key, value in settings)

    def _fill_index(self, work: Mapping[str, Entry]) -> None:
        """Makes the scratch index: HEAD, with the work's entries.

        It begins as a copy of the real index, which knows the files that are unchanged or outside a sparse cone.
        """
        real, staged = self._real, dict[str, TreeChange]()
        if real.head:
            for name in ("index", *glob.glob("sharedindex.*", root_dir=real.git_folder)):
                self._copy(real.git_folder, name)
            staged = self.git.changes("diff-index", "--cached", real.head)
        self.git.set_entries({**{path: change.old for path, change in staged.items()}, **work}, real.no_object)

    def _check_out(self) -> str:
        """Writes the files, links what is ignored, and gives the tree that is to be committed."""
        # Git LFS brings a `post-commit` hook, and would copy or download every large file for each commit.
        with_pointers = GitProcess(self._checkout, {**self.git.variables, "GIT_LFS_SKIP_SMUDGE": "1"})
        with_pointers.run(*NO_HOOKS, "checkout-index", "--all", "--index")
        tree = self.git.text(*NO_HOOKS, "write-tree")
        shutil.copy2(f"{self.git_folder}/index", f"{self._folder}/.index")
        ignored = self._real.git.items("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
        for path in (each.removesuffix("/") for each in ignored):
            link = f"{self._checkout}/{path}"
            has_own_folder = os.path.realpath(parent := os.path.dirname(link)) == parent and os.path.isdir(parent)
            if has_own_folder and not os.path.lexists(link):
                os.symlink(f"{self._real.worktree}/{path}", link)
                self.links.append(path)
        # A pattern such as `node_modules/` does not match a link.
        self._write("info/exclude", "".join(f"\n/{_as_pattern(path)}" for path in self.links), mode="ab")
        return tree

    def _write(self, name: str, text: str, mode: str = "wb") -> None:
        os.makedirs(os.path.dirname(path := f"{self.git_folder}/{name}"), exist_ok=True)
        with open(path, mode) as file:
            file.write(os.fsencode(text))

    def _copy(self, folder: str, name: str) -> None:
        with suppress(FileNotFoundError):
            shutil.copy2(f"{folder}/{name}", f"{self.git_folder}/{name}")


def is_file(entry: Entry) -> bool:
    """Tells whether an entry is a regular file's, and not that of a link or a submodule."""
    return entry is not None and entry.startswith("100")


def _config_lines(key: str, value: str) -> str:
    """Returns one setting as a section of a git config file."""
    section, *middle, name = key.split(".")
    header = f"{section} {_quoted('.'.join(middle))}" if middle else section
    return f"[{header}]\n\t{name} = {_quoted(value)}\n"


def _quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'


def _as_pattern(path: str) -> str:
    """Escapes a path for an ignore file, so that it matches itself."""
    return re.sub(r"[\\*?\[ ]", r"\\\g<0>", path).replace("\n", "?")
