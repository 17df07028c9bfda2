"""The one exception that a caller is meant to see."""

REFUSAL_ERROR = -32803  # LSP's RequestFailed.


class Refusal(Exception):
    """A call that was not carried out. `message` names the cause and the next step."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
