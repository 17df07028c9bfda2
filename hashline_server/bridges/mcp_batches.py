"""Gathers the replies to a JSON-RPC batch, which MCP 2025-03-26 lets a host send, into one array."""

INVALID_REQUEST = b'{"jsonrpc": "2.0", "id": null, "error": {"code": -32600, "message": "Invalid request"}}'


class RpcBatch:
    """One batch of a host's messages. `awaited` has the ids of the requests that have no reply yet."""

    def __init__(self, messages: list[object]) -> None:
        self.awaited: set[str | int] = set()
        self._replies: list[bytes] = []
        for message in messages:
            match message:
                case {"method": str(), "id": str() | int() as request_id}:
                    self.awaited.add(request_id)
                case dict():
                    pass  # A notification or a response gets no reply.
                case _:
                    self._replies.append(INVALID_REQUEST)

    def take(self, request_id: str | int, reply: bytes) -> None:
        self.awaited.remove(request_id)
        self._replies.append(reply)

    def answer(self) -> bytes | None:
        """Gives the array of replies, or None if none is owed."""
        return b"[%b]" % b",".join(self._replies) if self._replies else None
