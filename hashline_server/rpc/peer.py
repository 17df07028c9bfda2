"""Who is at the other end of a connection, and what they may reach."""

from typing import Any

from hashline_server.core.planning.noop_guard import NoopGuard
from hashline_server.protocol.refusal import Refusal
from hashline_server.protocol.uris import ABSOLUTE_PATH
from hashline_server.system.settings import DEFAULTS, checked
from hashline_server.workspace.access.roots import Roots
from hashline_server.workspace.sessions import Listener, Session, unique_name
from hashline_server.workspace.state import Caller, Workspace

MAX_SESSION_CHARACTERS = 200


class Peer:
    def __init__(self, workspace: Workspace, notify: Listener) -> None:
        self.workspace, self.notify = workspace, notify
        self.is_editor = False
        self.roots = Roots([], None, workspace.locations.store)
        self._cwd: str | None = None
        self._max_output_bytes: int | None = None
        self._session: Session | None = None

    def introduce(self, folders: list[str], options: dict[str, Any]) -> None:
        """Takes what `initialize` said. Raises Refusal for an option that is not valid."""
        name, self._cwd, budget = options.get("session"), options.get("cwd"), options.get("maxOutputBytes")
        if name is not None and not (
            isinstance(name, str) and name.isprintable() and 0 < len(name) <= MAX_SESSION_CHARACTERS
        ):
            raise Refusal("E_BAD_SHAPE", f"`session` must be 1 to {MAX_SESSION_CHARACTERS} printable characters.")
        if self._cwd is not None and not (isinstance(self._cwd, str) and ABSOLUTE_PATH.fullmatch(self._cwd)):
            raise Refusal("E_BAD_SHAPE", "`cwd` must be an absolute path.")
        self._max_output_bytes = None if budget is None else checked("maxOutputBytes", budget)
        self.set_folders(folders)
        if name:
            self._join(name)

    def set_folders(self, folders: list[str]) -> None:
        self.roots = Roots(folders, self._cwd, self.workspace.locations.store)

    def caller(self) -> Caller:
        if self._session is None and self.is_editor:
            self._session = Session(unique_name("editor"), NoopGuard())
        session = self._session or self._join(unique_name("agent"))
        return Caller(self.workspace, session, self.roots, self._max_output_bytes, DEFAULTS)

    def leave(self) -> None:
        if self._session and self._session.listeners:
            self.workspace.sessions.leave(self._session, self.notify)
            self._tell_editors()

    def _join(self, name: str) -> Session:
        self._session = self.workspace.sessions.join(name, self.notify)
        self._tell_editors()
        return self._session

    def _tell_editors(self) -> None:
        for editor in self.workspace.editors:
            editor.show_agents(self.workspace.sessions.connected())
