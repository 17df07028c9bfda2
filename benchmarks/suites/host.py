"""What an agent host meets: `hashline mcp` beside the MCP filesystem server, first calls included."""

import random
from bisect import bisect
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from benchmarks.errors import expect
from benchmarks.options import Options
from benchmarks.processes import memory_mb, own_memory_mb
from benchmarks.results import Findings, Table, Target
from benchmarks.source import AN_HOUR, Source, content_of, save, verify
from benchmarks.suites.peers import BAND_STARTS
from benchmarks.systems.daemon import COMMAND, private_daemon, private_home
from benchmarks.systems.hashline import OverMcp, bridge, rows
from benchmarks.systems.mcp_filesystem import McpFilesystem
from benchmarks.systems.system import Replacement

Server = OverMcp | McpFilesystem
OURS, CHECKED, BASELINE, THEIRS = "hashline, checks off", "checks on", "baseline", McpFilesystem.name
LAUNCH, COLD_LAUNCH = "launch to first result", "the same, with no daemon running"
MEMORY, DAEMON_MEMORY = "memory for one more agent (MB)", "memory of the daemon that agents share (MB)"
FIRST_READ, FIRST_EDIT, NEXT_EDIT, NEW_FILE = "first read", "a file's first edit", "its next edit", "a new file"

LARGEST_SIZE, PAGE_LINES = 20_000, 200
LAUNCHES, REPEATS = 5, 50
GREETING = "hello.txt"
TO_BASELINE = 1.2
LAUNCH_GOALS = {LAUNCH: 0.5, MEMORY: 0.5}
# The most that each ratio may be, in each band of sizes.
CALL_GOALS: dict[str, tuple[float, float, float]] = {
    FIRST_READ: (1, 1, 1.5),
    FIRST_EDIT: (1.75, 1.5, 0.5),
    NEXT_EDIT: (1.5, 1.25, 0.4),
    NEW_FILE: (3.5, 8, 10),
}


class Release(NamedTuple):
    """A command that runs hashline, and whether its setting `checks` is on."""

    command: list[str]
    checks: bool


def measure(options: Options) -> Findings:
    releases = {OURS: Release(COMMAND, checks=False), CHECKED: Release(COMMAND, checks=True)}
    if options.baseline:
        releases[BASELINE] = Release(options.baseline, checks=False)
    launches = _time_launches(releases, options.repeats_or(LAUNCHES))
    findings = Findings([launches], _targets(launches, "", LAUNCH_GOALS))
    with ExitStack() as running:
        servers: dict[str, Server] = {
            column: running.enter_context(OverMcp.started(*release)) for column, release in releases.items()
        }
        servers[THEIRS] = running.enter_context(McpFilesystem())
        for size in sorted({min(size, LARGEST_SIZE) for size in options.sizes}):
            table, band = _time_calls(servers, options, size), bisect(BAND_STARTS, size)
            goals = {row: by_band[band] for row, by_band in CALL_GOALS.items()}
            findings.tables.append(table)
            findings.targets += _targets(table, f", {size:,} lines", goals)
    return findings


def _time_launches(releases: dict[str, Release], repeats: int) -> Table:
    table = Table(f"One more agent, median ms of {repeats}", columns=[*releases, THEIRS])
    with TemporaryDirectory(prefix="hashline-work-") as folder:
        root = Path(folder).resolve()
        save(root / GREETING, b"hello\n", AN_HOUR)
        with ExitStack() as running:
            daemons = {column: running.enter_context(private_daemon(root, *each)) for column, each in releases.items()}
            for _ in range(repeats + 1):
                for column, daemon in daemons.items():
                    _time_launch(OverMcp(root, daemon), table, LAUNCH, column)
                    table.add(DAEMON_MEMORY, column, memory_mb(daemon.pid))
                _time_launch(McpFilesystem(root), table, LAUNCH, THEIRS)
        for _ in range(repeats + 1):
            for column, release in releases.items():
                _time_cold_launch(release, root, table, column)
            _time_launch(McpFilesystem(root), table, COLD_LAUNCH, THEIRS)
    table.drop_first_samples()
    return table


def _time_launch(server: Server, table: Table, row: str, column: str) -> None:
    with ExitStack() as running:
        with table.timing(row, column):
            page = running.enter_context(server).read(GREETING, 1, PAGE_LINES)
        expect(server.lines(page) == ["hello"], page)
        if row == LAUNCH:
            pid = server.bridge_pid if isinstance(server, OverMcp) else server.pid
            table.add(MEMORY, column, own_memory_mb(pid))


def _time_cold_launch(release: Release, root: Path, table: Table, column: str) -> None:
    with private_home(root, *release) as home, ExitStack() as running:
        with table.timing(COLD_LAUNCH, column):
            page = running.enter_context(bridge(home, root, program=release.command)).client.use("read", path=GREETING)
        expect([row.text for row in rows(page)] == ["hello"], page)


def _time_calls(servers: dict[str, Server], options: Options, size: int) -> Table:
    """Times the servers in turn. Each sample has a file with another text, in case of a cache by content."""
    source, repeats, order = options.source(size), options.repeats_or(REPEATS), random.Random(options.seed)
    table = Table(f"{size:,} lines of `{source.language.suffix}`, median ms of {repeats}", size, list(servers))
    for number in range(repeats + 1):
        source.rng.shuffle(source.definitions)
        for column in order.sample(list(servers), len(servers)):
            _time_first_calls(servers[column], source, f"{number}_{source.path}", table, column)
    table.drop_first_samples()
    return table


def _time_first_calls(server: Server, source: Source, name: str, table: Table, column: str) -> None:
    """Reads a file, edits its first two lines in turn, then writes its original text under another name."""
    file, new_file = server.root / name, server.root / f"new_{name}"
    lines = ["first = 0", "second = 0", *source.lines()]
    original = content_of(lines)
    save(file, original, AN_HOUR)

    with table.timing(FIRST_READ, column):
        page = server.read(str(file), 1, PAGE_LINES)
    expect(server.lines(page) == lines[:PAGE_LINES], page)

    addresses = [row.anchor for row in rows(page)] if isinstance(server, OverMcp) else server.lines(page)
    for at, row in enumerate([FIRST_EDIT, NEXT_EDIT]):
        lines[at] = lines[at].replace("0", "1")
        with table.timing(row, column):
            server.replace(str(file), Replacement(addresses[at], [lines[at]]))
        verify(file, content_of(lines), f"{column}'s edit")

    text = original.decode()
    with table.timing(NEW_FILE, column):
        server.create(str(new_file), text)
    verify(new_file, original, f"{column}'s write")


def _targets(table: Table, condition: str, goals: dict[str, float]) -> list[Target]:
    targets = [Target(f"{row} / {THEIRS}{condition}", table.ratio(row, OURS, THEIRS), goals[row]) for row in goals]
    for row in table.samples if BASELINE in table.columns else []:
        targets.append(Target(f"{row} / {BASELINE}{condition}", table.ratio(row, OURS, BASELINE), TO_BASELINE))
    return targets
