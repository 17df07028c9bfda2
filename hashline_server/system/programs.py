"""Runs another program, and gives its output as it comes."""

import asyncio
import os
import signal
from collections.abc import AsyncGenerator, Mapping, Sequence
from contextlib import aclosing, suppress
from subprocess import DEVNULL, PIPE
from typing import NamedTuple

TIME_LIMIT_SECONDS = 60

_starting = asyncio.Lock()


class Failed(Exception):
    """The program ended with a code other than 0."""

    def __init__(self, code: int, complaint: str) -> None:
        super().__init__(complaint)
        self.code, self.complaint = code, complaint


class Invocation(NamedTuple):
    words: Sequence[str]
    folder: str
    stdin: bytes | None = None
    env: Mapping[str, str] | None = None
    umask: int = -1
    gives_way: bool = True  # Other clients' edits come first.


async def chunks_of(command: Invocation) -> AsyncGenerator[bytes]:
    """Raises Failed, TimeoutError or OSError. The program is ended when this is closed."""
    async with _starting:
        process = await asyncio.create_subprocess_exec(
            *command.words,
            cwd=command.folder,
            env=command.env,
            umask=command.umask,
            stdin=DEVNULL if command.stdin is None else PIPE,
            stdout=PIPE,
            stderr=PIPE,
        )
    assert process.stdout and process.stderr
    if command.gives_way:
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, process.pid, 10)
    if process.stdin and command.stdin is not None:
        process.stdin.write(command.stdin)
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
        if code := await process.wait():
            raise Failed(code, (await complaint).decode(errors="replace").strip())
    finally:
        if process.returncode is None:
            with suppress(ProcessLookupError):
                os.kill(process.pid, signal.SIGKILL)
            await process.stdout.read()
        await complaint


async def output_of(command: Invocation) -> bytes:
    async with aclosing(chunks_of(command)) as chunks:
        return b"".join([chunk async for chunk in chunks])


async def start_no_more() -> None:
    """Waits for a program that is just starting, and keeps all later ones from it.

    asyncio waits for ever if the loop closes between a program's start and the connection of its pipes.
    """
    await _starting.acquire()
