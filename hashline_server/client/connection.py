"""The Python client, which the command line uses too."""

from __future__ import annotations

import os

from hashline_server.client.autostart import connect
from hashline_server.client.handshake import DEFAULT_TIMEOUT_SECONDS, Greeting, silent
from hashline_server.client.project import project_root
from hashline_server.client.wire import Channel, NotSent
from hashline_server.protocol import methods
from hashline_server.protocol.codes import Code
from hashline_server.protocol.hosts import is_in_agents_shell
from hashline_server.protocol.locations import Locations
from hashline_server.protocol.methods import METHODS, Result
from hashline_server.protocol.records import NO_DEFAULT, Field
from hashline_server.protocol.refusal import Refusal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Mapping
    from typing import Any, Concatenate, ParamSpec, Self, TypeVar

    from hashline_server.protocol.methods import Method
    from hashline_server.protocol.results import Status

    Path = str | os.PathLike[str]
    Arguments = ParamSpec("Arguments")
    Details = TypeVar("Details")


def _calling(
    declared: Callable[Arguments, Method[Details]],
) -> Callable[Concatenate[Client, Arguments], Result[Details]]:
    """Makes a method of `Client` that takes the fields of a method of the protocol."""

    def call(client: Client, /, *values: Arguments.args, **named: Arguments.kwargs) -> Result[Details]:
        params = declared(*values, **named)
        return client.call(params.name, vars(params))

    vars(call).update(__wrapped__=_Described(declared))
    call.__doc__ = declared.__doc__
    return call


class _Described:
    """Gives `help()` a method's fields when it asks, since importing `inspect` would slow every command."""

    def __init__(self, declared: Any) -> None:
        self._fields: dict[str, Field] = declared.fields

    @property
    def __signature__(self) -> object:
        from inspect import Parameter, Signature

        defaults = {name: Parameter.empty if f.default is NO_DEFAULT else f.default for name, f in self._fields.items()}
        named = [Parameter(name, Parameter.POSITIONAL_OR_KEYWORD, default=each) for name, each in defaults.items()]
        return Signature([Parameter("self", Parameter.POSITIONAL_ONLY), *named])


class Client:
    """One agent's connection to the daemon, which the first call starts if none runs.

    Each call returns a `Result`, or raises `Refusal` or `DaemonUnavailable`. Neither changed anything,
    but for the refusal `E_OUTCOME_UNKNOWN`. A client makes one call at a time: give each thread its own.

    Args:
        root: The folder that calls are confined to. By default, the repository around `cwd`.
        cwd: Where relative paths start. By default `root` if that is given, else the working folder.
        extra_roots: Further folders that calls may reach.
        session: Names the agent's memory, which then outlives this client and the daemon.
        is_person: Makes the changes the person's own, as an editor's are, in place of a `session`.
        max_output_bytes: The most that a result's text may hold, in place of the setting.
        brief: Whether an edit's text leaves out the inside of long runs, which its author knows.
        home: The daemon's folder, in place of `HASHLINE_HOME`.
        timeout: Seconds to wait for a reply, or None to wait for ever.
    """

    def __init__(
        self,
        root: Path | None = None,
        *,
        cwd: Path | None = None,
        extra_roots: Iterable[Path] = (),
        session: str | None = None,
        is_person: bool = False,
        max_output_bytes: int | None = None,
        brief: bool = True,
        home: Path | None = None,
        timeout: float | None = DEFAULT_TIMEOUT_SECONDS,
    ) -> None:
        folder = os.path.realpath(cwd or root or os.curdir)
        roots = [os.path.realpath(path) for path in (root or project_root(folder), *extra_roots)]
        options = {"session": session, "cwd": folder, "maxOutputBytes": max_output_bytes, "brief": brief}
        options |= {"isPerson": True} if is_person else {}
        options |= {"prompts": False} if is_in_agents_shell() else {}
        self._greeting = Greeting(roots, options, timeout)
        self._locations = Locations(os.fspath(home) if home else None)
        self._channel: Channel | None = None

    read = _calling(methods.Read)
    replace = _calling(methods.Replace)
    edit = _calling(methods.Edit)
    patch = _calling(methods.Patch)
    write = _calling(methods.Write)
    undo = _calling(methods.Undo)
    history = _calling(methods.History)
    show = _calling(methods.Show)
    diff = _calling(methods.Diff)
    blame = _calling(methods.Blame)
    stage = _calling(methods.Stage)
    prepare_commit = _calling(methods.PrepareCommit)
    merge_rewrites = _calling(methods.MergeRewrites)
    review = _calling(methods.Review)
    keep = _calling(methods.Keep)
    unkeep = _calling(methods.Unkeep)
    assign = _calling(methods.Assign)
    agents = _calling(methods.Agents)
    search = _calling(methods.Search)
    outline = _calling(methods.Outline)
    diagnostics = _calling(methods.Diagnostics)
    forget = _calling(methods.Forget)

    def call(self, method: str, params: Mapping[str, object]) -> Result[Any]:
        """Calls `hashline/<method>` with params as they are, such as a model's."""
        reply = self._request(method, dict(params))
        return Result(reply["text"], reply["details"])

    def status(self) -> Status:
        """Returns the daemon's `socket`, `pid`, `version`, `log` and more."""
        status: Status = self._request("status", {})
        return status

    def close(self) -> None:
        """Drops the connection. A later call opens a new one."""
        if self._channel:
            self._channel.close()
            self._channel = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _request(self, method: str, params: dict[str, object], may_retry: bool = True) -> Any:
        """Sends a request, and returns its result. If the daemon has gone, it tries once more where that is safe."""
        channel = self._channel = self._channel or connect(self._locations, self._greeting)
        try:
            return channel.request(f"hashline/{method}", params)
        except Refusal:
            raise
        except OSError as error:
            self.close()
            changes_files = method in METHODS and METHODS[method].changes_files
            if changes_files and not isinstance(error, NotSent):
                raise outcome_unknown() from error
            if not may_retry or isinstance(error, TimeoutError):
                raise silent(self._locations) from error
        except BaseException:
            # After an interrupt, this call's reply would be taken for the next one's.
            self.close()
            raise
        return self._request(method, params, may_retry=False)


def outcome_unknown() -> Refusal:
    """Returns the refusal for a change that was sent and never answered."""
    return Refusal(
        Code.E_OUTCOME_UNKNOWN,
        "[E_OUTCOME_UNKNOWN] The change was sent, but the daemon's reply never came, so it may or may not "
        "have landed. Do not send it again yet: read the lines first, and see which it is.",
    )
