"""`review` and `keep`: what agents have changed and a person has not yet looked at, hunk by hunk."""

from hashline_server.core import messages
from hashline_server.core.authorship.review import ReviewHunk
from hashline_server.core.history.edit_ids import iso_time, public_id
from hashline_server.core.render.hunk_code import code_of
from hashline_server.core.render.page import printable
from hashline_server.core.text.text import body_of
from hashline_server.core.weave.model import Act, Maker, Step
from hashline_server.protocol import methods, results
from hashline_server.protocol.methods import Result
from hashline_server.workspace.access.roots import EVERYWHERE
from hashline_server.workspace.history import selections
from hashline_server.workspace.history.entries import as_recorded
from hashline_server.workspace.history.selections import Selection, id_of
from hashline_server.workspace.history.unreviewed import FileReview, reviews_of
from hashline_server.workspace.history.woven import woven
from hashline_server.workspace.replies.reply import Reply
from hashline_server.workspace.state import Caller
from hashline_server.workspace.workers import paced

MAX_REMOVED_LINES = 200
MAX_LINE_BYTES = 1000


async def review(caller: Caller, params: methods.Review) -> Result[results.ReviewDetails]:
    """Lists the agents' pending hunks that a person has neither kept nor undone."""
    path = EVERYWHERE if params.path is None else as_recorded(caller, params.path)

    def is_meant(maker: Maker) -> bool:
        return params.by is None or not {maker.session, *maker.candidates}.isdisjoint(params.by)

    files, is_truncated, unreadable = await reviews_of(caller, [path], is_meant, by=params.by)
    hunks = [_details(caller, file, hunk, params.code) for file in files async for hunk in paced(file.hunks)]
    reply = Reply(caller)
    reply.warn()
    notes = (
        [messages.cannot_be_read([printable(caller.roots.name_of(each)) for each in unreadable])] if unreadable else []
    )
    for note in notes:
        reply.say(note)
    if not all(reply.say(_row(caller, hunk)) for hunk in hunks) or is_truncated:
        reply.close("[There are more. To see them, give a path.]")
    elif not hunks:
        reply.say("Nothing is left to review.")
    return Result(reply.text(), {"hunks": hunks, "truncated": is_truncated, "notes": notes, "warnings": reply.warnings})


async def keep(caller: Caller, params: methods.Keep) -> Result[results.Details]:
    """Marks hunks as reviewed: those with the given ids, or else all that `review` would list."""
    ids, more = params.hunks, ""
    if ids is None:
        left = (await review(caller, methods.Review(params.path, params.by))).details
        ids, more = [hunk["id"] for hunk in left["hunks"]], " There are more, so run this again." * left["truncated"]
    await mark_kept(caller, selections.of_hunks(caller, ids))
    return Result(f"Kept {messages.counted(len(ids), 'change')}.{more}", {"warnings": []})


async def unkeep(caller: Caller, params: methods.Unkeep) -> Result[results.Details]:
    await mark_kept(caller, selections.of_hunks(caller, params.hunks), is_kept=False)
    return Result(f"Put {messages.counted(len(params.hunks), 'change')} back in the review.", {"warnings": []})


async def mark_kept(caller: Caller, selection: Selection, is_kept: bool = True) -> list[Act]:
    """Marks the selected acts as kept, or as not kept, and gives them. Raises Refusal, and then marks nothing."""
    changes, found = caller.workspace.store.changes, []
    for known in selection.files:
        async with woven(caller, known) as file:
            found.append((known, await selection.acts_in(file)))
    for known, acts in found:
        unkept, by_step = changes.unkept(known.spans), dict[Step, list[Act]]()
        for act in acts:
            by_step.setdefault(act.step, []).append(act)
        for step, own in by_step.items():
            place, keys, chosen = (
                (step.maker.entry, step.maker.position),
                {act.key for act in step.acts},
                {act.key for act in own},
            )
            kept = set(unkept[place]) if place in unkept else keys
            kept = kept | chosen if is_kept else kept - chosen
            if step.maker.agent or step.maker.candidates:
                changes.set_kept(*place, None if kept >= keys else kept)
    caller.workspace.tell_editors_of([known.path for known, acts in found if acts])
    return [act for _, acts in found for act in acts]


def hunk_details(path: str, hunk: ReviewHunk) -> results.Hunk:
    """Describes a hunk for the protocol. Its session, turn and kind are those of its latest entry."""
    entries = sorted({act.step.maker.entry: act.step.maker for act in hunk.acts}.values())
    latest = entries[-1]
    return {
        "id": id_of(hunk.acts),
        "path": path,
        "action": hunk.action,
        "session": latest.session,
        "candidates": list(latest.candidates),
        "turn": latest.turn,
        "turns": sorted({entry.turn for entry in entries if entry.turn}),
        "kind": latest.kind,
        "time": iso_time(latest.time),
        "entries": [public_id(entry.entry) for entry in entries],
        "ranges": [{"first": run.start + 1, "last": run.stop} for run in hunk.lines],
        "added": sum(map(len, hunk.lines)),
        "removed": len(hunk.removed),
        "removedLines": [
            body_of(line)[:MAX_LINE_BYTES].decode(errors="replace") for line in hunk.removed[:MAX_REMOVED_LINES]
        ],
        "isBlocked": hunk.is_blocked,
    }


def _details(caller: Caller, file: FileReview, hunk: ReviewHunk, with_code: bool) -> results.Hunk:
    """Describes a hunk and, `with_code`, adds its agent's title and its lines in their context."""
    details = hunk_details(file.path, hunk)
    if with_code and file.text:
        agents = caller.workspace.store.agents
        details["title"] = agents.title_of(details["session"]) if caller.output.has_prompts else None
        details["code"] = code_of(file.text, hunk.lines, hunk.removed)
        if renames := [act.step.change.renamed_from for act in hunk.acts if act.step.change.renamed_from]:
            details["code"].insert(0, f"\\ renamed from {caller.roots.name_of(renames[0])}")
    return details


def _row(caller: Caller, hunk: results.Hunk) -> str:
    place = printable(caller.roots.name_of(hunk["path"])) + "".join(f":{run['first']}" for run in hunk["ranges"][:1])
    author = hunk["session"] or " or ".join(hunk["candidates"])
    return f"{place}  {hunk['action']} by {author}  +{hunk['added']} -{hunk['removed']}  {hunk['id']}"
