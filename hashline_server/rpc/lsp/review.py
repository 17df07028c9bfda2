"""The review, for an editor: what is left of it, the history, and the work that has been lost."""

from contextlib import suppress
from dataclasses import dataclass

from hashline_server.core import messages
from hashline_server.core.authorship.review import ReviewHunk
from hashline_server.core.history.edit_ids import iso_time, public_id
from hashline_server.protocol import results
from hashline_server.protocol.refusal import Refusal
from hashline_server.rpc.lsp.editor import LspEditor
from hashline_server.system.store.agents import conversation_of
from hashline_server.system.store.entries import Kind
from hashline_server.workspace.access.roots import EVERYWHERE
from hashline_server.workspace.editors.buffer import Buffer
from hashline_server.workspace.history import timeline
from hashline_server.workspace.history.authors import Authors
from hashline_server.workspace.history.losses import Loss, losses_in
from hashline_server.workspace.history.review import hunk_details
from hashline_server.workspace.history.selections import id_of
from hashline_server.workspace.history.unreviewed import FileReview, Share, reviews_of
from hashline_server.workspace.history.verdicts import name_of
from hashline_server.workspace.state import Caller
from hashline_server.workspace.watching.commits import follow_commits


@dataclass
class PathsParams:
    """The files that an editor asks about. None means all."""

    paths: list[str] | None = None


@dataclass
class TimelineParams:
    """How many entries an editor wants, and whose."""

    limit: int = 100
    agent: str | None = None


async def files_to_review(editor: LspEditor, params: PathsParams) -> dict[str, object]:
    """Answers `hashline/unreviewed` with each file's unreviewed hunks, and each agent's share of them.

    Each path that was asked for has a record, so that an editor can tell when nothing is left there.
    """
    caller = editor.caller()
    paths = [EVERYWHERE] if params.paths is None else _within_reach(caller, params.paths)
    found, is_truncated, _ = await reviews_of(caller, paths, with_shares=True)
    reviews = {path: FileReview(path) for path in paths if params.paths}
    reviews |= {review.path: review for review in found}
    authors, worktrees = Authors(caller), follow_commits(caller, [*caller.roots.folders, *reviews])
    files = [
        {
            "path": path,
            "uri": editor.uri_of(path),
            "version": next((version for buffer, version in review.versions.items() if buffer.editor is editor), None),
            "hunks": [_hunk_details(authors, path, hunk) for hunk in review.hunks],
            "shares": [_share_details(authors, path, share) for share in review.shares],
            "isText": review.is_text,
            "isInGit": worktrees[path] is not None,
            "oldUri": review.renamed_from and editor.uri_of(review.renamed_from),
        }
        for path, review in reviews.items()
    ]
    return {"files": files, "truncated": is_truncated}


async def hunks_in(caller: Caller, buffer: Buffer) -> list[results.Hunk]:
    """Returns a file's unreviewed hunks, or none if their line numbers would not fit this buffer."""
    reviews = [review for review in (await reviews_of(caller, [buffer.path])).files if buffer in review.versions]
    return [hunk_details(review.path, hunk) for review in reviews for hunk in review.hunks]


def author_of_hunk(authors: Authors, hunk: results.Hunk) -> str:
    """Returns who made a hunk and in which turns, in words for the person."""
    return messages.in_turns(authors.named(hunk["session"], hunk["kind"], "", hunk["candidates"]), hunk["turns"])


def is_at(hunk: results.Hunk, lines: range, line_count: int) -> bool:
    """Tells whether a hunk touches these lines.

    A deletion counts as the line below it, and a hunk that has no lines, such as a rename, as the first line.
    """
    for run in hunk["ranges"] or [results.LineRange(first=1, last=1)]:
        start = min(run["first"], line_count) - 1
        if start < lines.stop and lines.start < max(run["last"], start + 1):
            return True
    return False


async def recent_entries(editor: LspEditor, params: TimelineParams) -> dict[str, object]:
    """Answers `hashline/timeline` with the latest entries of the history."""
    entries = await timeline.timeline(editor.caller(), max(params.limit, 1), params.agent)
    return {"entries": [{**entry, "uris": list(map(editor.uri_of, entry["paths"]))} for entry in entries]}


async def lost_work(editor: LspEditor, params: PathsParams) -> dict[str, object]:
    """Answers `hashline/losses` with the work that a command wiped out, or that was closed without saving."""
    caller = editor.caller()
    losses = await losses_in(caller, None if params.paths is None else _within_reach(caller, params.paths))
    return {"losses": [_loss_details(editor, caller, loss) for loss in losses]}


def _within_reach(caller: Caller, paths: list[str]) -> list[str]:
    """Returns the real paths of those that the caller may name. An editor asks about whatever it has open."""
    found = []
    for path in paths:
        with suppress(Refusal):
            found.append(caller.access.to_name(path, is_recorded=True))
    return found


def _loss_details(editor: LspEditor, caller: Caller, loss: Loss) -> dict[str, object]:
    """Returns the JSON of one loss, with its message and the id by which it is brought back."""
    authors, wiper = Authors(caller), loss.wiper
    names = [name_of(caller, path) for path in loss.paths]
    losers = list(dict.fromkeys(authors.of(act.step.maker) for act in loss.acts))
    if wiper:
        program = wiper.program if wiper.kind == Kind.SHELL else ""
        message = messages.wiped_out_by_agent(authors.of(wiper), program, losers, names)
    else:
        message = messages.dropped_unsaved(losers, names)
    return {
        "id": public_id(wiper.entry if wiper else max(act.step.maker.entry for act in loss.acts)),
        "wasUnsaved": wiper is None,
        "message": message,
        "uris": list(map(editor.uri_of, loss.paths)),
        "hunks": [id_of(loss.acts)],
    }


def _hunk_details(authors: Authors, path: str, hunk: ReviewHunk) -> dict[str, object]:
    """Returns the JSON of one hunk, with what only editors need."""
    details = hunk_details(path, hunk)
    return {
        **details,
        "author": author_of_hunk(authors, details),
        "isLayout": all(act.hunk.is_layout for act in hunk.acts),
    }


def _share_details(authors: Authors, path: str, share: Share) -> dict[str, object]:
    """Returns the JSON of the part of a file's review that one author made in one turn."""
    latest, hunks = share
    return {
        "session": latest.session,
        "candidates": list(latest.candidates),
        "author": authors.of(latest),
        "agent": authors.named(conversation_of(latest.session)),
        "title": authors.title_of(latest.session),
        "prompt": authors.prompt_of(latest.session, latest.turn),
        "hunks": [_hunk_details(authors, path, hunk) for hunk in hunks],
        "turn": latest.turn,
        "time": iso_time(latest.time),
        "action": next((hunk.action for hunk in hunks if hunk.action != "edited"), "edited"),
        "line": hunks[0].start + 1,
        "added": sum(len(run) for hunk in hunks for run in hunk.lines),
        "removed": sum(len(hunk.removed) for hunk in hunks),
    }
