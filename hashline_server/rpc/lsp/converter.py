"""Between JSON and lsprotocol's types."""

from enum import Enum
from functools import cache
from typing import Any, TypeVar

import msgspec
from cattrs import Converter, transform_error
from lsprotocol import converters, types
from pygls.protocol import JsonRPCNotification, JsonRPCRequestMessage, JsonRPCResponseMessage

from hashline_server.rpc.json_rpc import ProtocolError

Kind = TypeVar("Kind")


@cache
def shared_converter() -> Converter:
    """Returns the converter between JSON and lsprotocol's types. Building one takes 20 ms, so all share it."""
    converter = converters.get_converter()
    # LSP says to ignore a value that one does not know, since a later version may have added it.
    for enumeration in filter(_is_enumeration, vars(types).values()):  # One by one, or the hook for `int` would win.
        converter.register_structure_hook(enumeration, lambda value, kind: _member(kind, value))
    # pygls would make named tuples of our own methods' params, slowly, and lose keys such as `from`.
    converter.register_structure_hook(
        JsonRPCRequestMessage, lambda raw, kind: kind(raw["id"], raw["method"], raw["jsonrpc"], raw.get("params"))
    )
    converter.register_structure_hook(
        JsonRPCNotification, lambda raw, kind: kind(raw["method"], raw["jsonrpc"], raw.get("params"))
    )
    converter.register_structure_hook(
        JsonRPCResponseMessage, lambda raw, kind: kind(raw["id"], raw["jsonrpc"], raw.get("result"))
    )
    return converter


def structured(params: object, kind: type[Kind]) -> Kind:
    """Converts JSON params to one of lsprotocol's types, or one like them. Raises ProtocolError."""
    try:
        return shared_converter().structure(params, kind)
    except Exception as error:
        raise invalid_params(error) from None


def strictly(params: object, kind: type[Kind]) -> Kind:
    """Converts JSON params to one of our own records, and coerces no value. Raises ProtocolError."""
    try:
        return msgspec.convert(params, kind)
    except msgspec.ValidationError as error:
        raise ProtocolError(types.ErrorCodes.InvalidParams, f"These are not valid params: {error}."[:1000]) from None


def invalid_params(error: BaseException) -> ProtocolError:
    """Returns the error that tells a client which of its params could not be converted."""
    causes = "; ".join(transform_error(error, "params")).replace("params.params", "params")[:1000]
    return ProtocolError(types.ErrorCodes.InvalidParams, f"These are not valid params: {causes}.")


def _is_enumeration(kind: Any) -> bool:
    return isinstance(kind, type) and issubclass(kind, Enum)


def _member(kind: type[Enum], value: object) -> Enum | None:
    return next((member for member in kind if member.value == value), None)
