"""The Python client, which the command line and the MCP bridge use too."""

from __future__ import annotations

import os

from hashline_server.client.autostart import connect
from hashline_server.client.handshake import DEFAULT_TIMEOUT_SECONDS, Greeting, silent
from hashline_server.client.project import project_root
from hashline_server.client.wire import Channel, NotSent
from hashline_server.protocol.locations import Locations
from hashline_server.protocol.refusal import CHANGING_METHODS, Refusal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping
    from typing import Any, Literal, Self

    Path = str | os.PathLike[str]
    Format = Literal["anchors", "numbered"]


class Result:
    """A call's outcome: `text` for a model to read, `details` for a program."""

    def __init__(self, text: str, details: dict[str, Any]) -> None:
        self.text = text
        self.details = details

    def __repr__(self) -> str:
        return f"Result(text={self.text!r}, details={self.details!r})"


class Client:
    """One agent's connection to the daemon, which the first call starts if none runs.

    Each call returns a `Result`, or raises `Refusal` or `DaemonUnavailable`. Neither changed anything,
    but for the refusal `E_OUTCOME_UNKNOWN`. A client makes one call at a time: give each thread its own.

    Args:
        root: The folder that calls are confined to. By default, the repository around `cwd`.
        cwd: Where relative paths start. By default `root` if that is given, else the working folder.
        extra_roots: Further folders that calls may reach.
        session: Names the agent's memory, which then outlives this client and the daemon.
        max_output_bytes: The most that a result's text may hold, in place of the setting.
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
        max_output_bytes: int | None = None,
        home: Path | None = None,
        timeout: float | None = DEFAULT_TIMEOUT_SECONDS,
    ) -> None:
        folder = os.path.realpath(cwd or root or os.curdir)
        roots = [os.path.realpath(path) for path in (root or project_root(folder), *extra_roots)]
        options = {"session": session, "cwd": folder, "maxOutputBytes": max_output_bytes}
        self._greeting = Greeting(roots, options, timeout)
        self._locations = Locations(os.fspath(home) if home else None)
        self._channel: Channel | None = None

    def read(
        self,
        path: Path,
        *,
        offset: int | None = None,
        around: str | None = None,
        limit: int | None = None,
        max_bytes: int | None = None,
        encoding: str | None = None,
        format: Format | None = None,
    ) -> Result:
        """A page of rows, from line `offset` or around an anchor; or an image, in `details["image"]`."""
        return self._call_with("read", locals())

    def replace(
        self,
        path: Path | None,
        remove_from: str,
        remove_to: str,
        replacement_lines: list[str],
        *,
        verbatim: bool = False,
    ) -> Result:
        """Replaces the lines from one anchor to another, both included. An empty list deletes them."""
        return self._call_with("replace", locals())

    def edit(self, edits: list[dict[str, Any]], *, dry_run: bool = False, verbatim: bool = False) -> Result:
        """Makes any number of edits in any number of files. All land, or none."""
        return self._call_with("edit", locals())

    def patch(self, patch: str, *, dry_run: bool = False, verbatim: bool = False) -> Result:
        """Applies a patch whose tags and line numbers came from rows in the `numbered` format."""
        return self._call_with("patch", locals())

    def write(
        self,
        path: Path,
        content: str,
        *,
        overwrite: bool = False,
        verbatim: bool = False,
        format: Format | None = None,
    ) -> Result:
        """Creates a file or replaces it whole. Lines that the session has not seen need `overwrite`."""
        return self._call_with("write", locals())

    def undo(self, path: Path | None = None, *, id: str | None = None, format: Format | None = None) -> Result:
        """Takes back this session's latest edit of a file, or anyone's edit by its id."""
        return self._call_with("undo", locals())

    def history(self, path: Path | None = None, *, limit: int | None = None) -> Result:
        """Recent edits, of one file or of all files under the roots."""
        return self._call_with("history", locals())

    def show(self, id: str) -> Result:
        """The unified diff of one edit."""
        return self._call_with("show", locals())

    def search(
        self,
        pattern: str,
        path: Path | None = None,
        *,
        glob: str | None = None,
        literal: bool = False,
        ignore_case: bool = False,
        context: int | None = None,
        limit: int | None = None,
        format: Format | None = None,
    ) -> Result:
        """The lines that match a ripgrep pattern, as rows that can be edited at once."""
        return self._call_with("search", locals())

    def outline(self, path: Path, *, format: Format | None = None) -> Result:
        """A file's definitions or headings, one row each."""
        return self._call_with("outline", locals())

    def diagnostics(self, path: Path, *, format: Format | None = None) -> Result:
        """A file's syntax errors, and what an attached editor has found in it."""
        return self._call_with("diagnostics", locals())

    def forget(self, path: Path) -> Result:
        """Erases what the store holds of a file or folder."""
        return self._call_with("forget", locals())

    def call(self, method: str, params: Mapping[str, object]) -> Result:
        """Calls `hashline/<method>` with params as they are, such as a model's."""
        reply = self._request(method, dict(params))
        return Result(reply["text"], reply["details"])

    def status(self) -> dict[str, Any]:
        """The daemon's `socket`, `pid`, `version`, `log` and more."""
        return dict(self._request("status", {}))

    def close(self) -> None:
        """Drops the connection. A later call opens a new one."""
        if self._channel:
            self._channel.close()
            self._channel = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _call_with(self, method: str, arguments: dict[str, Any]) -> Result:
        """Calls with a typed method's own arguments, whose names are those of the fields."""
        params = {
            name: os.fspath(value) if isinstance(value, os.PathLike) else value
            for name, value in arguments.items()
            if value is not self and value is not None
        }
        return self.call(method, params)

    def _request(self, method: str, params: dict[str, object], may_retry: bool = True) -> Any:
        channel = self._channel = self._channel or connect(self._locations, self._greeting)
        try:
            return channel.request(f"hashline/{method}", params)
        except Refusal:
            raise
        except OSError as error:
            self.close()
            if method in CHANGING_METHODS and not isinstance(error, NotSent):
                raise outcome_unknown() from error
            if not may_retry or isinstance(error, TimeoutError):
                raise silent(self._locations) from error
        except BaseException:
            # After an interrupt, this call's reply would be taken for the next one's.
            self.close()
            raise
        return self._request(method, params, may_retry=False)


def outcome_unknown() -> Refusal:
    return Refusal(
        "E_OUTCOME_UNKNOWN",
        "[E_OUTCOME_UNKNOWN] The change was sent, but the daemon's reply never came, so it may or may not "
        "have landed. Do not send it again yet: read the lines first, and see which it is.",
    )
