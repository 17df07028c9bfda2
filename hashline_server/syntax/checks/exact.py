"""The first error in JSON, TOML or XML, from the standard library's own parsers."""

import json
import re
import tomllib
from xml.parsers import expat

from hashline_server.core.text.structure import Fault
from hashline_server.core.text.text import Text, with_lf
from hashline_server.syntax.languages import lexicons
from hashline_server.syntax.languages.language import SyntaxAuthority, compiled

JSON_STRING = rb'"(?:[^"\\\n]++|\\.)*+"'
JSON_COMMENT = re.compile(rb"(%b)|//[^\n]*|/\*[\s\S]*?\*/" % JSON_STRING)
LAST_COMMA = re.compile(rb"(%b)|,(?=\s*[\]}])" % JSON_STRING)
TOML_PLACE = re.compile(r" \(at (?:line (\d+), column \d+|end of document)\)")
# Entities may be declared in another file, and the text has been decoded already.
NOT_CERTAIN_IN_XML = {
    expat.errors.codes[message]
    for message in (
        expat.errors.XML_ERROR_UNDEFINED_ENTITY,
        expat.errors.XML_ERROR_AMPLIFICATION_LIMIT_BREACH,
    )
}


class CannotTell(Exception):
    """The text is beyond its parser."""


def exact_faults(check: SyntaxAuthority, text: Text) -> list[Fault]:
    data = with_lf(text.data).removeprefix(b"\xef\xbb\xbf")
    if not data.strip():
        return []
    try:
        if check is SyntaxAuthority.JSON_LINES:
            errors = ((number, _json_error(line, check)) for number, line in enumerate(data.split(b"\n")))
            found = [(number, error[1]) for number, error in errors if error]
        else:
            judge = {SyntaxAuthority.TOML: _toml_error, SyntaxAuthority.XML: _xml_error}.get(check)
            found = list(filter(None, [judge(data) if judge else _json_error(data, check)]))
    except RecursionError as error:
        raise CannotTell from error
    lines = range(text.line_count)
    return [
        Fault(lines[line : line + 1] or lines[-1:], re.sub(r"^[A-Z](?=[a-z])", lambda first: first[0].lower(), message))
        for line, message in found
    ]


def _json_error(data: bytes, check: SyntaxAuthority) -> tuple[int, str] | None:
    if not _strict_json_error(data):
        return None
    # So many programs allow comments that one is no certain error.
    data = JSON_COMMENT.sub(lambda found: found[1] or b" " + b"\n" * found[0].count(b"\n"), data)
    if check is SyntaxAuthority.JSON_WITH_COMMAS:
        data = LAST_COMMA.sub(rb"\1", data)
    return _strict_json_error(data) if data.strip() else None


def _strict_json_error(data: bytes) -> tuple[int, str] | None:
    try:
        # Numbers are not converted, as Python refuses very long ones.
        json.loads(data.decode(errors="replace"), parse_int=len)
    except json.JSONDecodeError as error:
        before = error.doc[: error.pos].rstrip()
        if before.endswith(",") and error.doc.startswith(("]", "}"), error.pos):
            return before.count("\n"), "trailing comma"
        return error.lineno - 1, error.msg.removesuffix(" at").removesuffix(" starting")
    return None


def _toml_error(data: bytes) -> tuple[int, str] | None:
    return _strict_toml_error(data) and _strict_toml_error(_in_toml_1_0(data))


def _strict_toml_error(data: bytes) -> tuple[int, str] | None:
    try:
        tomllib.loads(data.decode(errors="replace"))
    except tomllib.TOMLDecodeError as error:
        place = TOML_PLACE.search(str(error))
        line = int(place[1]) - 1 if place and place[1] else data.count(b"\n")
        return line, TOML_PLACE.sub("", str(error))
    except ValueError as error:
        raise CannotTell from error
    return None


def _in_toml_1_0(data: bytes) -> bytes:
    """TOML 1.1 has more escapes, times without seconds, and inline tables of several lines with a last comma."""
    depth = owed_endings = 0

    def respelled(found: re.Match[bytes]) -> bytes:
        nonlocal depth, owed_endings
        token = found[0]
        depth += (token == b"{") - (token == b"}")
        if token == b"\n":
            endings, owed_endings = (0, owed_endings + 1) if depth > 0 else (owed_endings + 1, 0)
            return b"\n" * endings or b" "
        if found["time"]:
            return token + b":00"
        if token.startswith(b'"'):
            return re.sub(rb"(\\\\)|\\e|\\x[0-9A-Fa-f]{2}", lambda escape: escape[1] or b"_", token)
        return b"" if token.startswith((b"#", b",")) else token

    extras = rb"|[{}\n]|,(?=(?:\s|#.*)*+\})|(?P<time>(?<![\d:+-])\d\d:\d\d(?![\d:]))"
    return compiled(lexicons.TOML.opaque + extras).sub(respelled, data)


def _xml_error(data: bytes) -> tuple[int, str] | None:
    parser = expat.ParserCreate("utf-8")
    # With that, an entity that is not declared here is no error, and does not end the parse.
    parser.UseForeignDTD(True)
    try:
        parser.Parse(data.decode(errors="replace").encode(), True)
    except expat.ExpatError as error:
        if error.code in NOT_CERTAIN_IN_XML:
            raise CannotTell from error
        return error.lineno - 1, expat.ErrorString(error.code).replace("no element found", "an element is never closed")
    return None
