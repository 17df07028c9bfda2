"""Every operation through each of hashline's interfaces, with the MCP filesystem server beside the bridge."""

from benchmarks.options import Options
from benchmarks.results import Findings, Target
from benchmarks.systems.hashline import OverCommandLine, OverLsp, OverMcp, OverSocket
from benchmarks.systems.mcp_filesystem import McpFilesystem
from benchmarks.trial import EDIT, MEMORY, side_by_side

# An interface adds much the same at any size, and each command-line call starts a Python.
LARGEST_SIZE = 20_000
REPEATS, WARM_UPS = 9, 5
BRIDGE_TO_FILESYSTEM_SERVER = 0.6


def measure(options: Options) -> Findings:
    kinds = [OverSocket, OverLsp, OverMcp, OverCommandLine, McpFilesystem]
    findings = Findings([], [])
    for size in options.extreme_sizes(LARGEST_SIZE):
        table = side_by_side(kinds, options, size, options.repeats_or(REPEATS), WARM_UPS)
        del table.samples[MEMORY]  # It would be the daemon's alone, without the bridge's.
        findings.tables.append(table)
        if size == LARGEST_SIZE:
            name = f"edit through the MCP bridge / {McpFilesystem.name}, {size:,} lines"
            ratio = table.ratio(EDIT, OverMcp.name, McpFilesystem.name)
            findings.targets.append(Target(name, ratio, BRIDGE_TO_FILESYSTEM_SERVER))
    return findings
