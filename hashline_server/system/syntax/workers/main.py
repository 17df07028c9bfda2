"""A worker's life: it answers one request at a time, until its pipe closes."""

import gc
import os
import pickle
import sys
import traceback

from hashline_server.system.syntax.answers import Answers
from hashline_server.system.syntax.trees.parser import MissingGrammar
from hashline_server.system.syntax.workers.installation import stamp
from hashline_server.system.syntax.workers.limits import Guard
from hashline_server.system.syntax.workers.messages import (
    LENGTH,
    OTHER_INSTALLATION,
    OUT_OF_MEMORY,
    Bug,
    Failure,
    Request,
    framed,
)


def main() -> None:
    daemon_stamp, memory_bytes, daemon_pid = sys.argv[1:4]
    if stamp() != daemon_stamp:
        sys.exit(OTHER_INSTALLATION)
    # Some grammars print, which must not get among the replies.
    requests, replies = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    guard, answers = Guard(int(memory_bytes), int(daemon_pid)), Answers()
    gc.freeze()
    while header := requests.read(LENGTH.size):
        request = Request(*pickle.loads(requests.read(*LENGTH.unpack(header))))
        with guard.limited_to(request.seconds):
            reply = _reply_to(request, answers)
        if request.seconds:
            replies.write(framed(reply))
            replies.flush()
    # To free the trees first would only take time.
    os._exit(0)


def _reply_to(request: Request, answers: Answers) -> object:
    try:
        return getattr(answers, request.method)(*request.arguments)
    except MissingGrammar:
        return Failure.UNAVAILABLE
    except MemoryError:
        os._exit(OUT_OF_MEMORY)
    except Exception as error:
        return Bug(type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
