"""Logs an exception that should not have happened."""

import logging
import traceback

log = logging.getLogger(__name__)


def log_bug(error: BaseException) -> None:
    # Without the exception's own message, which could quote a file.
    log.error("%s, at:\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
