"""Finds the files into which a shell command has copied or moved a secret, before anything of them is stored."""

import asyncio
import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import chain, groupby, islice

from hashline_server.core.shell_steps import expanded, steps_in
from hashline_server.system.files import path_info
from hashline_server.system.files.patterns import start_of
from hashline_server.system.files.spelling import normal_path, real_path
from hashline_server.system.files.tree import CLOCK_SLACK_SECONDS, StatDifference, Tree
from hashline_server.system.git import GIT_ERRORS, Git
from hashline_server.workspace.access.archives import is_an_archive
from hashline_server.workspace.access.guard import COPY_RULE, Guard
from hashline_server.workspace.access.secret_lines import SAMPLE_BYTES, TEMPLATE, Samples, lines_to_follow, sample_of
from hashline_server.workspace.chronicle.claims import Claim
from hashline_server.workspace.chronicle.observed import MAX_KEPT_BYTES
from hashline_server.workspace.chronicle.states import Regular
from hashline_server.workspace.chronicle.survey import MAX_KEPT_FILES, FolderLimits, Survey

WORD = re.compile(r"""[^\s'"`;|&<>()=\0\ud800-\udfff]{1,255}""")
HOME = re.compile(r"^(~|\$HOME|\$\{HOME\})(?=/|$)")
IN_NO_PATH = re.compile(r"[\0\ud800-\udfff]")
MAX_WORDS = 200
MAX_WORD_CHARACTERS = 255
MAX_FOLDERS = 10
MAX_OF_THE_SAME_SIZE = 200


def words_as_paths(command: str, folder: str, home: str) -> list[str]:
    """Gives each word of a command, as it is written, as a path from the folder that the command starts in."""
    return [_path_of(word, folder, home) for word in _first_distinct(WORD.findall(command), MAX_WORDS)]


def paths_named_in(command: str, folder: str, home: str) -> list[str]:
    """Gives each path that a word may stand for. That finds the secrets which no survey has, such as `~/.netrc`.

    A word in a redirection, a here-document or a loop's list belongs to no step. So every word is tried in each folder
    that the command enters, and with each value that it gives a variable.
    """
    steps = list(steps_in(command, follows_variables=True))
    unquoted = (word.text for step in steps for word in step.words[1:] if len(word.text) <= MAX_WORD_CHARACTERS)
    words = _first_distinct([*WORD.findall(command), *unquoted], MAX_WORDS)
    with_variables = [word for word in words if "$" in word]
    values = (
        expanded(word, variables)
        for variables, _ in groupby(step.variables for step in steps)
        for word in with_variables
    )
    names = _first_distinct(chain(words, values), 2 * MAX_WORDS)
    folders = _first_distinct([folder, *(_path_of(step.folder.path, folder, home) for step in steps)], MAX_FOLDERS)
    paths = dict.fromkeys(_path_of(name, each, home) for each in folders for name in names)
    return [path for path in paths if not IN_NO_PATH.search(path)]


def _path_of(word: str, folder: str, home: str) -> str:
    return normal_path(os.path.join(folder, HOME.sub(lambda _: home, word)))


def _first_distinct(texts: Iterable[str], limit: int) -> list[str]:
    return list(dict.fromkeys(texts))[:limit]


def secrets_among(paths: Collection[str], guard: Guard) -> dict[str, bytes]:
    """Gives the secrets among these paths, each with a sample of its bytes."""
    files = filter(path_info.is_file, paths)
    return {path: sample_of(path) for path in files if guard.secret_rule(path) or guard.secret_rule(real_path(path))}


async def committed_secrets_in(command: str, folder: str, git: Git, guard: Guard) -> dict[str, bytes]:
    """Gives a sample of each secret that a command names in git's objects, as `git show HEAD~:.env` does."""
    names = {}
    for word in _first_distinct(WORD.findall(command), MAX_WORDS):
        revision, has_colon, name = word.rpartition(":")
        path = normal_path(os.path.join(folder if name.startswith(("./", "../")) else git.worktree, name))
        if has_colon and path.startswith(f"{git.worktree}/") and guard.secret_rule(path):
            names[f"{revision}:{os.path.relpath(path, git.worktree)}"] = f"{path}:{revision}"
    with suppress(*GIT_ERRORS, UnicodeError):
        return {names[name]: text[:SAMPLE_BYTES] for name, text in (await git.objects(list(names))).items()}
    return {}


