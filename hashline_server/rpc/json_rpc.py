"""What makes a frame's body a JSON-RPC message, within bounds."""

import json
from typing import Any

from lsprotocol.types import ErrorCodes
from pygls.exceptions import JsonRpcException

from hashline_server.protocol.codes import Code
from hashline_server.protocol.refusal import REFUSAL_ERROR, Refusal, completed

MAX_VALUES = 1_000_000


class ProtocolError(JsonRpcException):
    """An error reply. `number` is JSON-RPC's code for it, and `code` is ours."""

    def __init__(self, number: int, message: str, code: Code = Code.E_BAD_SHAPE) -> None:
        super().__init__(completed(code, message, changes_files=False), int(number), {"code": code})

    @classmethod
    def of_refusal(cls, refusal: Refusal) -> "ProtocolError":
        return cls(REFUSAL_ERROR, refusal.message, refusal.code)


def parsed(body: bytearray) -> dict[str, Any]:
    """Returns the JSON-RPC message in a frame's body. Raises ProtocolError."""
    if has_too_many_values(body):
        raise ProtocolError(ErrorCodes.ParseError, f"A message may hold at most {MAX_VALUES:,} JSON values.")
    try:
        # Not msgspec, which would refuse a lone surrogate without saying in which field.
        message = json.loads(body.decode())
    except RecursionError:
        raise ProtocolError(ErrorCodes.ParseError, "The JSON is nested too deeply.") from None
    except ValueError as error:
        raise ProtocolError(ErrorCodes.ParseError, f"The message is not JSON in UTF-8: {error}.") from None
    if not isinstance(message, dict):
        raise ProtocolError(ErrorCodes.InvalidRequest, "A message must be one JSON object.")
    request_id = message.get("id")
    is_printable = isinstance(request_id, str) and request_id.isprintable()
    is_valid_id = type(request_id) is int or is_printable
    if request_id is not None and not is_valid_id:
        raise ProtocolError(ErrorCodes.InvalidRequest, "`id` must be a whole number or a printable string.")
    return message


def has_too_many_values(body: bytearray) -> bool:
    """Tells, without parsing it, whether a message has too many JSON values.

    Once parsed, `[{},{},...]` would take 25 times its size.
    """
    if len(body) <= MAX_VALUES or sum(map(body.count, b",[{")) <= MAX_VALUES:
        return False
    unescaped = bytes(body).replace(b"\\\\", b"").replace(b'\\"', b"")
    if unescaped.count(b'"') > 2 * MAX_VALUES:
        return True
    outside_strings = b"".join(unescaped.split(b'"')[::2])
    return sum(map(outside_strings.count, b",[{")) > MAX_VALUES
