"""The `hashline` command's entry point."""

import gc
import os
import sys


def main() -> int:
    """Prepares the process and runs one command, loading as little as that needs. Returns the exit code."""
    if sys.platform == "win32":
        from hashline_server.cli.command import DONE, NO_DAEMON
        from hashline_server.protocol.windows import USE_WSL

        print(USE_WSL, file=sys.stderr)
        return DONE if sys.argv[1:2] == ["hook"] else NO_DAEMON  # A hook must never stop its host.
    if sys.getfilesystemencoding() != "utf-8":
        # Paths and patterns are UTF-8 on the wire, whatever the locale says.
        os.execv(sys.executable, [sys.executable, "-P", "-X", "utf8", "-m", "hashline_server", *sys.argv[1:]])
    gc.disable()  # Until all is loaded, there is nothing to collect.
    words = sys.argv[1:]
    wants_help = len(words) < 2 or not {"-h", "--help"}.isdisjoint(words)
    # A host waits for this one around its tool calls, so it loads no other command.
    if words[:1] == ["hook"] and not wants_help:
        from hashline_server.bridges.hook_stdio import relay as run

        words = words[1:]
    else:
        from hashline_server.cli.commands import run
    gc.freeze()  # Spares the exit a walk through all that was imported.
    gc.enable()
    return run(words)
