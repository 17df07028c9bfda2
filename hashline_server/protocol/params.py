"""Each method's fields. One table checks the calls and gives the MCP bridge its schemas."""

import json
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from hashline_server.protocol.limits import MAX_SHOWN_LINE_BYTES
from hashline_server.protocol.refusal import Refusal

Kind = Literal["text", "path", "number", "flag", "lines", "edits"]
Params = dict[str, Any]


class Field(NamedTuple):
    kind: Kind
    required: bool = False
    choices: tuple[str, ...] = ()
    least: int = 1
    most: int = 2**31


TEXT, PATH, NUMBER, FLAG = Field("text"), Field("path"), Field("number"), Field("flag")
NEEDED_TEXT, NEEDED_PATH, NEEDED_LINES = Field("text", True), Field("path", True), Field("lines", True)
FORMAT = Field("text", choices=("anchors", "numbered"))

METHODS: dict[str, dict[str, Field]] = {
    "read": {
        "path": NEEDED_PATH,
        "offset": NUMBER,
        "around": TEXT,
        "limit": NUMBER,
        "max_bytes": Field("number", most=MAX_SHOWN_LINE_BYTES),
        "encoding": TEXT,
        "format": FORMAT,
    },
    "replace": {
        "path": PATH,
        "remove_from": NEEDED_TEXT,
        "remove_to": NEEDED_TEXT,
        "replacement_lines": NEEDED_LINES,
        "verbatim": FLAG,
    },
    "edit": {"edits": Field("edits", True), "dry_run": FLAG, "verbatim": FLAG},
    "patch": {"patch": NEEDED_TEXT, "dry_run": FLAG, "verbatim": FLAG},
    "write": {"path": NEEDED_PATH, "content": NEEDED_TEXT, "overwrite": FLAG, "verbatim": FLAG, "format": FORMAT},
    "undo": {"path": PATH, "id": TEXT, "format": FORMAT},
    "history": {"path": PATH, "limit": NUMBER},
    "search": {
        "pattern": NEEDED_TEXT,
        "path": PATH,
        "glob": TEXT,
        "literal": FLAG,
        "ignore_case": FLAG,
        "context": Field("number", least=0, most=100),
        "limit": NUMBER,
        "format": FORMAT,
    },
    "outline": {"path": NEEDED_PATH, "format": FORMAT},
    "diagnostics": {"path": NEEDED_PATH, "format": FORMAT},
    "forget": {"path": NEEDED_PATH},
    "show": {"id": NEEDED_TEXT},
}

_SPAN = {"path": NEEDED_PATH, "first": NEEDED_TEXT, "last": TEXT, "block": FLAG}
_GAP = {"before": TEXT, "after": TEXT}
OPS: dict[str, dict[str, Field]] = {
    "replace": {**_SPAN, "lines": NEEDED_LINES},
    "insert": {"path": NEEDED_PATH, **_GAP, "block": FLAG, "lines": NEEDED_LINES},
    "substitute": {**_SPAN, "old": NEEDED_TEXT, "new": NEEDED_TEXT, "all": FLAG},
    "move": {**_SPAN, **_GAP, "dest_path": PATH},
    "copy": {**_SPAN, **_GAP, "dest_path": PATH},
    "create": {"path": NEEDED_PATH, "content": NEEDED_TEXT},
    "delete": {"path": NEEDED_PATH, "overwrite": FLAG},
    "rename": {"path": NEEDED_PATH, "dest_path": NEEDED_PATH},
}
OP = Field("text", True, tuple(OPS))

MAX_PATH_CHARS = 4096
MAX_EDITS = 10_000
MAX_NAMED_FAULTS = 20
EXCLUSIVE = [("offset", "around"), ("before", "after"), ("last", "block"), ("before", "block")]


def check(method: str, params: object) -> Params:
    """The params with aliases, nulls and JSON strings resolved. Raises Refusal, naming each bad field."""
    faults: list[str] = []
    checked = _object(METHODS[method], {} if params is None else params, "", faults)
    if method == "undo" and not faults and not checked.keys() & {"path", "id"}:
        faults.append("`path` or `id` is missing")
    if faults:
        more = f"; and {len(faults) - MAX_NAMED_FAULTS} more" if len(faults) > MAX_NAMED_FAULTS else ""
        raise Refusal("E_BAD_SHAPE", f"{'; '.join(faults[:MAX_NAMED_FAULTS])}{more}. Send the corrected call.")
    return checked


