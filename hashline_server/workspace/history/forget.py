"""`forget`: erases what the daemon holds of a file or folder."""

import glob
import time
from collections.abc import Callable

from hashline_server.core import messages
from hashline_server.core.history.reversal import Reversal
from hashline_server.core.render.page import printable
from hashline_server.core.text.text import fingerprint_of
from hashline_server.protocol import methods, results
from hashline_server.protocol.methods import Result
from hashline_server.system.files.spelling import other_spellings
from hashline_server.system.store.history import History
from hashline_server.workspace.access.roots import is_under
from hashline_server.workspace.replies.reply import Reply
from hashline_server.workspace.state import Caller, Workspace


async def forget(caller: Caller, params: methods.Forget) -> Result[results.ForgetDetails]:
    workspace, store = caller.workspace, caller.workspace.store
    path = caller.access.to_name(params.path)
    held = [*workspace.documents, *store.journals.paths(), *store.history.paths(), *store.sessions.register_sources()]
    spellings = [path, *other_spellings(path, held)]

    def is_meant(known: str) -> bool:
        return any(is_under(known, spelling) for spelling in spellings)

    loaded = list(filter(is_meant, workspace.documents))
    async with workspace.locked(loaded):
        workspace.chronicle.close(lambda run: any(map(is_meant, run.latest)))
        edit_ids = {edit_id for spelling in spellings for edit_id in _edits_of_files_at(store.history, spelling)}
        for known in loaded:
            workspace.documents.drop(known)
            workspace.grammars.forget(known)
        workspace.documents.forget_formers()
        _forget_surveyed_texts(workspace, spellings, is_meant)
        for spelling in spellings:
            store.journals.forget(spelling)
            store.sessions.forget_registers(spelling)
            store.agents.forget_prompts(spelling)
        store.history.forget(edit_ids)
        for session in workspace.sessions:
            session.last_read = None
    await store.scrub_in_thread()
    reply = Reply(caller)
    reply.warn()
    reply.say(f"Forgot {printable(caller.roots.name_of(path))}, and {messages.counted(len(edit_ids), 'edit')} of it.")
    recovered, store_file = map(glob.escape, (workspace.locations.recovered, workspace.locations.store))
    if copies := glob.glob(f"{recovered}/*") + glob.glob(f"{store_file}.corrupt-*"):
        reply.say(f"Copies from earlier faults may still hold it. Delete them yourself: {messages.listed(copies)}")
    return Result(reply.text(), {"path": path, "edits": len(edit_ids), "warnings": reply.warnings})


def _forget_surveyed_texts(workspace: Workspace, spellings: list[str], is_meant: Callable[[str], bool]) -> None:
    """Or a command that is running, which may be the one that forgets, would end by recording them."""
    chronicle = workspace.chronicle
    chronicle.forgotten_at |= dict.fromkeys(spellings, time.time())
    for path in list(filter(is_meant, chronicle.first_sights)):
        del chronicle.first_sights[path]
    for survey in workspace.surveys.values():
        survey.forget(list(filter(is_meant, survey.held)))


def _edits_of_files_at(history: History, path: str) -> set[int]:
    """With those from when a file had another name, but not those of other files that have had that name."""
    found = set(history.ids_touching(path))
    pending = [
        (edit_id, old_name)
        for edit_id in found
        for name, old_name in _renames_in(history.reversals(edit_id)).items()
        if is_under(name, path)
    ]
    restored: set[int] = set()  # A file that was deleted and brought back is still the same file.
    while pending:
        renamed_at, name = pending.pop()
        for edit_id in (each for each in history.ids_touching(name) if each < renamed_at):
            reversals = history.reversals(edit_id)
            reversal = next((each for each in reversals if each.path == name), None)
            if reversal is None or (reversal.fingerprint is None and edit_id not in restored):
                break  # Another file left that name, by a rename or a delete.
            found.add(edit_id)
            if old_name := _renames_in(reversals).get(name):
                pending.append((edit_id, old_name))
                break
            if (edit := history.edit(edit_id)) and edit.undoes:
                restored.update(edit.undoes)
            elif not reversal.existed:
                break
    return found


def _renames_in(reversals: list[Reversal]) -> dict[str, str]:
    """The old names, by the new. Another program's rename is a file that went, and one with its bytes that came."""
    gone = {fingerprint_of(each.content): each.path for each in reversals if each.fingerprint is None and each.content}
    moved = {each.path: gone[each.fingerprint] for each in reversals if each.fingerprint in gone and not each.existed}
    return moved | {each.path: each.renamed_from for each in reversals if each.renamed_from}
