"""One spelling for each string and each number."""

import re

QUOTED = re.compile(rb"""(?s)([A-Za-z]*)('''|\"\"\"|'|")(.*)\2""")
ESCAPE = re.compile(rb"(?s)\\(?:x\w\w|u\w{4}|U\w{8}|.)")
DECIMAL = re.compile(rb"(\d*)\.?(\d*?)0*(?:e\+?(-?)0*(\d+))?([a-z%]*)")


def parts_of_string(literal: bytes) -> tuple[bytes, bytes]:
    """The prefix of a string that bears on its value, and what stands between its quotes."""
    found = QUOTED.fullmatch(literal)
    return (bytes(sorted(found[1].lower().replace(b"u", b""))), found[3]) if found else (b"", literal)


def plain_content(content: bytes, prefix: bytes) -> bytes:
    """The text of a string, less the backslashes that only its kind of quote asks for."""
    return content if b"r" in prefix or b"\\" not in content else ESCAPE.sub(_plain_escape, content)


def plain_number(literal: bytes) -> bytes:
    """`1.50`, `1.5` and `1.5E+0` keep what tells them from other numbers, and from an integer."""
    literal = literal.lower()
    if not (b"." in literal or b"e" in literal) or literal.startswith((b"0x", b"#")):
        return literal
    sign, digits = (b"-", literal[1:]) if literal.startswith(b"-") else (b"", literal)
    if not (found := DECIMAL.fullmatch(digits)):
        return literal
    whole, fraction, exponent_sign, exponent, unit = found.groups(b"")
    exponent = b"" if exponent in (b"", b"0") else b"e" + exponent_sign + exponent
    return b"%b%b.%b%b%b" % (sign, whole or b"0", fraction, exponent, unit)


def _plain_escape(escape: re.Match[bytes]) -> bytes:
    text = escape[0]
    return text[1:] if text[1:] in (b"'", b'"') else text[:2] + text[2:].lower()
