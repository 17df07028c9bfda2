"""Everything that can happen to a document. The store keeps these, and replaying them restores it.

They are stored by position and by tag. So a tag never changes, and a new field goes last, with a default.
"""

from msgspec import Struct

from hashline_server.core.identity.anchors import AnchorSplice
from hashline_server.core.identity.lineage import Author, Lineage
from hashline_server.core.identity.offers import Offer
from hashline_server.core.identity.served import Served

MISSING = "missing"


class _Event(Struct, array_like=True):
    pass


class State(_Event, tag="State"):
    """A whole document but for its text. As an event, it stands for all the events before it."""

    seed: int
    fingerprint: str
    anchors: str
    lineage: Lineage
    encoding: str | None = None  # As named by a read.
    epoch: int = 0  # Counts the times that dead anchors were recycled.
    # Anchors that stay taken when their line dies; the dead in order of death. False if dead since the last `Pruned`.
    reserved: dict[str, bool] = {}
    records: dict[str, Served] = {}
    tags: dict[str, tuple[str, int]] = {}  # The text's digest, and the version when the tag was last shown.
    offers: dict[str, list[Offer]] = {}  # By session, oldest first.
    on_disk: list[tuple[str, bool]] = []  # The LF hash of the disk's latest texts, and whether an agent made each.
    accounted: str = ""  # The fingerprint of the disk's bytes as the history last had them, or MISSING.
    last_pruned: tuple[float, int] | None = None  # The store's time and the document's version at the last `Pruned`.


class Met(_Event, tag="Met"):
    seed: int
    fingerprint: str
    line_count: int


class Anchored(_Event, tag="Anchored"):
    start: int
    anchors: str


class Offered(_Event, tag="Offered"):
    session: str
    offer: Offer


class Accepted(_Event, tag="Accepted"):
    session: str
    serial: int


class Shown(_Event, tag="Shown"):
    """Lines that count as seen at once."""

    session: str
    start: int
    stop: int
    whole: bool = True


class Tagged(_Event, tag="Tagged"):
    tag: str
    digest: str


class Changed(_Event, tag="Changed"):
    fingerprint: str
    splices: list[AnchorSplice]
    author: Author | None = None
    unseen: str = ""  # New lines that their author has not seen.
    rewritten: str = ""  # Surviving lines that other sessions must see again before they cite them.
    is_keystroke: bool = False
    respaced: str = ""  # Surviving lines that they must see again before they remove them.


class OnDisk(_Event, tag="OnDisk"):
    lf_hash: str
    by_edit: bool


class MadeByAgent(_Event, tag="MadeByAgent"):
    """The disk's way from one LF hash to another, found earlier, has turned out to be an agent's work."""

    before: str
    after: str


class Accounted(_Event, tag="Accounted"):
    """The history has caught up with the disk. The `reserved` lines keep their anchors when they go."""

    fingerprint: str
    reserved: str = ""


class Recycled(_Event, tag="Recycled"):
    anchors: str


class Pruned(_Event, tag="Aged"):
    """The history has nothing left from before the last such event. So the steps and dead anchors of that time go."""

    time: float


class EncodingNamed(_Event, tag="EncodingNamed"):
    name: str | None


Event = (
    State
    | Met
    | Anchored
    | Offered
    | Accepted
    | Shown
    | Tagged
    | Changed
    | OnDisk
    | MadeByAgent
    | Accounted
    | Recycled
    | Pruned
    | EncodingNamed
)
