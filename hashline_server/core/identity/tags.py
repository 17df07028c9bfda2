"""The four hex digits by which the patch language names a version."""

from collections.abc import Mapping

from xxhash import xxh3_64_hexdigest, xxh32_intdigest

from hashline_server.core.text.text import Text, with_lf


def choose_tag(text: Text, given: Mapping[str, tuple[str, int]]) -> tuple[str, str]:
    """Returns the text's tag, and a longer hash of it. Both ignore line endings and trailing white space.

    If the tag is already `given` to another text, the next free value is taken.
    """
    plain = with_lf(text.data)
    if text.has_trailing_space:
        plain = b"\n".join([line.rstrip(b" \t") for line in plain.split(b"\n")])
    digest, value = xxh3_64_hexdigest(plain), xxh32_intdigest(plain)
    while (tag := f"{value & 0xFFFF:04X}") in given and given[tag][0] != digest:
        value += 1
    return tag, digest
