"""A worker's life: it answers one request at a time, until its connection closes."""

import gc
import os
import sys
import traceback
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

from hashline_server.syntax.answers import Answers
from hashline_server.syntax.trees.parser import MissingGrammar
from hashline_server.syntax.workers.installation import stamp
from hashline_server.syntax.workers.limits import Watchdog
from hashline_server.syntax.workers.messages import OTHER_INSTALLATION, OUT_OF_MEMORY, Bug, Failure, ParserRequest


def main() -> None:
    daemon_stamp, memory_bytes, daemon_pid = sys.argv[1:4]
    if stamp() != daemon_stamp:
        sys.exit(OTHER_INSTALLATION)
    daemon: Connection[Any, Any] = Connection(sys.stdin.fileno())
    guard, answers = Watchdog(int(memory_bytes), int(daemon_pid)), Answers()
    gc.freeze()
    with suppress(EOFError, OSError):
        while True:
            request = ParserRequest(*daemon.recv())
            with guard.limited_to(request.seconds):
                reply = _reply_to(request, answers)
            if request.seconds:
                daemon.send(reply)
    # To free the trees first would only take time.
    os._exit(0)


def _reply_to(request: ParserRequest, answers: Answers) -> object:
    try:
        return getattr(answers, request.method)(*request.arguments)
    except MissingGrammar:
        return Failure.UNAVAILABLE
    except MemoryError:
        os._exit(OUT_OF_MEMORY)
    except Exception as error:
        return Bug(type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
