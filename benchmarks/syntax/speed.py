"""What a check, a block and an outline cost by themselves, from the call to the answer."""

import statistics
import sys
import time
from collections import defaultdict
from collections.abc import Callable

from benchmarks.languages import LANGUAGES
from benchmarks.markdown import table
from benchmarks.source import Edit, Source
from hashline_server.core.text.text import Text
from hashline_server.syntax.grammars import TreeSitterGrammars

SIZES = (200, 2_000, 20_000)


def report(repeats: int, seed: int) -> str:
    """Median milliseconds."""
    grammars, taken = TreeSitterGrammars(), defaultdict[str, list[str]](list)
    for name in ("python", "typescript"):
        for size in SIZES:
            samples = defaultdict[str, list[float]](list)
            source = Source(LANGUAGES[name], size, seed)
            for turn in range(repeats):
                _one_file(grammars, source, f"/{size}/{turn}/{source.path}", samples)
            for operation, times in samples.items():
                taken[f"{operation}, {source.language.suffix}"].append(f"{statistics.median(times):.2f}")
    grammars.clear()
    return table(
        ["Lines in the file", *(f"{size:,}" for size in SIZES)], [[row, *cells] for row, cells in taken.items()]
    )


def _one_file(grammars: TreeSitterGrammars, source: Source, path: str, samples: dict[str, list[float]]) -> None:
    def timed(operation: str, call: Callable[..., object], *arguments: object) -> None:
        start = time.perf_counter()
        answer = call(*arguments)
        samples[operation].append((time.perf_counter() - start) * 1000)
        if answer is None:
            sys.exit(f"No answer: {operation}")

    def edited(edit: Edit) -> Text:
        source.apply(edit)
        return Text(source.content())

    text = Text(source.content())
    timed("Check a new file", grammars.new_faults, f"/new{path}", Text(b""), text)
    old, text = text, edited(source.plan(1)[0])
    timed("Check a first edit", grammars.new_faults, path, old, text)
    timed("First outline", grammars.outline, path, text)
    old, text = text, edited(source.plan(1)[0])
    timed("Check a later edit", grammars.new_faults, path, old, text)
    timed("Outline after an edit", grammars.outline, path, text)
    old, text = text, edited(source.plan(1)[0])
    grammars.new_faults(path, old, text)
    timed("Block after an edit", grammars.block, path, text, source.number(source.plan(1, block=True)[0]) - 1)
