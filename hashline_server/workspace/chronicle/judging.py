"""Finds the layout in observed changes, and writes their entries again with it.

That may take a parser, so neither a look nor a hook waits for it. It is done in the background, and before any view of
the file's history.
"""

from collections.abc import Collection

from hashline_server.core.authorship.layout import judged_splices
from hashline_server.core.authorship.snapshots import before_recoding
from hashline_server.core.text.structure import Grammars
from hashline_server.core.weave.change import Splice
from hashline_server.system.store.entries import Kind
from hashline_server.workspace.chronicle.chronicle import Chronicle, OpenEntry
from hashline_server.workspace.chronicle.observed import Observed
from hashline_server.workspace.workers import LINE_WORK, for_work, paced, work


async def judge_layout(chronicle: Chronicle, grammars: Grammars, paths: Collection[str] = ()) -> None:
    """Judges the changes of these files, or else of all. What an agent's edit tool has written is never layout."""

    def unjudged() -> list[tuple[OpenEntry, Observed]]:
        return [
            (entry, each)
            for entry in chronicle.open_entries
            for each in entry.unjudged
            if not paths or each.path in paths
        ]

    while pending := unjudged():  # A change may be joined or split while another is judged.
        async for entry, change in paced(pending):
            if change in entry.unjudged:
                parser = None if entry.kind is Kind.HOST else for_work(grammars)
                chronicle.take_judgement(
                    entry, change, await work(change.size * LINE_WORK, _splices_of, change, parser)
                )
    chronicle.flush()


def _splices_of(change: Observed, grammars: Grammars | None) -> list[Splice] | None:
    after = before_recoding(change.before, change.after) or change.after
    return judged_splices(change.path, change.before, after, grammars) if change.has_lines_to_judge else None
