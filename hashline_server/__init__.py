"""hashline: file edits that land on the lines their author saw, or not at all."""

from hashline_server.client.connection import Client, Result
from hashline_server.client.wire import DaemonUnavailable
from hashline_server.protocol.refusal import Refusal

__all__ = ["Client", "DaemonUnavailable", "Refusal", "Result"]
