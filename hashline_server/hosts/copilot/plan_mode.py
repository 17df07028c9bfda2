"""Finds out whether Copilot CLI is in plan mode, in which it stops its own edit tools but not a server's.

No call says so, and there are two partial sources. A prompt that is sent in plan mode has a mark, but the mode can
change during the turn. The conversation's log has every prompt's mode and every change, but is written late. So the
later of the two decides.
"""

import json
import os
import re
from contextlib import suppress
from typing import BinaryIO, NamedTuple

from hashline_server.hosts.settings_files import value_at

PROMPT_MARK = "[[PLAN]] "
LINE_WITH_MODE = re.compile(rb'\n(\{"type":"(?:user\.message|session\.mode_changed)".*)(?=\n)')
FIRST_TAIL_BYTES = 65_536


class Mode(NamedTuple):
    """Whether a conversation is in plan mode, and since when. Of two, the later is the greater."""

    since: str = ""  # As Copilot CLI writes a time, which sorts as text.
    is_plan: bool = False


def last_mode_in(log_file: str) -> Mode:
    """Returns the last mode that a conversation's log records, or the default if it cannot be read."""
    with suppress(OSError, ValueError), open(log_file, "rb") as log:
        event = _last_event_with_mode(log)
        mode = value_at(event, "data", "newMode", like="") or value_at(event, "data", "agentMode", like="")
        return Mode(value_at(event, "timestamp", like=""), mode == "plan")
    return Mode()


def _last_event_with_mode(log: BinaryIO) -> object:
    """Returns the log's last prompt or change of mode. It reads from the end, so a long log costs little."""
    size, tail_bytes = log.seek(0, os.SEEK_END), FIRST_TAIL_BYTES
    while True:
        start = log.seek(max(size - tail_bytes, 0))
        for line in reversed(LINE_WITH_MODE.findall(log.read())):
            if "agentId" not in (event := json.loads(line)):  # A subagent's prompt has no mode.
                return event
        if start == 0:
            return None
        tail_bytes *= 4
