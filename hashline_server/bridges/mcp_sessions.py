"""The daemon connections behind one MCP bridge: one for its agent, and one for each subagent."""

import functools
import re
import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field

import anyio

from hashline_server.bridges.mcp_roots import Folders
from hashline_server.client.connection import Client, Result
from hashline_server.protocol.refusal import Refusal, opening

# These may wait on ripgrep or on an editor, and change nothing.
SLOW_METHODS = frozenset({"search", "diagnostics"})
MAX_CONNECTED_SESSIONS = 32
MAX_NAME_CHARS = 100


class Sessions:
    """Named sessions, so that a connection may drop, or the daemon restart, with no memory lost."""

    def __init__(self, folders: Folders, max_output_bytes: int | None, host: str) -> None:
        # People see this name in the history, and in their editor.
        self._bridge_name = f"{re.sub('[^A-Za-z0-9-]', '', host)[:24] or 'mcp'}-{secrets.token_hex(5)}"
        root, *extra_roots = folders.roots
        self._new_client = functools.partial(
            Client, root, cwd=folders.cwd, extra_roots=extra_roots, max_output_bytes=max_output_bytes
        )
        self._lanes: dict[str, _Lane] = {}  # The least recently used comes first.

    async def call(self, subagent: object, method: str, params: Mapping[str, object]) -> Result:
        """Calls in order of arrival, but no call waits for a slow method. Raises as `Client.call` does."""
        name = self._session_name(subagent)
        lane = self._lane(name)
        async with lane.turn:
            if method not in SLOW_METHODS:
                return await anyio.to_thread.run_sync(lane.client.call, method, params)
        with self._new_client(session=name) as client:
            return await anyio.to_thread.run_sync(client.call, method, params)

    def _session_name(self, subagent: object) -> str:
        if subagent is None or subagent == "":
            return self._bridge_name
        if not isinstance(subagent, str) or len(subagent) > MAX_NAME_CHARS or not subagent.isprintable():
            raise Refusal(
                "E_BAD_SHAPE",
                f"{opening('E_BAD_SHAPE')}`session` must be a name of at most {MAX_NAME_CHARS} "
                "characters. Send the corrected call.",
            )
        # Two hosts may well both have a subagent called "worker".
        return f"{self._bridge_name}/{subagent}"

    def _lane(self, name: str) -> "_Lane":
        lane = self._lanes.pop(name, None) or _Lane(self._new_client(session=name))
        self._lanes[name] = lane
        for old_name in list(self._lanes)[:-MAX_CONNECTED_SESSIONS]:
            if not self._lanes[old_name].turn.locked():
                self._lanes.pop(old_name).client.close()
        return lane


@dataclass
class _Lane:
    client: Client
    turn: anyio.Lock = field(default_factory=anyio.Lock)
