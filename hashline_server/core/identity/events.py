"""Everything that can happen to a document. The store keeps these, and replaying them restores it."""

from msgspec import Struct

from hashline_server.core.identity.anchors import Shift
from hashline_server.core.identity.lineage import Author, Lineage
from hashline_server.core.identity.served import Served


class _Event(Struct, tag=True, array_like=True):
    pass


class State(_Event):
    """A whole document but for its text. As an event, it stands for all the events before it."""

    seed: int
    fingerprint: str
    anchors: str
    lineage: Lineage
    encoding: str | None = None  # As named by a read.
    epoch: int = 0  # Counts the times that dead anchors were recycled.
    held: dict[str, bool] = {}  # Anchors that stay taken when their line dies; the dead in order of death.
    records: dict[str, Served] = {}
    tags: dict[str, tuple[str, int]] = {}  # The text's digest, and the clock when the tag was last shown.


class Met(_Event):
    seed: int
    fingerprint: str
    line_count: int


class Anchored(_Event):
    start: int
    anchors: str


class Shown(_Event):
    session: str
    start: int
    stop: int
    whole: bool = True


class Numbered(_Event):
    session: str
    start: int
    stop: int


class Tagged(_Event):
    session: str
    tag: str
    digest: str


class CaughtUp(_Event):
    session: str


class Changed(_Event):
    fingerprint: str
    shifts: list[Shift]
    author: Author | None = None
    unseen: str = ""  # New lines that their author has not seen.
    rewritten: str = ""  # Surviving lines that other sessions must see again.
    is_keystroke: bool = False


class Recycled(_Event):
    anchors: str


class EncodingNamed(_Event):
    name: str | None


Event = State | Met | Anchored | Shown | Numbered | Tagged | CaughtUp | Changed | Recycled | EncodingNamed
