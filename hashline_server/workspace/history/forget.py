"""Erases what the daemon holds of a file or folder, for the method `forget`."""

import glob
import math
import time
from collections.abc import Callable

from hashline_server.core import messages
from hashline_server.core.history.names import FileId, NamePeriod
from hashline_server.core.render.page import printable
from hashline_server.protocol import methods, results
from hashline_server.protocol.methods import Result
from hashline_server.system.files import path_info
from hashline_server.system.files.spelling import other_spellings
from hashline_server.system.store.store import Store
from hashline_server.workspace.access.roots import is_under
from hashline_server.workspace.replies.reply import Reply
from hashline_server.workspace.state import Caller, Workspace
from hashline_server.workspace.workers import paced


async def forget(caller: Caller, params: methods.Forget) -> Result[results.ForgetDetails]:
    """Erases a path from memory and from the store, and then scrubs the store. If cut short, it can be run again."""
    workspace, store = caller.workspace, caller.workspace.store
    path = caller.access.to_name(params.path)
    held = [*workspace.documents, *store.journals.paths(), *store.history.paths(), *store.sessions.register_sources()]
    spellings = [path, *other_spellings(path, held)]
    workspace.chronicle.flush()
    # A name that a file has left keeps the last text that it had there.
    left = {span.path for span in _earlier_spans(store, spellings) if not path_info.is_taken(span.path)}

    def is_meant(known: str) -> bool:
        return known in left or any(is_under(known, spelling) for spelling in spellings)

    meant = [known async for known in paced({*held, *workspace.documents}) if is_meant(known)]
    async with workspace.locked(meant):
        await _forget_file_by_file(workspace, meant, spellings)
        # What is left is little, and goes in one step, along with whatever other calls have added meanwhile.
        workspace.chronicle.close(lambda entry: any(map(is_meant, entry.latest)))
        rows, by_entry = _traces_of(store, spellings)
        workspace.documents.forget_earlier_texts()
        _forget_surveyed_texts(workspace, spellings, is_meant)
        for name in [*spellings, *left]:
            store.journals.forget(name)
            store.history.forget_unstored(name)
            store.sessions.forget_registers(name)
        for spelling in spellings:
            store.agents.forget_prompts(spelling)
        store.history.forget(rows, by_entry)
        workspace.weaves.clear()
        workspace.weaves.last_staged.clear()
        workspace.heads.drop_texts()
        for session in workspace.sessions:
            session.last_read = None
    await store.scrub()
    reply = Reply(caller)
    reply.warn()
    reply.say(messages.forgot(printable(caller.roots.name_of(path)), path_info.is_folder(path), len(by_entry)))
    recovered, store_file = map(glob.escape, (workspace.locations.recovered, workspace.locations.store))
    if copies := glob.glob(f"{recovered}/*") + glob.glob(f"{store_file}.corrupt-*"):
        reply.say(f"Copies from earlier faults may still hold it. Delete them yourself: {messages.listed(copies)}")
    return Result(reply.text(), {"path": path, "edits": len(by_entry), "warnings": reply.warnings})


async def _forget_file_by_file(workspace: Workspace, paths: list[str], spellings: list[str]) -> None:
    """Erases the bulk of what is held of these files, in commits so small that other calls can run between them."""
    store = workspace.store
    async for path in paced(paths):
        workspace.documents.drop(path)
        workspace.grammars.forget(path)
        store.journals.drop(path)
        if any(is_under(path, spelling) for spelling in spellings):  # Another file may have had an earlier name too.
            store.changes.erase_all_but_renames(path)
        store.flush_if_long()


def _forget_surveyed_texts(workspace: Workspace, spellings: list[str], is_meant: Callable[[str], bool]) -> None:
    """Drops the texts that were noted before shell commands ran.

    A command that is still running, which may be the one that forgets, would otherwise record them when it ends.
    """
    chronicle = workspace.chronicle
    chronicle.forgotten_at |= dict.fromkeys(spellings, time.time())
    for path in list(filter(is_meant, chronicle.first_snapshots)):
        del chronicle.first_snapshots[path]
    for survey in workspace.surveys.values():
        survey.forget(list(filter(is_meant, survey.held)))


def _earlier_spans(store: Store, paths: list[str]) -> list[NamePeriod]:
    """Gives the names that files had before they were renamed to these paths, or into these folders."""
    names = store.changes.names()
    arrivals = [each for each in names.arrivals() if any(is_under(each.rename.destination, path) for path in paths)]
    return [span for each in arrivals for span in names.spans_of(FileId.of_source(each.rename))]


def _traces_of(store: Store, paths: list[str]) -> tuple[set[int], dict[int, set[str]]]:
    """Gives the rows of these files' or folders' changes, and for each entry that names them, those names.

    That takes in the changes from when a file had another name, but not those of other files that have had that name.
    """
    rows, by_entry = set[int](), dict[int, set[str]]()
    spans = [NamePeriod(name, 0, math.inf) for path in paths for name, _ in store.changes.last_places_under(path)]
    for span in [*spans, *_earlier_spans(store, paths)]:
        for row, entry, shape in store.changes.entries_in(span):
            rows.add(row)
            by_entry.setdefault(entry, set()).update([span.path, (shape.renamed_from if shape else None) or span.path])
            if span.until != math.inf and shape and not shape.before.exists and not shape.switches:
                break  # The file was made here, so another had the name before.
    for path in paths:
        for edit in filter(None, map(store.history.edit, store.history.ids_touching(path))):
            by_entry.setdefault(edit.id, set()).update(each for each in edit.paths if is_under(each, path))
    return rows, by_entry
