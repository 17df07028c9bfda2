"""hashline: file edits that land on the lines their author saw, or not at all."""

from hashline_server.client.connection import Client
from hashline_server.client.wire import DaemonUnavailable
from hashline_server.protocol.codes import Code
from hashline_server.protocol.methods import Result
from hashline_server.protocol.refusal import Refusal

__all__ = ["Client", "Code", "DaemonUnavailable", "Refusal", "Result"]
