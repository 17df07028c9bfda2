"""Who is at the other end of a connection, and what they may reach."""

import socket
from collections.abc import Callable, Mapping
from functools import partial

from hashline_server.core.messages import PERSON
from hashline_server.core.planning.noop_guard import NoopGuard
from hashline_server.core.render.diff_rows import Brevity
from hashline_server.hosts.rules import NO_RULES, Rules
from hashline_server.protocol.codes import Code
from hashline_server.protocol.limits import OUTPUT_BYTES
from hashline_server.protocol.refusal import Refusal
from hashline_server.protocol.uris import ABSOLUTE_PATH
from hashline_server.system.peers import umask_of
from hashline_server.system.store.entries import Kind
from hashline_server.workspace.access.environment import Environment
from hashline_server.workspace.access.roots import Roots
from hashline_server.workspace.sessions.deliveries import Call
from hashline_server.workspace.sessions.sessions import Listener, Session, unique_name
from hashline_server.workspace.state import Caller, Output, Workspace

MAX_SESSION_CHARACTERS = 200


class Peer:
    """The client of one connection: its session, roots and environment, and how it wants its results."""

    def __init__(self, workspace: Workspace, connection: socket.socket, notify: Callable[[str, object], None]) -> None:
        self.workspace, self.notify, self._connection = workspace, notify, connection
        self._listener: Listener = partial(notify, "hashline/invalidated")
        self.is_editor = False
        self.roots = Roots([], None)
        self.environment = Environment()
        self.output = Output()
        self._cwd: str | None = None
        self._session: Session | None = None

    @property
    def session(self) -> Session:
        """The client's session. A client that named none gets a new one at its first call; an editor is the person."""
        if self._session is None:
            self._session = Session(PERSON, NoopGuard()) if self.is_editor else self.join(unique_name("agent"))
        return self._session

    def introduce(self, folders: list[str], options: Mapping[str, object]) -> None:
        """Takes the roots and options of `initialize`. Raises Refusal for an option that is not valid."""
        name, own = _session_name(options.get("session")), self.environment
        if options.get("isPerson") is True:
            name = PERSON
        self._cwd = _absolute_path(options, "cwd")
        if not isinstance(is_brief := options.get("brief", True), bool):
            raise Refusal(Code.E_BAD_SHAPE, "`brief` takes true or false.")
        self.output = Output(
            _number(options, "maxOutputBytes", OUTPUT_BYTES),
            brevity=Brevity.BRIEF if is_brief else Brevity.FULL,
            has_prompts=options.get("prompts") is not False,
        )
        umask, search_path = _number(options, "umask", range(0o1000)), options.get("searchPath", own.search_path)
        if not isinstance(search_path, str) or "\0" in search_path:
            raise Refusal(Code.E_BAD_SHAPE, "`searchPath` must be folders with colons between them, as in PATH.")
        home = _absolute_path(options, "home") or own.home
        self.environment = Environment(umask_of(self._connection) if umask is None else umask, search_path, home)
        self.set_folders(folders)
        if name:
            self._session = self.join(name)

    def set_folders(self, folders: list[str]) -> None:
        self.roots = Roots(folders, self._cwd)

    def caller(self, call: Call, session: Session, roots: Roots, host_rules: Rules = NO_RULES) -> Caller:
        return Caller(self.workspace, call, session, roots, self.environment, self.output, host_rules)

    def join(self, name: str) -> Session:
        """Connects this client to a session, so that it hears of that session's lost lines."""
        session = self.workspace.sessions.join(name, self._listener)
        self._tell_editors()
        return session

    def part_from(self, session: Session) -> None:
        """Disconnects this client from one session. An MCP client may have several."""
        self.workspace.sessions.leave(session, self._listener)
        self._tell_editors()

    def leave(self) -> None:
        """Disconnects this client from its own session, if it has joined one."""
        if self._session and self._listener in self._session.listeners:
            self.part_from(self._session)

    def _tell_editors(self) -> None:
        for editor in self.workspace.buffers.editors:
            editor.show_agents(self.workspace.sessions.connected())


def _session_name(name: object) -> str | None:
    """Returns the option `session`. Raises Refusal if it is malformed or reserved."""
    if name == PERSON:
        raise Refusal(Code.E_BAD_SHAPE, f"The session {PERSON!r} is the person at an editor. Choose another name.")
    if name in list(Kind):
        raise Refusal(Code.E_BAD_SHAPE, f"{name!r} is a kind of entry in the history. Choose another session name.")
    if name is None:
        return None
    if isinstance(name, str) and name.isprintable() and 0 < len(name) <= MAX_SESSION_CHARACTERS:
        return name
    raise Refusal(Code.E_BAD_SHAPE, f"`session` must be 1 to {MAX_SESSION_CHARACTERS} printable characters.")


def _absolute_path(options: Mapping[str, object], key: str) -> str | None:
    if (path := options.get(key)) is None or (isinstance(path, str) and ABSOLUTE_PATH.fullmatch(path)):
        return path
    raise Refusal(Code.E_BAD_SHAPE, f"`{key}` must be an absolute path.")


def _number(options: Mapping[str, object], key: str, allowed: range) -> int | None:
    if (number := options.get(key)) is None or (type(number) is int and number in allowed):
        return number
    raise Refusal(Code.E_BAD_SHAPE, f"`{key}` takes a whole number from {allowed[0]} to {allowed[-1]}.")
