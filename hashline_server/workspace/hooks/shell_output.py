"""Counts the lines that a host's shell command has printed as seen."""

import os
from contextlib import suppress
from itertools import islice

from hashline_server.core.text.printed_lines import lines_of_named_file, lines_of_rows, rows_by_file
from hashline_server.protocol.refusal import Refusal
from hashline_server.system.files import path_info
from hashline_server.workspace.hooks.own_tools import count_as_seen
from hashline_server.workspace.replies.opening import opened
from hashline_server.workspace.state import Caller
from hashline_server.workspace.watching.secret_moves import words_as_paths

# The host waits meanwhile. Beyond these, an edit is refused once, with the rows.
MAX_FILES = 40
MAX_FILE_BYTES = 2**19


async def take_printed(caller: Caller, command: str, output: bytes) -> None:
    """Opens only the files that the caller may read. Only lines that still are as they were printed count."""
    folder = caller.roots.cwd
    named = words_as_paths(command, folder, caller.environment.home)
    rows = {os.path.normpath(os.path.join(folder, name)): own for name, own in rows_by_file(output).items()}
    for name in islice(filter(_is_small_file, dict.fromkeys([*named, *rows])), MAX_FILES):
        with suppress(Refusal):
            path = caller.access.to_read(name)
            async with opened(caller, [path]) as files:
                text = files[path].require_text().text
                lines = lines_of_rows(text, rows.get(name, []))
                if name in named:
                    lines |= lines_of_named_file(text, output)
                count_as_seen(caller, files[path].document, [line in lines for line in range(text.line_count)])


def _is_small_file(path: str) -> bool:
    with suppress(OSError):
        return path_info.is_file(path) and path_info.size(path) <= MAX_FILE_BYTES
    return False
