"""The MCP tools' definitions go with each of a model's requests, so their size has a target."""

from contextlib import closing

from benchmarks.cost.relay.toolset import Toolset
from benchmarks.systems.daemon import COMMAND
from benchmarks.systems.wire import spawned

TARGET_TOKENS = 1500
# One measurement of the definitions by the tokenizer o200k. Its ratio stands in for a tokenizer.
MEASURED_BYTES, MEASURED_TOKENS = 5556, 1466


def test_the_definitions_stay_within_their_target(daemon, root):
    with spawned([*COMMAND, "mcp"], root, HASHLINE_HOME=daemon.home) as server, closing(Toolset(server.stdio)) as tools:
        size = len(tools.definitions.encode())
    assert size <= TARGET_TOKENS * MEASURED_BYTES / MEASURED_TOKENS
