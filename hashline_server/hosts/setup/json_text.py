"""Changes a value in JSON that may have comments, and no byte beside it."""

import json
import re
from collections.abc import Sequence
from typing import Any

import pyjson5
from tree_sitter import Node
from tree_sitter_language_pack import get_parser

from hashline_server.hosts.settings_files import json_in

Keys = Sequence[str | int]

# As JavaScript, whose grammar knows trailing commas too.
_PREFIX = b"x="


class JsonText:
    """The text of a JSON object, to be changed in place. Raises ValueError if it does not parse."""

    def __init__(self, text: str) -> None:
        self._bytes = _PREFIX + text.encode()
        indentation = re.search(r'^([ \t]+)"', text, re.MULTILINE)
        self._unit = indentation[1] if indentation else "  "
        if not isinstance(self.data, dict):
            raise ValueError("it holds no object")

    @property
    def text(self) -> str:
        return self._bytes[len(_PREFIX) :].decode()

    @property
    def data(self) -> Any:
        try:
            return json_in(self.text)
        except pyjson5.Json5Exception as error:
            raise ValueError(error.message) from None

    def has_comment_in(self, keys: Keys) -> bool:
        return any(child.type == "comment" for child in self._node_at(keys).children)

    def put(self, keys: Keys, value: object) -> None:
        """Sets the value at these keys, of which all but the last must exist. An index just past the end appends."""
        holder = self._node_at(keys[:-1])
        if member := _member(holder, keys[-1]):
            node = _value_of(member)
            self._splice(node.start_byte, node.end_byte, self._written(value, self._indentation_of(member)))
        else:
            self._append(holder, f"{json.dumps(keys[-1])}: " if isinstance(keys[-1], str) else "", value)

    def delete(self, keys: Keys) -> None:
        """Removes the member at these keys, with its comma."""
        holder = self._node_at(keys[:-1])
        member = _member(holder, keys[-1])
        assert member
        start = len(self._bytes[: member.start_byte].rstrip())
        # What follows must not become part of a comment.
        if _is_line_comment(member.prev_sibling) and not re.match(rb",?[ \t]*\r?\n", self._bytes[member.end_byte :]):
            start = member.start_byte
        cuts = [(start, member.end_byte)]
        commas = [child for child in holder.children if child.type == ","]
        following = [comma for comma in commas if comma.start_byte >= member.end_byte]
        cuts += [comma.byte_range for comma in following[:1] or commas[-1:]]
        for start, stop in sorted(cuts, reverse=True):
            self._splice(start, stop, "")

    def _append(self, holder: Node, label: str, value: object) -> None:
        """Adds a member at the end of an object or array, laid out like the others. `label` is its key and colon."""
        members, last = _members(holder), holder.children[-2]
        is_one_line = bool(members) and self._indentation_of(members[-1]) is None
        if is_one_line and not _is_line_comment(last):
            added = f" {label}{self._written(value, None)}"
        else:
            outer = re.match(rb"[ \t]*", self._line_before(holder))
            assert outer
            inner = (self._indentation_of(members[-1]) if members else None) or outer[0].decode() + self._unit
            added = f"\n{inner}{label}{self._written(value, inner)}"
            if b"\n" not in self._bytes[last.end_byte : holder.end_byte]:
                added += f"\n{outer[0].decode()}"
        has_trailing_comma = bool(members) and sum(child.type == "," for child in holder.children) == len(members)
        end = len(self._bytes[: last.end_byte].removesuffix(b"\r"))
        self._splice(end, end, f"{added}," if has_trailing_comma else added)
        if members and not has_trailing_comma:
            self._splice(members[-1].end_byte, members[-1].end_byte, ",")

    def _node_at(self, keys: Keys) -> Node:
        program = get_parser("javascript").parse(self._bytes).root_node
        node = program.children[0].children[0].child_by_field_name("right")
        if program.has_error or not node:
            raise ValueError("it has a form that hashline cannot change")
        for key in keys:
            member = _member(node, key)
            assert member
            node = _value_of(member)
        return node

    def _line_before(self, node: Node) -> bytes:
        return self._bytes[len(_PREFIX) : node.start_byte].rpartition(b"\n")[2]

    def _indentation_of(self, node: Node) -> str | None:
        """Returns the white space before a node, or None unless the node starts its line."""
        before = self._line_before(node)
        return None if before.strip() else before.decode()

    def _written(self, value: object, indentation: str | None) -> str:
        """Returns a value as JSON: on one line, or with `indentation` over several."""
        if indentation is None:
            return json.dumps(value, ensure_ascii=False)
        return json.dumps(value, ensure_ascii=False, indent=self._unit).replace("\n", f"\n{indentation}")

    def _splice(self, start: int, stop: int, text: str) -> None:
        ending = "\r\n" if b"\r\n" in self._bytes else "\n"
        self._bytes = self._bytes[:start] + text.replace("\n", ending).encode() + self._bytes[stop:]


def _members(holder: Node) -> list[Node]:
    return [child for child in holder.named_children if child.type != "comment"]


def _member(holder: Node, key: str | int) -> Node | None:
    if isinstance(key, int):
        return next(iter(_members(holder)[key:]), None)
    # Of two with the same name, the last counts.
    return next((pair for pair in reversed(_members(holder)) if _name_of(pair) == key), None)


def _name_of(pair: Node) -> object:
    name = (pair.children[0].text or b"").decode()
    return json_in(name) if name.startswith(("'", '"')) else name


def _value_of(member: Node) -> Node:
    return member.child_by_field_name("value") or member


def _is_line_comment(node: Node | None) -> bool:
    return node is not None and (node.text or b"").startswith(b"//")
