"""A search cannot be made."""

from hashline_server.protocol.codes import Code
from hashline_server.protocol.refusal import Refusal


def no_ripgrep() -> Refusal:
    message = "Search needs ripgrep, and there is no `rg` on this client's PATH."
    return Refusal(Code.E_NOT_FOUND, f"{message} Install it: `sudo apt install ripgrep` or `brew install ripgrep`.")


def bad_search(reason: str) -> Refusal:
    return Refusal(
        Code.E_BAD_SHAPE, f"ripgrep refused `pattern` or `glob`. For plain text, add literal: true.\n{reason}"
    )


def search_too_slow(seconds: int) -> Refusal:
    return Refusal(
        Code.E_IO, f"The search took over {seconds} seconds, and was stopped. Narrow it with `path` or `glob`."
    )
