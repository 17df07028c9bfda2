"""A call's params as they were sent, to its method's record, or to a refusal that names each bad field."""

import json
from collections.abc import Collection
from typing import Any, TypeVar, assert_never

from hashline_server.protocol.codes import Code
from hashline_server.protocol.ops import OPS, EditOp
from hashline_server.protocol.records import Field, FieldKind, Record
from hashline_server.protocol.refusal import Refusal

MAX_PATH_CHARACTERS = 4096
MAX_EDITS = 10_000
MAX_PATHS = 100
MAX_NAMES = 100
MAX_NAMED_FAULTS = 20
WHOLE_FILE_OPS = ("create", "delete", "rename")

Checked = TypeVar("Checked", bound=Record)


def check(kind: type[Checked], params: object) -> Checked:
    """Resolves aliases, nulls and values that came as JSON strings. Raises Refusal."""
    faults: list[str] = []
    record = _record(kind, {} if params is None else params, "", faults)
    if faults:
        more = f"; and {len(faults) - MAX_NAMED_FAULTS} more" if len(faults) > MAX_NAMED_FAULTS else ""
        raise Refusal(Code.E_BAD_SHAPE, f"{'; '.join(faults[:MAX_NAMED_FAULTS])}{more}. Send the corrected call.")
    return record


def _record(kind: type[Checked], given: object, where: str, faults: list[str]) -> Checked:
    fields, earlier_faults = kind.fields, len(faults)
    if not isinstance(given, dict):
        faults.append(f"`{where.rstrip('.') or 'params'}` must be an object with {', '.join(fields)}")
        return kind()
    present = {name: value for name, value in given.items() if value is not None}
    if "file_path" in present and present.get("path", present["file_path"]) == present["file_path"]:
        present["path"] = present.pop("file_path")
    values: dict[str, Any] = {}
    for name, value in present.items():
        if name not in fields:
            faults.append(f"`{where}{ascii(name)[1:-1][:60]}` is not a field here (use {', '.join(fields)})")
            continue
        try:
            values[name] = _value(fields[name], value, faults)
        except ValueError as error:
            faults.append(f"`{where}{name}` {error}")
    faults += [f"`{where}{name}` is missing" for name in fields if fields[name].required and name not in present]
    record = kind(**values)
    if len(faults) == earlier_faults:
        faults += [fault.replace("{}", where) for fault in record.faults()]
    return record


def _value(field: Field, value: object, faults: list[str]) -> object:
    """Raises ValueError with the rest of a sentence that starts with the field's name."""
    match field.kind:
        case FieldKind.TEXT:
            return _text(value)
        case FieldKind.PATH:
            return _path(value)
        case FieldKind.FORMAT:
            if value not in field.choices:
                raise ValueError(f"must be one of {', '.join(field.choices)}")
            return value
        case FieldKind.NUMBER:
            return _number(value, field.allowed)
        case FieldKind.FLAG:
            if not isinstance(flag := _decoded(value, bool), bool):
                raise ValueError("must be true or false")
            return flag
        case FieldKind.LINES:
            return _strings(value)
        case FieldKind.PATHS:
            if not 0 < len(paths := _strings(value)) <= MAX_PATHS:
                raise ValueError(f"must be a list of 1 to {MAX_PATHS} paths")
            return list(map(_path, paths))
        case FieldKind.NAMES:
            if not 0 < len(names := _strings(value)) <= MAX_NAMES:
                raise ValueError(f"must be a name, or a list of 1 to {MAX_NAMES} names")
            return names
        case FieldKind.EDITS:
            edits = _decoded(value, list)
            if not isinstance(edits, list) or not 0 < len(edits) <= MAX_EDITS:
                raise ValueError(f"must be a list of 1 to {MAX_EDITS} edits")
            return _ops([_decoded(edit, dict) for edit in edits], faults)
        case _:
            assert_never(field.kind)


def _ops(edits: list[object], faults: list[str]) -> list[EditOp]:
    """What a model writes is dear, so an edit may leave out an `op` or a `path` that goes without saying."""
    ops: list[EditOp] = []
    for index, edit in enumerate(edits):
        given = {name: value for name, value in edit.items() if value is not None} if isinstance(edit, dict) else {}
        name = given.pop("op", None) or _implied_op(given)
        if not isinstance(name, str) or name not in OPS:
            faults.append(f"`edits[{index}].op` must be one of {', '.join(OPS)}")
            continue
        if ops and ops[-1].path and name not in WHOLE_FILE_OPS and not given.keys() & {"path", "file_path", "glob"}:
            given["path"] = ops[-1].path
        ops.append(_record(OPS[name], given, f"edits[{index}].", faults))
    return ops


def _implied_op(given: Collection[str]) -> str | None:
    if "old" in given:
        return "substitute"
    if "lines" in given:
        return "replace" if "first" in given else "insert"
    return None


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


def _path(value: object) -> str:
    if not 0 < len(path := _text(value)) <= MAX_PATH_CHARACTERS:
        raise ValueError(f"must have 1 to {MAX_PATH_CHARACTERS} characters")
    return path


def _number(value: object, allowed: range) -> int:
    number = _decoded(value, int)
    if isinstance(number, float) and number.is_integer():
        number = int(number)  # Hosts built on protobuf have no integers.
    if type(number) is not int or number not in allowed:
        raise ValueError(f"must be a whole number from {allowed[0]} to {allowed[-1]}")
    return number


def _strings(value: object) -> list[str]:
    """A string that spells no list of strings is the only one."""
    strings = _decoded(value, list)
    if not isinstance(strings, list) or not all(isinstance(each, str) for each in strings):
        if not isinstance(value, str):
            raise ValueError("must be a list of strings")
        strings = [value]
    _text("".join(strings))
    return strings


def _decoded(value: object, wanted: type) -> object:
    """What a string spells in JSON, if that is of the wanted type. Some hosts send every value so."""
    if not isinstance(value, str):
        return value
    try:
        decoded = json.loads(value)
    except (ValueError, RecursionError):
        return value
    return decoded if isinstance(decoded, wanted) else value
