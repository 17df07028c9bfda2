"""The folders that a host names as its MCP roots. They count beside those that the bridge was started with."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from mcp import MCPError, types
from mcp.server import ServerRequestContext

from hashline_server.hosts.settings_files import list_at, table_at, value_at
from hashline_server.protocol.codes import Code
from hashline_server.protocol.refusal import Refusal
from hashline_server.protocol.uris import ABSOLUTE_PATH, path_of
from hashline_server.rpc.peer import Peer
from hashline_server.system.files.spelling import real_path
from hashline_server.workspace.access.roots import is_under

TIMEOUT_SECONDS = 10
TIMEOUT_SECONDS_WITH_OWN_ROOTS = 2


def mend_roots(message: Mapping[str, object]) -> None:
    """Rewrites the roots in a host's message as file URIs, and drops those that name no folder of this machine.

    Cursor sends bare paths. For one root that is no file URI, the library would reject the whole message.
    """
    for answer in (table_at(message, "result"), table_at(message, "params", "inputResponses", "roots")):
        if "roots" in answer:
            written = [value_at(root, "uri", like="") for root in list_at(answer, "roots")]
            paths = [each if ABSOLUTE_PATH.fullmatch(each) else path_of(each) for each in written]
            answer["roots"] = [{"uri": Path(path).as_uri()} for path in paths if path]


class HostRoots:
    """Asks a host for its roots before its first call and after each change, and adds them to the peer's."""

    def __init__(self, peer: Peer, started_in: str) -> None:
        self._peer, self._started_in = peer, started_in
        self._own = peer.roots.folders
        # The bridge's first root is the repository around its folder, which nobody has named, unless it has none.
        is_in_first = bool(self._own) and is_under(real_path(started_in), self._own[0])
        self._named_by_person = self._own[1:] if is_in_first else self._own
        self.added = self._named_by_person  # The roots that the host or the person has named.
        self._are_known = False
        self._asking = asyncio.Lock()  # It also keeps the calls that wait for the answer in their order.

    def note_change(self) -> None:
        """Has the roots asked for again at the next call."""
        self._are_known = False

    async def update(
        self, context: ServerRequestContext[object], request: types.CallToolRequestParams
    ) -> types.InputRequiredResult | None:
        """Gives the peer the host's roots, or returns the reply that makes the host repeat the call with them.

        Raises Refusal if there is no root at all.
        """
        session, answer = context.session, (request.input_responses or {}).get("roots")
        async with self._asking:
            if self._are_known and self._peer.roots.folders:
                return None
            has_roots = session.client_capabilities and session.client_capabilities.roots is not None
            must_ask_in_reply = has_roots and not session.can_send_request
            if must_ask_in_reply and answer is None:
                # From its 2026 revision on, MCP has no requests from the server.
                return types.InputRequiredResult(input_requests={"roots": types.ListRootsRequest()})
            self._are_known = True
            if has_roots and session.can_send_request:
                seconds = TIMEOUT_SECONDS_WITH_OWN_ROOTS if self._own else TIMEOUT_SECONDS
                with suppress(MCPError):
                    answer = await session.send_request(types.ListRootsRequest(), types.ListRootsResult, seconds)
            uris = [str(root.uri) for root in answer.roots] if isinstance(answer, types.ListRootsResult) else []
            named_by_host = [real_path(path) for path in map(path_of, uris) if path]
            self.added = [*self._named_by_person, *named_by_host]
            self._peer.set_folders([*self._own, *named_by_host])
        if not self._peer.roots.folders:
            message = f"hashline was started in {self._started_in}, and its host names no project folder."
            step = "Ask the user to add `--root DIR` to `hashline mcp` in the host's MCP settings."
            raise Refusal(Code.E_OUTSIDE_ROOT, f"{message} {step}")
        return None
