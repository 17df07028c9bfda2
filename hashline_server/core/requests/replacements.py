"""The `new` of a substitution by regex: text, and references to the pattern's groups."""

import re
from collections import Counter
from typing import Any

from hashline_server.core import messages

REFERENCE = re.compile(rb"\$(?:(?P<dollar>\$)|(?P<number>\d{1,2})|\{(?P<name>\w+)\})")
# How other tools refer to a group. Here each would be written into the file as it stands.
OTHER_SPELLING = re.compile(
    rb"""\$\$                                   # Our own dollar sign, which is passed over.
    | \\\d | \\[gk](?:<\w+>|\{\w+\}|'\w+'|\d)   # sed, Python and Ruby
    | \$& | \$<\w+> | \$\+\{\w+\}               # JavaScript and Perl
    | \\[ULul](?=\$[\d{]) | \$\{\w+:/\w+\}      # A change of case, in editors
    | \$(?P<word>[A-Za-z_]\w*)                  # Go and Rust. It is a variable, unless a group has that name.
    """,
    re.VERBOSE,
)


class Replacement:
    """Gives the text for each match of an RE2 pattern. Raises Refusal if it names a group that the pattern lacks."""

    def __init__(self, new: bytes, regex: Any) -> None:
        self._parts: list[bytes | int] = []  # A number stands for that group.
        position = 0
        for reference in REFERENCE.finditer(new):
            self._parts += [new[position : reference.start()], reference["dollar"] or _group_of(reference, regex)]
            position = reference.end()
        self._parts.append(new[position:])
        self._fixed_size = sum(len(part) for part in self._parts if isinstance(part, bytes))
        self._uses = Counter(part for part in self._parts if isinstance(part, int))

    def size_for(self, found: Any) -> int:
        """Returns the length of `text_for`, without building that text."""
        return self._fixed_size + sum((found.end(group) - found.start(group)) * n for group, n in self._uses.items())

    def text_for(self, found: Any) -> bytes:
        groups = {group: found[group] or b"" for group in self._uses}
        return b"".join([part if isinstance(part, bytes) else groups[part] for part in self._parts])


def refuse_other_spellings(new: bytes, regex: Any) -> None:
    """Raises Refusal if `new` seems to name a group as another tool would, since it may as well mean that very text."""
    for spelling in OTHER_SPELLING.finditer(new):
        is_variable = spelling["word"] is not None and spelling["word"] not in regex.groupindex
        if spelling[0] != b"$$" and not is_variable:
            raise messages.group_in_other_spelling(spelling[0].decode())


def _group_of(reference: re.Match[bytes], regex: Any) -> int:
    """Returns the number of the group that `$1` or `${name}` means. Raises Refusal if the pattern has none such."""
    name = reference["number"] or reference["name"]
    group = int(name) if name.isdigit() and len(name) < 10 else regex.groupindex.get(name)
    if group is None or group > regex.groups:
        raise messages.no_such_group(reference[0].decode())
    return group