def _object(fields: Mapping[str, Field], given: object, where: str, faults: list[str]) -> Params:
    if not isinstance(given, dict):
        faults.append(f"`{where.rstrip('.') or 'params'}` must be an object with {', '.join(fields)}")
        return {}
    present = {name: value for name, value in given.items() if value is not None}
    if "file_path" in present and present.get("path", present["file_path"]) == present["file_path"]:
        present["path"] = present.pop("file_path")
    checked: Params = {}
    for name, value in present.items():
        if name not in fields:
            faults.append(f"`{where}{ascii(name)[1:-1][:60]}` is not a field here (use {', '.join(fields)})")
            continue
        try:
            checked[name] = _value(fields[name], value, faults)
        except ValueError as error:
            faults.append(f"`{where}{name}` {error}")
    faults += [f"`{where}{name}` is missing" for name in fields if fields[name].required and name not in present]
    for one, other in EXCLUSIVE:
        # A move's `block` speaks of its source, so it goes with `before` too.
        if checked.get(one) and checked.get(other) and not (one + other == "beforeblock" and "first" in fields):
            faults.append(f"`{where}{one}` and `{where}{other}` exclude each other")
    return checked


def _value(field: Field, value: object, faults: list[str]) -> object:
    """Raises ValueError with the rest of a sentence that starts with the field's name."""
    match field.kind:
        case "text" | "path":
            text = _text(value)
            if field.choices and text not in field.choices:
                raise ValueError(f"must be one of {', '.join(field.choices)}")
            if field.kind == "path" and not 0 < len(text) <= MAX_PATH_CHARS:
                raise ValueError(f"must have 1 to {MAX_PATH_CHARS} characters")
            return text
        case "number":
            number = _decoded(value, int)
            if isinstance(number, float) and number.is_integer():
                number = int(number)  # Hosts built on protobuf have no integers.
            if type(number) is not int or not field.least <= number <= field.most:
                raise ValueError(f"must be a whole number from {field.least} to {field.most}")
            return number
        case "flag":
            if not isinstance(flag := _decoded(value, bool), bool):
                raise ValueError("must be true or false")
            return flag
        case "lines":
            lines = _decoded(value, list)
            if not isinstance(lines, list) or not all(isinstance(line, str) for line in lines):
                if not isinstance(value, str):
                    raise ValueError("must be a list of strings")
                lines = [value]
            _text("".join(lines))
            return lines
        case "edits":
            edits = _decoded(value, list)
            if not isinstance(edits, list) or not 0 < len(edits) <= MAX_EDITS:
                raise ValueError(f"must be a list of 1 to {MAX_EDITS} edits")
            return [_edit(_decoded(edit, dict), f"edits[{index}].", faults) for index, edit in enumerate(edits)]


def _edit(edit: object, where: str, faults: list[str]) -> Params:
    op = edit.get("op") if isinstance(edit, dict) else None
    if not isinstance(op, str) or op not in OPS:
        faults.append(f"`{where}op` must be one of {', '.join(OPS)}")
        return {}
    checked = _object({"op": OP, **OPS[op]}, edit, where, faults)
    if "after" in OPS[op] and not checked.keys() & {"before", "after"}:
        faults.append(f"`{where}before` or `{where}after` is missing")
    if op == "substitute":
        if checked.get("old") == "":
            faults.append(f"`{where}old` is empty")
        faults += [
            f"`{where}{name}` must lie within one line (use the op `replace` for whole lines)"
            for name in ("old", "new")
            if {"\r", "\n"} & set(checked.get(name, ""))
        ]
    return checked


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise ValueError("must be a string")
    if "\0" in value:
        raise ValueError("holds a NUL character")
    try:
        if not value.isascii():
            value.encode()
    except UnicodeEncodeError:
        raise ValueError("holds a lone surrogate") from None
    return value


def _decoded(value: object, wanted: type) -> object:
    """What a string spells in JSON, if that is of the wanted type. Some hosts send every value so."""
    if not isinstance(value, str):
        return value
    try:
        decoded = json.loads(value)
    except (ValueError, RecursionError):
        return value
    return decoded if isinstance(decoded, wanted) else value
