"""`search`: matching lines, on disk and in unsaved buffers, as rows."""

import asyncio
import os
import time

from hashline_server.core import messages
from hashline_server.core.identity.anchors import names_of
from hashline_server.core.planning.file import File
from hashline_server.core.render.page import joined
from hashline_server.core.text.text import has_lone_cr, is_utf8, with_lf
from hashline_server.protocol import methods, results
from hashline_server.protocol.codes import Code
from hashline_server.protocol.methods import Result
from hashline_server.protocol.refusal import Refusal
from hashline_server.system import ripgrep
from hashline_server.workspace.access.roots import is_under
from hashline_server.workspace.files.disk_copies import is_fresh, near_names, refusal_for
from hashline_server.workspace.replies.opening import opened
from hashline_server.workspace.replies.reply import Reply
from hashline_server.workspace.state import Caller

MAX_LIMIT = 2000
FILES_PER_TURN = 8


async def search(caller: Caller, params: methods.Search) -> Result[results.SearchDetails]:
    rg = caller.environment.program("rg")
    query = ripgrep.Query(rg, params.pattern, params.literal, params.ignore_case)
    limit, began = min(params.limit, MAX_LIMIT), time.time_ns()
    candidates = await _candidates(caller, query, params.path or ".", params.glob, limit + 1)
    reply = Reply(caller, params.format == "numbered")
    reply.warn()
    matches: list[results.Match] = []
    truncated, skipped = sum(map(len, candidates.values())) > limit, []
    for count, path in enumerate(sorted(candidates), 1):
        try:
            caller.access.require_within(path, path)
        except Refusal:
            skipped.append(caller.roots.name_of(path))
            continue
        async with opened(caller, [path]) as files:
            file, lines = files[path], candidates[path]
            if file.obstacle and file.obstacle.code == Code.E_PROTECTED:
                continue  # Even that it matches would tell what it holds.
            if file.obstacle or not file.exists:
                skipped.append(file.name)
                continue
            if not lines or not _is_as_ripgrep_saw_it(caller, file, began):
                lines = await ripgrep.search_text(query, with_lf(file.document.text.data), limit + 1)
            shown = _show(reply, file, lines[: limit - len(matches)], params.context)
            names = names_of(file.document.anchors[line] for line in shown)
            matches += [{"path": path, "line": at + 1, "anchor": name} for at, name in zip(shown, names, strict=True)]
        if len(shown) < len(lines):
            truncated = True
            break
        if count % FILES_PER_TURN == 0:
            await asyncio.sleep(0)  # Lets other clients' calls through.
    if skipped:
        reply.say(f"[Matches in {messages.listed(skipped)} are left out: they cannot be read as rows.]")
    if truncated:
        or_limit = ", or raise `limit`" if len(matches) == limit else ""
        reply.close(f"[There are more than these {len(matches)}. Narrow the search with `path` or `glob`{or_limit}.]")
    elif not matches and not skipped:
        reply.say("No matches.")
    return Result(reply.text(), {"matches": matches, "truncated": truncated, "warnings": reply.warnings})


async def _candidates(
    caller: Caller, query: ripgrep.Query, sent_path: str, glob: str | None, limit: int
) -> dict[str, list[int]]:
    """The matching lines on disk, and with no lines yet, the files that only we can search."""
    workspace, roots = caller.workspace, caller.roots
    target = caller.access.to_read(sent_path)
    try:
        if workspace.disk.status(target) is None:
            raise messages.not_found(sent_path, near_names(workspace.disk, roots, target))
    except OSError as error:
        raise refusal_for(error, sent_path) from error
    if not os.path.isdir(target):
        return {target: []}

    folder = roots.cwd if is_under(target, roots.cwd) else target
    ours = {
        path for path in _differing_from_disk(caller) if is_under(path, target) and not caller.guard.secret_rule(path)
    }
    # To ripgrep, a glob overrules .gitignore.
    visible = await ripgrep.files_in(query.program, folder, target) if glob or ours else None
    if visible is not None and ours:
        ours &= visible & (await ripgrep.files_in(query.program, folder, target, glob) if glob else visible)

    def is_wanted(path: str) -> bool:
        return path not in ours and (visible is None or path in visible) and not caller.guard.secret_rule(path)

    return {path: [] for path in ours} | await ripgrep.search_tree(query, folder, target, glob, limit, is_wanted)


def _differing_from_disk(caller: Caller) -> set[str]:
    """The files whose text may not be what ripgrep would read."""
    workspace = caller.workspace
    typed_in = workspace.buffers.paths_that_may_be_unsaved()
    return {*typed_in, *workspace.documents.with_lone_cr, *workspace.store.journals.paths_with_named_encoding()}


def _is_as_ripgrep_saw_it(caller: Caller, file: File, began_ns: int) -> bool:
    try:
        status = caller.workspace.disk.status(file.path)
    except OSError:
        return False
    data = file.document.text.data
    is_plain = not file.in_buffer and not file.document.state.encoding and not has_lone_cr(data)
    return is_plain and status is not None and not is_fresh(status, began_ns)


def _show(reply: Reply, file: File, lines: list[int], context: int) -> list[int]:
    """Gives the matches that fitted."""
    text = file.document.text
    if not all(is_utf8(text.line(line)) for line in lines):
        reply.warn_of(file)
    if not lines or not reply.heading(file, always=True):
        return []
    count = text.line_count
    for index, run in enumerate(joined([range(max(at - context, 0), min(at + context + 1, count)) for at in lines])):
        if index and context:
            reply.say("…")
        if (reached := reply.rows(file.document, run, label="" if reply.numbered else "{} ")) < run.stop:
            return [line for line in lines if line < reached]
    return lines