def named_copies(claim: Claim, guard: Guard) -> dict[str, list[bytes]]:
    """Gives the copies that a command has named and no survey takes in, such as one in /tmp, with the secrets' lines.

    What such a file held before is not known, so only a secret that it now holds whole counts.
    """

    def is_written(path: str) -> bool:
        with suppress(OSError):
            changed_at = path_info.status(path, follow_symlinks=True).st_ctime
            return path_info.is_file(path) and changed_at >= claim.began_at - CLOCK_SLACK_SECONDS
        return False

    def lines_in(path: str) -> list[bytes]:
        content = start_of(path) if is_written(path) and _may_become_a_copy(path, guard) else b""
        quoted = Samples((source, sample) for source, sample in claim.secrets.items() if sample in content)
        return quoted.lines_brought(path, content)

    elsewhere = [path for path in claim.named_paths if guard.worktree_of(path) not in claim.repositories]
    return {real_path(path): lines for path in elsewhere if (lines := lines_in(path))}


def copies_among_texts(top: str, texts: Mapping[str, tuple[bytes | None, bytes | None]], guard: Guard) -> list[str]:
    """Gives the files whose new text would bring a key, or lines of a secret of this worktree. Raises OSError.

    `texts` has each file's text before and after a change that was made elsewhere, and so is in no survey.
    """
    tree = Tree(top, FolderLimits(top, set()))
    from_the_top = sorted(tree.listings, key=lambda folder: folder.count("/"))
    files = [path for path, _ in islice(tree.files_in(from_the_top), MAX_KEPT_FILES)]
    secrets = secrets_among(files, guard)
    samples, folders = Samples(secrets.items()), set(map(os.path.dirname, secrets))
    beside = (path for path, _ in tree.files_in(folders) if path not in secrets)
    templates = [start_of(path) for path in beside if TEMPLATE.search(os.path.basename(path))]

    def is_a_copy(path: str, before: bytes, after: bytes) -> bool:
        is_quoting = _may_become_a_copy(path, guard) and samples.lines_brought(path, after, [before, *templates])
        return bool(is_quoting) or guard.is_key(path, after)

    return [path for path, (before, after) in texts.items() if after and is_a_copy(path, before or b"", after)]


