"""Which folders an MCP bridge works in."""

import os
from collections.abc import Sequence

from hashline_server.client.project import is_too_wide, project_root


def launch_folders(extra_roots: Sequence[str]) -> tuple[str | None, list[str]]:
    """Returns where relative paths start, and the roots. With no roots, the host will be asked for its own."""
    cwd, extra = os.getcwd(), list(map(os.path.realpath, extra_roots))
    # Hosts start there when they have no folder in mind.
    if not is_too_wide(cwd):
        return cwd, [project_root(cwd), *extra]
    named_by_cursor = [path for path in os.environ.get("WORKSPACE_FOLDER_PATHS", "").split(",") if path]
    return None, extra or list(map(os.path.realpath, named_by_cursor))
