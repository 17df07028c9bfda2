"""What an outline calls a definition."""

import re
from typing import NamedTuple

from tree_sitter import Node

from hashline_server.core.text.structure import FUNCTION_KINDS
from hashline_server.syntax.languages.language import Definition, compiled
from hashline_server.syntax.trees.nodes import Source

NAME_LENGTH = 100
NAME_FIELDS = ("name", "declarator", "key", "property", "left", "heading_content")
NAME_TYPES = ("type_identifier", "simple_identifier", "bare_key", "dotted_key", "quoted_key", "name", "title")
# Grammars that call all of these a class tell them apart by a keyword.
CLASS_KEYWORDS = ("struct", "enum", "interface", "extension", "actor")
# Kinds whose names may have their owner, and its type arguments, before them.
QUALIFIED_KINDS = {*FUNCTION_KINDS, "class", "struct", "variable", "impl", "extension"} - {"test"}
TYPE_ARGUMENTS = re.compile(r"(?<!operator)<.*?>+(?=::|$)")
QUALIFIED = re.compile(
    r"(?:\S+ (?=\w+::))?(?:(?P<owner>[\w$:.]*?)(?:\.prototype)?(?:::|[.:]))?(?P<name>(?:operator\b.*|[^:.]+))"
)
REFERENCE = re.compile(r"^(?:[&*]|'\w+ |mut |const |dyn )+")


class Naming(NamedTuple):
    name: str
    kind: str
    owner: str


def naming_of(source: Source, node: Node, definition: Definition) -> Naming | None:
    """None if the node is not that definition, or has no name."""
    if definition.having and not any(child.type in definition.having for child in node.named_children):
        return None
    groups = {}
    if definition.pattern:
        found = compiled(definition.pattern).match(source.text.data, node.start_byte, node.end_byte)
        if not found:
            return None
        groups = found.groupdict()
    if "name" not in groups:
        name = node.child_by_field_name("type") if definition.kind == "impl" else _name_node(node)
        groups["name"] = source.bytes_of(name) if name else b""
    if definition.prefix:
        groups["owner"] = b".".join(filter(None, [definition.prefix, groups.get("owner")]))
    kind = definition.kind
    if kind == "class":
        kind = next((child.type for child in node.children if child.type in CLASS_KEYWORDS), kind)
    return naming_from(groups, kind, source.language.has_qualified_names)


def naming_from(groups: dict[str, bytes], kind: str, may_be_qualified: bool = False) -> Naming | None:
    """From the groups of a definition's pattern."""
    name, owner = label(groups["name"]), label(groups.get("owner") or b"")
    kind = label(groups.get("kind") or b"").lower() or kind
    if len(name) > 2 and name[0] == name[-1] and name[0] in "\"'" and name[0] not in name[1:-1]:
        name = name[1:-1]
    elif kind == "heading":
        name = re.sub(r" #+$", "", name)
    elif may_be_qualified and kind in QUALIFIED_KINDS and not name.isidentifier():
        parts = QUALIFIED.fullmatch(TYPE_ARGUMENTS.sub("", REFERENCE.sub("", name)))
        if parts:
            name, owner = parts["name"], (parts["owner"] or owner).replace("::", ".")
    return Naming(name, kind, owner) if name else None


def label(name: bytes) -> str:
    return " ".join(name[: NAME_LENGTH * 4].decode(errors="replace").split())[:NAME_LENGTH]


def _name_node(node: Node) -> Node | None:
    name = _named_part(node)
    # C wraps a name in its pointers and parameters.
    while name and name.type.endswith("declarator"):
        name = _named_part(name) or next(iter(name.named_children), None)
    return name


def _named_part(node: Node) -> Node | None:
    by_field = next(filter(None, map(node.child_by_field_name, NAME_FIELDS)), None)
    return by_field or next((child for child in node.named_children if child.type in NAME_TYPES), None)
