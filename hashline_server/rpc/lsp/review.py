"""The review, for an editor: what is left of it, the history, and the commands that keep and undo."""

from contextlib import suppress
from dataclasses import dataclass

from lsprotocol import types

from hashline_server.core import messages
from hashline_server.core.history.edit_ids import iso_time
from hashline_server.protocol import results
from hashline_server.protocol.codes import Code
from hashline_server.protocol.refusal import Refusal
from hashline_server.rpc.lsp.converter import strictly
from hashline_server.rpc.lsp.editor import LspEditor
from hashline_server.workspace.editors.buffer import Buffer
from hashline_server.workspace.history import timeline, verdicts
from hashline_server.workspace.history.review import hunk_details
from hashline_server.workspace.history.unreviewed import FileReview, Share, reviews_of
from hashline_server.workspace.history.verdicts import Choice, Verdict
from hashline_server.workspace.replies.delivering import accept_on_sending
from hashline_server.workspace.state import Caller

KEEP_COMMAND = "hashline.keep"
UNDO_COMMAND = "hashline.undo"
UNDO_EDIT_COMMAND = "hashline.undoEdit"
COMMANDS = [KEEP_COMMAND, UNDO_COMMAND, UNDO_EDIT_COMMAND]


@dataclass
class UnreviewedParams:
    paths: list[str] | None = None


@dataclass
class TimelineParams:
    limit: int = 100


async def files_to_review(editor: LspEditor, params: UnreviewedParams) -> dict[str, object]:
    """Each path that was asked for has a record, so that an editor can tell when nothing is left there."""
    caller = editor.caller()
    paths = ["/"] if params.paths is None else _within_reach(caller, params.paths)
    found, is_truncated = await reviews_of(caller, paths, with_shares=True)
    reviews = {path: FileReview(path) for path in paths if params.paths}
    reviews |= {review.path: review for review in found}
    files = [
        {
            "path": path,
            "uri": editor.uri_of(path),
            "version": next((version for buffer, version in review.versions.items() if buffer.editor is editor), None),
            "hunks": [_with_author(hunk_details(path, hunk)) for hunk in review.hunks],
            "shares": list(map(_share_details, review.shares)),
        }
        for path, review in reviews.items()
    ]
    return {"files": files, "truncated": is_truncated}


async def hunks_in(caller: Caller, buffer: Buffer) -> list[results.Hunk]:
    """None unless the buffer has the lines that they are told by."""
    reviews = [review for review in (await reviews_of(caller, [buffer.path])).files if buffer in review.versions]
    return [hunk_details(review.path, hunk) for review in reviews for hunk in review.hunks]


def author_of_hunk(hunk: results.Hunk) -> str:
    return messages.in_turns(messages.author_for_person(hunk["session"], hunk["kind"], ""), hunk["turns"])


def is_at(hunk: results.Hunk, lines: range, line_count: int) -> bool:
    """A gap counts as the line below it, and a hunk that has no lines as the first."""
    for run in hunk["ranges"] or [results.LineRange(first=1, last=1)]:
        start = min(run["first"], line_count) - 1
        if start < lines.stop and lines.start < max(run["last"], start + 1):
            return True
    return False


async def recent_entries(editor: LspEditor, params: TimelineParams) -> dict[str, object]:
    entries = await timeline.timeline(editor.caller(), max(params.limit, 1))
    return {"entries": [{**entry, "uris": list(map(editor.uri_of, entry["paths"]))} for entry in entries]}


async def run_command(editor: LspEditor, params: types.ExecuteCommandParams) -> dict[str, object]:
    if params.command not in COMMANDS or len(params.arguments or []) != 1:
        raise Refusal(Code.E_BAD_SHAPE, f"The commands are {', '.join(COMMANDS)}, and each takes one argument.")
    [argument] = params.arguments or []
    fields = {"entries": [argument]} if params.command == UNDO_EDIT_COMMAND else argument
    choice, caller = strictly(fields, Choice), editor.caller()
    verdict = Verdict()
    try:
        if params.command == KEEP_COMMAND:
            await verdicts.keep(caller, choice)
        else:
            verdict = await verdicts.undo(caller, choice)
    except Refusal as refusal:
        is_unknown = refusal.code == Code.E_NOTHING_TO_UNDO
        verdict.left.append(messages.NO_LONGER_LISTED if is_unknown else f"{messages.reason_for_person(refusal)}.")
    await accept_on_sending(caller.workspace, caller.session, caller.call, lambda: True)
    if message := " ".join(filter(None, [verdict.done, *verdict.left])):
        editor.tell(message, is_warning=bool(verdict.left))
    return {"done": verdict.done, "left": verdict.left, "entries": verdict.entries, "isRedo": verdict.is_redo}


def _within_reach(caller: Caller, paths: list[str]) -> list[str]:
    """An editor asks about whatever it has open."""
    found = []
    for path in paths:
        with suppress(Refusal):
            found.append(caller.access.to_name(path, is_recorded=True))
    return found


def _with_author(hunk: results.Hunk) -> dict[str, object]:
    return {**hunk, "author": author_of_hunk(hunk)}


def _share_details(share: Share) -> dict[str, object]:
    latest, hunks = share
    return {
        "session": latest.session,
        "author": messages.author_for_person(latest.session, latest.kind, latest.program),
        "turn": latest.turn,
        "time": iso_time(latest.time),
        "action": next((hunk.action for hunk in hunks if hunk.action != "edited"), "edited"),
        "line": hunks[0].start + 1,
        "added": sum(len(run) for hunk in hunks for run in hunk.lines),
        "removed": sum(len(hunk.removed) for hunk in hunks),
    }
