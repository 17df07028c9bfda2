"""Turns a `rename_symbol` into one substitution for each file in which a server would rename the symbol.

From there the batch is like any other: all files change or none, and only in lines that the session has seen.
"""

from collections.abc import Iterator
from dataclasses import replace

from hashline_server.core import messages
from hashline_server.core.planning.addresses import Addresses, nearby
from hashline_server.core.planning.evidence import accept_what_was_read
from hashline_server.core.problems.columns import offset_at
from hashline_server.core.problems.quoting import fit_to_show
from hashline_server.core.render.page import printable
from hashline_server.core.requests.batch import Batch, Op, RenameSymbol, Substitute
from hashline_server.core.requests.patterns import Places
from hashline_server.core.text.text import Text, with_lf
from hashline_server.protocol.refusal import Refusal
from hashline_server.system.servers.answers import Position, TextEdit
from hashline_server.workspace.checks.leftovers import leftover_notes
from hashline_server.workspace.checks.symbols import ask_about
from hashline_server.workspace.replies.opening import opened
from hashline_server.workspace.servers.symbols import Mention, RenameDeclined, Renaming, mentions_in, renamings_of
from hashline_server.workspace.state import Caller


async def with_symbols_resolved(caller: Caller, batch: Batch) -> tuple[Batch, list[str]]:
    """Returns the batch with substitutions in place of its renames, and notes on what those leave. Raises Refusal."""
    ops: list[Op] = []
    notes: list[str] = []
    for op in batch.ops:
        if not isinstance(op, RenameSymbol):
            ops.append(op)
            continue
        mentions = await _mentions(caller, op)
        try:
            renaming = await _renaming(caller, op, mentions)
            ops += [_substitution(caller, op, path, renaming) for path in sorted(renaming.edits)]
        except Refusal as refusal:
            raise messages.failed_edits([(op.origin, refusal)]) from None
        notes += leftover_notes(caller, op.pattern.old.decode(), renaming.searched, _renamed_lines(renaming))
    return replace(batch, ops=ops), notes


async def _mentions(caller: Caller, op: RenameSymbol) -> list[Mention]:
    """Returns where the old name stands in the cited line."""
    path, session = caller.access.to_write(op.path), caller.session
    assert op.span
    async with opened(caller, [path]) as files:
        file = files[path]
        try:
            accept_what_was_read(file.require_text(), session.name, [op], None, session.deliveries.uncounted())
            lines = Addresses(file, session.name, None, caller.workspace.grammars, []).span(op.span, "ends")
            if not (mentions := mentions_in(path, file.document.text, lines.start, op.pattern.old.decode())):
                raise messages.no_match(f"that line of {file.name}", op.pattern.old, nearby(file, lines))
        except Refusal as refusal:
            raise messages.failed_edits([(op.origin, refusal)]) from None
        return mentions


async def _renaming(caller: Caller, op: RenameSymbol, mentions: list[Mention]) -> Renaming:
    """Returns the one way in which the server would rename the name. Raises Refusal if it has none, or several."""
    old, new = op.pattern.old.decode(), op.pattern.new.decode()
    try:
        found = await ask_about(
            caller,
            mentions[0],
            lambda runner, asker: renamings_of(runner, asker, old, new, mentions),
            messages.RENAME_BY_TEXT,
        )
    except RenameDeclined as declined:
        # The reason quotes the new name, which no file has yet.
        known = Text(mentions[0].text.data + op.pattern.new)
        raise messages.rename_declined(declined.server, old, new, fit_to_show(declined.reason, known)) from None
    if len(found) != 1:
        raise messages.not_one_symbol(old, len(found))
    return found[0]


def _substitution(caller: Caller, op: RenameSymbol, path: str, renaming: Renaming) -> Substitute:
    """Returns the server's edits of one file as a substitution. Raises Refusal if the file may not be changed so."""
    if path not in caller.roots or path not in renaming.searched.texts:
        raise messages.rename_out_of_reach()
    old, new, text = op.pattern.old, op.pattern.new, Text(with_lf(renaming.searched.texts[path].data))
    name = printable(caller.roots.name_of(path))
    if _is_a_dependency(path):
        raise messages.rename_in_a_dependency(name)
    places = sorted({place for edit in renaming.edits[path] for place in _places(text, edit)})
    # A server may count lines in another way, or have read another text. Then it would damage the file.
    if not all(old in text.data[start:stop] or start == stop for start, stop, _ in places):
        raise messages.no_server(f"its edits of {name} do not fit that file", messages.RENAME_BY_TEXT)
    return Substitute(op.origin, path, None, Places(old.decode(), new.decode(), name, text.data, places), all=True)


def _is_a_dependency(path: str) -> bool:
    return "/node_modules/" in path or "/site-packages/" in path


def _places(text: Text, edit: TextEdit) -> Iterator[tuple[int, int, bytes]]:
    """Yields the start, the end and the new bytes of each part of a server's edit.

    Some servers send the whole file, so the lines that stay the same are left out.
    """

    def offset_of(position: Position) -> int:
        if not 0 <= position.line < text.line_count:
            return len(text.data)
        return text.offset(position.line) + offset_at(text.line(position.line), position.character)

    start, stop = offset_of(edit.range.start), offset_of(edit.range.end)
    old, new = text.data[start:stop].split(b"\n"), with_lf(edit.new_text.encode(errors="replace")).split(b"\n")
    if len(old) != len(new):
        yield start, stop, b"\n".join(new)
        return
    for old_line, new_line in zip(old, new, strict=True):
        if old_line != new_line or len(old) == 1:
            yield start, start + len(old_line), new_line
        start += len(old_line) + 1


def _renamed_lines(renaming: Renaming) -> dict[str, set[int]]:
    """Returns the lines that the renaming changes in each file."""
    lines = {}
    for path, edits in renaming.edits.items():
        text = Text(with_lf(renaming.searched.texts[path].data))
        lines[path] = {text.line_at(start) for edit in edits for start, _, _ in _places(text, edit)}
    return lines
