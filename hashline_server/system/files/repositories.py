"""Tells from the folders above a file which worktree it is in, whether git ignores it, and whether it is git's own."""

import glob
import os
import re
import subprocess
from collections.abc import Collection, Mapping
from functools import lru_cache

from hashline_server.system.files import path_info
from hashline_server.system.files.patterns import Patterns, patterns_of, start_of
from hashline_server.system.files.spelling import folded, real_path

GIT_SECONDS = 5
# Where git, Jujutsu, Mercurial, Subversion and Sapling keep their own files.
VERSION_CONTROL_FOLDERS = (".git", ".jj", ".hg", ".svn", ".sl")
# In any spelling that some file system takes for the same: also with dots at its end, and as NTFS shortens it.
VERSION_CONTROL_FOLDER = re.compile(
    "/(" + "|".join(rf"\{name}|{name[1:]}~1" for name in VERSION_CONTROL_FOLDERS) + ")[. ]*(?:/|$)"
)


class Repositories:
    """Finds worktrees and ignore rules. It remembers what it finds, so each call needs a new one."""

    def __init__(self) -> None:
        self._worktrees: dict[str, str | None] = {"/": None}
        self._patterns: dict[str, Patterns] = {}
        self._pinned_folders: Collection[str] = ()
        self._pinned_files: dict[str, bytes] = {}
        self._conventions: dict[str, tuple[list[str], bool]] = {}

    def worktree_of(self, folder: str) -> str | None:
        """Gives the nearest folder at or above this one that has a `.git`."""
        if folder not in self._worktrees:
            has_git = os.access(f"{folder}/.git", os.F_OK)
            self._worktrees[folder] = folder if has_git else self.worktree_of(os.path.dirname(folder))
        return self._worktrees[folder]

    def patterns(self, path: str, fold_case: bool = False) -> Patterns:
        """Gives the patterns in a file such as a `.gitignore`, as of the moment of `pin` if that covered the file."""
        if path not in self._patterns:
            is_pinned = path in self._pinned_files or path.rpartition("/")[0] in self._pinned_folders
            content = self._pinned_files.get(path, b"") if is_pinned else start_of(path)
            self._patterns[path] = patterns_of(content, fold_case)
        return self._patterns[path]

    def pin(self, worktree: str, folders: Collection[str], pattern_files: list[str]) -> Mapping[str, bytes]:
        """Reads and gives all the files of patterns that these folders have, so that later answers are as of now."""
        self._worktrees |= dict.fromkeys(folders, worktree)
        self._pinned_folders = folders
        self._pinned_files = {path: start_of(path) for path in [*self._conventions_of(worktree)[0], *pattern_files]}
        return self._pinned_files

    def is_ignored(self, path: str, is_folder: bool = False) -> bool:
        """Tells whether git's patterns ignore a path, tracked or not. Outside git, each `.gitignore` above counts."""
        worktree = self.worktree_of(os.path.dirname(path))
        lists = [(folder, f"{folder}/.gitignore") for folder in folders_above(path, worktree or "")]
        excludes, fold_case = self._conventions_of(worktree) if worktree else ([], False)
        lists += [(worktree or "", file) for file in excludes]
        if not (found := [(folder, each) for folder, file in lists if (each := self.patterns(file, fold_case))]):
            return False
        # Nothing can be taken back in below a folder that is ignored.
        for candidate in [
            f"{path}/" if is_folder else path,
            *(f"{folder}/" for folder in folders_above(path, worktree or "")),
        ]:
            inside = [(folder, patterns) for folder, patterns in found if len(folder) + 1 < len(candidate)]
            verdicts = (patterns.ignores(candidate[len(folder) + 1 :]) for folder, patterns in inside)
            if next((verdict for verdict in verdicts if verdict is not None), False):
                return True
        return False

    def _conventions_of(self, worktree: str) -> tuple[list[str], bool]:
        """Gives a worktree's files of patterns other than `.gitignore`, and whether its file system ignores case."""
        if worktree not in self._conventions:
            self._conventions[worktree] = _exclude_files(worktree), git_ignores_case(worktree)
        return self._conventions[worktree]


def folders_above(path: str, top: str = "") -> list[str]:
    """Gives the folders above a path, innermost first and as far as `top`. The root of the disk is left out."""
    folders = []
    while len(path := path.rpartition("/")[0]) >= max(len(top), 1):
        folders.append(path)
    return folders


