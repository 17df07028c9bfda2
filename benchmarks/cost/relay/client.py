"""What `RUN/tool` runs."""

import os
import socket
import sys

from benchmarks.cost.run import Run
from benchmarks.errors import Failed
from benchmarks.systems.wire import JsonLines


def ask(run: Run, name: str, body: str) -> str:
    os.chdir(run.folder)
    with socket.socket(socket.AF_UNIX) as stream:
        stream.connect(run.socket.name)
        relay = JsonLines(stream)
        relay.send({"name": name, "body": body})
        return str(relay.receive()["text"])


def main(run: Run, words: list[str]) -> None:
    match words:
        case ["list" | "show" | "close" | "task" as name]:
            body = ""
        case [name]:
            body = sys.stdin.buffer.read().decode()
        case [name, body]:
            pass
        case _:
            sys.exit("usage: tool list | task N | NAME [JSON] | show | reply | close")
    try:
        text = ask(run, name, body)
    except (Failed, OSError) as error:
        sys.exit(f"The tools are closed: {error}")
    sys.stdout.buffer.write(f"{text}\n".encode())


if __name__ == "__main__":
    main(Run.at(sys.argv[1]), sys.argv[2:])
