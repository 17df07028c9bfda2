"""The tools of each dialect, as a model meets them: names, descriptions and schemas."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from hashline_server.protocol import methods
from hashline_server.protocol.ops import OPS
from hashline_server.protocol.records import Field, Kind

Schema = dict[str, Any]


class Tool(NamedTuple):
    method: type[methods.Method[Any]]
    description: str


class Dialect(NamedTuple):
    tools: dict[str, Tool]
    row_format: str
    hidden_fields: frozenset[str]


def definitions(dialect: Dialect) -> list[Schema]:
    """The dialect's part of the answer to `tools/list`."""
    return [
        {
            "name": name,
            "description": tool.description,
            "inputSchema": _input_schema(tool.method, dialect.hidden_fields),
            "annotations": _hints(tool.method),
            # Claude Code would hide the tool behind a search.
            "_meta": {"anthropic/alwaysLoad": True},
        }
        for name, tool in dialect.tools.items()
    ]


def params_for(
    dialect: Dialect, method: type[methods.Method[Any]], arguments: Mapping[str, object]
) -> dict[str, object]:
    """The method's params for a tool's arguments. Unknown ones stay, so that the daemon names them."""
    # Gemini CLI adds `wait_for_previous` to every schema, and forwards it.
    params = {name: value for name, value in arguments.items() if name not in ("session", "wait_for_previous")}
    if "format" in method.fields:
        params["format"] = dialect.row_format
    return params


def _hints(method: type[methods.Method[Any]]) -> dict[str, bool]:
    if method.changes_files:
        return {"readOnlyHint": False, "destructiveHint": True, "openWorldHint": False}
    return {"readOnlyHint": True, "openWorldHint": False}


def _input_schema(method: type[methods.Method[Any]], hidden_fields: frozenset[str]) -> Schema:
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
        case Kind.TEXT | Kind.PATH:
            return {"type": "string"}
        case Kind.FORMAT:
            return {"type": "string", "enum": list(field.choices)}
        case Kind.NUMBER:
            return {"type": "integer"}
        case Kind.FLAG:
            return {"type": "boolean"}
        case Kind.LINES:
            return _list_schema({"type": "string"})
        case Kind.EDITS:
            # One flat object for all ops, since some providers reject `oneOf` and `$ref`.
            fields = {name: each for op in OPS.values() for name, each in op.fields.items()}
            op_name = {"type": "string", "enum": list(OPS)}
            return _list_schema(_object_schema({"op": op_name} | _properties(fields), ["op"]))


def _list_schema(items: Schema) -> Schema:
    # Models send lists as JSON strings too. Without the second form, pi would wrap one in a list.
    return {"anyOf": [{"type": "array", "items": items}, {"type": "string"}]}


_PAGING = "A partial page ends with the next `offset`. Images are shown as images."
_SESSION = "`session` (any tool) is for subagents only: each passes a name of its own in every call."
_SEARCH = (
    "Search files for a ripgrep regex (`literal`: plain text), honouring .gitignore. `path` is a file or "
    "folder; `context` adds lines around each match. "
)
_SEARCH_EXAMPLE = 'Example: {"pattern":"def total","glob":"*.py","context":2}'
_PATH_EXAMPLE = 'Example: {"path":"cart.py"}'
_RETRY = "A refusal writes nothing and shows the current rows: check them and retry from them, with no new read. "
_VERBATIM = "Pass `verbatim` only when a refusal asks for it."

_WRITE = Tool(
    methods.Write,
    "Create a file (and its folders), or replace one whole. `content` is plain text, not rows. If the file "
    "has lines you have not seen, it is refused: check them, or pass `overwrite`. "
    'Example: {"path":"tax.py","content":"RATE = 0.2\\n"}',
)
_UNDO = Tool(
    methods.Undo,
    "Take back your latest edit of `path` (a batch as a whole); repeat to go further back. `id` takes back "
    f"one particular edit; an undo's own id redoes. {_PATH_EXAMPLE}",
)
_DIAGNOSTICS = Tool(
    methods.Diagnostics,
    f"List a file's syntax errors, and the findings of the user's editor, as rows. {_PATH_EXAMPLE}",
)

