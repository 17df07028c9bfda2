"""Finds out whether Copilot CLI is in plan mode, in which it stops its own edit tools but not a server's.

No call says so, and there are two partial sources. A prompt that is sent in plan mode has a mark, but the mode can
change during the turn. The conversation's log has every prompt's mode and every change, but is written late. So the
later of the two decides.
"""

import json
import mmap
from contextlib import suppress
from typing import NamedTuple

from hashline_server.hosts.settings_files import value_at

PROMPT_MARK = "[[PLAN]] "
MESSAGE = b'\n{"type":"user.message"'
CHANGE = b'\n{"type":"session.mode_changed"'


class Mode(NamedTuple):
    since: str = ""  # As Copilot CLI writes a time, which sorts as text.
    is_plan: bool = False


def last_mode_in(log_file: str) -> Mode:
    with (
        suppress(OSError, ValueError),
        open(log_file, "rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as log,
    ):
        event = _last_event_with_mode(log)
        mode = value_at(event, "data", "newMode", like="") or value_at(event, "data", "agentMode", like="")
        return Mode(value_at(event, "timestamp", like=""), mode == "plan")
    return Mode()


def _last_event_with_mode(log: mmap.mmap) -> dict[str, object]:
    """Searches from the end, so a long log costs no more than its last turn."""
    end = max(log.rfind(b"\n"), 0)  # What follows is still being written.
    message = log.rfind(MESSAGE, 0, end)
    while message >= 0 and "agentId" in _event_at(log, message):  # A subagent's prompt has no mode.
        message = log.rfind(MESSAGE, 0, message)
    start = max(message, log.rfind(CHANGE, max(message, 0), end))
    return _event_at(log, start) if start >= 0 else {}


def _event_at(log: mmap.mmap, start: int) -> dict[str, object]:
    return dict(json.loads(log[start : log.find(b"\n", start + 1)]))
