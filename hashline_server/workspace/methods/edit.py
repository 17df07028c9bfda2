"""`replace`, `write`, `edit` and `patch`: each is lowered to one batch, which takes the route of every change."""

from collections.abc import Callable, Sequence
from dataclasses import replace as with_fields
from functools import partial

from xxhash import xxh3_64_hexdigest

from hashline_server.core import messages
from hashline_server.core.planning.addresses import anchor_in
from hashline_server.core.planning.evidence import accept_what_was_read
from hashline_server.core.planning.file import File
from hashline_server.core.planning.mistakes import first_rows_in
from hashline_server.core.planning.noop_guard import REFUSED_AT
from hashline_server.core.planning.plan import Plan
from hashline_server.core.planning.planner import Planner
from hashline_server.core.requests.batch import Batch, Delete, Op, Paste, Put, Rename, Substitute, Take, Write
from hashline_server.core.requests.lowering import edit_batch, replace_batch, write_batch
from hashline_server.core.requests.patch_language import parse_patch
from hashline_server.core.text.text import Text
from hashline_server.protocol import methods, results
from hashline_server.protocol.methods import Result
from hashline_server.protocol.refusal import Refusal
from hashline_server.system.files import path_info
from hashline_server.system.files.spelling import as_they_would_be_stored
from hashline_server.workspace.checks.renaming import with_symbols_resolved
from hashline_server.workspace.commit import route
from hashline_server.workspace.replies.edit_report import Report, Style
from hashline_server.workspace.search.globbed_edits import with_globs_expanded
from hashline_server.workspace.state import Caller
from hashline_server.workspace.watching.copied_files import follow_copies
from hashline_server.workspace.workers import LINE_WORK, for_work, paced, work

FILES_CHECKED_FOR_ECHO = 50
WORK_PER_OP = 4000


async def replace(caller: Caller, params: methods.Replace) -> Result[results.ChangeDetails]:
    """Replaces a range of lines. With no path, the file is the only one in which the session saw both anchors."""
    if params.path is not None:
        return (await _run_batch(caller, replace_batch(params.path, params), Style())).of_one_file()
    paths = await _files_showing(caller, anchor_in(params.remove_from) + anchor_in(params.remove_to))
    if len(paths) != 1:
        raise messages.path_not_inferred(list(map(caller.roots.name_of, paths)))
    inferred = messages.path_inferred(caller.roots.name_of(paths[0]))
    return (await _run_batch(caller, replace_batch(paths[0], params), Style(), [inferred])).of_one_file()


async def write(caller: Caller, params: methods.Write) -> Result[results.ChangeDetails]:
    style = Style(numbered=params.format == "numbered", shows_file=True)
    return (await _run_batch(caller, write_batch(params), style)).of_one_file()


async def edit(caller: Caller, params: methods.Edit) -> Result[results.BatchDetails]:
    """Makes a batch of edits, after it has found the files of each glob and the places of each renamed symbol."""
    batch, notes = await with_globs_expanded(caller, edit_batch(params))
    batch, notes_on_renames = await with_symbols_resolved(caller, batch)
    has_glob = any(isinstance(op, Substitute) and op.glob for op in batch.ops)
    style = Style(dry_run=params.dry_run, names_renamings=has_glob)
    return (await _run_batch(caller, batch, style, notes=notes + notes_on_renames)).of_batch()


async def patch(caller: Caller, params: methods.Patch) -> Result[results.BatchDetails]:
    parsed = await work(len(params.patch) * LINE_WORK, parse_patch, params.patch)
    batch = Batch(parsed.ops, params.verbatim, parsed.tags)
    return (await _run_batch(caller, batch, Style(numbered=True, dry_run=params.dry_run))).of_batch()