def version_control_folder_of(path: str) -> str | None:
    """Gives the usual name, such as `.git`, of the version control system's own folder that the path lies in."""
    if found := VERSION_CONTROL_FOLDER.search(folded(path)):
        return found[1]
    return ".git" if _is_in_git_folder(path) else None


def _is_in_git_folder(path: str) -> bool:
    """Tells whether a path lies in a git folder of any name, going by the entries by which git knows one."""
    return any(
        os.access(f"{folder}/HEAD", os.F_OK)
        and (os.path.isfile(f"{folder}/commondir") or all(os.path.isdir(f"{folder}/{n}") for n in ("objects", "refs")))
        for folder in folders_above(path)
    )


def git_ignores_case(worktree: str) -> bool:
    return os.access(f"{worktree}/.GIT", os.F_OK)


def is_linked_worktree(worktree: str) -> bool:
    return "/worktrees/" in _contents(f"{worktree}/.git")


def main_checkout_of(worktree: str) -> str | None:
    """Gives the main checkout of a linked worktree. It is None for any other worktree, and in a bare repository."""
    if not is_linked_worktree(worktree):
        return None
    folder, name = os.path.split(real_path(common_folder_of(worktree)))
    return folder if name == ".git" else None


def git_folder_of(worktree: str) -> str:
    """Gives a worktree's own git folder, to which its `.git` may only point."""
    pointer = _contents(f"{worktree}/.git").removeprefix("gitdir:").strip()
    return os.path.join(worktree, pointer or ".git")


def common_folder_of(worktree: str) -> str:
    """Gives the git folder that all of a repository's worktrees share."""
    git_folder = git_folder_of(worktree)
    return os.path.normpath(os.path.join(git_folder, _contents(f"{git_folder}/commondir").strip()))


def are_one_repository(worktree: str, other: str) -> bool:
    """Tells whether two worktrees belong to one repository.

    Anyone can write a `.git` file, so the repository must also list `worktree` as one of its own.
    """
    git_folder, common = (real_path(of(worktree)) for of in (git_folder_of, common_folder_of))
    named = real_path(os.path.join(git_folder, _contents(f"{git_folder}/gitdir").strip()))
    is_listed = os.path.dirname(git_folder) == f"{common}/worktrees" and named == f"{worktree}/.git"
    return (is_listed or common == f"{worktree}/.git") and common == real_path(common_folder_of(other))


def worktrees_of(worktree: str) -> list[str]:
    """Gives all the worktrees of this one's repository that still exist."""
    common = real_path(common_folder_of(worktree))
    listed = sorted(glob.glob(f"{glob.escape(common)}/worktrees/*"))
    pointers = [common, *(os.path.join(folder, _contents(f"{folder}/gitdir").strip()) for folder in listed)]
    found = [os.path.dirname(real_path(pointer)) for pointer in pointers]
    return list(dict.fromkeys([worktree, *(each for each in found if are_one_repository(each, worktree))]))


def _exclude_files(worktree: str) -> list[str]:
    """Gives the paths of the repository's `info/exclude` and of the user's own file of patterns."""
    git_folder = common_folder_of(worktree)
    config = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
    settings = (f"{git_folder}/config", os.path.expanduser("~/.gitconfig"), f"{config}/git/config")
    own = _excludes_setting(worktree, "".join(map(_contents, settings)).lower())
    return [f"{git_folder}/info/exclude", own or f"{config}/git/ignore"]


@lru_cache(64)
def _excludes_setting(worktree: str, settings: str) -> str:
    """Gives the file that `core.excludesFile` names, or nothing.

    `settings` is the text of git's configuration. git is asked only if that may name a file, and once for each text.
    """
    if "excludesfile" not in settings and "[include" not in settings:
        return ""
    try:
        command = ["git", "-C", worktree, "config", "--path", "core.excludesFile"]
        answer = subprocess.run(command, capture_output=True, timeout=GIT_SECONDS, check=True).stdout
    except (OSError, subprocess.SubprocessError):
        return ""
    return os.path.join(worktree, os.fsdecode(answer).strip())


def _contents(path: str) -> str:
    """Gives the text of one of git's small files, or nothing. A command may remove the file at any moment."""
    return os.fsdecode(path_info.first_bytes(path, 2**16)) if os.path.isfile(path) else ""
