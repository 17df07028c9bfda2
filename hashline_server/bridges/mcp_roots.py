"""Which folders an MCP bridge works in."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from hashline_server.client.project import project_root
from hashline_server.protocol.refusal import Refusal, opening
from hashline_server.protocol.uris import path_of


class Folders(NamedTuple):
    cwd: str
    roots: Sequence[str]


def from_launch(extra_roots: Sequence[str]) -> Folders | None:
    """What the bridge's working folder and options say, or None if its host must be asked."""
    cwd = os.getcwd()
    # Hosts start there when they have no folder in mind, and a model should not get the whole of either.
    if cwd not in ("/", os.path.realpath(os.path.expanduser("~"))):
        return Folders(cwd, [project_root(cwd), *extra_roots])
    named_by_cursor = [path for path in os.environ.get("WORKSPACE_FOLDER_PATHS", "").split(",") if path]
    roots = extra_roots or named_by_cursor
    return Folders(roots[0], roots) if roots else None


def from_host(uris: Sequence[str]) -> Folders:
    """The host's MCP roots. Raises Refusal if it has none."""
    roots = list(filter(None, map(path_of, uris)))
    if not roots:
        raise Refusal(
            "E_OUTSIDE_ROOT",
            f"{opening('E_OUTSIDE_ROOT')}hashline was started in {os.getcwd()}, and its host "
            "names no project folder. Ask the user to add `--root DIR` to `hashline mcp` in the host's "
            "MCP settings.",
        )
    return Folders(roots[0], roots)
