"""The tools of each dialect, as a model meets them: names, descriptions and schemas."""

from __future__ import annotations

from hashline_server.protocol.ops import OPS
from hashline_server.protocol.records import FieldKind
from hashline_server.protocol.relay import PERSONS_FIELDS, TOOL_METHODS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    from hashline_server.protocol.methods import Method
    from hashline_server.protocol.records import Field

    Schema = dict[str, Any]

# Claude Code keeps the other tools behind a search, so that not every request pays for their definitions.
_EVERYDAY_TOOLS = ("read", "edit", "patch", "write")


class Dialect:
    """One set of tools, with their descriptions. `hidden_fields` are left out of the schemas, but still work."""

    def __init__(self, descriptions: dict[str, str], hidden_fields: frozenset[str]) -> None:
        self.descriptions, self.hidden_fields = descriptions, hidden_fields


def definitions(dialect: Dialect) -> list[Schema]:
    """Returns the tools of a dialect, as `tools/list` gives them."""
    return [
        {
            "name": name,
            "description": description,
            "inputSchema": _input_schema(TOOL_METHODS[name], dialect.hidden_fields.union(PERSONS_FIELDS.get(name, ()))),
            "annotations": _hints(TOOL_METHODS[name]),
            "_meta": {"anthropic/alwaysLoad": name in _EVERYDAY_TOOLS},
        }
        for name, description in dialect.descriptions.items()
    ]


def _hints(method: type[Method[Any]]) -> dict[str, bool]:
    if method.changes_files:
        return {"readOnlyHint": False, "destructiveHint": True, "openWorldHint": False}
    return {"readOnlyHint": True, "openWorldHint": False}


def _input_schema(method: type[Method[Any]], hidden_fields: frozenset[str]) -> Schema:
    fields = {name: field for name, field in method.fields.items() if name not in hidden_fields}
    # Hosts that validate would turn away the alias `file_path` if `path` were required,
    # or if further properties were forbidden.
    required = [name for name, field in fields.items() if field.required and name != "path"]
    return _object_schema(_properties(fields) | {"session": {"type": "string"}}, required)


def _object_schema(properties: Schema, required: list[str]) -> Schema:
    return {"type": "object", "properties": properties} | ({"required": required} if required else {})


def _properties(fields: Mapping[str, Field]) -> Schema:
    return {name: _field_schema(field) for name, field in fields.items()}


def _field_schema(field: Field) -> Schema:
    match field.kind:
        case FieldKind.TEXT | FieldKind.PATH:
            return {"type": "string"}
        case FieldKind.FORMAT:
            return {"type": "string", "enum": list(field.choices)}
        case FieldKind.NUMBER:
            return {"type": "integer"}
        case FieldKind.FLAG:
            return {"type": "boolean"}
        case FieldKind.LINES | FieldKind.PATHS | FieldKind.NAMES:
            return _list_schema({"type": "string"})
        case FieldKind.EDITS:
            # One flat object for all ops, since some providers reject `oneOf` and `$ref`.
            fields = {name: each for op in OPS.values() for name, each in op.fields.items()}
            op_name = {"type": "string", "enum": list(OPS)}
            return _list_schema(_object_schema({"op": op_name} | _properties(fields), []))


def _list_schema(items: Schema) -> Schema:
    # Models send lists as JSON strings too. Without the second form, pi would wrap one in a list.
    return {"anyOf": [{"type": "array", "items": items}, {"type": "string"}]}


_ITEMS = (
    "Put all that you need, searches too, in one call. Items of `paths`:\n"
    "`=~ regex`, or `src =~ regex` in a file, folder or glob: the matches, with the code around them if they are few\n"
    "`#total`, `#Cart.total`, `a.py#total`: that definition or heading, whole, and its imports, with no search first\n"
    "`a.py#Cart.total uses`: each line that uses it, by a language server\n"
    "`a.py:10-40`; `a.py` (images too); a folder or glob lists its files\n"
    "Each row is dear, and an edit needs only the lines that it touches. So do not read whole files or classes: "
    "go straight to the lines by regex, or to a function by name."
)
_SEARCH = "One ripgrep search, as bare rows. Prefer `read` with `=~`, which makes several in one call. "
_RETRY = "A refusal writes nothing and shows the current rows: retry from them, with no new read."

