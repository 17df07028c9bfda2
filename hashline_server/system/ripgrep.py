"""Runs the system's ripgrep. It only says where matches are: rows always come from the documents."""

import os
import re
from collections import Counter
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from typing import NamedTuple

from hashline_server.core import messages
from hashline_server.core.requests.regexes import as_ripgrep_takes_it
from hashline_server.system.files.repositories import VERSION_CONTROL_FOLDERS
from hashline_server.system.programs import TIME_LIMIT_SECONDS, Failed, Invocation, chunks_of

MAX_PATTERN_BYTES = 65_536
ALWAYS = ["--no-config", "--hidden", "--no-messages", "--null"]
ALWAYS += [f"--iglob=!{name}" for name in VERSION_CONTROL_FOLDERS]
PLACES_ONLY = ["--line-number", "--column", "--with-filename", "--no-heading", "--max-columns=1"]
# A line without a NUL, which so runs into the next path.
BINARY_NOTE = re.compile(rb"byte around offset \d+\)\n")
SPECIAL = re.compile(r"[\\.+*?()|\[\]{}^$]")
# What follows the reason in a complaint, and names flags that no caller can pass.
ADVICE = re.compile(r"\n+Consider enabling .*", re.DOTALL)


class Query(NamedTuple):
    pattern: str
    literal: bool = False
    ignore_case: bool = False
    multiline: bool = False

    def arguments(self) -> list[str]:
        if len(self.pattern.encode()) > MAX_PATTERN_BYTES:
            raise messages.bad_search(f"The pattern is longer than {MAX_PATTERN_BYTES} bytes.")
        pattern, flags = escaped(self.pattern) if self.literal else self.pattern, ["--crlf"]
        if self.multiline:
            flags.append("--multiline")
        if self.ignore_case:
            flags.append("--ignore-case")
        return [*flags, "--regexp", as_ripgrep_takes_it(pattern, self.multiline)]


class FileWalk(NamedTuple):
    """The files below `targets`, or only those with such `names`. A target itself is never passed over."""

    targets: Sequence[str]
    is_in_repository: bool
    names: Sequence[str] = ()
    takes_ignored: bool = False

    def arguments(self) -> list[str]:
        # A type, since a glob would overrule .gitignore.
        flags = [f"--type-add=wanted:{name}" for name in self.names]
        if flags:
            flags.append("--type=wanted")
        if self.takes_ignored:
            flags.append("--no-ignore")
        if not self.is_in_repository:
            flags.append("--no-require-git")  # Inside one, this would let a .gitignore above it apply too.
        return [*flags, "--", *self.targets]


class Hit(NamedTuple):
    """A matching line, and the offset in it where the match starts."""

    line: int
    column: int


def escaped(text: str) -> str:
    return SPECIAL.sub(r"\\\g<0>", text)


class Ripgrep:
    """Its methods raise Refusal if it is missing, refuses the arguments or takes too long."""

    def __init__(self, program: str | None) -> None:
        self._program = program

    async def hits(self, query: Query, walk: FileWalk, most_each: int) -> AsyncGenerator[tuple[str, Hit]]:
        arguments = [*PLACES_ONLY, *query.arguments(), f"--max-count={most_each}", *walk.arguments()]
        async with aclosing(self._rows(arguments)) as rows:
            async for path, numbers in rows:
                yield path, _hit(numbers)

    async def hits_in_text(self, query: Query, data: bytes, most: int) -> list[Hit]:
        """For a text with LF endings."""
        arguments = [*PLACES_ONLY, *query.arguments(), f"--max-count={most}", "--encoding=none", "--text", "-"]
        return [_hit(numbers) async for _, numbers in self._rows(arguments, data)]

    async def counts(self, query: Query, walk: FileWalk) -> dict[str, int]:
        """The number of matching lines in each file that has any."""
        if query.multiline:  # `--count` would then count matches, and not their lines.
            rows = self._rows([*PLACES_ONLY, *query.arguments(), *walk.arguments()])
            return Counter([path async for path, _ in rows])
        rows = self._rows(["--count", "--with-filename", *query.arguments(), *walk.arguments()])
        return {path: int(numbers[0]) async for path, numbers in rows}

    async def files(self, walk: FileWalk, query: Query | None = None) -> list[str]:
        """Returns all the files, or only those that have a match."""
        wanted = ["--files-with-matches", *query.arguments()] if query else ["--files"]
        listing = b"".join([chunk async for chunk in self._run([*wanted, *walk.arguments()])])
        return os.fsdecode(listing).split("\0")[:-1]

    async def has_files(self, walk: FileWalk) -> bool:
        async with aclosing(self._run(["--files", *walk.arguments()])) as output:
            return await anext(output, None) is not None

    async def _rows(self, arguments: list[str], stdin: bytes | None = None) -> AsyncGenerator[tuple[str, list[bytes]]]:
        """Each path, and the fields that follow it, of which the first is a number."""
        pending = b""
        async with aclosing(self._run(arguments, stdin)) as output:
            async for chunk in output:
                pending += chunk
                position = 0
                while (end := pending.find(b"\n", middle := pending.find(b"\0", position))) > middle >= 0:
                    path, fields = pending[position:middle], pending[middle + 1 : end].rstrip(b"\r").split(b":", 2)
                    if fields[0].isdigit():
                        yield os.fsdecode(BINARY_NOTE.split(path)[-1]), fields
                    position = end + 1
                pending = pending[position:]

    async def _run(self, arguments: list[str], stdin: bytes | None = None) -> AsyncGenerator[bytes]:
        if not self._program:
            raise messages.no_ripgrep()
        try:
            async with aclosing(chunks_of(Invocation([self._program, *ALWAYS, *arguments], "/", stdin))) as chunks:
                async for chunk in chunks:
                    yield chunk
        except Failed as failure:
            if failure.code == 2 and failure.complaint and not failure.complaint.startswith("rg: No files"):
                raise messages.bad_search(ADVICE.sub("", failure.complaint)) from None
        except TimeoutError:
            raise messages.search_too_slow(TIME_LIMIT_SECONDS) from None


def _hit(fields: list[bytes]) -> Hit:
    has_column = len(fields) > 2 and fields[1].isdigit()
    return Hit(int(fields[0]) - 1, int(fields[1]) - 1 if has_column else 0)
