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
    """The first event of a document, none of whose lines has an anchor yet."""

    seed: int
    fingerprint: str
    line_count: int


class Anchored(_Event, tag="Anchored"):
    """The lines from `start` on have been given these anchors."""

    start: int
    anchors: str


class Offered(_Event, tag="Offered"):
    """A reply shows rows to a session. They do not count as seen until the offer is accepted."""

    session: str
    offer: Offer


class Accepted(_Event, tag="Accepted"):
    """The session has read the offer that has this serial number."""

    session: str
    serial: int


class Shown(_Event, tag="Shown"):
    """A session has seen these lines. They count at once, with no offer."""

    session: str
    start: int
    stop: int
    whole: bool = True


class Tagged(_Event, tag="Tagged"):
    """The current version has been given this tag."""

    tag: str
    digest: str


class Changed(_Event, tag="Changed"):
    """The text has changed by these splices, and now has this fingerprint."""

    fingerprint: str
    splices: list[AnchorSplice]
    author: Author | None = None
    unseen: str = ""  # New lines that their author has not seen.
    rewritten: str = ""  # Surviving lines that other sessions must see again before they cite them.
    is_keystroke: bool = False
    respaced: str = ""  # Surviving lines that they must see again before they remove them.


class OnDisk(_Event, tag="OnDisk"):
    """The disk has been found with another text, or an edit has written one."""

    lf_hash: str
    by_edit: bool


class MadeByAgent(_Event, tag="MadeByAgent"):
    """A change of the disk that was found earlier, from one LF hash to another, has turned out to be an agent's."""

    before: str
    after: str


class Accounted(_Event, tag="Accounted"):
    """The history now has the disk's bytes with this fingerprint. The `reserved` anchors stay taken if they die."""

    fingerprint: str
    reserved: str = ""


class Recycled(_Event, tag="Recycled"):
    """The anchors were running out, so these dead ones may go to other lines."""

    anchors: str


class Pruned(_Event, tag="Aged"):
    """The steps and dead anchors from before the previous such event are dropped, since the history has none so old."""

    time: float


class EncodingNamed(_Event, tag="EncodingNamed"):
    """A read has named the file's encoding."""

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
