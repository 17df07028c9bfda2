"""Finds the files into which a shell command has copied or moved a secret, before anything of them is stored."""

import os
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import islice

from hashline_server.system.files import path_info
from hashline_server.system.files.patterns import start_of
from hashline_server.system.files.spelling import real_path
from hashline_server.system.files.tree import CLOCK_SLACK_SECONDS, StatDifference
from hashline_server.workspace.access.guard import Guard
from hashline_server.workspace.access.secret_copies import brings_a_secret, is_an_archive, sample_of
from hashline_server.workspace.chronicle.claims import Claim
from hashline_server.workspace.chronicle.states import Regular
from hashline_server.workspace.chronicle.survey import MAX_KEPT_FILES, Survey

WORD = re.compile(r"""[^\s'"`;|&<>()=\0]{1,255}""")
HOME = re.compile(r"^(~|\$HOME|\$\{HOME\})(?=/)")
MAX_WORDS = 200
MAX_OF_THE_SAME_SIZE = 200


def paths_named_in(command: str, folder: str, home: str) -> list[str]:
    """Gives each word as a path. That finds the secrets which no survey has, such as `~/.aws/credentials`."""
    words = islice(dict.fromkeys(WORD.findall(command)), MAX_WORDS)
    return [os.path.normpath(os.path.join(folder, HOME.sub(lambda _: home, word))) for word in words]


def secrets_among(paths: Collection[str], guard: Guard) -> dict[str, bytes]:
    """Gives a sample of each."""
    files = filter(path_info.is_file, paths)
    return {path: sample_of(path) for path in files if guard.secret_rule(path) or guard.secret_rule(real_path(path))}


def named_copies(claim: Claim, guard: Guard) -> list[str]:
    """Gives the copies that a command has named and no survey takes in, such as one in /tmp."""

    def is_a_copy(path: str) -> bool:
        with suppress(OSError):
            is_written = (
                path_info.is_file(path)
                and path_info.status(path, follow_symlinks=True).st_ctime >= claim.began_at - CLOCK_SLACK_SECONDS
            )
            return is_written and not guard.secret_rule(path) and sample_of(path) in samples
        return False

    samples = set(filter(bytes.strip, claim.secrets.values()))
    elsewhere = [path for path in claim.named_paths if guard.worktree_of(path) not in claim.repositories]
    return [real_path(path) for path in elsewhere if is_a_copy(path)]


def copies_among(
    differences: list[StatDifference], earlier: Survey, latest: Survey, guard: Guard, samples: Collection[bytes]
) -> list[str]:
    """Gives the changed files that have a secret's bytes. `samples` are those of the secrets that are known."""
    written = [each for each in differences if each.after and each.after.is_file and each.after.size]
    written = sorted(written, key=lambda each: not isinstance(latest.held.get(each.path), Regular))[:MAX_KEPT_FILES]

    def is_secret(path: str) -> bool:
        return bool(earlier.guard.secret_rule(path) or guard.secret_rule(path))

    def content_of(path: str, survey: Survey) -> bytes | None:
        return state.raw if isinstance(state := survey.held.get(path), Regular) else None

    def committed_files() -> Iterator[str]:
        """Those that may have been copied. Asking the rules about every file of a large tree would take seconds."""
        sizes = {each.after.size for each in written if each.after and not each.before}
        yield from islice(earlier.tree.files_sized(sizes), MAX_OF_THE_SAME_SIZE) if sizes else ()
        if any(is_an_archive(content_of(each.path, latest) or b"") for each in written):
            yield from (path for path, _ in islice(earlier.tree.files_in(earlier.tree.listings), MAX_KEPT_FILES))

    samples = {*samples, *(sample_of(path) for path in committed_files() if is_secret(path))}
    # A file that is moved keeps its inode, its size and its time.
    sources = {each.before[1:4]: each.path for each in differences if each.before and each.before.is_file}

    def is_a_copy(difference: StatDifference) -> bool:
        path, _, after, _ = difference
        source = sources.get(after[1:4], path) if after else path
        if source != path and is_secret(source):
            return True
        if not samples:
            return False
        was_a_copy = path in earlier.secrets
        before = b"" if was_a_copy else content_of(path, earlier) or b""
        return brings_a_secret(before, content_of(path, latest) or start_of(path), samples)

    return [each.path for each in written if is_a_copy(each) and not guard.secret_rule(each.path)]
