"""The four hex digits by which the patch language names a version."""

from collections.abc import Mapping

from xxhash import xxh3_64_hexdigest, xxh32_intdigest

from hashline_server.core.text.text import Text, with_lf


def choose_tag(text: Text, given: Mapping[str, tuple[str, int]]) -> tuple[str, str]:
    """The text's tag and digest. A tag that was given to another text yields to the next free value."""
    plain = with_lf(text.data)
    if text.has_trailing_space:
        plain = b"\n".join([line.rstrip(b" \t") for line in plain.split(b"\n")])
    digest, value = xxh3_64_hexdigest(plain), xxh32_intdigest(plain)
    while (tag := f"{value & 0xFFFF:04X}") in given and given[tag][0] != digest:
        value += 1
    return tag, digest
