"""What hashline says on native Windows, which lacks the sockets, locks and file calls that it is built on."""

import sys
from types import TracebackType

USE_WSL = (
    "hashline does not run on native Windows. Use WSL: run `wsl --install`, then install hashline and start "
    "your agent inside it."
)


def import_error() -> ImportError:
    """Makes an error that a program can catch as usual. If none does, Python prints only its message."""
    error, print_traceback = ImportError(USE_WSL), sys.excepthook

    def report(kind: type[BaseException], uncaught: BaseException, traceback: TracebackType | None) -> None:
        if uncaught is error:
            print(USE_WSL, file=sys.stderr)
        else:
            print_traceback(kind, uncaught, traceback)

    sys.excepthook = report
    return error
