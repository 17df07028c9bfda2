"""hashline: file edits that land on the lines their author saw, or not at all."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hashline_server.client.connection import Client
    from hashline_server.client.wire import DaemonUnavailable
    from hashline_server.protocol.codes import Code
    from hashline_server.protocol.methods import Result
    from hashline_server.protocol.refusal import Refusal

__all__ = ["Client", "Code", "DaemonUnavailable", "Refusal", "Result"]
_MODULES = ["client.connection", "protocol.codes", "client.wire", "protocol.refusal", "protocol.methods"]


def __getattr__(name: str) -> object:
    """Loaded when first used, since a hook runs on each of a host's tool calls and needs none of them."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    import importlib
    import sys

    if sys.platform == "win32":
        from hashline_server.protocol.windows import import_error

        raise import_error()
    return getattr(importlib.import_module(f"{__name__}.{_MODULES[__all__.index(name)]}"), name)