ANCHORS = Dialect(
    {
        "read": Tool(
            methods.Read,
            "Read a file as rows `aB3│text`. The 3 characters before │ are the line's anchor, not part of "
            "the file. Edits cite anchors; one stays valid until its own line changes, so do not read again "
            f"between edits. `offset` is a line number from 1, `around` an anchor. {_PAGING} {_SESSION} "
            'Example: {"path":"cart.py","offset":40,"limit":60}',
        ),
        "search": Tool(
            methods.Search,
            f"{_SEARCH}Rows are `12 aB3│text` (line number, anchor): edit by them with no read. {_SEARCH_EXAMPLE}",
        ),
        "outline": Tool(
            methods.Outline,
            "List a file's definitions or headings as `12-40 aB3│def load():` (lines, anchor). "
            f"To move one, give its anchor to `edit` with `block`. {_PATH_EXAMPLE}",
        ),
        "replace_lines": Tool(
            methods.Replace,
            "Replace the lines from anchor `remove_from` to anchor `remove_to`, both included (the same "
            "anchor for one line). You must have been shown every line in the range. `replacement_lines` is "
            "the new text with its indentation and without anchors; [] deletes. Returns a diff whose "
            f"anchors you can use at once; a row with none is context that you must read to edit. "
            f"{_RETRY}{_VERBATIM} "
            'Example: {"path":"cart.py","remove_from":"aB3","remove_to":"k9Q",'
            '"replacement_lines":["def total(items):","    return sum(items)"]}',
        ),
        "edit": Tool(
            methods.Edit,
            "Make many edits in many files at once: all land or none. Anchors mean the text before the call, "
            "and no two edits may touch the same line. "
            "Each edit has `op` and `path`. RANGE is the anchor `first`, alone for one line, or with `last`, "
            "or with `block:true` for the whole function, class or section that starts there. GAP is "
            '`before` or `after` an anchor (`after:"$"`: the end).\n'
            "replace: RANGE, lines ([] deletes; you must have seen all that it removes)\n"
            "insert: GAP, lines (`block:true`: after the whole block)\n"
            "substitute: RANGE, old, new (plain text within a line; one match unless `all`)\n"
            "move, copy: RANGE, GAP, dest_path (another file, or one that an earlier edit creates)\n"
            "create: content\n"
            "delete: the file (`overwrite` if not seen whole)\n"
            "rename: dest_path\n"
            f"{_RETRY}Send the whole batch again. "
            'Example: {"edits":[{"op":"insert","path":"a.py","after":"aB3","lines":["import os"]},'
            '{"op":"substitute","path":"b.py","first":"Zt7","old":"vat","new":"tax"}]}',
        ),
        "write": _WRITE,
        "undo": _UNDO,
        "diagnostics": _DIAGNOSTICS,
    },
    row_format="anchors",
    hidden_fields=frozenset({"format"}),
)

PATCH = Dialect(
    {
        "read": Tool(
            methods.Read,
            "Read a file as a header `[path#TAG]` and rows `12:text`. The tag names this version of the "
            f"file; `patch` cites it with these line numbers. `offset` counts from 1. {_PAGING} {_SESSION} "
            'Example: {"path":"cart.py","offset":40,"limit":60}',
        ),
        "search": Tool(
            methods.Search,
            f"{_SEARCH}Rows are `12:text` under `[path#TAG]`: patch by them with no read. {_SEARCH_EXAMPLE}",
        ),
        "outline": Tool(
            methods.Outline,
            f"List a file's definitions or headings, with their line numbers and tag. {_PATH_EXAMPLE}",
        ),
        "patch": Tool(
            methods.Patch,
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
            f"{_RETRY}{_VERBATIM} Example `patch`:\n"
            "[cart.py#1A2B]\nPUT 12.=13:\n+def total(items):\n+    return sum(items)\nCUT 30* @tax\n"
            "[tax.py#77F9]\nPUT >$ @tax",
        ),
        "write": _WRITE,
        "undo": _UNDO,
        "diagnostics": _DIAGNOSTICS,
    },
    row_format="numbered",
    hidden_fields=frozenset({"format", "around"}),
)

DIALECTS = {"anchors": ANCHORS, "patch": PATCH}