_WRITE = "Create a file and its folders, or replace one whole."
_UNDO = "Take back your latest edit of `path` (a batch as a whole), or the edit `id`."
_DIAGNOSTICS = "List all of a file's problems, old ones too. Edits report new ones unasked."

ANCHORS = Dialect(
    {
        "read": (
            "Read and search, as rows `aB3│text`. `aB3` is the line's anchor: it is not in the file, and stays valid "
            f'until that line changes. {_ITEMS} Example: {{"paths":["#total","src =~ vat|RATE","NEWS.md:1-9"]}}'
        ),
        "search": (f"{_SEARCH}Matches are rows `12 aB3│text`: edit by their anchors at once."),
        "outline": ("List the definitions or headings of a file, or of `a.py#Cart`, as `12-40 aB3│def load():`."),
        "edit": (
            "Make all of a task's edits, in any files, in one call: all land or none. Anchors mean the text before "
            "the call. Type only what is new. An edit without `path` has that of the one before. SPAN is the anchor "
            "`first`, alone, or with `last`, or with `block:true` for the whole definition that starts there. GAP is "
            '`before` or `after` an anchor (`after:"$"`: the end). The first three need no `op`:\n'
            "replace: SPAN, lines ([] deletes)\n"
            "insert: GAP, lines\n"
            "substitute: old, new, in a SPAN, a whole file or all files of `glob`; one match unless `all`; `word`; "
            "`regex` ($1). Best for part of a line. A rename is one search and one edit, with glob, word and all\n"
            "rename_symbol: first, old, new: only that definition, in all files. Read its `uses` first\n"
            "indent: SPAN, by (levels, negative dedents). With inserts at its ends it wraps code\n"
            "move, copy: SPAN, GAP, dest_path, by. Like indent, it needs only the span's ends seen, "
            "or with `block` its first line\n"
            "create: content (moves and copies to its `$` may then fill it)\n"
            "delete, rename (dest_path): the file\n"
            f"{_RETRY} A result is exact, and reports new problems, or what went unchecked: "
            "do not read or search to check it. "
            'Example: {"edits":[{"path":"a.py","first":"Zt7","last":"k9Q","lines":["    return 0"]},'
            '{"after":"aB3","lines":["import os"]},{"first":"m2X","old":"vat","new":"tax"}]}'
        ),
        "replace_lines": (
            "Replace the lines from anchor `remove_from` to `remove_to`, both included. `edit` does this and more."
        ),
        "write": _WRITE,
        "undo": _UNDO,
        "diagnostics": _DIAGNOSTICS,
    },
    hidden_fields=frozenset({"format", "context", "limit", "around"}),
)

PATCH = Dialect(
    {
        "read": (
            "Read as a header `[path#TAG]` and rows `12:text`. The tag names this version of the file; `patch` "
            f"cites it with these line numbers. {_ITEMS}"
        ),
        "search": (f"{_SEARCH}Rows are `12:text` under `[path#TAG]`: patch by them at once."),
        "outline": ("List a file's definitions or headings, with their line numbers and tag."),
        "patch": (
            "Edit files: all hunks land or none. Each file has one section: its `[path#TAG]` header, then "
            "hunks. Use only line numbers that you were shown under that tag; they do not shift between "
            "hunks, and an older tag works while its lines stand. You must have seen the lines you replace.\n"
            "`PUT 3:`, `PUT 3.=7:` replace line 3, or 3 to 7, with the `+` rows below (no `-` or context "
            "rows; a blank line is a lone `+`)\n"
            "`PUT 3*:` replaces the function, class or section that starts on line 3\n"
            "`PUT <3:`, `PUT >3:`, `PUT >3*:`, `PUT >$:` insert before, after, after the block, at the end\n"
            "`CUT 3`, `CUT 3.=7`, `CUT 3*` delete; add ` @name` to keep the lines, and `PUT >9 @name` "
            "(no colon, any file) to paste them\n"
            "`REM` deletes the file, `MV new/path` renames it\n"
            f"{_RETRY} Example `patch`:\n"
            "[cart.py#1A2B]\nPUT 12.=13:\n+def total(items):\n+    return sum(items)\nCUT 30* @tax\n"
            "[tax.py#77F9]\nPUT >$ @tax"
        ),
        "write": _WRITE,
        "undo": _UNDO,
        "diagnostics": _DIAGNOSTICS,
    },
    hidden_fields=frozenset({"format", "around"}),
)

DIALECTS = {"anchors": ANCHORS, "patch": PATCH}
