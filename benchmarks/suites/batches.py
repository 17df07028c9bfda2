"""A batch of 1,000 edits beside one of 100, in the same file."""

from benchmarks.options import Options
from benchmarks.results import Findings, Table, Target
from benchmarks.source import AN_HOUR, commentable, content_of, save, verify
from benchmarks.systems.hashline import OverSocket
from benchmarks.systems.system import Replacement

SIZE, REPEATS = 20_000, 5
COUNTS = {"100 edits": 100, "1,000 edits": 1_000}
LARGE_TO_SMALL = 15


def measure(options: Options) -> Findings:
    source, repeats = options.source(SIZE), options.repeats_or(REPEATS)
    table = Table(f"A batch in {SIZE:,} lines, median ms of {repeats}")
    lines = source.lines()
    editable = commentable(lines)
    with OverSocket() as hashline:
        save(hashline.root / source.path, source.content(), AN_HOUR)
        for round_number in range(repeats + 1):
            for column, count in COUNTS.items():
                rows = hashline.read_all(source.path, SIZE)
                chosen = source.rng.sample(editable, count)
                for at in chosen:
                    lines[at] += f"  {source.language.comment} {round_number}"
                replacements = [Replacement(rows[at].anchor, [lines[at]]) for at in chosen]
                with table.timing("batch", column):
                    hashline.batch(source.path, replacements)
                verify(hashline.root / source.path, content_of(lines), "a batch")
    table.drop_first_samples()
    small, large = COUNTS
    target = Target(f"batch of {large} / {small}", table.ratio("batch", large, small), LARGE_TO_SMALL)
    return Findings([table], [target])
