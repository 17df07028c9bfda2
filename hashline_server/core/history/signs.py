"""How to tell whether a text holds an edit, when the edit went to an editor and the text came back by itself."""

from msgspec import Struct

from hashline_server.core.history.outcome import Outcome
from hashline_server.core.text.text import with_lf

MAX_SIGNS = 4
MAX_SIGN_BYTES = 2000


class Sign(Struct, array_like=True):
    """A run of text, and how often it occurred before and after the edit."""

    run: bytes
    before: int
    after: int

    def is_in(self, data: bytes) -> bool:
        count = data.count(self.run)
        return abs(count - self.after) < abs(count - self.before)


def signs_of(outcome: Outcome) -> list[Sign]:
    old, new = outcome.old_text, outcome.change.text
    assert new is not None
    before, after, signs = with_lf(old.data), with_lf(new.data), []
    for delta in outcome.deltas[:MAX_SIGNS]:
        runs = [
            b"".join(delta.new_lines),
            b"".join(delta.old_lines),
            new.span(max(delta.new_start - 1, 0), delta.new_stop + 1),  # Moved lines differ only in their neighbours.
        ]
        candidates = (with_lf(run)[:MAX_SIGN_BYTES].removesuffix(b"\n") for run in runs)
        counted = (Sign(run, before.count(run), after.count(run)) for run in candidates if run)
        if sign := next((sign for sign in counted if sign.before != sign.after), None):
            signs.append(sign)
    return signs or [Sign(b"\n", before.count(b"\n"), after.count(b"\n"))]


def shows(signs: list[Sign], data: bytes) -> bool:
    data = with_lf(data)
    return any(sign.is_in(data) for sign in signs)
