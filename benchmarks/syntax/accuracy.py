"""How often valid files are blamed, and a dropped closer is caught."""

import random
import re
import sys
from collections import Counter
from pathlib import Path

from benchmarks.markdown import table
from benchmarks.syntax.corpus import sampled, text_of
from hashline_server.core.text.text import Text
from hashline_server.syntax.grammars import TreeSitterGrammars
from hashline_server.syntax.languages.lookup import language_of
from hashline_server.syntax.trees.versions import LazyTree

CLOSER = re.compile(rb"[)\]}]|\b(?:end|fi|done|esac)\b|</[\w:.-]+>")
CLOSERS_TRIED = 50
ENTRIES_TRIED = 20
HEADER = [
    "Language",
    "Files",
    "The grammar objects",
    "Blamed",
    "Dropped closers caught",
    "Entries that are blocks",
]


def report(folder: Path, count: int, least: int, seed: int) -> str:
    """Every file is taken to be valid. The failures are listed on standard error."""
    grammars, rows = TreeSitterGrammars(), []
    for name, paths in sampled(folder, count, seed).items():
        if len(paths) < least:
            continue
        rng, tally = random.Random(seed), Counter[str]()
        for path in paths:
            tally.update(_tried(grammars, str(path), text_of(path), rng))
        shares = [("objects", "files"), ("blamed", "judged"), ("caught", "dropped"), ("blocks", "entries")]
        cells = [f"{tally[part] / tally[whole]:.1%}" if tally[whole] else "-" for part, whole in shares]
        rows.append([name, str(len(paths)), *cells])
    grammars.clear()
    return table(HEADER, rows)


def _tried(grammars: TreeSitterGrammars, path: str, text: Text, rng: random.Random) -> Counter[str]:
    tally, language = Counter(files=1), language_of(path, text.data)
    symbols = grammars.outline(path, text)
    if language is None or symbols is None:
        print(f"no outline: {path}", file=sys.stderr)
        return tally
    for symbol in rng.sample(symbols, min(len(symbols), ENTRIES_TRIED)):
        is_block = grammars.block(path, text, symbol.lines.start) == symbol.lines
        tally.update(entries=1, blocks=is_block)
        if not is_block:
            print(f"no block: {path}:{symbol.lines.start + 1}", file=sys.stderr)

    version = LazyTree(language, text)
    tally.update(objects=any(part.raw.root.has_error for part in [version, *version.embedded]))
    if (faults := grammars.new_faults(path, Text(b""), text)) is None:
        return tally
    tally.update(judged=1, blamed=bool(faults))
    if faults:
        print(f"blamed: {path}:{faults[0].lines.start + 1}: {faults[0].message}", file=sys.stderr)
    if closer := _some_closer(version, rng):
        is_caught = bool(grammars.new_faults(path, text, Text(text.data[: closer.start()] + text.data[closer.end() :])))
        tally.update(dropped=1, caught=is_caught)
        if not is_caught:
            print(f"missed: {path}:{text.line_at(closer.start()) + 1}: {closer[0].decode()}", file=sys.stderr)
    return tally


def _some_closer(version: LazyTree, rng: random.Random) -> re.Match[bytes] | None:
    """One that the grammar takes for a token, and so not for a part of a string or a comment."""
    candidates = list(CLOSER.finditer(version.text.data))
    for found in rng.sample(candidates, min(len(candidates), CLOSERS_TRIED)):
        parts = version.embedded if version.language.embeddings else [version]
        for part in parts:
            node = part.raw.root.descendant_for_byte_range(*found.span())
            if node and node.byte_range == found.span() and (not node.is_named or node.type in ("ETag", "block_end")):
                return found
    return None
