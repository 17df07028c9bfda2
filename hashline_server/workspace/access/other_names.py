"""The other names by which a file is known, so that a link or a backup does not get round a rule."""

import re
import stat
from collections import deque
from functools import lru_cache

from hashline_server.system.files import path_info
from hashline_server.system.files.repositories import VERSION_CONTROL_FOLDERS
from hashline_server.system.files.spelling import real_path

MAX_WALKED_ENTRIES = 20_000
UNWALKED = (*VERSION_CONTROL_FOLDERS, "node_modules")
# A protected file is often a symlink into someone's dotfiles. These are the places where one would be.
LINKED_NAMES = (
    *(f".env{kind}" for kind in ("", ".local", ".development", ".test", ".staging", ".production", "rc")),
    *(".netrc", ".npmrc", ".pypirc", ".aws", ".ssh", ".kube", ".docker", ".hashlineignore", ".mcp.json"),
    *("opencode.json", "opencode.jsonc", ".claude", ".codex", ".gemini", ".pi", ".opencode", ".cursor", ".vscode"),
    *(".copilot", ".qwen"),
)
# What editors, tools, file managers and people add to the name of a copy.
BACKUP_MARK = re.compile(
    r"""(?<=[^/]) (?:
        (?:
            (?:\.\d+)? \.(?:bak|backup|orig|old|save|copy) (?:[-_.]?\d[-_.\dt]*?)?  # a.old2, a.1700000000.backup
            | (?:\.~\d+)? ~                                                        # a~, a.~1~
            | (?:[ ]-)? [ ]copy (?:[ ]\d+)? | [ ]?\((?:\d+|copy)\)                  # a copy 2, a - Copy, a (1)
        ) (?= / | (?:\.[a-z]\w*)? $ )
        | (?:
            [-_] (?:bak|backup|orig|old|copy) \d*                                  # a_old
            | [-_.] (?:\d{4}-\d\d-\d\d|\d{8}) [-_.:\dt]*?                           # a.2024-01-01
        ) (?= (?:\.[a-z]\w*)? $ )
        | \.(?:new|te?mp) $                                                        # a.new, a.tmp
    )""",
    re.IGNORECASE | re.VERBOSE,
)
# `server.key.1` is a copy. `server.1` has no other extension, and is a page of a manual.
NUMBERED_COPY = re.compile(r"(.*\.[a-z]\w*)\.\d+", re.IGNORECASE)
# The unsaved text of the file `a` is `#a#` in Emacs, and `.a.swp` in Vim.
EDITORS_COPY = re.compile(r"#(.+)#|\.(.+)\.sw[op]")


def originals_of(path: str, top: str) -> list[str]:
    """Gives the paths of which this one may be a backup, by its own name or that of a folder below `top`."""
    folder, _, name = path.rpartition("/")
    if copy := EDITORS_COPY.fullmatch(name):
        return [f"{folder}/{copy[1]}"] if copy[1] else [f"{folder}/{copy[2]}", f"{folder}/.{copy[2]}"]
    # The last mark goes first: `keys.old/a.bak` is a copy of `keys.old/a`, which is one of `keys/a`.
    if copy := NUMBERED_COPY.fullmatch(name):
        original = f"{folder}/{copy[1]}"
    elif marks := list(BACKUP_MARK.finditer(path, len(top))):
        original = path[: marks[-1].start()] + path[marks[-1].end() :]
    else:
        return []
    return [original, *originals_of(original, top)]


def symlinks_in(folder: str) -> dict[str, str]:
    """Returns the target of each symlink that is one of `LINKED_NAMES` in a folder, or lies directly in one."""
    paths = path_info.taken_in(folder, LINKED_NAMES)
    links = list(filter(path_info.is_symlink, paths))
    for path in filter(path_info.is_folder, paths):
        links += [entry.path for entry in path_info.entries_in(path) if entry.is_symlink()]
    return {link: real_path(link) for link in links}


def hard_links_of(path: str, top: str) -> tuple[str, ...]:
    """Returns a file's other names in the folders at and below `top`, the nearest to `top` first."""
    try:
        status = path_info.status(path)
    except OSError:
        return ()
    if status.st_nlink < 2 or not stat.S_ISREG(status.st_mode):
        return ()
    return tuple(name for name in _names_of(top, status.st_ino, status.st_nlink, status.st_ctime_ns) if name != path)


@lru_cache(1024)
def _names_of(top: str, inode: int, count: int, _changed_at: int) -> list[str]:
    """Searches below `top` for up to `count` names of an inode. `_changed_at` only keeps the cache from going stale."""
    names: list[str] = []
    folders, walked = deque([top]), 0
    while folders and len(names) < count and walked < MAX_WALKED_ENTRIES:
        for entry in path_info.entries_in(folders.popleft()):
            walked += 1
            if entry.inode() == inode:
                names.append(entry.path)
            elif entry.is_dir(follow_symlinks=False) and entry.name not in UNWALKED:
                folders.append(entry.path)
    return names
