"""The heavy work. Each row's name completes "while another client"."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from benchmarks.contention.other_client import OtherClient
from benchmarks.errors import expect
from benchmarks.features import in_files, in_history, in_trees
from benchmarks.features.past import LONG, past_in
from benchmarks.features.tree import Tree, copy_standard_library, tree_of
from benchmarks.languages import PYTHON
from benchmarks.options import Options
from benchmarks.source import Source, commentable, content_of, save, verify
from benchmarks.systems.hashline import bridge, rows

LARGE_LINES, HUGE_LINES = 20_000, 200_000
BATCH_FILES = 5_000


def _search(other: OtherClient) -> None:
    copy_standard_library(other.hashline.root)
    for take in other.takes("searches the standard library"):
        pattern = [r"\w+\s+\w+_nowhere\b", r"^import \w+$"][take.number % 2]
        take.timed("search", pattern=pattern, path="stdlib", limit=2_000)


def _outline(other: OtherClient) -> None:
    for size in (LARGE_LINES, HUGE_LINES):
        source = Source(PYTHON, size, other.seed)
        for take in other.takes(f"outlines {size:,} lines"):
            in_files.first_outline(take, source)


def _read_after_change(other: OtherClient) -> None:
    """Every indentation changes, as when a formatter runs."""
    source = Source(PYTHON, HUGE_LINES, other.seed)
    file = other.hashline.root / source.path
    save(file, source.content())
    other.hashline.call("read", path=source.path)
    for take in other.takes(f"reads {HUGE_LINES:,} reformatted lines"):
        lines = source.lines() if take.number % 2 else [line.replace("    ", "\t") for line in source.lines()]
        content = content_of(lines)
        with take.timing():  # The watcher may take in the change before the read does.
            save(file, content)
            page = other.hashline.read(source.path, 1, 100)
        expect(other.hashline.lines(page) == lines[:100], page)


def _edit(other: OtherClient) -> None:
    source = Source(PYTHON, HUGE_LINES, other.seed)
    lines, file = source.lines(), other.hashline.root / source.path
    save(file, source.content())
    editable = commentable(lines)
    for take in other.takes(f"edits {HUGE_LINES:,} lines"):
        at = take.rng.choice(editable)
        anchor = other.hashline.locate(source.path, at + 1, [lines[at]])
        lines[at] += f"  # {take.number}"
        take.timed("edit", edits=[{"op": "replace", "path": source.path, "first": anchor, "lines": [lines[at]]}])
    verify(file, content_of(lines), "an edit")


def _write(other: OtherClient) -> None:
    source = Source(PYTHON, LARGE_LINES, other.seed)
    for take in other.takes(f"writes {LARGE_LINES:,} lines"):
        take.rng.shuffle(source.definitions)
        path = f"written_{take.number}.py"
        take.timed("write", path=path, content=source.content().decode())
        verify(other.hashline.root / path, source.content(), "a write")


def _change_many_files(tree: Tree, other: OtherClient) -> None:
    paths = [tree.path(number) for number in range(tree.size)]
    contents = {path: (tree.root / path).read_bytes() for path in paths}

    edits = [
        {"op": "replace", "path": path, "first": anchor, "lines": [f"{text}  # Edited"]}
        for path, (anchor, text) in zip(paths, in_trees.first_rows(other.hashline, paths), strict=True)
    ]
    other.take(f"edits {tree.size:,} files in a batch").timed("edit", edits=edits)
    for path, content in contents.items():
        verify(tree.root / path, content.replace(b"\n", b"  # Edited\n", 1), "a batch")

    other.take("undoes that batch").timed("undo", id=other.hashline.call("history", limit=1).split()[0])
    for path, content in contents.items():
        verify(tree.root / path, content, "the undo of a batch")

    take = other.take(f"substitutes by glob in {tree.size:,} files")
    in_trees.substitute(take, tree, paths, "_module import LIMIT_", "_module import NEW_LIMIT_")

    other.take("forgets those files").timed("forget", path=".")
    listing = other.hashline.call("history")
    expect(".py" not in listing, listing)


def _walk_tree(tree: Tree, other: OtherClient) -> None:
    for take in other.takes(f"lists {tree.size:,} files"):
        in_trees.list_folder(take, tree)
    for take in other.takes(f"reads by name in {tree.size:,} files"):
        in_trees.read_by_name(take, tree)


def _ask_about_long_session(other: OtherClient) -> None:
    with past_in(other.hashline, LONG, other.seed) as past:
        for name, feature in in_history.FEATURES.items():
            for take in other.takes(f"asks for {name}, after {LONG.edits:,} edits"):
                feature(take, past)


def _connect_by_mcp(other: OtherClient) -> None:
    save(other.hashline.root / "hello.txt", b"hello\n")
    home, root = other.hashline.daemon.home, other.hashline.root
    with other.busy("is the daemon's first through MCP"), bridge(home, root) as host:
        page = host.client.use("read", path="hello.txt")
    expect([row.text for row in rows(page)] == ["hello"], page)


class Load(NamedTuple):
    """It is run on `daemons` fresh daemons: in the folder `root`, or else beside the small file."""

    work: Callable[[OtherClient], None]
    root: Path | None = None
    daemons: int = 1


def _in_tree(work: Callable[[Tree, OtherClient], None], files: int, seed: int) -> Load:
    tree = tree_of(files, seed)
    return Load(partial(work, tree), tree.root)


def loads(options: Options) -> Iterator[Load]:
    plain = {
        "search": Load(_search),
        "outline": Load(_outline),
        "reformatted": Load(_read_after_change),
        "edit": Load(_edit),
        "write": Load(_write),
        "history": Load(_ask_about_long_session),
        "mcp": Load(_connect_by_mcp, daemons=3),
    }
    yield from (load for name, load in plain.items() if options.wants(name))
    if options.wants("tree"):
        yield _in_tree(_walk_tree, options.files, options.seed)
    if options.wants("batch"):
        yield _in_tree(_change_many_files, min(options.files, BATCH_FILES), options.seed)
