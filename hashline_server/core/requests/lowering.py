"""The params of `replace`, `write` and `edit`, as a `Batch`."""

from typing import assert_never

from hashline_server.core import messages
from hashline_server.core.requests.batch import (
    Batch,
    Between,
    Delete,
    Indent,
    Op,
    Paste,
    Put,
    Rename,
    RenameSymbol,
    Span,
    Substitute,
    Take,
    Write,
)
from hashline_server.core.requests.patterns import Pattern
from hashline_server.protocol import methods, ops
from hashline_server.protocol.refusal import Refusal


def replace_batch(path: str, params: methods.Replace) -> Batch:
    span = Span(params.remove_from, params.remove_to)
    return Batch([Put("", path, span, params.replacement_lines)], params.verbatim)


def write_batch(params: methods.Write) -> Batch:
    write = Write("", params.path, params.content, "overwrite" if params.overwrite else "if_seen")
    return Batch([write], params.verbatim)


def edit_batch(params: methods.Edit) -> Batch:
    """Turns the params of `edit` into a batch. Raises one Refusal for all the patterns that are not valid.

    A substitution by glob has no path yet.
    """
    lowered, failures = [], []
    for index, edit in enumerate(params.edits):
        try:
            lowered += _lowered(f"edits[{index}]", edit, params.verbatim)
        except Refusal as refusal:
            failures.append((f"edits[{index}]", refusal))
    if failures:
        raise messages.failed_edits(failures)
    return Batch(lowered, params.verbatim)


def _lowered(origin: str, edit: ops.EditOp, verbatim: bool) -> list[Op]:
    """Returns the batch's operations for one edit. A move or a copy is two: a `Take`, and a `Put` that pastes."""
    match edit:
        case ops.ReplaceOp():
            return [Put(origin, edit.path, Span(edit.first, edit.last, edit.block), edit.lines)]
        case ops.InsertOp():
            return [Put(origin, edit.path, _gap(edit.before, edit.after, edit.block), edit.lines)]
        case ops.SubstituteOp():
            pattern = Pattern(edit.old, edit.new, edit.word, edit.regex, verbatim)
            within = None if edit.first is None else Span(edit.first, edit.last, edit.block)
            return [Substitute(origin, edit.path or "", within, pattern, edit.all, edit.glob)]
        case ops.RenameSymbolOp():
            pattern = Pattern(edit.old, edit.new, is_word=True, is_regex=False, verbatim=True)
            return [RenameSymbol(origin, edit.path, Span(edit.first), pattern, all=True)]
        case ops.IndentOp():
            return [Indent(origin, edit.path, Span(edit.first, edit.last, edit.block), edit.by)]
        case ops.MoveOp() | ops.CopyOp():
            span, gap = Span(edit.first, edit.last, edit.block), _gap(edit.before, edit.after, block=False)
            take = Take(origin, edit.path, span, origin, "move" if isinstance(edit, ops.MoveOp) else "copy", edit.by)
            return [take, Put(origin, edit.dest_path or edit.path, gap, Paste(origin))]
        case ops.CreateOp():
            return [Write(origin, edit.path, edit.content, "refuse")]
        case ops.DeleteOp():
            return [Delete(origin, edit.path, edit.overwrite)]
        case ops.RenameOp():
            return [Rename(origin, edit.path, edit.dest_path)]
        case _:
            assert_never(edit)


def _gap(before: str | None, after: str | None, block: bool) -> Between:
    """Returns the place for an insertion. After `$` is the end of the file."""
    if before is not None:
        return Between(before, after=False)
    return Between(None) if after == "$" else Between(after, block=block)
