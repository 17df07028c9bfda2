"""The answers that need no daemon: who the server is, and what tools it has.

Hosts start their turn without a server that is slow to give these, and some stop if it cannot.
"""

from __future__ import annotations

from hashline_server.bridges.mcp_tools import DIALECTS, definitions
from hashline_server.protocol.relay import CODEX_SANDBOX
from hashline_server.protocol.version import VERSION

# The revisions of MCP that the daemon's library speaks: those that begin with `initialize`, and the later ones.
HANDSHAKE_REVISIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
STATELESS_REVISIONS = ("2026-07-28",)
REVISION_KEY = "io.modelcontextprotocol/protocolVersion"

SERVER = {"name": "hashline", "version": VERSION}
CAPABILITIES = {"tools": {"listChanged": False}, "experimental": {CODEX_SANDBOX: {}}}
STATELESS = {
    "resultType": "complete",
    "cacheScope": "private",
    "ttlMs": 0,
    "_meta": {"io.modelcontextprotocol/serverInfo": SERVER},
}


def own_answer(request: dict[str, object], dialect: str) -> dict[str, object] | None:
    """Returns the result of a request that needs no daemon, or None if it is the daemon's to answer."""
    match request:
        case {"method": "initialize", "params": {"protocolVersion": asked}}:
            revision = asked if asked in HANDSHAKE_REVISIONS else HANDSHAKE_REVISIONS[-1]
            return {"protocolVersion": revision, "capabilities": CAPABILITIES, "serverInfo": SERVER}
        case {"method": "server/discover"} if _is_stateless(request):
            return {"supportedVersions": list(STATELESS_REVISIONS), "capabilities": CAPABILITIES, **STATELESS}
        case {"method": "tools/list"}:
            return {"tools": definitions(DIALECTS[dialect]), **(STATELESS if _is_stateless(request) else {})}
    return None


def _is_stateless(request: dict[str, object]) -> bool:
    """Tells whether a request is of a revision of MCP that has no `initialize`."""
    match request:
        case {"params": {"_meta": dict() as meta}}:
            return meta.get(REVISION_KEY) in STATELESS_REVISIONS
    return False
