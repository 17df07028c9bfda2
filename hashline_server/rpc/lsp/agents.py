"""The agents, for an editor: who has worked in its folders, and whose work can be committed."""

from hashline_server.core import messages
from hashline_server.core.history.edit_ids import iso_time
from hashline_server.rpc.lsp.editor import LspEditor
from hashline_server.system.store.agents import conversation_of
from hashline_server.workspace.access.roots import is_under
from hashline_server.workspace.agents.choosing import standing_in
from hashline_server.workspace.agents.listing import agents_in
from hashline_server.workspace.history.authors import Authors
from hashline_server.workspace.history.timeline import sessions_here


def known_agents(editor: LspEditor) -> dict[str, object]:
    """Gives the agents that have changed a file here or are running here, the one that acted last first."""
    caller = editor.caller()
    store, authors, folders = caller.workspace.store.agents, Authors(caller), caller.roots.folders
    names = set(map(conversation_of, sessions_here(caller))) - {messages.PERSON}
    for name, presence in store.running().items():
        if any(is_under(folder, presence.worktree) or is_under(presence.worktree, folder) for folder in folders):
            names.add(name)
    times = {name: last.acted_at if (last := store.presence_of(name)) else 0 for name in sorted(names)}
    agents = [
        {"session": name, "title": authors.title_of(name), "time": iso_time(times[name])}
        for name in sorted(times, key=times.__getitem__, reverse=True)
    ]
    return {"agents": agents}


async def uncommitted(editor: LspEditor) -> dict[str, object]:
    """Gives the agents that have pending work in the repositories of the editor's folders."""
    caller = editor.caller()
    authors, agents = Authors(caller), list[dict[str, object]]()
    for worktree in dict.fromkeys(filter(None, map(caller.guard.worktree_of, caller.roots.folders))):
        for agent in await agents_in(standing_in(caller, worktree, [worktree]), worktree):
            if paths := [path for path in agent["files"] if path in caller.roots]:
                files = [{"path": path, "uri": editor.uri_of(path)} for path in paths]
                agents.append({**agent, "author": authors.named(agent["session"]), "filesHere": files})
    return {"agents": agents}
