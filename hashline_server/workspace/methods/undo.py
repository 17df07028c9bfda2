"""`undo`: picks an edit, and sends its reversal down the route that every edit takes."""

from functools import partial
from itertools import islice

from hashline_server.core import messages
from hashline_server.core.history.edit_ids import public_id
from hashline_server.core.history.undo import Undoing, plan_undo
from hashline_server.protocol import methods, results
from hashline_server.protocol.methods import Result
from hashline_server.system.store.history import Edit
from hashline_server.workspace.commit import route
from hashline_server.workspace.methods.history import edit_by_id, edits_of, judge_fates
from hashline_server.workspace.replies.edit_report import Style
from hashline_server.workspace.state import Caller

OFFERED_IDS = 5
MAX_LATER_EDITS = 5000


async def undo(caller: Caller, params: methods.Undo) -> Result[results.ChangeDetails | results.BatchDetails]:
    # One at a time, or two that were sent together would pick the same edit.
    async with caller.session.undo_turn:
        await judge_fates(caller)
        edit = edit_by_id(caller, params.id) if params.id is not None else _latest_own_edit(caller, params.path or "")
        if params.id is not None and params.path is not None and caller.access.to_name(params.path) not in edit.paths:
            raise messages.unknown_edit(params.id)
        if not edit.stands:
            raise (messages.already_undone if edit.undone else messages.discarded)(public_id(edit.id))
        for path in edit.paths:
            if caller.access.to_write(path, is_recorded=True) != path:
                raise messages.undo_file_gone(caller.roots.name_of(path))
        if not (reversals := caller.workspace.store.history.reversals(edit.id)):
            raise messages.unknown_edit(public_id(edit.id))
        plan = partial(plan_undo, Undoing(public_id(edit.id), reversals, _later_edits(caller, edit)))
        style, size = Style(params.format == "numbered"), sum(reversal.size() for reversal in reversals)
        report = await route.run(caller, route.Request(edit.paths, plan, style, size, undoes=edit.id))
    return Result(report.text, report.of_one_file().details if len(report.files) == 1 else report.of_batch().details)


def _latest_own_edit(caller: Caller, sent_path: str) -> Edit:
    path = caller.access.to_write(sent_path)
    others: list[str] = []
    for edit in edits_of(caller, path):
        if not edit.stands or path not in edit.paths:
            continue
        if edit.session == caller.session.name and edit.undoes is None:
            return edit
        if len(others) < OFFERED_IDS:
            author = f"by {edit.session}" if edit.undoes is None else f"an undo by {edit.session}"
            others.append(f"{public_id(edit.id)} ({author})")
    raise messages.nothing_to_undo(caller.roots.name_of(path), others)


def _later_edits(caller: Caller, edit: Edit) -> dict[str, list[str]]:
    """By path, the edits since then that still stand, latest first."""
    found: dict[str, list[str]] = {}
    for later in islice(caller.workspace.store.history.edits_after(edit.id), MAX_LATER_EDITS):
        if later.stands and (later.undoes is None or later.undoes < edit.id):
            for path in later.paths:
                found.setdefault(path, []).insert(0, messages.edit_named(public_id(later.id), later.session))
    return found