class CopyFinder:
    """Finds the files that have been given a secret's lines between two surveys. `guard` has the rules of now."""

    def __init__(
        self, commands: list[Claim], earlier: Survey, latest: Survey, differences: list[StatDifference], guard: Guard
    ) -> None:
        self._commands, self._earlier, self._latest, self._guard = commands, earlier, latest, guard
        written = [each for each in differences if each.after and each.after.is_file and each.after.size]
        self._written = sorted(written, key=lambda each: _held_text(each.path, latest) is None)[:MAX_KEPT_FILES]
        # A file that is moved keeps its inode, its size and its time.
        sources = {each.before[1:4]: each.path for each in differences if each.before and each.before.is_file}
        self._sources = {path: sources.get(after[1:4], path) for path, _, after, _ in self._written if after}
        self._secrets: list[tuple[str, bytes]] = []

    async def copies(self, git: Git | None) -> dict[str, list[bytes]]:
        """Gives each copy with the secrets' lines in it. git is asked only if some file has such a line."""
        if not self._written or not (suspects := await asyncio.to_thread(self._suspects)):
            return {}
        paths = await asyncio.to_thread(self._ordinary_files_near, suspects)
        texts = {path: text for path in paths if (text := _held_text(path, self._earlier)) is not None}
        if git and self._earlier.commit:
            with suppress(*GIT_ERRORS):
                texts |= await git.texts_in(self._earlier.commit, [path for path in paths if path not in texts])
        return await asyncio.to_thread(self._copies_among, suspects, texts)

    def _suspects(self) -> list[str]:
        """Gathers samples of the secrets, and gives the written files that have a line of one."""
        earlier, latest = self._earlier, self._latest
        known = [earlier.secrets, *(command.secrets for command in self._commands)]
        self._secrets = [secret for secrets in known for secret in secrets.items()]
        self._secrets += [(path, sample) for path, sample in latest.secrets.items() if path in earlier.secrets]
        self._secrets += self._named_secrets()
        self._secrets += [(path, sample_of(path)) for path in self._committed_files() if self._is_secret(path)]
        return list(self._copies_among(self._sources, {}))

    def _named_secrets(self) -> Iterator[tuple[str, bytes]]:
        """Yields the secrets that the commands name as they are now, since a command may write one and then copy it.

        Their lines from a template that was written meanwhile are left out, as after `cp .env.example .env`.
        """
        templates = (path for path in self._sources if TEMPLATE.search(os.path.basename(path)))
        offered = {line for path in templates for line in (_held_text(path, self._latest) or b"").splitlines()}
        named = {path: None for command in self._commands for path in command.named_paths}
        for path, sample in secrets_among(named, self._guard).items():
            yield path, b"".join(line for line in sample.splitlines(True) if line.rstrip(b"\r\n") not in offered)

    def _copies_among(self, paths: Collection[str], ordinary: Mapping[str, bytes]) -> dict[str, list[bytes]]:
        """Gives the copies among these files. `ordinary` has the earlier texts of files that were no secrets."""
        samples = Samples(self._secrets)
        shared = [text for path, text in ordinary.items() if path not in paths]

        def lines_in(path: str) -> list[bytes]:
            if (source := self._sources[path]) != path and self._is_secret(source):
                return lines_to_follow(sample_of(path))
            if not samples:
                return []
            before = ordinary.get(source) or _held_text(source, self._earlier) or b""
            return samples.lines_brought(path, _held_text(path, self._latest) or start_of(path), [before, *shared])

        return {path: lines for path in paths if (lines := lines_in(path)) and _may_become_a_copy(path, self._guard)}

    def _ordinary_files_near(self, suspects: list[str]) -> list[str]:
        """Gives the files from which the suspects may have had those lines all along.

        They are the suspects themselves, the files that the commands name, and the templates beside the secrets.
        """
        tree = self._earlier.tree
        folders = {os.path.dirname(path) for path, _ in self._secrets} & tree.listings.keys()
        templates = [path for path, _ in tree.files_in(folders) if TEMPLATE.search(os.path.basename(path))]
        named = [path for command in self._commands for path in command.named_paths]
        paths = dict.fromkeys([*(self._sources[path] for path in suspects), *templates, *named])

        def is_ordinary(path: str) -> bool:
            status = tree.status(path)
            return bool(status and status.is_file and status.size <= MAX_KEPT_BYTES) and not self._is_secret(path)

        return list(filter(is_ordinary, paths))

    def _committed_files(self) -> Iterator[str]:
        """Yields the older files of which a new file may be a copy: those of its size, or any for an archive.

        Asking the rules about every file of a large tree would take seconds.
        """
        tree = self._earlier.tree
        sizes = {each.after.size for each in self._written if each.after and not each.before}
        yield from islice(tree.files_sized(sizes), MAX_OF_THE_SAME_SIZE) if sizes else ()
        if any(is_an_archive(_held_text(each.path, self._latest) or b"") for each in self._written):
            yield from (path for path, _ in islice(tree.files_in(tree.listings), MAX_KEPT_FILES))

    def _is_secret(self, path: str) -> bool:
        return bool(self._earlier.guard.secret_rule(path) or self._guard.secret_rule(path))


def _may_become_a_copy(path: str, guard: Guard) -> bool:
    """Tells whether no other rule decides on the file. A copy may be given a second secret's lines too."""
    return guard.secret_rule(path) in (None, COPY_RULE) and not guard.is_allowed(path)


def _held_text(path: str, survey: Survey) -> bytes | None:
    return state.raw if isinstance(state := survey.held.get(path), Regular) else None
