"""One spelling for each path, where a file system ignores case or Unicode normalisation: the one that it stores.

Nothing is assumed of a file system. It is asked whether a name answers to another spelling, and only then is the
folder listed. So where spelling counts, a path costs one more failing system call.
"""

import os
import re
import time
from collections import defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import lru_cache
from tempfile import TemporaryDirectory
from unicodedata import is_normalized, normalize

MAX_EXACT_FOLDERS = 10_000
SETTLED_SECONDS = 3  # Longer than any file system's tick.
IGNORED_BY_HFS = re.compile("[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]")

_exact_folders: set[str] = set()  # No other spelling leads to these.


def folded(path: str) -> str:
    """Equal for paths that some file system takes as one."""
    if path.isascii():
        return path.lower()
    return normalize("NFC", normalize("NFD", IGNORED_BY_HFS.sub("", path)).casefold())


def normal_path(path: str) -> str:
    """Gives an absolute path without its `.`, `..` and doubled slashes. `normpath` leaves two at the start."""
    return "/" + os.path.normpath(path).lstrip("/")


def real_path(path: str) -> str:
    return as_stored(os.path.realpath(path))


def as_stored(path: str) -> str:
    """For an absolute path without symlinks. The part of it that does not exist stays as it is."""
    folder, _, name = path.rpartition("/")
    if folder in _exact_folders and not _has_other_spelling(folder, name):
        return path
    if len(_exact_folders) > MAX_EXACT_FOLDERS:
        _exact_folders.clear()
    stored, is_exact = "", True
    for name in path.split("/")[1:]:
        folder, stored = stored, f"{stored}/{name}"
        if stored in _exact_folders:
            continue
        is_exact = is_exact and os.path.isdir(stored)
        if _has_other_spelling(folder, name):
            stored, is_exact = f"{folder}/{_stored_name(folder, name)}", False
        elif is_exact:
            _exact_folders.add(stored)
    return stored


def as_they_would_be_stored(paths: Collection[str]) -> dict[str, str]:
    """For paths that are `as_stored`: how each would be spelled, if those that are missing were made in this order.

    Only a trial can tell, which is made in a temp folder, and only where there is doubt.
    """
    spelled = {path: path for path in paths}
    if len(spelled) == 1 and next(iter(spelled)).isascii():
        return spelled
    doubtful = _look_alikes(paths)
    doubtful.update(path for path in paths if _may_be_decomposed(path))
    by_folder: dict[str, list[str]] = defaultdict(list)
    for path in spelled:
        if path in doubtful and not _exists(path):
            by_folder[_nearest_folder(path)].append(path)
    for folder, missing in by_folder.items():
        with suppress(OSError, RecursionError), TemporaryDirectory(".tmp", ".hashline-", folder or "/") as trial:
            for path in missing:
                os.makedirs(made := trial + path[len(folder) :], exist_ok=True)
                spelled[path] = folder + as_stored(made)[len(trial) :]
    return spelled


def other_spellings(path: str, known: Iterable[str]) -> list[str]:
    """The other ways in which the `known` paths spell this one, as themselves or as a folder above them."""
    depth, key = path.count("/") + 1, folded(path)
    starts = {"/".join(each.split("/")[:depth]) for each in known} - {path}
    stored = {start: as_stored(start) for start in sorted(starts) if folded(start) == key}
    spelled = as_they_would_be_stored([path, *stored.values()])
    return [start for start in stored if spelled[stored[start]] == spelled[path]]


def _look_alikes(paths: Iterable[str]) -> set[str]:
    """Those that differ from another only in spelling, as a whole or in a folder above them."""
    starts: dict[str, set[str]] = defaultdict(set)
    for path in paths:
        start = path
        while start and start not in starts[key := folded(start)]:
            starts[key].add(start)
            start = start.rpartition("/")[0]
    rivals = tuple(f"{start}/" for alike in starts.values() if len(alike) > 1 for start in alike)
    return {path for path in paths if f"{path}/".startswith(rivals)}


def _may_be_decomposed(path: str) -> bool:
    """HFS+ stores é as two code points, however it was sent."""
    return not is_normalized("NFD", path) and _nearest_folder(path) not in _exact_folders


def _nearest_folder(path: str) -> str:
    while (path := path.rpartition("/")[0]) and not _exists(path):
        pass
    return path


def _has_other_spelling(folder: str, name: str) -> bool:
    """Also true of two files such as `Makefile` and `makefile`, which their folder's listing then tells apart."""
    if name.isascii():
        return (other := name.swapcase()) != name and _exists(f"{folder}/{other}")
    # Not every letter has just one other case, as ß has not.
    letter = next((each for each in name if each.swapcase() != each and each.swapcase().swapcase() == each), "")
    others = {name.replace(letter, letter.swapcase(), 1), normalize("NFC", name), normalize("NFD", name), folded(name)}
    return any(_exists(f"{folder}/{other}") for other in others - {name})


def _stored_name(folder: str, name: str) -> str:
    with suppress(OSError):
        # Twice, since a listing can miss a file that is being replaced.
        for _ in range(2):
            if name in (names := _names_in(folder or "/")) or not _exists(f"{folder}/{name}"):
                return name
        key, status = folded(name), os.lstat(f"{folder}/{name}")
        if len(alike := [each for each in names if folded(each) == key]) == 1:
            return alike[0]
        # This file system's rules are not quite ours.
        return next((each for each in alike or names if os.path.samestat(os.lstat(f"{folder}/{each}"), status)), name)
    return name


def _names_in(folder: str) -> frozenset[str]:
    status = os.stat(folder)
    if time.time() - max(status.st_mtime, status.st_ctime) < SETTLED_SECONDS:
        return frozenset(os.listdir(folder))
    return _settled_names_in(folder, status.st_ino, status.st_mtime_ns, status.st_ctime_ns)


@lru_cache(256)
def _settled_names_in(folder: str, *_stamp: int) -> frozenset[str]:
    return frozenset(os.listdir(folder))


def _exists(path: str) -> bool:
    return os.access(path, os.F_OK, follow_symlinks=False)