async def _run_batch(
    caller: Caller, sent: Batch, style: Style, warnings: Sequence[messages.Caution] = (), notes: Sequence[str] = ()
) -> Report:
    """Resolves a batch's paths, gathers what the planner needs from outside, and has the route plan and commit it."""
    workspace, session = caller.workspace, caller.session.name
    batch = _with_one_spelling(await _with_real_paths(caller, sent))
    only = batch.ops[0] if len(batch.ops) == 1 else None
    if isinstance(only, Write) and not path_info.is_taken(only.path):
        # Parsing a new file takes longer than all the rest, so it starts now, in a thread.
        text = Text(only.content.encode())
        check = workspace.grammars.in_thread(workspace.grammars.new_faults, only.path, Text(b""), text)
        style.early_checks[only.path] = text.data, check
    pasted = {op.content.register for op in batch.ops if isinstance(op, Put) and isinstance(op.content, Paste)}
    registers = workspace.store.sessions.registers(session, [name for name in pasted if name.startswith("@")])
    # A whole new file may be a page that was read from another.
    rows = {first_rows_in(op.content.encode()) for op in batch.ops if isinstance(op, Write) and "│" in op.content}
    echoes = {anchors for anchors in rows if anchors and await _files_showing(caller, anchors, FILES_CHECKED_FOR_ECHO)}
    repeats: set[tuple[str, str]] = set()

    def plan(files: dict[str, File]) -> Plan:
        """Plans the batch on the files as they are now. The route calls it again if a file changes meanwhile."""
        undelivered = caller.session.deliveries.uncounted()  # Only now: a read that came first may have just run.
        for path, ops in batch.ops_by_path().items():
            op_keys = accept_what_was_read(files[path].document, session, ops, batch.tags.get(path), undelivered)
            repeats.update((path, op_key) for op_key in op_keys)
        made = Planner(batch, files, session, registers, for_work(workspace.grammars), echoes, warnings, repeats).plan()
        for file in (change.file for change in made.changes if change.is_write and change.file.has_rows):
            caller.session.require_no_siblings_edit(file.path, file.name, file.document)
        made.notes.extend(notes)
        return made

    on_noop = partial(_count_noop, caller, batch)
    size = batch.size() + len(batch.ops) * WORK_PER_OP
    report = await route.run(caller, route.EditRequest(batch.paths(), plan, style, size, on_noop=on_noop))
    await follow_copies(caller, [op.path for op in batch.ops if isinstance(op, Delete) and report.edit_id])
    return report


async def _with_real_paths(caller: Caller, batch: Batch) -> Batch:
    """Returns the batch with real paths. Raises one Refusal for all the paths that the caller may not use."""
    access, failures, ops = caller.access, [], []
    resolved: dict[tuple[str, object], str] = {}

    def real(path: str, resolve: Callable[[str], str]) -> str:
        if (path, resolve) not in resolved:
            resolved[path, resolve] = resolve(path)
        return resolved[path, resolve]

    def with_real_paths(op: Op) -> Op:
        match op:
            case Rename():
                return Rename(op.origin, *access.to_rename(op.path, op.destination))
            case Delete():
                return with_fields(op, path=real(op.path, access.to_unlink))
            case Take(manner="copy"):
                return with_fields(op, path=real(op.path, access.to_read))
        return with_fields(op, path=real(op.path, access.to_write))

    sections: dict[str, str] = {}  # How the patch wrote each real path.
    async for op in paced(batch.ops):
        try:
            ops.append(with_real_paths(op))
            if op.path in batch.tags and sections.setdefault(ops[-1].path, op.path) != op.path:
                raise messages.two_sections(op.path)
        except Refusal as refusal:
            failures.append((op.origin, refusal))
    if failures:
        raise messages.failed_edits(failures)
    return Batch(ops, batch.verbatim, {path: batch.tags[sent] for path, sent in sections.items()})


def _with_one_spelling(batch: Batch) -> Batch:
    """Returns the batch with one spelling of each new file, where the disk takes `z.txt` and `Z.txt` as one."""
    spelled = as_they_would_be_stored(batch.paths())
    if all(path == spelling for path, spelling in spelled.items()):
        return batch
    ops = [with_fields(op, path=spelled[op.path]) for op in batch.ops]
    ops = [with_fields(op, destination=spelled[op.destination]) if isinstance(op, Rename) else op for op in ops]
    return Batch(ops, batch.verbatim, {spelled[path]: tag for path, tag in batch.tags.items()})


async def _files_showing(caller: Caller, anchors: str, most_files: int | None = None) -> list[str]:
    """Returns the files in which the session was sent all of these anchors. It looks in at most `most_files`."""
    workspace, session, found = caller.workspace, caller.session.name, []
    for path in workspace.store.journals.paths_served_to(session)[:most_files]:
        if path not in caller.roots:
            continue
        async with workspace.locks.holding([path]):
            if cached := workspace.documents.peek(path) or workspace.documents.load(path):
                offered = "".join([offer.anchors for offer in cached.document.offers(session)])
                if all(anchor in cached.document.served(session).follows or anchor in offered for anchor in anchors):
                    found.append(path)
    return found


def _count_noop(caller: Caller, batch: Batch, plan: Plan, files: dict[str, File]) -> None:
    """Counts a batch that changes nothing. From the third identical one in a row, it refuses the batch."""
    workspace, payload = caller.workspace, xxh3_64_hexdigest(repr(batch.ops).encode())
    count = workspace.sessions.count_noop(caller.session, sorted(files), payload)
    if count < REFUSED_AT:
        workspace.store.sessions.save_registers(caller.session.name, plan.registers)
        return
    for path, lines in plan.addressed.items():
        if cached := workspace.documents.peek(path):
            cached.loops[caller.session.name] = cached.document.anchors[lines.start : lines.stop]
    raise messages.noop_loop([file.name for file in files.values()], count)
