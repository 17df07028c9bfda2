"""The one exception that a caller is meant to see."""

from hashline_server.protocol.codes import Code

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

REFUSAL_ERROR = -32803  # LSP's RequestFailed.


class Excerpt:
    """Rows that a retry needs. If they do not all fit, the `urgent` runs go first."""

    def __init__(self, path: str, lines: range, urgent: list[range] | None = None) -> None:
        self.path = path
        self.lines = lines
        self.urgent = urgent or [lines]


class Refusal(Exception):
    """A call that was not carried out. `message` names the cause and the next step.

    `op_keys` has, by path, what the refused operations asked for, so that a repeat can be recognised.
    """

    def __init__(
        self, code: Code, message: str, *excerpts: Excerpt, op_keys: "Mapping[str, list[str]] | None" = None
    ) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.excerpts = excerpts
        self.op_keys = op_keys or {}


def completed(code: Code, message: str, changes_files: bool) -> str:
    """A refusal's message with its opening, unless it has that already."""
    if message.startswith(f"[{code}] "):
        return message
    if changes_files and code != Code.E_OUTCOME_UNKNOWN:
        return f"[{code}] Nothing was written. {message}"
    return f"[{code}] {message}"
