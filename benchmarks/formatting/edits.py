"""Random, untidy edits that can be made both in a file as it was released and in that file once formatted.

An edit names its place as the nth node of some kind, which a formatter does not change. So the text that any set of the
edits should give, had the formatter never run, is known without asking hashline.
"""

import random
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import count
from typing import NamedTuple

from tree_sitter import Node
from tree_sitter_language_pack import get_parser

from benchmarks.formatting.languages import Language

MARKER = re.compile(r"Zq([a-z]+)\d+")
# The agents work among this many neighbouring places, so that their lines often touch.
NEIGHBOURHOOD = 12
KINDS = {"insert": 5, "replace": 3, "delete": 1, "rename": 3, "import": 1, "item": 3}
CODE_BLOCKS = ("block", "statement_block", "statement_list")
PROSE_BLOCKS = ("paragraph", "fenced_code_block")
ITEM_MARKER = re.compile(rb"\s*(?:[-*+]|\d+[.)]) +")


class Splice(NamedTuple):
    start: int
    stop: int
    text: bytes


class Edit(NamedTuple):
    agent: str
    kind: str
    text: str
    in_base: Splice


class Script:
    """The edits that have been made so far, as they would stand in the file that was committed."""

    def __init__(self, language: Language, base: str, rng: random.Random) -> None:
        self.edits: list[Edit] = []
        self._language, self._base, self._rng = language, base.encode(), rng
        self._numbers = count()
        self._centre = rng.randrange(len(self._base))

    def text_with(self, agents: Iterable[str]) -> str:
        """The file with only these agents' edits, and no formatter."""
        text, position, chosen = b"", 0, [edit.in_base for edit in self.edits if edit.agent in agents]
        for start, stop, new in sorted(chosen, key=lambda splice: splice[:2]):
            text, position = text + self._base[position:start] + new, stop
        return (text + self._base[position:]).decode()

    def edit(self, agent: str, current: str) -> str | None:
        """Returns the file as it is now with one more edit, or None if the place that was drawn does not suit."""
        [kind] = self._rng.choices(list(KINDS), list(KINDS.values()))
        places = list(self._places(kind, self._base))
        near = sorted(places, key=lambda node: abs(node.start_byte - self._centre))[:NEIGHBOURHOOD]
        if not near:
            return None
        node, data = places[0] if kind == "import" else self._rng.choice(near), current.encode()
        text = re.sub("@", lambda _: f"Zq{agent}{next(self._numbers)}", self._template(kind, node))
        in_base, now = _splice(kind, node, self._base, text), self._same_place(kind, node, data)
        live = now and _splice(kind, now, data, text)
        if not in_base or not live or any(self._clash(in_base, edit.in_base) for edit in self.edits):
            return None
        self.edits.append(Edit(agent, kind, text, in_base))
        return (data[: live.start] + live.text + data[live.stop :]).decode()

    def _template(self, kind: str, node: Node) -> str:
        if kind == "item":
            return "`@`|*@*" if node.type == "pipe_table_row" else "Added  *@*"
        fixed = {"delete": "", "rename": "@", "import": self._language.new_import}
        return fixed[kind] if kind in fixed else self._rng.choice(self._language.statements)

    def _same_place(self, kind: str, node: Node, current: bytes) -> Node | None:
        now = list(self._places(kind, current))
        if kind == "import":
            return now[0] if now else None
        if any(edit.in_base.start <= node.start_byte < edit.in_base.stop for edit in self.edits):
            return None  # An earlier edit has removed it.
        earlier = (edit.in_base for edit in self.edits if edit.in_base.stop <= node.start_byte)
        start = node.start_byte + sum(len(each.text) - (each.stop - each.start) for each in earlier)
        unformatted = self.text_with([edit.agent for edit in self.edits]).encode()
        starts = [each.start_byte for each in self._places(kind, unformatted)]
        return now[starts.index(start)] if start in starts and len(starts) == len(now) else None

    def _places(self, kind: str, data: bytes) -> Iterator[Node]:
        language = self._language

        def is_statement(node: Node) -> bool:
            is_slight = "comment" in node.type or node.type in ("string", "empty_statement", "future_import_statement")
            if node.parent.type not in language.bodies or is_slight or node.type in language.imports:
                return False
            if language.grammar == "markdown":
                return node.type in PROSE_BLOCKS
            return kind == "insert" or not any(_nodes(node, lambda inner: inner.type in CODE_BLOCKS))

        def is_argument(node: Node) -> bool:
            return node.type == "identifier" and node.parent.type in ("argument_list", "arguments", "list", "array")

        tests = {
            "rename": is_argument,
            "import": lambda node: node.type in language.imports and node.parent.type != "import_declaration",
            "item": lambda node: node.type in ("list_item", "pipe_table_row"),
        }
        return _nodes(get_parser(language.grammar).parse(data).root_node, tests.get(kind, is_statement))

    def _clash(self, one: Splice, other: Splice) -> bool:
        """Whether one would change a line that the other has changed. Even with no formatter, it is then in its way."""
        (top, end), (other_top, other_end) = (_lines_around(self._base, each) for each in (one, other))
        return top < other_end and other_top < end


def _nodes(root: Node, is_wanted: Callable[[Node], bool]) -> Iterator[Node]:
    pending = root.named_children[::-1]
    while pending:
        if is_wanted(node := pending.pop()):
            yield node
        pending += node.named_children[::-1]


def _splice(kind: str, node: Node, data: bytes, text: str) -> Splice | None:
    """None if the node shares its lines with other code, or is all that its block holds and would be deleted."""
    if kind == "rename":
        return Splice(node.start_byte, node.end_byte, f"  {text} ".encode())
    own = node.text.rstrip()
    start, stop = _lines_around(data, Splice(node.start_byte, node.start_byte + len(own), b""))
    margin = data[start : node.start_byte]
    if margin.strip():
        return None
    if node.type == "list_item":
        margin += ITEM_MARKER.match(own)[0] if ITEM_MARKER.match(own) else b"- "
    lines = b"".join(margin + line + b"\n" if line else b"\n" for line in text.encode().split(b"\n")) if text else b""
    if kind not in ("replace", "delete"):
        return Splice(start, start, lines)
    is_last_one = kind == "delete" and sum(not each.is_extra for each in node.parent.named_children) < 3
    return None if is_last_one or data[node.start_byte + len(own) : stop].strip() else Splice(start, stop, lines)


def _lines_around(data: bytes, splice: Splice) -> tuple[int, int]:
    if splice.start == splice.stop:
        return splice.start, splice.stop
    return data.rfind(b"\n", 0, splice.start) + 1, data.find(b"\n", splice.stop - 1) + 1 or len(data)
