"""Runs the system's ripgrep. It only says where matches are: rows always come from the documents."""

import asyncio
import os
import re
import signal
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from contextlib import aclosing, suppress
from subprocess import DEVNULL, PIPE
from typing import NamedTuple

from hashline_server.core import messages

TIME_LIMIT_SECONDS = 60
MAX_PATTERN_BYTES = 65_536
WALK = ["--no-config", "--hidden", "--no-require-git", "--no-messages", "--null"]
# Last, because a later glob overrules an earlier one.
NEVER_GIT = "--iglob=!.git"
NUMBERS_ONLY = ["--crlf", "--line-number", "--with-filename", "--no-heading", "--max-columns=1"]
# A line without a NUL, which so runs into the next path.
BINARY_NOTE = re.compile(rb"byte around offset \d+\)\n")


class Query(NamedTuple):
    program: str | None
    pattern: str
    literal: bool
    ignore_case: bool

    def arguments(self) -> list[str]:
        if len(self.pattern.encode()) > MAX_PATTERN_BYTES:
            raise messages.bad_search(f"The pattern is longer than {MAX_PATTERN_BYTES} bytes.")
        wanted = {"--fixed-strings": self.literal, "--ignore-case": self.ignore_case}
        flags = [flag for flag, is_wanted in wanted.items() if is_wanted]
        return [*NUMBERS_ONLY, *flags, "--regexp", self.pattern]


async def search_tree(
    query: Query, folder: str, target: str, glob: str | None, limit: int, wanted: Callable[[str], bool]
) -> dict[str, list[int]]:
    """The indexes of up to `limit` matching lines, by path. `glob` is relative to `folder`."""
    found: dict[str, list[int]] = {}
    arguments = [*query.arguments(), f"--max-count={limit}", *_globs(glob), "--", target]
    async with aclosing(_run(query.program, arguments, folder)) as output:
        async for path, index in _matches(output):
            if wanted(path):
                found.setdefault(path, []).append(index)
                if not (limit := limit - 1):
                    break
    return found


async def search_text(query: Query, data: bytes, limit: int) -> list[int]:
    """The indexes of up to `limit` matching lines of a text with LF endings."""
    arguments = [*query.arguments(), f"--max-count={limit}", "--encoding=none", "--text", "-"]
    async with aclosing(_run(query.program, arguments, "/", data)) as output:
        return [index async for _, index in _matches(output)]


async def files_in(program: str | None, folder: str, target: str, glob: str | None = None) -> set[str]:
    async with aclosing(_run(program, ["--files", *_globs(glob), "--", target], folder)) as output:
        listing = b"".join([chunk async for chunk in output])
    return set(os.fsdecode(listing).split("\0"))


def _globs(glob: str | None) -> list[str]:
    return [f"--glob={glob}", NEVER_GIT] if glob else [NEVER_GIT]


async def _matches(output: AsyncIterator[bytes]) -> AsyncIterator[tuple[str, int]]:
    pending = b""
    async for chunk in output:
        pending += chunk
        position = 0
        while (end := pending.find(b"\n", middle := pending.find(b"\0", position))) > middle >= 0:
            path, number = pending[position:middle], pending[middle + 1 : end].partition(b":")[0]
            if number.isdigit():
                yield os.fsdecode(BINARY_NOTE.split(path)[-1]), int(number) - 1
            position = end + 1
        pending = pending[position:]


async def _run(
    program: str | None, arguments: list[str], folder: str, stdin: bytes | None = None
) -> AsyncGenerator[bytes]:
    """ripgrep's output. Raises Refusal if it is missing, refuses the arguments or takes too long."""
    if not program:
        raise messages.no_ripgrep()
    process = await asyncio.create_subprocess_exec(
        program, *WALK, *arguments, cwd=folder, stdin=DEVNULL if stdin is None else PIPE, stdout=PIPE, stderr=PIPE
    )
    assert process.stdout and process.stderr
    with suppress(OSError):
        os.setpriority(os.PRIO_PROCESS, process.pid, 10)  # Other clients' edits come first.
    if process.stdin and stdin is not None:
        process.stdin.write(stdin)
        process.stdin.close()
    complaint = asyncio.ensure_future(process.stderr.read())
    deadline = asyncio.get_running_loop().time() + TIME_LIMIT_SECONDS
    try:
        while True:
            async with asyncio.timeout_at(deadline):
                chunk = await process.stdout.read(1 << 16)
            if not chunk:
                break
            yield chunk
        if await process.wait() == 2 and (reason := await complaint):
            raise messages.bad_search(reason.decode(errors="replace").strip())
    except TimeoutError:
        raise messages.search_too_slow(TIME_LIMIT_SECONDS) from None
    finally:
        if process.returncode is None:
            with suppress(ProcessLookupError):
                os.kill(process.pid, signal.SIGKILL)
            await process.stdout.read()
        await complaint
