"""`mergeRewrites`: brings what git's hooks rewrote in a scratch checkout back into the working files.

It is an entry of the agent whose work the hooks checked, so that the next try commits it with that work.
"""

import asyncio
import os
import re
from functools import partial

from hashline_server.core import messages
from hashline_server.core.planning.file import File
from hashline_server.core.planning.plan import Plan, ShellCredit
from hashline_server.core.planning.rewrites import rewritten
from hashline_server.core.render.page import printable
from hashline_server.protocol import methods, results
from hashline_server.protocol.codes import Code
from hashline_server.protocol.methods import Result
from hashline_server.protocol.refusal import Refusal
from hashline_server.system.git import GIT_ERRORS, Blob, Git
from hashline_server.system.store.entries import COMMIT_HOOK
from hashline_server.workspace.agents.choosing import find_agents
from hashline_server.workspace.commit import route
from hashline_server.workspace.files.disk_copies import refusal_for
from hashline_server.workspace.history.entries import NO_SESSION
from hashline_server.workspace.history.stage import git_around
from hashline_server.workspace.replies.edit_report import Style
from hashline_server.workspace.state import Caller
from hashline_server.workspace.watching.secret_moves import copies_among_texts

CHANGE = re.compile(r"(-|[0-9a-f]{40,64}) (-|[0-9a-f]{40,64}) (.+)", re.DOTALL)

Versions = tuple[bytes | None, bytes | None]


async def merge_rewrites(caller: Caller, params: methods.MergeRewrites) -> Result[results.RewriteDetails]:
    """Merges each rewrite into its working file, and says which files were left as they are, and why."""
    caller, sessions = find_agents(caller, params.by)
    git = git_around(caller)
    versions = await _versions_of(git, params.changes)
    copies = await _copies_of_secrets(caller, git.worktree, versions)
    versions = {path: each for path, each in versions.items() if path not in copies}
    credit = ShellCredit("" if sessions[0] == NO_SESSION else sessions[0], COMMIT_HOOK)
    merged, left = list[str](), dict.fromkeys(copies, messages.BRINGS_A_SECRET)
    # A file with unsaved text cannot change together with others.
    unsaved = [path for path in versions if caller.workspace.buffers.unsaved(path)]
    for paths in [[path for path in versions if path not in unsaved], *([path] for path in unsaved)]:
        merged += await _merge(caller, {path: versions[path] for path in paths}, credit, left)

    def name_of(path: str) -> str:
        return printable(caller.roots.name_of(path))

    text = messages.rewrites_merged(list(map(name_of, merged)), {name_of(path): why for path, why in left.items()})
    return Result(text, {"paths": merged, "left": list(left), "secrets": copies, "warnings": []})


async def _copies_of_secrets(caller: Caller, worktree: str, versions: dict[str, Versions]) -> list[str]:
    """Gives the files into which hooks have copied a secret. An edit would put those bytes into the store."""
    try:
        return await asyncio.to_thread(copies_among_texts, worktree, versions, caller.guard)
    except OSError as error:
        raise refusal_for(error, caller.roots.name_of(worktree)) from error


async def _merge(caller: Caller, versions: dict[str, Versions], credit: ShellCredit, left: dict[str, str]) -> list[str]:
    """Changes these files as one entry, and gives those that changed. Adds the others to `left`, each with why."""
    writable = []
    for path in versions:
        try:
            if caller.access.to_write(path) != path:
                raise messages.no_access(caller.roots.name_of(path), "is a link here")
            writable.append(path)
        except Refusal as refusal:
            left[path] = messages.reason_for_person(refusal)
    size = sum(len(side or b"") for path in writable for side in versions[path])
    try:
        request = route.EditRequest(writable, partial(_plan, versions, credit, left), Style(), size)
        files = (await route.run(caller, request)).files if writable else []
    except Refusal as refusal:
        left |= dict.fromkeys(writable, messages.reason_for_person(refusal))
        return []
    return [file["path"] for file in files if file["classification"] == "applied"]


def _plan(versions: dict[str, Versions], credit: ShellCredit, left: dict[str, str], files: dict[str, File]) -> Plan:
    """Plans the merge of each file. One whose rewrite conflicts with its present text is added to `left`."""
    plan = Plan([], credit=credit)
    for path, file in files.items():
        left.pop(path, None)
        if not file.is_loaded or not (change := rewritten(file, *versions[path])):
            left[path] = messages.OTHERS_WORK_IN_THE_WAY
        elif change.raw != file.raw:
            plan.changes.append(change)
    return plan


async def _versions_of(git: Git, changes: list[str]) -> dict[str, Versions]:
    """Returns each file's bytes before and after, as a checkout would write them.

    Each of `changes` is the old blob, the new blob and the path, with `-` for no blob.
    """
    old, new = dict[str, Blob](), dict[str, Blob]()
    for change in changes:
        if not (fields := CHANGE.fullmatch(change)) or os.path.normpath(f"/{fields[3]}") != f"/{fields[3]}":
            raise Refusal(Code.E_BAD_SHAPE, "Each of `changes` is two blobs, or `-` for none, and a path in git.")
        for blobs, name in ((old, fields[1]), (new, fields[2])):
            if name != "-":
                blobs[f"{git.worktree}/{fields[3]}"] = Blob(False, name, 0)
    try:
        before, after = await git.contents(old), await git.contents(new)
    except GIT_ERRORS as error:
        raise Refusal(Code.E_IO, f"git failed: {error}") from error
    return {path: (before.get(path), after.get(path)) for path in old | new}
