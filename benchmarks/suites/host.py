"""What an agent host meets: `hashline mcp` beside the MCP filesystem server, first calls included."""

import random
from bisect import bisect
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.agent import Agent
from benchmarks.errors import expect
from benchmarks.options import Options
from benchmarks.processes import memory_mb, own_memory_mb
from benchmarks.results import Findings, Table, Target
from benchmarks.source import AN_HOUR, Source, content_of, save, verify
from benchmarks.suites.peers import BAND_STARTS
from benchmarks.systems.daemon import private_daemon, private_home
from benchmarks.systems.hashline import OverMcp, bridge, rows
from benchmarks.systems.mcp_filesystem import McpFilesystem
from benchmarks.systems.system import Replacement

Server = OverMcp | McpFilesystem
OURS, THEIRS, RATIO = OverMcp.name, McpFilesystem.name, "ratio"
LAUNCH, COLD_LAUNCH = "launch to first result", "the same, with no daemon running"
MEMORY, DAEMON_MEMORY = "memory for one more agent (MB)", "memory of the daemon that agents share (MB)"
FIRST_READ, FIRST_EDIT, NEXT_EDIT, NEW_FILE = "first read", "a file's first edit", "its next edit", "a new file"
FIRST_EDIT_IN_DEFINITION = "a file's first edit, in a definition"

LARGEST_SIZE, PAGE_LINES = 20_000, 200
LAUNCHES, REPEATS = 5, 15
GREETING = "hello.txt"
LAUNCH_GOALS = {LAUNCH: 0.5, MEMORY: 0.5}
# The most that each ratio may be, in each band of sizes.
CALL_GOALS = {
    FIRST_READ: (1, 1, 1.5),
    FIRST_EDIT: (1.75, 1.5, 0.5),
    NEXT_EDIT: (1.5, 1.25, 0.4),
    NEW_FILE: (3.5, 8, 10),
}


def measure(options: Options) -> Findings:
    launches = _time_launches(options.repeats_or(LAUNCHES))
    findings = Findings([launches], [_target(launches, row, "", goal) for row, goal in LAUNCH_GOALS.items()])
    with OverMcp() as ours, McpFilesystem() as theirs:
        for size in sorted({min(size, LARGEST_SIZE) for size in options.sizes}):
            table, band = _time_calls([ours, theirs], options, size), bisect(BAND_STARTS, size)
            findings.tables.append(table)
            findings.targets += [_target(table, row, f", {size:,} lines", by[band]) for row, by in CALL_GOALS.items()]
    return findings


def _time_launches(repeats: int) -> Table:
    table = Table(f"One more agent, median ms of {repeats}", columns=[OURS, THEIRS])
    with TemporaryDirectory(prefix="hashline-work-") as folder:
        root = Path(folder).resolve()
        save(root / GREETING, b"hello\n", AN_HOUR)
        with private_daemon(root) as daemon:
            for _ in range(repeats + 1):
                _time_launch(OverMcp(root, daemon), table, LAUNCH)
                _time_launch(McpFilesystem(root), table, LAUNCH)
            daemon_mb = memory_mb(daemon.pid)
        for _ in range(repeats + 1):
            _time_cold_launch(root, table)
            _time_launch(McpFilesystem(root), table, COLD_LAUNCH)
    _conclude(table)
    table.add(DAEMON_MEMORY, OURS, daemon_mb)
    return table


def _time_launch(server: Server, table: Table, row: str) -> None:
    with ExitStack() as running:
        with table.timing(row, server.name):
            page = running.enter_context(server).read(GREETING, 1, PAGE_LINES)
        expect(server.lines(page) == ["hello"], page)
        if row == LAUNCH:
            pid = server.bridge_pid if isinstance(server, OverMcp) else server.pid
            table.add(MEMORY, server.name, own_memory_mb(pid))


def _time_cold_launch(root: Path, table: Table) -> None:
    with private_home(root) as home, ExitStack() as running:
        with table.timing(COLD_LAUNCH, OURS):
            page = running.enter_context(bridge(home, root)).client.use("read", path=GREETING)
        expect([row.text for row in rows(page)] == ["hello"], page)


def _time_calls(servers: list[Server], options: Options, size: int) -> Table:
    """Each sample has a file with another text, in case of a cache by content."""
    source, repeats, order = options.source(size), options.repeats_or(REPEATS), random.Random(options.seed)
    table = Table(f"{size:,} lines of `{source.language.suffix}`, median ms of {repeats}", size, [OURS, THEIRS])
    for number in range(repeats + 1):
        source.rng.shuffle(source.definitions)
        for server in order.sample(servers, len(servers)):
            _time_first_calls(server, source, f"{number}_{source.path}", table)
    # Each server has a source of its own, since an edit changes it. They are equal throughout.
    sources = {server: options.source(size) for server in servers}
    for number in range(repeats + 1):
        for server in order.sample(servers, len(servers)):
            own = sources[server]
            own.rng.shuffle(own.definitions)
            own.path = f"other_{number}_{source.path}"
            Agent(server, own).edit(table.timing(FIRST_EDIT_IN_DEFINITION, server.name))
    _conclude(table)
    return table


def _time_first_calls(server: Server, source: Source, name: str, table: Table) -> None:
    """Reads a file, edits its first two lines in turn, then writes its original text under another name."""
    file, new_file = server.root / name, server.root / f"new_{name}"
    lines = ["first = 0", "second = 0", *source.lines()]
    original = content_of(lines)
    save(file, original, AN_HOUR)

    with table.timing(FIRST_READ, server.name):
        page = server.read(str(file), 1, PAGE_LINES)
    expect(server.lines(page) == lines[:PAGE_LINES], page)

    addresses = [row.anchor for row in rows(page)] if isinstance(server, OverMcp) else server.lines(page)
    for at, row in enumerate([FIRST_EDIT, NEXT_EDIT]):
        lines[at] = lines[at].replace("0", "1")
        with table.timing(row, server.name):
            server.replace(str(file), Replacement(addresses[at], [lines[at]]))
        verify(file, content_of(lines), f"{server.name}'s edit")

    text = original.decode()
    with table.timing(NEW_FILE, server.name):
        server.create(str(new_file), text)
    verify(new_file, original, f"{server.name}'s write")


def _conclude(table: Table) -> None:
    table.drop_first_samples()
    for row in table.samples:
        table.add(row, RATIO, table.ratio(row, OURS, THEIRS))


def _target(table: Table, row: str, condition: str, at_most: float) -> Target:
    return Target(f"{row} / {THEIRS}{condition}", table.figure(row, RATIO), at_most)
