"""What is remembered of the disk's texts and a buffer's own, in order to tell whether the buffer is unsaved.

Texts are compared by their `lf_hash`, since editors change line endings by themselves. Both sides are lists, because
the disk and the buffer may each change several times between two comparisons.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from hashline_server.core.text.editor_hashes import ascii_hash
from hashline_server.core.text.line_hashes import hash_lines
from hashline_server.core.text.text import Text

MAX_DISK_VERSIONS = 64
MAX_RECENT_TEXTS = 1000


class Base(NamedTuple):
    """A text of the disk that a buffer may rest on. If `is_hashed`, then `text` has a hash in place of each line."""

    lf_hash: str
    text: Text
    is_hashed: bool = False

    def line_hashes(self) -> Text:
        return self.text if self.is_hashed else hash_lines(self.text)


UNKNOWN_BASE = Base("unknown", Text(b""))


class DiskVersions:
    """The LF hashes of the texts that the disk has had, from one buffer's base until now.

    `base` is the text of the first of them, where that is at hand. Otherwise it is the last base that was.
    """

    def __init__(self, base: Base, since_base: Sequence[str] = ()) -> None:
        self.base = base
        self._hashes = [base.lf_hash, *since_base]
        # The version whose work the buffer must not hide: the disk's when this began, or the latest by an agent.
        self._required = self._hashes[-1]

    def __contains__(self, lf_hash: str) -> bool:
        return lf_hash in self._hashes

    @property
    def base_hash(self) -> str:
        return self._hashes[0]

    @property
    def since_base(self) -> list[str]:
        """The versions that the buffer has not loaded, oldest first."""
        return self._hashes[1:]

    @property
    def lacks_required_version(self) -> bool:
        """Whether the disk has work that the buffer would hide, if the buffer were shown as the file.

        That is an agent's change, or one from before the buffer was opened. What another program has written under an
        open buffer does not count.
        """
        return self._required in self.since_base

    def add(self, lf_hash: str) -> None:
        """Notes the text that the disk has now."""
        if self._hashes[-1] != lf_hash:
            self._hashes.append(lf_hash)
            del self._hashes[1:-MAX_DISK_VERSIONS]

    def require(self, lf_hash: str) -> None:
        """Marks a version as an agent's work, which the buffer must not hide."""
        self._required = lf_hash

    def advance(self, disk: Base, buffer_texts: Collection[str]) -> None:
        """Moves the base on to the latest version of the disk that the buffer has had too.

        `disk` is the disk's text now, and `buffer_texts` are the LF hashes of the buffer's recent texts.
        """
        self.add(disk.lf_hash)
        if shared := [at for at in range(1, len(self._hashes)) if self._hashes[at] in buffer_texts]:
            del self._hashes[: shared[-1]]
        elif self.base_hash == disk.lf_hash:
            del self._hashes[1:]  # The disk has gone back to the base.
        if self.base_hash == disk.lf_hash:
            self.base = disk


class RecentTexts:
    """The LF hashes of a buffer's texts, since it last equalled its base.

    The present text alone would not do: between two comparisons, a person may save and then type on.
    """

    def __init__(self, lf_hash: str) -> None:
        self._hashes = [lf_hash]
        self._on_disk: dict[str, str] = {}  # For a text that the editor decoded in another way, our hash of the file.

    @property
    def latest(self) -> str:
        return self._hashes[-1]

    def add(self, lf_hash: str) -> None:
        self._hashes.append(lf_hash)
        del self._hashes[:-MAX_RECENT_TEXTS]

    def match_other_decoding(self, latest: Text, disk_lf_hash: str, disk_ascii_hash: str) -> None:
        """Takes the latest text for the disk's if their ASCII is the same, as the editor may use another encoding.

        Only the first such text is taken for it. A later one differs from that by what the person has typed.
        """
        if disk_lf_hash not in self._on_disk.values() and ascii_hash(latest.data) == disk_ascii_hash:
            self._on_disk = {self.latest: disk_lf_hash}

    def as_on_disk(self) -> list[str]:
        """Returns the hashes, oldest first, as they would be if we had read each text from the disk."""
        return [self._on_disk.get(each, each) for each in self._hashes]

    def drop_before(self, base_hash: str) -> None:
        """Forgets the texts from before the buffer last equalled its base."""
        texts = self.as_on_disk()
        if base_hash in texts:
            del self._hashes[: len(texts) - 1 - texts[::-1].index(base_hash)]
