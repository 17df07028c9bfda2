"""A server's message, made fit for a model's result."""

import re

from hashline_server.core.text.text import Text

MAX_CHARACTERS = 240
# A server may cut a long one short, and leave out its closing quote.
STRING = re.compile(r'"((?:[^"\\]|\\.)*)"?')


def fit_to_show(message: str, text: Text) -> str:
    """Returns the message on one short line, without the strings that do not stand in `text`.

    A server reads protected files from the disk by itself, and quotes their values in types such as `Literal["…"]`.
    """
    line = " ".join("".join(each if each.isprintable() else " " for each in message[: 4 * MAX_CHARACTERS]).split())
    line = STRING.sub(lambda string: string[0] if string[1].encode() in text.data else '"…"', line)
    return line if len(line) <= MAX_CHARACTERS else f"{line[:MAX_CHARACTERS]}…"
